# shellcheck shell=bash disable=SC2034,SC2154 # tools/demo reads the variables, and sets `side` and `work`
# SPDX-License-Identifier: GPL-2.0-or-later

title="Lending: a high job needs a low job's GPU. The GPU and its driver are a stand-in, not real ones"
echo 'Name=gpu File=/dev/null' >"$work/gres.conf"
options=('--nodes=n1 CPUs=2 RealMemory=8000 Gres=gpu:1' --accounting --conf=GresTypes=gpu
    "--file=$work/gres.conf" --conf=PriorityType=priority/multifactor --conf=PriorityWeightQOS=1000)
plain_options=(--conf=PreemptType=preempt/qos --conf=PreemptMode=REQUEUE)
snug_options=('--plugins=job_submit,select,spank,preempt')
snug_conf=(LendGPUs=yes)
log_pattern='action=(lend|restore)'
export SNUG_STAND_IN_GPUS=$work/gpus LD_LIBRARY_PATH=$SNUG_BUILD/test/gpu

# run_on_gpu NAME QOS: prints the job's id, once it has filled most of the GPU.
run_on_gpu() {
    submit -J "$1" --qos="$2" --gres=gpu:1 --mem=1000 --wrap="exec $SNUG_ROOT/test/gpu/job $1"
    wait_until test -s "$1.pid"
}

play() {
    local low high
    add_qos_levels
    low=$(run_on_gpu L low)
    printf 'before\t%s\n' "$(states)"
    high=$(run_on_gpu H high)
    printf 'H arrives\t%s\n' "$(states)"
    touch H.go L.go
    wait_for COMPLETED "$high"
    if [[ $(job_field "$low" RestartCnt) == 0 ]]; then
        wait_for COMPLETED "$low"
        printf 'H is done\tL went on where it was, and has finished\n'
    else
        printf 'H is done\tL was killed, and must start again\n'
    fi
}
