#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The same jobs on a real controller and in replay. Every start, with its tasks on each node, and
# every wait, suspension, resumption and requeue must be the same.

load cluster
load layout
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
    run --separate-stderr "$BATS_TEST_DIRNAME/play_trace.py" "$SNUG_BUILD/bin/snug" "${TRACE:-trace.swf}" "$@"
    echo "$output" "$stderr"
    ((status == 0))
}

# for_both FUNCTION: calls it with an option for the sandbox and one for replay.
for_both() {
    "$1" --plain --policies=slurm
    "$1" --plugins=job_submit,select --policies=snug
}

# play_dump JOBS REPLAY-OPTION...
play_dump() {
    TRACE=dump.txt play "${@:2}"
    [[ $output == "end=$1 "*"start=$1" ]]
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

@test "replay and controller: place jobs of all shapes alike on nodes of mixed memory" {
    compare() {
        start_with_main_scheduler "$1" "${shape[@]:0:2}" --nodes='a[1-2] Sockets=1 CoresPerSocket=8 RealMemory=64000' \
            --nodes='b[1-4] Sockets=1 CoresPerSocket=8 RealMemory=12000' --nodes='c1 Sockets=1 CoresPerSocket=4 RealMemory=32000'
        random_dump 1 30 5 12 3000 any N c
        play_dump 30 "$2"
    }
    for_both compare
}

@test "replay and controller: keep memory for GPUs alike" {
    compare() {
        config_file snug.conf MemoryPerGPU=5000
        pretend_gpus 'g[1-3]'
        start_with_main_scheduler "$1" "${shape[@]:0:2}" --conf=GresTypes=gpu \
            --nodes='g[1-3] Sockets=1 CoresPerSocket=8 RealMemory=16000 Gres=gpu:2' --nodes='n1 Sockets=1 CoresPerSocket=8 RealMemory=16000'
        random_dump 2 32 5 10 3500 any gpu
        play_dump 32 "$2"
    }
    for_both compare
    assert_logged 'action=wait rule=MemoryPerGPU'
}

@test "replay and controller: take the same nodes under a tree" {
    compare() {
        config_file topology.conf SwitchName={'a Nodes=n[1-3]','b Nodes=n[4-5]','c Nodes=n[6-9]','d Nodes=w[1-2]'} \
            SwitchName={'left Switches=a,b','right Switches=c,d','top Switches=left,right'}
        start_with_main_scheduler "$1" "${shape[@]:0:2}" --conf=TopologyPlugin=topology/tree \
            --nodes='n[1-9] Sockets=1 CoresPerSocket=4 RealMemory=8000' --nodes='w[1-2] Sockets=1 CoresPerSocket=8 RealMemory=8000 Weight=5'
        random_dump 3 30 4 20 500 any any N
        play_dump 30 "$2"
    }
    for_both compare
}

@test "replay and controller: give out the cores of hardware threads alike, under CR_Core and CR_CPU" {
    compare() {
        start_with_main_scheduler "$1" "${shape[0]}" --conf="SelectTypeParameters=$consumables" \
            --nodes='n[1-5] Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8000'
        random_dump 4 20 4 16 1500 any any c
        play_dump 20 "$2"
    }
    for consumables in CR_Core_Memory CR_CPU_Memory; do
        for_both compare
    done
}

# join_lines NAME COUNT: the sandbox writes a line for each node, but Slurm 22.05 weighs them by lines.
join_lines() {
    local -i port
    port=$(sed -n "s/^NodeName=${1}1 .* Port=\([0-9]*\).*/\1/p" "$SLURM_CONF")
    sed -i "/^NodeName=${1}[2-9] /d; s/^NodeName=${1}1\( .* Port=\)$port/NodeName=${1}[1-$2]\1[$port-$((port + $2 - 1))]/" "$SLURM_CONF"
}

@test "replay and controller: boot the same nodes" {
    compare() {
        local size='Sockets=1 RealMemory=8000 CoresPerSocket'
        start_with_main_scheduler "$1" "${shape[@]:0:2}" --conf={Suspend,Resume}Program=/bin/true \
            --conf={Suspend{Time=3600,Timeout=1,ExcNodes=own},ResumeTimeout=3600,DebugFlags=NO_CONF_HASH} \
            --conf=SlurmctldParameters=power_save_interval=1 --nodes="heavy[1-2] $size=4 Weight=9" \
            --nodes="large $size=16" --nodes="own $size=2" --nodes="small[1-4] $size=4"
        join_lines heavy 2
        join_lines small 4
        restart_controller
        random_dump 5 14 1 24 100 any any any N
        sed 's/^SuspendTime=.*/SuspendTime=50/' "$SLURM_CONF" >soon.conf
        play_dump 14 "$2" --slurm-conf=soon.conf
        [[ $output =~ powered-up=([4-9]|[0-9]{2}) ]]
    }
    for_both compare
}
