#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The select plugin's thread: its locks, and a controller that stops, rereads or stands down.

load cluster
load suspension

# watch_locks DAEMON: starts it anew under lock_watch.c, which writes the file "locks".
watch_locks() {
    cc -D_GNU_SOURCE -shared -fPIC -o lock_watch.so "$SNUG_ROOT/test/live/lock_watch.c" -ldl
    sandbox stop-daemon "$1"
    SNUG_PRELOAD=$PWD/lock_watch.so LOCK_WATCH=$PWD/locks LOCK_WATCH_SIGNAL=$PWD/signal \
        sandbox start-daemon "$1"
    wait_until nodes_respond
}

# signal_under_locks SIGNAL: has it arrive while the thread holds the controller's locks.
signal_under_locks() {
    ln -s "$(kill -l "$1")" signal
    wait_until test ! -L signal
}

# Backfill takes the same locks as snug's thread, and could not be told from it.
start_without_backfill() {
    start_suspending --nodes='n1 CPUs=2' --conf=SchedulerParameters=batch_sched_delay=0,bf_interval=-1
}

# Other locks may be left set: Slurm does not wait for its own threads that queued up behind ours.
assert_thread_was_waited_for() {
    assert_equal "$(count_logged 'Locks left set config:R, job:W, node:W, partition:R, federation:R')" 0
}

suspend_one() {
    launch L1 -n 2
    launch H1
    wait_for_output T kernel_states L1
}

assert_it_resumes() {
    finish H1
    expect L1=R
    wait_for_output S kernel_states L1
}

snug_threads() {
    cat "/proc/$(head -n 1 "../run/$1.pid")"/task/*/comm | grep -cx snug
}

backup_logged() {
    grep -cF "$1" ../log/backup.log
}

@test "thread: takes Slurm's locks only in Slurm's order" {
    start_suspending --nodes='n1 CPUs=2'
    watch_locks slurmctld
    suspend_one
    assert_it_resumes
    # Five locks make ten pairs.
    (($(grep ^snug locks | sort -u | wc -l) >= 10))
    # Slurm's threads have taken some of them the same way round, and none the other.
    awk '$1 == "snug" { ours[$2 " " $3] } $1 == "slurm" { theirs[$2 " " $3]; reversed[$3 " " $2] }
        END {
            for (pair in ours) {
                if (pair in reversed) { print "Slurm reverses " pair; exit 1 }
                shared += pair in theirs
            }
            exit shared < 10
        }' locks
}

@test "thread: a controller that is stopped while the thread is at work waits for it" {
    start_without_backfill
    watch_locks slurmctld
    suspend_one
    pid=$(head -n 1 ../run/slurmctld.pid)
    signal_under_locks TERM
    wait_until test ! -e "/proc/$pid/exe"
    assert_thread_was_waited_for
    sandbox start-daemon slurmctld
    expect "L1=S H1=R"
    assert_it_resumes
}

@test "thread: a reconfigure while it is at work loses nothing, and leaves one thread" {
    start_without_backfill
    watch_locks slurmctld
    suspend_one
    readings=$(count_logged 'snug: policy read')
    signal_under_locks HUP
    wait_for_output $((readings + 1)) count_logged 'snug: policy read'
    assert_thread_was_waited_for
    expect "L1=S H1=R"
    assert_it_resumes
    assert_equal "$(snug_threads slurmctld)" 1
}

@test "thread: rests in a backup that has given control back, and works when it takes over again" {
    ! slurm_is 24.05 || skip "in plain Slurm too, a backup hangs when it gives control back"
    export CONTROLLER_MAY_BE_DOWN=1
    start_suspending --nodes='n1 CPUs=2' --backup --conf=SlurmctldTimeout=20
    watch_locks backup
    suspend_one
    take_over() {
        sandbox stop-daemon slurmctld
        scontrol takeover
        wait_for_output "$1" backup_logged 'Running as primary controller'
    }
    take_over 1
    wait_until grep -q ^snug locks
    # From 25.05 it is fatal to look for a state file while the backup is renaming it.
    sandbox start-daemon slurmctld || { assert_logged 'fatal: No ' && sandbox start-daemon slurmctld; }
    wait_for_output 3 backup_logged 'running in background mode'

    # In the backup's records L1 stays suspended, so a thread that worked on would stop it again.
    : >locks
    assert_it_resumes
    launch H2
    wait_for_output T kernel_states L1
    assert_equal "$(grep -c ^snug locks)" 0

    take_over 2
    finish H2
    expect L1=R
    wait_for_output S kernel_states L1
    assert_equal "$(backup_logged action=resume) $(backup_logged 'Semaphores still set')" "1 0"
    assert_equal "$(snug_threads backup)" 1
}
