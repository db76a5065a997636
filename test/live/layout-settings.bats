#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Layout, MaxSpread, SpreadAfter, Mode and --snug-layout.

load cluster
load layout

@test "settings: Layout for the cluster and a partition, and the user's choice over both" {
    config_file snug.conf Layout=pack 'PartitionName=plain Layout=off'
    start_cluster --conf='PartitionName=all Nodes=ALL Default=YES' --conf='PartitionName=plain Nodes=ALL'
    assert_runs_as 8+8+2 -n 18
    assert_layout 6+6+6+3 -n 7 -c 3
    occupy n1=6
    assert_layout '8+5 on n[2-3]' -n 13
    assert_layout '8+3+2 on n[1-3]' -n 13 -p plain
    assert_layout '8+3+2 on n[1-3]' -n 13 --snug-layout=off
    assert_layout '7+6 on n[2-3]' -n 13 -p plain --snug-layout=balanced
    job=$(printf '#!/bin/sh\n#SBATCH --snug-layout=Balanced -n 13\nexec sleep 3600\n' | sbatch --parsable)
    wait_for RUNNING "$job"
    assert_equal "$(cpus_held "$job")" 7+6
}

@test "settings: a malformed --snug-layout is refused by the client and by the controller" {
    start_cluster
    run ! submit --snug-layout=even
    assert_contains "$output" '--snug-layout: "even" is not one of balanced, pack, off or auto'
    run ! send_unchecked layout $'even\nsnug: forged'
    assert_contains "$output" '"even\x0asnug: forged" is not one of balanced, pack, off or auto'
    assert_logged action=refuse
    run ! grep '^snug: forged' ../log/slurmctld.log
    queue_is_empty
}

@test "settings: a job's name stays text in the log" {
    start_cluster
    submit --hold -n 13 -J $'a" b\nJobId=9 %s%n'
    assert_logged 'name="a\" b\x0aJobId=9 %s%n" partition=all tasks=13'
}

@test "settings: advise logs what it would do and changes nothing, and off is silent" {
    config_file snug.conf Mode=advise MaxSpread=1
    start_cluster
    occupy n1=6
    job=$(allocate -n 13)
    assert_equal "$(cpus_held "$job")" 8+3+2
    assert_logged 'action=ideal mode=advise '
    assert_logged "JobId=$job action=layout mode=advise tasks=13 nodes=2 split=8,5 actual=8,3,2 reason="
    refute_contains "$(scontrol show job "$job")" snug:
    cancel_all
    occupy n1=4 n2=4 n3=4 n4=4
    assert_layout 4+4 -n 8
    assert_logged 'action=wait mode=advise rule=MaxSpread actual=4,4 '

    reconfigure_with Mode=off
    before=$(count_logged action=)
    assert_layout 4+4+4+1 -n 13 --snug-layout=balanced
    assert_equal "$(count_logged action=)" "$before"
}

@test "settings: MaxSpread holds a job back, says so, and gives a true estimate" {
    config_file snug.conf 'MaxSpread=1.5 SpreadAfter=unlimited'
    start_cluster
    occupy n1=4 n2=4 n3=4 --time=60
    soonest=$(allocate -w n4 -n 4 --time=10)
    assert_layout 4+4+2 -n 10
    assert_layout 4+3+3+3 -n 13 -N 4

    job=$(submit -n 13 --time=5)
    wait_until has_estimate "$job"
    assert_equal "$(job_field "$job" StartTime)" "$(job_field "$soonest" EndTime)"
    assert_contains "$(sbatch --test-only -n 13 --wrap=true 2>&1)" " processors on nodes n["
    words='action=wait rule=MaxSpread reason="it needs 2 nodes when they are idle and may have 3, but'
    assert_contains "$(scontrol show job "$job")" "$words"
    assert_equal "$(count_logged action=wait) $(count_logged "JobId=$job $words")" "1 1"

    cancel "$soonest"
    wait_for RUNNING "$job"
    assert_equal "$(cpus_held "$job")" 5+4+4
    refute_contains "$(scontrol show job "$job")" action=wait
}

@test "settings: after SpreadAfter the job starts by itself, at the time foretold" {
    config_file snug.conf 'MaxSpread=1 SpreadAfter=0:05'
    start_with_main_scheduler --conf=SchedulerParameters=batch_sched_delay=0,bf_interval=1,sched_interval=3600
    occupy n1=4 n2=4 n3=4 n4=4 --time=60
    export SLURM_TIME_FORMAT=%s
    job=$(submit -n 13 --time=5)
    wait_until has_estimate "$job"
    foretold=$(job_field "$job" StartTime)
    wait_for RUNNING "$job"
    assert_equal "$(cpus_held "$job")" 4+4+4+1
    deadline=$(($(job_field "$job" EligibleTime) + 5))
    started=$(job_field "$job" StartTime)
    ((started >= deadline && foretold >= deadline && foretold <= started))
}

@test "settings: MaxSpread counts from the nodes that the job can really use" {
    pretend_gpus 'n[1-4]'
    config_file snug.conf 'MaxSpread=1 SpreadAfter=unlimited'
    start_cluster --nodes='n[1-4] CPUs=8 RealMemory=8000 Gres=gpu:2 Features=small' \
        --nodes='big CPUs=32 RealMemory=8000' --conf=GresTypes=gpu \
        --conf=SelectTypeParameters=CR_Core_Memory --conf=DefMemPerCPU=100
    assert_layout '13 on big' -n 13
    assert_layout 7+6 -n 13 --constraint=small
    assert_layout 7+6 -n 13 --exclude=big
    assert_layout 5+4+4 -n 13 --mem-per-cpu=1500
    assert_layout 2+2+2 -n 6 --gpus=6
    scontrol update NodeName=big State=DRAIN Reason=test
    assert_layout 7+6 -n 13
}
