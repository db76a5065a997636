#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Faults that the soak test has found.

load cluster

@test "survival: the cores that a job gives up are free, though another job ends just after" {
    start_cluster --nodes='n[1-3] CPUs=2'
    shrinking=$(allocate -n 4 -w 'n[1-2]')
    ending=$(allocate -n 2 -w n3)
    scontrol update JobId="$shrinking" NodeList=n1
    cancel "$ending"
    job=$(allocate -n 2 -w n2)
    assert_equal "$(cpus_by_node "$job")" "n2 2"
}

@test "survival: a request for a job's hosts outlives the controller that took it" {
    start_cluster --conf=MessageTimeout=100
    job=$(allocate -n 13)
    restart_controller
    port=$(sed -n 's/^SlurmctldPort=//p' "$SLURM_CONF")
    kill -STOP "$(head -n 1 ../run/slurmctld.pid)"
    SLURM_JOB_ID=$job "$SNUG_BUILD/bin/snug" hostfile --format=mpich >hosts &
    client=$!
    has_connected() { [[ $(ss -Htnp state established "dport = :$port") == *"pid=$client,"* ]]; }
    wait_until has_connected
    sandbox stop-daemon slurmctld KILL
    sandbox start-daemon slurmctld
    wait "$client"
    assert_equal "$(xargs <hosts)" "n1:7 n2:6"
}
