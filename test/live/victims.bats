#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Victims where a count of cores is not enough: never more than Slurm would name.
# shellcheck disable=SC2154 # enqueue sets id

load cluster
load suspension
load layout

# fill COUNT: one-core jobs of QOS low that take turns between the nodes.
fill() {
    local -a nodes
    local -i job
    mapfile -t nodes < <(sinfo --noheader --Node --format=%N)
    for ((job = 0; job < $1; job++)); do
        command salloc --no-shell --immediate --quiet --job-name=low --qos=low -w "${nodes[job % ${#nodes[@]}]}"
    done
}

# "12 on n1": the low jobs in that state, and their nodes.
low_jobs() {
    local nodes
    nodes=$(squeue --noheader --name=low --states="$1" --format=%N)
    echo "$(grep -c . <<<"$nodes") on $(scontrol show hostlistsorted "$(sort -u <<<"$nodes" | paste -sd,)")"
}

start_islands() {
    config_file topology.conf 'SwitchName=left Nodes=n[1,3,5]' 'SwitchName=right Nodes=n[2,4,6]'
    start_suspending --nodes='n[1-6] CPUs=6' --conf=TopologyPlugin=topology/tree
}

@test "victims: a job that is bound to its GPU stops only the jobs on the cores that it gets" {
    config_file gres.conf 'NodeName=n[1-4] Name=gpu File=/dev/null Cores=8-15'
    start_suspending --nodes='n[1-4] Sockets=2 CoresPerSocket=8 Gres=gpu:1' --conf=GresTypes=gpu
    fill 64
    launch H1 -c 6 --gres=gpu:1 --gres-flags=enforce-binding
    assert_equal "$(low_jobs suspended)" "6 on $(job_field "${id[H1]}" NodeList)"
}

@test "victims: on islands they are all on the preemptor's nodes, and a wide job does not block the other" {
    start_islands
    fill 36
    launch H1 -N 3 --exclusive
    assert_equal "$(low_jobs suspended)" "18 on $(job_field "${id[H1]}" NodeList)"
    cancel_all

    reconfigure_with MaxCollateral=2
    launch L1 -N 3 -w n1,n3,n5 -n 18
    for node in n2 n4 n6; do
        launch "L$node" -w "$node" -n 6
    done
    launch H2 -N 2 --exclusive
    expect "L1=R Ln2=S Ln4=S Ln6=R H2=R"
}

@test "victims: a constraint that counts nodes costs only the jobs on those" {
    start_suspending --nodes='a[1-3] CPUs=6 Features=a' --nodes='b[1-3] CPUs=6 Features=b'
    fill 36
    launch H1 -N 2 --ntasks-per-node=6 -C '[a*1&b*1]'
    assert_equal "$(low_jobs suspended)" "12 on $(job_field "${id[H1]}" NodeList)"
}

@test "victims: snug why names the bound that only Slurm's own count runs into" {
    config_file snug.conf MaxCollateral=0
    start_islands
    launch L1 -w n1 -n 6
    launch L2 -w n2 -n 6
    launch L3 -w n3,n5 -N 2 -n 12
    launch N1 -w n4,n6 -N 2 -n 12
    enqueue H1 -N 2 --exclude=n5 --exclusive
    assert_waits_for H1 MaxCollateral
    assert_contains "$(snug why "${id[H1]}")" "It waits for the setting MaxCollateral"
}

@test "victims: under preempt/qos, a cap costs no job off the preemptor's nodes" {
    config_file snug.conf JobsPerNode=1
    config_file topology.conf 'SwitchName=left Nodes=n[1,3,5]' 'SwitchName=right Nodes=n[2,4,6]'
    start_cluster --accounting --nodes='n[1-6] CPUs=2' --conf=TopologyPlugin=topology/tree \
        --conf=PreemptType=preempt/qos --conf=PreemptMode=CANCEL
    add_qos_levels
    fill 6
    launch H1 -N 3
    assert_equal "$(low_jobs preempted)" "3 on $(job_field "${id[H1]}" NodeList)"
}

@test "victims: a job for one block stops that block's jobs only" {
    slurm_since 23.11 || skip "this Slurm has no topology/block"
    sizes=BlockSizes=4
    slurm_since 24.05 || sizes=BlockLevels=0
    config_file topology.conf 'BlockName=a Nodes=n[1-4]' 'BlockName=b Nodes=n[5-8]' 'BlockName=c Nodes=n[9-12]' "$sizes"
    start_suspending --nodes='n[1-12] CPUs=3' --conf=TopologyPlugin=topology/block
    fill 36
    launch H1 -N 4 --exclusive
    assert_equal "$(low_jobs suspended)" "12 on $(job_field "${id[H1]}" NodeList)"
}

@test "victims: youngest_first comes before the QOS and the size" {
    setting=SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,preempt_youngest_first
    ! slurm_since 23.02 || setting=PreemptParameters=youngest_first
    start_suspending --nodes='n1 CPUs=3' --conf="$setting"
    launch L1
    outlast_revoked_credential
    launch M1 -n 2
    launch H1
    expect "L1=R M1=S H1=R"
}

@test "victims: under PreemptMode=PRIORITY only a job of lower priority is one" {
    slurm_since 25.05 || skip "this Slurm has no such mode"
    start_suspending --nodes='n1 CPUs=1' --conf=PreemptMode=REQUEUE,PRIORITY
    launch L1 --priority=5000
    enqueue H1 --priority=4000
    expect_lasting "L1=R H1=PD"
    scontrol update JobId="${id[H1]}" Priority=6000
    expect "L1=S H1=R"
}

@test "victims: an idle alternative of a constraint comes before any, and either may have them" {
    slurm_since 25.11 || skip "this Slurm itself preempts on the first alternative"
    start_suspending --nodes='a1 CPUs=2 Features=a' --nodes='b1 CPUs=2 Features=b'
    launch L1 -C a -n 2
    launch H1 -C '[a|b]' -n 2
    expect "L1=R H1=R"
    launch H2 -C '[a|b]' -n 2
    expect "L1=S H1=R H2=R"
}
