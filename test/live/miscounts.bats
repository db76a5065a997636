#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A cap holds where slurmctld has lost count of a node's completing jobs.

load cluster

is_completing() {
    [[ $(scontrol show node "$1") == *COMPLETING* ]]
}

# Leaves job $lingering in its Epilog on n1, with Slurm's comp_job_cnt for that node at 0. A requeue
# marks all of a completing job's nodes as completing again, but counts it on none, so the next
# answer of a node that had finished is taken off the count of another job.
start_with_miscount() {
    local wide
    ! slurm_since 26.11 || skip "this Slurm keeps the count"
    # shellcheck disable=SC2016 # for the Epilog's shell
    printf '#!/bin/sh\nwhile [ -e %s/hold.$SLURM_JOB_ID.$SLURMD_NODENAME ]; do /bin/sleep 0.5; done\n' \
        "$BATS_TEST_TMPDIR" >"$BATS_TEST_TMPDIR/epilog"
    chmod +x "$BATS_TEST_TMPDIR/epilog"
    start_cluster --nodes='n[1-2] CPUs=2' --conf=Epilog="$BATS_TEST_TMPDIR/epilog" --conf=MinJobAge=10 "$@"
    wide=$(submit -N2 --wrap='touch wide; exec sleep 3600')
    wait_until test -e wide
    touch "$BATS_TEST_TMPDIR/hold.$wide.n2"
    scancel "$wide"
    lingering=$(submit -w n1 --wrap='touch lingering; exec sleep 3600')
    wait_until test -e lingering
    touch "$BATS_TEST_TMPDIR/hold.$lingering.n1"
    scancel "$lingering"
    wait_until is_completing n1
    scontrol requeuehold "$wide"
    wait_until eval '! is_completing n1'
    assert_equal "$(job_field "$lingering" State)" COMPLETING
}

@test "miscount: plain Slurm then starts a job beside one that is completing" {
    start_with_miscount --plain
    next=$(submit -w n1 --exclusive)
    wait_for RUNNING "$next"
    assert_equal "$(job_field "$lingering" State)" COMPLETING
}

@test "miscount: a cap of 1 still counts the completing job" {
    config_file snug.conf JobsPerNode=1
    start_with_miscount
    next=$(submit -w n1)
    settle
    assert_equal "$(job_field "$next" State)" PENDING
    rm "$BATS_TEST_TMPDIR/hold.$lingering.n1"
    wait_for RUNNING "$next"
    assert_logged "node n1 comp_job_cnt underflow"
}
