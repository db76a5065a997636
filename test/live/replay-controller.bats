#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The same jobs on a real controller and in replay. Every start, with its tasks on each node, and
# every wait, suspension, resumption and requeue must be the same.

load cluster
load replay
load suspension

shape=(--conf='SchedulerParameters=bf_interval=-1,sched_min_interval=0,batch_sched_delay=0'
    --conf=SelectTypeParameters=CR_Core_Memory
    --nodes='n[1-6] Sockets=1 CoresPerSocket=8 RealMemory=8000'
    --nodes='b[1-2] Sockets=1 CoresPerSocket=12 RealMemory=24000 Weight=5')
levels=('--qos=high:20:mid,low' --qos=mid:15:low --qos=low:10)

# play REPLAY-OPTION...: leaves the count of each kind of event in $output.
# shellcheck disable=SC2154 # run sets stderr
play() {
    run --separate-stderr "$BATS_TEST_DIRNAME/play_trace.py" "$SNUG_BUILD/bin/snug" trace.swf "$@"
    echo "$output" "$stderr"
    ((status == 0))
}

@test "replay and controller: lay jobs out alike" {
    start_with_main_scheduler "${shape[@]}"
    random_trace 2 100 8 10 1400
    play
    assert_equal "$output" "end=100 start=100"
}

@test "replay and controller: keep to caps and MaxSpread alike" {
    config_file snug.conf 'JobsPerNode=2 MaxSpread=1.5 SpreadAfter=unlimited' \
        'NodeName=n1 JobsPerNode=1 FillNode=no'
    start_with_main_scheduler "${shape[@]}"
    random_trace 3 80 7 12 1000
    play
    assert_equal "$output" "end=80 start=80"
    assert_logged 'action=wait rule=JobsPerNode'
    assert_logged 'action=wait rule=MaxSpread'
}

@test "replay and controller: suspend and resume alike" {
    config_file snug.conf 'SuspendMemory=70% MaxSuspensions=2' 'NodeName=n[1-3] LendMemory=yes JobsPerNode=2' \
        'NodeName=n6 PreemptorQOS=high' 'QOS=mid MaxSuspendTime=0'
    start_suspending "${shape[@]}"
    random_trace 3 80 5 28 700
    play "${levels[@]}"
    [[ $output =~ ^end=80\ resume=([0-9]{2,})\ start=80\ suspend=([0-9]+)$ ]]
    assert_no_miscounts
}

@test "replay and controller: keep to MaxCollateral, and off an owner's nodes, alike" {
    config_file snug.conf 'MaxCollateral=50%+1' 'NodeName=n[5-6],b[1-2] PreemptorQOS=none' 'QOS=mid MaxCollateral=2'
    start_suspending "${shape[@]}"
    random_trace 3 80 5 28 700
    play "${levels[@]}"
    [[ $output =~ ^end=80\ resume=([0-9]+)\ start=80\ suspend=([0-9]+)$ ]]
    assert_logged 'action=wait rule=MaxCollateral'
    assert_logged 'reason="safe from preemption"'
}

@test "replay and controller: requeue the large victim and suspend the small, at equal priority too" {
    config_file snug.conf 'SuspendMemory=1000 WhenBlocked=requeue'
    start_suspending "${shape[@]:0:2}" --nodes='n1 Sockets=1 CoresPerSocket=8 RealMemory=8000'
    change_qos high Priority=10 Priority=10
    trace '100 500 7 500 1 500' '100 500 1 500 1 500' '200 100 8 100 3 100'
    play --qos=high:10:low --qos=low:10
    assert_equal "$output" "requeue=1 start=3 suspend=1"
}
