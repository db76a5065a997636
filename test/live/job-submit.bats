#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# job_submit/snug without the select plugin, beside job_submit/lua, and on updates.

load cluster
load layout

# started_as JOB: releases a held job, and prints the CPUs that it gets.
started_as() {
    scontrol release "$1"
    wait_for RUNNING "$1"
    cpus_held "$1"
    cancel "$1"
}

@test "job_submit alone: evens a job out under Slurm's own select plugin" {
    start_cluster --plugins=job_submit,spank
    assert_runs_as 7+6 -n 13
    assert_logged 'action=rewrite '
    assert_layout 4 -n 4
    assert_layout 6+6+6 -n 18
    assert_layout 8+8+7 -n 23
    assert_layout 2+2+2 -n 6 -N 3
    assert_layout 6+4 -n 5 -c 2
    assert_layout 8+5 -n 13 --snug-layout=off
    assert_layout 8+5 -n 13 --snug-layout=pack
}

@test "job_submit alone: leaves room to spread, and by default leaves a busy partition to Slurm" {
    start_cluster --plugins=job_submit
    occupy n1=4 n2=4 n3=4 n4=4
    assert_layout 4+4+4+1 -n 13
    reconfigure_with Layout=balanced
    assert_runs_as 4+3+3+3 -n 13
}

@test "job_submit alone: follows a new snug.conf, and changes nothing under advise" {
    start_cluster --plugins=job_submit
    assert_layout 7+6 -n 13
    reconfigure_with Mode=advise
    assert_layout 8+5 -n 13
    assert_logged 'action=ideal mode=advise'
    reconfigure_with Mode=enforce
    assert_layout 7+6 -n 13
}

@test "job_submit: sees what job_submit/lua before it has set, and keeps its message" {
    [[ -e $(configured SLURM_PLUGINDIR)/job_submit_lua.so ]] || skip "this Slurm was built without Lua"
    config_file job_submit.lua 'function slurm_job_submit(job) job.partition = "big"' \
        'slurm.log_user("hello from lua") return slurm.SUCCESS end' \
        'function slurm_job_modify() return slurm.SUCCESS end'
    start_cluster --plugins=job_submit,spank --conf=JobSubmitPlugins=lua,snug \
        --nodes='n[1-2] CPUs=8' --nodes='b[1-2] CPUs=16' \
        --conf='PartitionName=small Nodes=n[1-2] Default=YES' --conf='PartitionName=big Nodes=b[1-2]'
    assert_layout '10+10 on b[1-2]' -n 20
    run ! submit --snug-jobs-per-node=1
    assert_contains "$output" "hello from lua"
    assert_contains "$output" "snug: --snug-jobs-per-node is not allowed"
}

follows_updates() {
    start_cluster --plugins="$1" --nodes='n[1-4] CPUs=8' --nodes='b[1-2] CPUs=16' \
        --conf='PartitionName=small Nodes=n[1-4] Default=YES' --conf='PartitionName=big Nodes=b[1-2]' \
        --conf='PartitionName=whole Nodes=n[1-4] OverSubscribe=EXCLUSIVE'
    for change in '13 NumTasks=26 7+7+6+6' '4 NumTasks=18 6+6+6' \
        '20 Partition=big 10+10' '13 Partition=big 13' '13 NumNodes=3 5+4+4' '18 Partition=whole 8+8+8'; do
        read -r tasks update expected <<<"$change"
        job=$(as_user sbatch --parsable --hold -n "$tasks" --wrap='exec sleep 3600')
        as_user scontrol update JobId="$job" "$update"
        assert_equal "$update: $(started_as "$job")" "$update: $expected"
    done
    assert_logged "JobId=1 action=$2 partition=small tasks=26 nodes=4 split=7,7,6,6"

    # Slurm refuses this one after the plugin has seen it.
    job=$(submit --hold -n 13)
    run ! scontrol update JobId="$job" NumTasks=2 Reservation=nonesuch
    assert_contains "$(started_as "$job")" +
}

@test "job_submit alone: follows updates of a pending job" {
    follows_updates job_submit rewrite
}

@test "job_submit with select: follows updates of a pending job" {
    follows_updates job_submit,select ideal
}

@test "job_submit: after an update to fewer tasks, the script's srun still has its CPUs" {
    start_cluster
    job=$(submit --hold -n 13 --output=out --wrap='srun echo task; touch finished; exec sleep 3600')
    scontrol update JobId="$job" NumTasks=4
    scontrol release "$job"
    wait_until test -e finished
    # On Slurm 22.05 the script sees the SLURM_NTASKS of its submission.
    if slurm_since 23.02; then expected='4 tasks on 4'; else expected='13 tasks on 7+6'; fi
    assert_equal "$(grep -cx task out) tasks on $(cpus_held "$job")" "$expected"
}

@test "job_submit: a job can change its partition on a cluster without accounting or snug.conf" {
    start_cluster --conf='PartitionName=first Nodes=ALL Default=YES' --conf='PartitionName=second Nodes=ALL'
    job=$(submit --hold -n 13)
    for partition in second first second; do
        scontrol update JobId="$job" Partition="$partition"
        assert_equal "$(job_field "$job" Partition)" "$partition"
    done
}

@test "job_submit: another user's update changes nothing" {
    ((EUID == 0)) || skip "takes two users"
    start_cluster --plugins=job_submit
    job=$(submit --hold -n 13)
    run ! as_user scontrol update JobId="$job" NumTasks=2
    assert_equal "$(started_as "$job")" 7+6
}

@test "job_submit: impossible requests are Slurm's to answer" {
    start_cluster
    run submit -n 2000000000
    refute_contains "$output" snug
    queue_is_empty --states=R
    run ! submit -n 13 -p nonesuch
    assert_contains "$output" "Invalid partition"
    run ! submit -n 13 --constraint='|&,'
    refute_contains "$output" snug
}

@test "job_submit: a new task count neither gives nor ends an exemption from CPU limits" {
    start_cluster --accounting
    change_qos normal MaxTRESPerJob=cpu=16 MaxTRESPJ=cpu=16
    # Slurm 24.11 itself exempts the job, unless the new number of tasks is the old number of CPUs.
    job=$(submit --hold -n 6 -c 2)
    scontrol update JobId="$job" NumTasks=12
    assert_equal "$(job_field "$job" NumCPUs)" 12
    scancel "$job"

    job=$(submit --hold -n 13)
    scontrol update JobId="$job" NumCPUs=24
    scontrol update JobId="$job" NumTasks=26
    assert_equal "$(started_as "$job")" 7+7+6+6
}

@test "job_submit: an update to more CPUs than the tasks need gives a job no node without a task" {
    start_with_main_scheduler
    job=$(submit --hold -n 12 -c 2)
    scontrol update JobId="$job" NumTasks=2 NumCPUs=24
    scontrol release "$job"
    was_tried() { [[ $(job_field "$job" State)$(job_field "$job" Reason) != PENDINGNone ]]; }
    wait_until was_tried
    [[ $(job_field "$job" State) != RUNNING ]] || (($(job_field "$job" NumNodes) <= 2))
}

@test "job_submit: one update gives each component of a heterogeneous job its own CPU count" {
    start_cluster
    job=$(submit --hold -n 2 -c 3 : -n 2 : -n 2 -c 2)
    scontrol update JobId="$job" NumTasks=4
    assert_equal "$(squeue --noheader --sort=i --format=%C | xargs)" '12 4 8'
}
