#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A cluster on which owners, with QOS high, preempt guests on their own nodes.
# shellcheck disable=SC2154 # enqueue sets id

load cluster
load replay
load suspension

start_condo() {
    config_file snug.conf 'PreemptorQOS=none MaxCollateral=64' 'NodeName=own[1-2] PreemptorQOS=high' \
        'PartitionName=condo DefaultQOS=high'
    start_suspending --nodes='pub[1-4] CPUs=8 RealMemory=8000' --nodes='own[1-2] CPUs=16 RealMemory=8000' \
        --conf='PartitionName=batch Nodes=ALL Default=YES' --conf='PartitionName=condo Nodes=own[1-2]' "$@"
}

explains() {
    [[ $(snug why "$1") == *"$2"* ]]
}

qos_after() {
    scontrol update JobId="$1" "${@:2}"
    job_field "$1" QOS | sort -u
}

@test "condo: a guest keeps off the owned nodes as far as it can, and one that nobody displaces does not" {
    start_condo
    launch L1 -n 20
    assert_equal "$(cpus_by_node "${id[L1]}" | xargs)" "pub1 7 pub2 7 pub3 6"
    assert_contains "$(snug why "${id[L1]}")" "Keeping off nodes where it could be displaced"
    launch H1 -p condo -n 32
    expect "L1=R H1=R"
    finish H1
    launch L2 -n 14
    assert_equal "$(cpus_by_node "${id[L2]}" | awk '/^own/ { print $2 }')" 2
    cancel_all
    launch N1 -n 20
    assert_equal "$(job_field "${id[N1]}" NodeList)" 'own[1-2]'
}

@test "condo: DefaultQOS follows a job to another partition, unless its user has named a QOS" {
    start_condo
    job=$(submit --hold)
    assert_equal "$(qos_after "$job" Partition=condo)" high
    restart_controller
    assert_equal "$(qos_after "$job" Partition=batch)" normal
    assert_logged 'qos=normal reason="its usual QOS in partition batch"'
    assert_equal "$(qos_after "$job" Partition=condo QOS=normal)" normal
    assert_equal "$(qos_after "$job" Partition=batch) $(qos_after "$job" Partition=condo)" "normal normal"
    assert_equal "$(qos_after "$(submit --hold -p condo --qos=high)" Partition=batch)" high
    assert_equal "$(qos_after "$(submit --hold -p condo --array=1-3)" Partition=batch)" normal

    launch L1 -p condo -n 32
    owner=$(submit -w own1)
    scontrol update JobId="$owner" Partition=condo
    wait_for RUNNING "$owner"
}

@test "condo: an owner who names a public partition too is told that the job cannot preempt" {
    start_condo
    launch L1 -n 64
    run -0 --separate-stderr submit -p batch,condo
    assert_contains "$stderr" "snug: the job does not get QOS high, the default of partition condo"
    wait_until explains "$output" "QOS high, the default of partition condo, would."
    run -0 --separate-stderr submit -p batch,condo --qos=high -n 32
    assert_equal "$stderr" ""
    wait_for RUNNING "$output"
}

@test "condo: check and why tell an owner's QOS that preempts nobody, or has no weight in the queue" {
    start_condo --conf=PriorityType=priority/basic \
        --conf=SchedulerParameters=bf_interval=-1,sched_min_interval=0,batch_sched_delay=0
    run -0 snug check
    assert_contains "$output" "warning: QOS has no weight in the job priority"
    assert_contains "$output" "0 errors, 1 warning"
    launch L1 -n 64
    # Slurm would sort H1 before a job that it may preempt.
    enqueue N2 -n 64
    enqueue H1
    settle
    assert_contains "$(snug why "${id[H1]}")" "has no weight in the job priority"

    reconfigure_with PreemptorQOS=normal
    run -0 snug check
    assert_contains "$output" "warning: PreemptorQOS names normal, which may preempt no QOS"
    enqueue N1
    wait_until explains "${id[N1]}" "PreemptorQOS names its QOS normal, but that lists no QOS under Preempt="
}

@test "condo: replay takes the QOS from slurmdbd or from what sacctmgr wrote, and warns without them" {
    start_condo
    trace '0 1000 64 1000 1' '100 50 32 50 3'
    suspensions() { snug replay trace.swf --policies=snug --json --quiet "$@" | jq .policies[].suspensions; }
    assert_equal "$(suspensions)" 1
    sacctmgr --parsable2 show qos >listing
    sacctmgr --parsable show qos format=Preempt,Name,Priority >columns
    sacctmgr show qos format=Name,Priority >aligned
    printf '%s\n' '# a dump' "Cluster - 'sandbox':Fairshare=1" "QOS - 'low':Priority=10" \
        "QOS - 'high':Description='for: owners':Preempt='low,mid':Priority=20" "Parent - 'root'" >dump
    if slurm_since 25.05; then
        sacctmgr dump sandbox File=dump >/dev/null
    fi
    sandbox stop-daemon slurmdbd
    for file in listing columns dump; do
        assert_equal "$(suspensions --qos-file="$file")" 1
    done
    run -1 snug replay trace.swf --qos-file=aligned
    assert_contains "$output" "has no QOS; write it with \`sacctmgr --parsable2 show qos"
    run -0 --separate-stderr suspensions
    assert_equal "$output" 0
    assert_contains "$stderr" "sacctmgr gives no answer"
}
