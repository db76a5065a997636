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
