#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The questions of a ticket, put to `snug report`, `snug why`, `snug status` and `snug layout`.
# shellcheck disable=SC2154 # enqueue sets id

load cluster
load layout
load suspension

reported() {
    snug report "${@:2}" --json | jq -c "$1"
}

@test "help desk: the report finds the log, breaks it down, and tells a forgotten job's story" {
    config_file snug.conf 'PartitionName=one JobsPerNode=1'
    start_suspending --nodes='n[1-2] CPUs=2' --conf='PartitionName=all Nodes=n1 Default=YES' \
        --conf='PartitionName=one Nodes=n2' --conf=MinJobAge=2
    launch N1 -p one
    enqueue L1 -p one
    assert_waits_for L1 JobsPerNode
    outlast_revoked_credential
    # The time that it has lost outlasts a new policy.
    reconfigure_with 'PartitionName=one JobsPerNode=1' MinRunTime=0:00:00 Layout=pack
    finish N1
    expect L1=R
    launch H1 -p one
    finish H1
    expect L1=R
    finish L1
    printf '[2020-01-0%sT10:00:00.000] snug: JobId=900 action=layout tasks=1 nodes=1 split=1 reason="r"\n' 1 2 3 |
        gzip >../log/slurmctld.log.2.gz

    assert_equal "$(reported '[.files, .enforced.actions.layout, .enforced.seconds_held.JobsPerNode >= 1]')" "[2,6,true]"
    assert_equal "$(reported .enforced.actions.layout --since=2020-01-02 --until=2020-01-03)" 2
    assert_equal "$(reported .enforced.actions.layout --until='2020-01-02 09:59')" 1
    assert_equal "$(reported '.by | [.partition, .user, .qos | map(.name, .layouts)]' --since=now-1day)" \
        "[[\"one\",3],[\"$(id -un)\",3],[\"high\",1,\"low\",1,\"normal\",1]]"
    run -0 snug report --by=day,qos
    assert_contains "$(tr -s ' ' <<<"$output")" $'\n 2020-01-03 1 1 0 0 s 0 0 s\n'
    assert_contains "$output" $'Time that jobs lost to each rule:\n  JobsPerNode '

    run -0 snug report --job="${id[L1]}"
    assert_equal "$(cut -d' ' -f4-5 <<<"$output" | uniq | paste -sd,)" \
        "was held,had been,started with,started after,was given,was suspended,resumed after,had stood"
    assert_contains "$(snug report --job="${id[H1]}")" "Job ${id[L1]} was suspended for job ${id[H1]}: QOS high"
    run -1 snug report --job=7777
    run -2 snug report --since=Easter
    run -1 snug report --since=today - <<<'Jan  2 03:04:05 head slurmctld[9]: snug: JobId=1 action=qos reason="r"'
    assert_contains "$output" "with journalctl, give -o short-iso"
}

@test "help desk: why names the blocker and its figures, and a preemptor's victims" {
    config_file snug.conf SuspendMemory=4000 'NodeName=n3 MaxSuspended=1'
    start_suspending
    assert_equal "$(snug why)" "snug holds back no job that you may see."
    launch L1 -n 2 -w n1 --mem=5000
    launch L2 -n 2 -w n2 --mem=3000
    launch L3 -w n3 --mem=10
    launch L4 -w n3 --mem=10
    launch H1 -w n2
    assert_contains "$(snug why "${id[H1]}")" "Job ${id[L2]} on n2, with 2 CPUs, is suspended for it."
    enqueue H2 -w n1
    assert_waits_for H2 SuspendMemory
    assert_contains "$(snug why "${id[H2]}")" "job ${id[L1]} on n1 holds 5000M, and the budget is 4000M."
    assert_equal "$(snug why --json | jq -c '[.jobs[].job_id] | sort')" "[${id[L2]},${id[H2]}]"
    finish H2
    enqueue H3 -w n3 -N 1 -n 2
    assert_logged "would make 2 suspended on n3, and the limit is 1"
}

@test "help desk: why names the option that left a job to Slurm, and what FillNode billed" {
    config_file snug.conf 'PartitionName=one JobsPerNode=1'
    start_cluster --conf='PartitionName=all Nodes=ALL Default=YES' --conf='PartitionName=one Nodes=n4' \
        --conf='PartitionName=whole Nodes=ALL OverSubscribe=EXCLUSIVE'
    for row in --exclusive --nodelist=n1 --overcommit --spread-job --contiguous --ntasks-per-socket=1 \
        --snug-layout=off --nodes=1-3 --distribution=plane=2 --partition=whole; do
        job=$(allocate "$row")
        option=${row%%=*}
        [[ $row != --snug* ]] || option=$row
        assert_contains "$(snug why "$job")" "snug left it alone for ${option/--partition/OverSubscribe=EXCLUSIVE}: "
        cancel "$job"
    done
    assert_contains "$(snug why "$(allocate -n 3 -p one)")" "It asked for 3 CPUs, and is billed 8: under a cap of 1, FillNode"
}

@test "help desk: why takes several ids, and those that it prints itself" {
    start_cluster --nodes='n1 CPUs=2'
    array=$(submit --array=1-50%9)
    wait_for_output 2 eval 'squeue --noheader --states=running | wc -l'
    other=$(submit --hold)
    names() { snug why "$@" --json | jq -r '.jobs[].job' | sort | xargs; }
    waiting=$(names "${array}_7")
    assert_equal "$waiting" "${array}_[3-50%9]"
    assert_equal "$(names "$waiting" "$other")" "$waiting $other"
    assert_equal "$(names "${array}_[2-50]")" "${array}_2 $waiting"
    run -1 snug why 7777 "$other"
    assert_contains "$output" "Job $other is PENDING."
    assert_contains "$output" "there is no job 7777"
    run -2 snug why "${array}_[3"
}

@test "help desk: status shows a partition's CPUs, jobs and caps, and layout previews on them" {
    config_file snug.conf UserJobsPerNode=yes 'PartitionName=small JobsPerNode=3 Layout=pack'
    start_cluster --nodes='n[1-4] CPUs=8 RealMemory=8000' --nodes='big CPUs=16' \
        --conf='PartitionName=all Nodes=ALL Default=YES' --conf='PartitionName=small Nodes=n[1-4]'
    first=$(allocate -n 3 -w n1 --snug-jobs-per-node=2)
    second=$(allocate -n 1 -w n1)
    scontrol update NodeName=n2 State=DRAIN Reason=fan
    assert_equal "$(snug status -p small n1,n3 | tail -n 2 | xargs)" \
        "n1 MIXED 2/2 0/- 0M/8000M 4/8 $first,$second n3 IDLE 0/3 0/- 0M/8000M 0/8 -"
    assert_equal "$(snug status --partition=small --json | jq -c '[.nodes[] | .busy_cpus, .job_ids[]]')" \
        "[4,$first,$second,0,0,0]"
    run -1 snug status -p none

    assert_equal "$(snug layout -n 13 --live)" "tasks=13 nodes=1 split=13 on=big"
    assert_equal "$(snug layout -n 13 -p small --layout=balanced)" "tasks=13 nodes=2 split=7,6 on=n3,n4"
    run -1 snug layout -n 17 -p small
    assert_contains "$output" "there is room for 16"
    run -2 snug layout -n 13 --live --cores-per-node=8
    assert_equal "$(snug layout -n 13 -p small --json | jq -c '[.split, .node_names]')" '[[8,5],["n3","n4"]]'
    assert_layout '8+5 on n[3-4]' -n 13 -p small
}
