#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# --snug-own-jobs-per-node, which needs nothing in snug.conf.

load cluster
load layout

running_tasks() {
    squeue --noheader --array --states=RUNNING --jobs="$1" --format=%N | count_by_node
}

@test "own jobs: an array runs so many tasks on each node, and another user has the idle cores" {
    ((EUID == 0)) || skip "it takes a second user"
    start_cluster --nodes='n[1-2] CPUs=8'
    array=$(submit --array=1-9 --time=10 --snug-own-jobs-per-node=2)
    wait_for_output 2+2 running_tasks "$array"
    assert_logged "action=wait rule=OwnJobsPerNode"
    assert_contains "$(snug why "${array}_5")" "run too many of its user's jobs"
    wait_until has_estimate "${array}_5"
    # It outlasts the array's running tasks, so any reservation for the next would keep it waiting.
    other=$(as_user sbatch --parsable -n 12 --time=600 --wrap='exec sleep 3600')
    wait_for RUNNING "$other"
    restart_controller
    scancel "${array}_1"
    wait_for RUNNING "${array}_5"
    settle
    assert_equal "$(running_tasks "$array")" 2+2
}

@test "own jobs: the user's jobs without the option count, and are not held back by it" {
    start_cluster --nodes='n[1-2] CPUs=8'
    occupy n1=1
    job=$(allocate --snug-own-jobs-per-node=1)
    assert_equal "$(job_field "$job" NodeList)" n2
    run ! allocate --snug-own-jobs-per-node=1
    run ! allocate --snug-own-jobs-per-node=1 -w n1
    allocate -n 14
}

@test "own jobs: a job that needs more than its own will free has a reservation" {
    start_cluster --nodes='n[1-2] CPUs=8'
    occupy n1=1 --time=90
    first=$(allocate -w n2 --time=30)
    job=$(submit -c 4 --time=10 --snug-own-jobs-per-node=1)
    wait_for_output n2 job_field "$job" SchedNodes
    assert_equal "$(job_field "$job" StartTime)" "$(job_field "$first" EndTime)"
    long=$(submit -n 14 --time=60)
    short=$(submit -n 1 -w n2 --time=5)
    wait_for RUNNING "$short"
    is_in_state "$long" PENDING
    cancel "$first" "$short"
    wait_for RUNNING "$job"
}

@test "own jobs: a bad value is refused, and so is a good one that nothing would enforce" {
    start_cluster
    run ! submit --snug-own-jobs-per-node=0
    assert_contains "$output" '--snug-own-jobs-per-node: "0" is not a whole number from 1 to 65535'
    start_cluster --plugins=job_submit,spank
    run ! submit --snug-own-jobs-per-node=1
    assert_contains "$output" '--snug-own-jobs-per-node cannot be enforced'
}
