#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Layout=auto on a busy cluster, Patience, and a layout within a range of nodes.

load cluster
load layout

previewed() {
    snug layout --live -n 13 | grep -o 'split=[0-9,]*'
}

@test "load: auto goes by the partition's state alone, in the controller and in the preview" {
    start_cluster
    run ! allocate -n 33
    blocker=$(allocate -n 32)
    run ! allocate -n 1
    cancel "$blocker"
    assert_layout 7+6 -n 13
    assert_equal "$(previewed)" split=7,6
    occupy n4=8
    assert_equal "$(previewed)" split=8,5
    assert_layout 8+5 -n 13
    restart_controller
    job=$(allocate -n 13)
    assert_equal "$(cpus_held "$job")" 8+5
    assert_contains "$(snug why "$job")" "an even split would scatter the free cores"
    cancel "$job"
    assert_layout 7+6 -n 13 --snug-layout=balanced
    assert_layout 7+6 -n 13 -N 2
    cancel_all
    assert_layout 7+6 -n 13
}

@test "load: auto is even where that fills gaps" {
    start_cluster
    occupy n1=1 n2=2
    assert_equal "$(previewed)" split=7,6
    assert_layout '7+6 on n[1-2]' -n 13
}

@test "load: a reservation takes the gaps, and its job then starts on the fewest nodes" {
    start_cluster --conf=SchedulerParameters=batch_sched_delay=0,bf_interval=1
    occupy n1=4 n2=4 --time=600
    blocker=$(allocate -w 'n[3-4]' -n 16 --time=60)
    wide=$(submit -n 16 --time=60)
    wait_until has_estimate "$wide"
    assert_equal "$(job_field "$wide" SchedNodes)" 'n[1-3]'
    cancel "$blocker"
    wait_for RUNNING "$wide"
    assert_equal "$(cpus_held "$wide")" 8+8
}

@test "load: a partition that empties for a moment is not idle while jobs wait, unless they are held" {
    start_with_main_scheduler
    submit -n 1 --hold
    submit -n 1 --begin=now+1day
    for row in '1 7+6' '2 8+5'; do
        blocker=$(allocate -n 32)
        job=$(submit -n 13 --array="1-${row% *}")
        wait_for_output Resources squeue --noheader --jobs="$job" --format=%r
        cancel "$blocker"
        wait_for RUNNING "${job}_1"
        assert_equal "$(cpus_held "${job}_1")" "${row#* }"
        cancel "$job"
    done
    blocker=$(allocate -n 32)
    job=$(submit -n 13)
    submit -n 32
    cancel "$blocker"
    wait_for RUNNING "$job"
    assert_equal "$(cpus_held "$job")" 8+5
}

@test "load: a wide job's reservation leaves a free node to a long job behind it" {
    start_cluster --conf=SchedulerParameters=batch_sched_delay=0,bf_interval=1
    # One job, since of two the first may end a second sooner.
    allocate -w 'n[3-4]' -n 16 --time=60
    wide=$(submit -n 24 --time=60)
    wait_until has_estimate "$wide"
    assert_equal "$(job_field "$wide" SchedNodes)" 'n[1,3-4]'
    wait_for RUNNING "$(submit -n 8 --time=600)"
}

@test "load: a range takes as many nodes as it can, unless the user chooses a layout" {
    start_cluster
    assert_layout 4+3+3+3 -N 1-4 -n 13
    assert_layout 7+6 -N 1-4 -n 13 --snug-layout=auto
    assert_layout 8+5 -N 1-4 -n 13 --snug-layout=pack
    assert_layout 5+4+4 -N 3-4 -n 13 --snug-layout=balanced
    assert_layout 1+1+1 -N 1-3 --snug-layout=balanced
}

@test "patience: a job waits for the fewest nodes, keeps its reservation and says so, across a restart" {
    config_file snug.conf Patience=2:00:00
    start_cluster
    occupy n1=4 n2=4 n3=4 --time=200
    soonest=$(allocate -w n4 -n 4 --time=30)
    assert_layout 4+4 -n 8 --snug-patience=0
    job=$(submit -n 8 --time=5)
    wait_until has_estimate "$job"
    assert_equal "$(job_field "$job" StartTime)" "$(job_field "$soonest" EndTime)"
    patience_told() { snug why "$job" | grep -A1 Patience; }
    told=$(patience_told)
    assert_contains "$told" "It waits for the setting Patience: it needs 1 node when they are idle and may have 1 until 20"
    held=$(scontrol show job "$job" | grep -o 'snug-held: v=1 since=[0-9]*')

    # Three long jobs take the other nodes, and a fourth must leave the reserved one alone.
    for _ in 1 2 3 4; do
        last=$(submit -n 4 --time=100)
    done
    wait_for RUNNING $((last - 1))
    settle
    assert_equal "$(job_field "$last" State)" PENDING
    cancel $((last - 1)) "$last"
    restart_controller
    settle
    assert_contains "$(scontrol show job "$job")" "$held]"
    wait_for_output "$told" patience_told

    cancel "$soonest"
    wait_for RUNNING "$job"
    assert_equal "$(cpus_held "$job")" 8
    refute_contains "$(scontrol show job "$job")" snug-held
}

@test "patience: counts from the first hold, for each task of an array, and then the job starts by itself" {
    start_cluster --conf=SchedulerParameters=batch_sched_delay=0,bf_interval=1,sched_interval=3600
    occupy n1=4 n2=4 n3=4 n4=4 --time=60
    blocker=$(allocate -n 16 --time=60)
    export SLURM_TIME_FORMAT=%s
    # 5% of a minute is three seconds.
    job=$(submit -n 8 --time=1 --snug-patience=5% --array=1-2)
    has_outwaited_it() { ((EPOCHSECONDS > $(job_field "$job" SubmitTime) + 4)); }
    wait_until has_outwaited_it
    freed=$EPOCHSECONDS
    cancel "$blocker"
    wait_for RUNNING "${job}_1" "${job}_2"
    first=$(job_field "${job}_1" StartTime)
    ((first >= freed + 3 && $(job_field "${job}_2" StartTime) >= first + 3))
    assert_equal "$(cpus_held "${job}_1")" 4+4
}

@test "patience: a malformed option is refused by the client and by the controller" {
    start_cluster
    run ! submit --snug-patience=soon
    assert_contains "$output" '--snug-patience: "soon" is neither a time'
    run ! send_unchecked patience unlimited
    assert_contains "$output" '--snug-patience: "unlimited" is neither a time'
}
