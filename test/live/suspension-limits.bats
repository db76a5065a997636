#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Budgets, guards, and what happens where suspension cannot make room.
# shellcheck disable=SC2154 # enqueue sets id

load cluster
load layout
load suspension

@test "budget: SuspendMemory picks the victim that fits, or nobody" {
    config_file snug.conf SuspendMemory=50%
    start_suspending
    launch L1 -n 2 --mem=6000
    launch L2 --exclusive --mem-per-cpu=1500
    launch L3 -n 2
    enqueue H1 -n 4
    expect_lasting "L1=R L2=R L3=R H1=PD"
    assert_waits_for H1 SuspendMemory
    finish H1
    launch M1 -n 2 --mem=1001
    assert_logged "JobId=${id[L2]} action=suspend for=${id[M1]} node=n2 held=3000M budget=4000M "
    enqueue H2
    expect_lasting "L1=R L2=S L3=R M1=R H2=PD"
}

@test "budget: a job that asked for no memory counts its cores' share, and MaxSuspended holds" {
    config_file snug.conf 'MaxSuspended=2 SuspendMemory=4000'
    start_suspending --nodes='n1 CPUs=8 RealMemory=8000'
    for name in L1 L2 L3 L4; do launch "$name"; done
    launch N1 -n 4
    launch H1 -n 2
    assert_logged 'held=2000M budget=4000M'
    enqueue H2
    assert_waits_for H2 MaxSuspended
    assert_equal "$(count_logged action=suspend)" 2
    reconfigure_with 'MaxSuspended=3 SuspendMemory=4000'
    wait_for RUNNING "${id[H2]}"
}

@test "blocked: WhenBlocked=requeue displaces only jobs that allow it, and no more than it must" {
    pretend_gpus g1
    config_file snug.conf 'WhenBlocked=requeue SuspendMemory=4000'
    start_suspending --nodes='n[1-3] CPUs=2 RealMemory=8000' --nodes='g1 CPUs=2 Gres=gpu:2' --conf=GresTypes=gpu
    launch L1 -n 2 --mem=6000 -w n1 --no-requeue
    launch L2 -n 2 --mem=6000 -w n2
    launch L3 -n 2 --mem=1000 -w n3
    launch L4 --gpus=2
    launch H1 --gpus=1 -n 2
    assert_logged "JobId=${id[L4]} action=requeue for=${id[H1]} "
    launch H2 -n 4
    expect "L1=R L2=PD L3=S L4=PD H1=R H2=R"
    enqueue H3
    expect_lasting "L1=R L2=PD L3=S L4=PD H1=R H2=R H3=PD"
    assert_equal "$(count_logged action=requeue)" 2
    assert_no_miscounts
}

@test "blocked: a QOS's own PreemptMode is honoured, with its grace time" {
    start_suspending --nodes='n1 CPUs=2'
    change_qos low PreemptMode=cancel GraceTime=5 PreemptMode=CANCEL
    change_qos mid PreemptMode=requeue PreemptMode=REQUEUE
    launch L1 -n 2 --wrap='trap "touch warned" TERM; echo $$ >L1.pid; while :; do sleep 0.2; done'
    enqueue M1 -n 2
    wait_until test -e warned
    SNUG_PATIENCE=120 wait_for RUNNING "${id[M1]}"
    export SLURM_TIME_FORMAT=%s
    (($(job_field "${id[M1]}" StartTime) >= $(stat -c %Y warned) + 4))
    assert_logged "JobId=${id[L1]} action=cancel for=${id[M1]} "
    launch H1
    expect "M1=PD H1=R"
    assert_equal "$(count_logged action=suspend)" 0
}

@test "memory: a victim keeps its memory unless LendMemory is on" {
    start_suspending --nodes='n1 CPUs=4 RealMemory=8000' --conf=SelectTypeParameters=CR_Core_Memory
    launch L1 -n 2 --mem=5000
    enqueue H1 --mem=6000
    expect_lasting "L1=R H1=PD"
    assert_waits_for H1 WhenBlocked
    reconfigure_with LendMemory=yes
    expect "L1=S H1=R"
    run -1 grep overallocated ../log/slurmctld.log
    restart_controller
    enqueue L2 --mem=100
    launch H2 --mem=2000
    expect_lasting "L1=S H1=R L2=PD H2=R"
    finish H1
    expect "L1=R L2=R H2=R"
    cancel_all
    wait_for_output 0 sinfo --noheader --Format=AllocMem:
    assert_no_miscounts
}

# Slurm schedules by itself only once an hour here, so a start in time shows that snug woke it.
QUIET=--conf=SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=3600,bf_interval=3600

starts_after_guard() {
    export SLURM_TIME_FORMAT=%s
    launch L1 -n 2
    enqueue H1
    assert_waits_for H1 "$1"
    wait_for RUNNING "${id[H1]}"
    (($(job_field "${id[H1]}" StartTime) >= $(job_field "${id[L1]}" StartTime) + 8))
}

@test "guards: MinRunTime holds, the scheduler is woken after it, and MaxSuspensions holds" {
    config_file snug.conf 'MinRunTime=0:08 MaxSuspensions=1'
    start_suspending --nodes='n1 CPUs=2' "$QUIET"
    starts_after_guard MinRunTime
    finish H1
    expect L1=R
    restart_controller
    enqueue H2
    assert_waits_for H2 MaxSuspensions
    reconfigure_with 'MinRunTime=10 MaxSuspensions=2'
    assert_waits_for H2 MinRunTime
}

@test "guards: so does Slurm's PreemptExemptTime" {
    start_suspending --nodes='n1 CPUs=2' "$QUIET" --conf=PreemptExemptTime=0:08
    starts_after_guard PreemptExemptTime
}

@test "guards: after MaxSuspendTime no further job takes a victim's cores" {
    config_file snug.conf MaxSuspendTime=0
    start_suspending --nodes='n1 CPUs=2'
    launch L1 -n 2
    launch H1
    enqueue H2
    expect_lasting "L1=S H1=R H2=PD"
    assert_waits_for H2 MaxSuspendTime
    reconfigure_with MaxSuspendTime=10
    expect "L1=S H1=R H2=R"
}
