#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Layout with all plugins loaded: the README's table, and every way to submit.

load cluster
load layout

@test "layout: multiples of the node size fill whole nodes" {
    start_cluster
    assert_runs_as 4 -n 4
    assert_runs_as 8 -n 8
    assert_runs_as 8+8 -n 16
    assert_runs_as 8+8+8 -n 24
    assert_runs_as 8+8+8+8 -n 32
}

@test "layout: other counts are split evenly, and logged" {
    start_cluster
    assert_runs_as 6+6 -n 12
    assert_runs_as 7+6 -n 13 -J thirteen
    assert_runs_as 6+6+6 -n 18
    assert_runs_as 8+8+7 -n 23
    assert_logged "] snug: action=ideal user=$(id -un) name=\"thirteen\" partition=all tasks=13 nodes=2 split=7,6"
    assert_equal "$(count_logged '] snug: JobId=2 action=layout tasks=13 nodes=2 split=7,6 reason="fewest nodes"')" 1
    assert_contains "$(scontrol show job 2)" 'SystemComment=[snug-layout: tasks=13 nodes=2 split=7,6 '
}

@test "layout: 90 and 1176 tasks on nodes of 40 cores" {
    start_cluster --nodes='n[1-31] CPUs=40' --conf=MessageTimeout=60
    assert_runs_as 30+30+30 -n 90
    SNUG_PATIENCE=240 assert_runs_as "$({ yes 40 | head -6 && yes 39 | head -24; } | as_split)" -n 1176
    assert_logged 'action=layout tasks=1176 nodes=30 split=40(x6),39(x24) '
}

@test "layout: 90 tasks start at once on 40, 40 and 15 free cores" {
    start_cluster --nodes='n[1-3] CPUs=40'
    occupy n3=25
    assert_runs_as 40+40+10 -n 90
    assert_runs_as 38+37+15 -n 90 --snug-layout=balanced
}

@test "layout: a fragmented cluster gives the fewest nodes, then the tightest fit" {
    start_cluster --nodes='n[1-6] CPUs=8'
    occupy n1=6 n2=6 n5=5
    assert_runs_as 8+5 -n 13
    assert_runs_as 7+6 -n 13 --snug-layout=balanced
    assert_layout '3 on n5' -n 3
    assert_layout '1 on n1' -n 1
    occupy n6=2
    assert_layout '7+6 on n[3,6]' -n 13
    assert_layout '8+6 on n[3,6]' -n 14
    assert_layout '7+7 on n[3-4]' -n 14 --snug-layout=balanced
    assert_contains "$(sbatch --test-only -n 13 --wrap=true 2>&1)" 'on nodes n[3,6] '
}

@test "layout: the same from salloc and srun, for an ordinary user" {
    start_cluster
    run -0 --separate-stderr as_user srun -n 13 printenv SLURMD_NODENAME
    assert_equal "$(count_by_node <<<"$output")" 7+6
    # shellcheck disable=SC2154 # run sets it
    assert_equal "$stderr" ""
    run -0 as_user salloc --quiet -n 18 srun printenv SLURMD_NODENAME
    assert_equal "$(count_by_node <<<"$output")" 6+6+6
}

@test "layout: the same through Slurm's API" {
    make -s -C "$SNUG_BUILD" test/bench/load
    start_cluster
    run -0 "$SNUG_BUILD/test/bench/load" <<<'allocation 13 1 0 0 5 all - -'
    assert_equal "$output$(cpus_held 1)" 7+6
}

@test "layout: every task of an array, and every component of a heterogeneous job" {
    config_file snug.conf Layout=balanced
    start_cluster
    job=$(submit --array=1-2 -n 13)
    wait_for RUNNING "${job}_1" "${job}_2"
    assert_equal "$(cpus_held "${job}_1") $(cpus_held "${job}_2")" "7+6 7+6"
    cancel_all
    job=$(submit -n 13 : -n 10)
    wait_for RUNNING $((job + 1))
    assert_logged "JobId=$job action=layout tasks=13 nodes=2 split=7,6"
    assert_equal "$(cpus_held $((job + 1)))" 5+5
}

@test "layout: a job that backfill starts" {
    config_file snug.conf Layout=balanced
    start_cluster --nodes='n[1-5] CPUs=8'
    occupy n1=6 n2=6 n5=8 --time=60
    wide=$(submit -n 40 --time=60)
    job=$(submit -n 13 --time=5)
    wait_for RUNNING "$job"
    assert_contains "$(scontrol show job "$job")" Scheduler=Backfill
    assert_equal "$(cpus_held "$job") on $(job_field "$job" NodeList)" '7+6 on n[3-4]'
    is_in_state "$wide" PENDING
}

@test "layout: a requeued job is laid out anew, also after a restart" {
    start_cluster
    job=$(submit -n 13)
    wait_for RUNNING "$job"
    scontrol requeuehold "$job"
    wait_for PENDING "$job"
    restart_controller
    occupy n1=4 n2=3 n3=3 n4=3
    outlast_revoked_credential
    scontrol update job "$job" StartTime=now
    scontrol release "$job"
    wait_for RUNNING "$job"
    assert_equal "$(cpus_held "$job")" 5+4+4
}

@test "layout: a node count stays, and the tasks are evened out within it" {
    start_cluster
    assert_runs_as 5+4+4 -n 13 -N 3
    assert_layout 2+2 -n 4 -N 2
    assert_layout 1+1 -N 2
    assert_layout 4+3+3+3 -n 13 -N 2-4
    assert_layout 7+6 -n 13 -N 2-4 --use-min-nodes
    assert_equal "$(srun -N 2 -n 13 printenv SLURMD_NODENAME | count_by_node)" 7+6
}

@test "layout: shapes that the user or the site chose are left as plain Slurm has them" {
    pretend_gpus 'n[1-4]'
    options=(--nodes='n[1-4] Sockets=2 CoresPerSocket=4 Gres=gpu:2 Features=a' --conf=GresTypes=gpu
        --conf='PartitionName=all Nodes=ALL Default=YES' --conf='PartitionName=lln Nodes=ALL LLN=YES')
    all_layouts() {
        local choice
        occupy n1=5
        for choice in --ntasks-per-socket=4 --cores-per-socket=4 --sockets-per-node=2 \
            --nodelist=n2 --distribution=block,Pack --distribution=plane=4 --overcommit \
            --spread-job --partition=lln --exclusive --contiguous '--constraint=a*2'; do
            echo "$choice $(layout_of -n 13 "$choice")"
        done
    }
    start_cluster "${options[@]}" --plain
    plain=$(all_layouts)
    # From 24.11 on, Slurm itself cannot start this one.
    ! slurm_since 24.11 || unstartable='--constraint=a*2'
    assert_equal "$(grep -v ' on n' <<<"$plain" | xargs)" "${unstartable:-}"
    for plugins in job_submit job_submit,select; do
        start_cluster "${options[@]}" --plugins="$plugins"
        assert_equal "$(all_layouts)" "$plain"
        assert_equal "$(count_logged action=)" 0
    done
}
