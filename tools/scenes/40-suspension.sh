# shellcheck shell=bash disable=SC2034,SC2154 # tools/demo reads the variables, and sets `side`
# SPDX-License-Identifier: GPL-2.0-or-later

title="Suspension: three low jobs run on three nodes, three wait, and a high job asks for two nodes"
options=('--nodes=n[1-3] CPUs=2 RealMemory=8000' --accounting
    --conf=PriorityType=priority/multifactor --conf=PriorityWeightQOS=1000)
# Plain Slurm at its best. In one partition it would let the high job wait, or take turns with the low.
plain_options=(--conf=PreemptType=preempt/qos '--conf=PreemptMode=SUSPEND,GANG'
    '--conf=PartitionName=all Nodes=ALL Default=YES PriorityTier=1'
    '--conf=PartitionName=urgent Nodes=ALL PriorityTier=2')
snug_options=('--plugins=job_submit,select,spank,preempt')
log_pattern='action=(suspend|resume)'

victims_are_suspended() {
    [[ $(states) == *=S*=S* ]]
}

none_is_suspended() {
    [[ $(states) != *=S* ]]
}

play() {
    local name high partition=all needs='one partition'
    [[ $side == snug ]] || partition=urgent needs='gang scheduling, a partition a level'
    printf 'needs\t%s\n' "$needs"
    add_qos_levels
    for name in L1 L2 L3; do
        wait_for RUNNING "$(submit -J "$name" --qos=low -n 2 --mem=3000)"
    done
    for name in L4 L5 L6; do
        submit -J "$name" --qos=low --mem=3000 >/dev/null
    done
    printf 'before\t%s\n' "$(states)"
    high=$(submit -J H --qos=high --partition="$partition" -N 2 -n 4)
    wait_for RUNNING "$high"
    wait_until victims_are_suspended
    printf 'H arrives\t%s\n' "$(states)"
    cancel "$high"
    wait_until none_is_suspended
    printf 'H is gone\t%s\n' "$(states)"
}
