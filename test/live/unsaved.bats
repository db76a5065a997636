#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A controller saves its jobs at most every five seconds. What is left if it is killed in between.
# shellcheck disable=SC2154 # enqueue sets id

load cluster
load suspension

is_saved() {
    grep -qsF "$1" ../state/job_state
}

# Submits two jobs just after a save, and halts the controller. Fails if it has saved them by then,
# as it can on a slow machine.
halts_between_saves() {
    local pid name=try$((++attempt))
    pid=$(head -n 1 ../run/slurmctld.pid)
    submit --hold -J "$name-saved" >/dev/null && wait_until is_saved "$name-saved" &&
        submit --hold -J "$name-first" >/dev/null && submit --hold -J "$name-second" >/dev/null &&
        kill -STOP "$pid" || return
    wait_for_output T eval "ps -L -o state= -p $pid | sort -u"
    grep -qsF "$name-first" ../state/job_state* || return 0
    kill -CONT "$pid"
    return 1
}

assert_loses_submissions() {
    attempt=0
    wait_until halts_between_saves
    sandbox stop-daemon slurmctld KILL
    sandbox start-daemon slurmctld
    assert_equal "$(states | grep -o "try$attempt-[a-z]*")" "try$attempt-saved"
}

@test "unsaved: plain Slurm loses the jobs that it has accepted since its last save" {
    start_cluster --plain --nodes='n1 CPUs=2'
    assert_loses_submissions
}

@test "unsaved: with snug it loses those and no others" {
    start_cluster --nodes='n1 CPUs=2'
    assert_loses_submissions
}

remember_state() {
    restart_controller
    cp ../state/job_state remembered
}

kill_and_forget() {
    wait_until has_sent_all
    sandbox stop-daemon slurmctld KILL
    cp remembered ../state/job_state
}

has_ended() {
    [[ $(kernel_states "$1") == @(|Z) ]]
}

@test "unsaved: a victim whose start or submission is forgotten too is not left stopped" {
    start_suspending --nodes='n[1-2] CPUs=2'
    enqueue L1 -n 2 --hold
    remember_state
    scontrol release "${id[L1]}"
    wait_until test -s L1.pid
    launch L2 -n 2
    launch H1 -n 4
    wait_for_output "T T" kernel_states L1 L2
    kill_and_forget
    sandbox start-daemon slurmctld
    wait_until has_ended L1
    wait_until has_ended L2
    expect L1=PD
}

@test "unsaved: a backup thaws every task of a victim whose suspension is forgotten" {
    start_suspending --nodes='n[1-2] CPUs=2' --backup --conf=SlurmctldTimeout=20
    sandbox stop-daemon backup
    # shellcheck disable=SC2016 # for the task's shell
    enqueue L1 -N 2 -n 2 -c 2 --wrap='srun -c 2 sh -c "echo \$\$ >task\$SLURM_PROCID.pid; exec sleep 3600"'
    wait_until test -s task0.pid -a -s task1.pid
    remember_state
    launch H1
    wait_for_output "T T" kernel_states task0 task1
    kill_and_forget
    export CONTROLLER_MAY_BE_DOWN=1
    sandbox start-daemon backup
    wait_until grep -q 'Running as primary controller' ../log/backup.log
    wait_for_output "S S" kernel_states task0 task1
    expect L1=R
}
