#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Settings and topologies on which a layout of snug's could be worse than Slurm's own.

load cluster
load layout

SOON=SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1

@test "floor: no job gets a further node to spare an empty one" {
    start_cluster --nodes='n[1-10] CPUs=8'
    occupy n9=4 n10=4
    run -1 allocate -n 80
    assert_layout 8+8+8+8+8+8+8+8 -n 64
}

@test "floor: tasks keep Slurm's balance over the sockets, and each its own cores together" {
    start_cluster --nodes='n1 Sockets=2 CoresPerSocket=8'
    assert_places "n1 0-3,8-11" -n 8
    assert_places "n1 0-5,8-10" -n 3 -c 3
    allocate -n 8
    for _ in 1 2 3 4; do
        allocate -n 2 --ntasks-per-socket=1
    done
}

@test "floor: a request for each node gets no more tasks on one than on the idle partition" {
    start_cluster --nodes='n[1-6] CPUs=8 RealMemory=8000' --nodes='wide CPUs=32 RealMemory=8000' \
        --conf=SelectTypeParameters=CR_Core_Memory --conf=DefMemPerCPU=100
    assert_layout 32+8 -n 40
    assert_layout 8+8+8+8+8 -n 40 --mem=4000
    reconfigure_with Patience=1-0
    occupy n1=1
    assert_layout 8+8+8+8+8 -n 40 --mem=4000
}

@test "floor: a job with GPUs for each node keeps those that Slurm gives it on the idle partition" {
    gpus_of() {
        local tasks job
        start_gpu_cluster "$@"
        for tasks in 4 12 20; do
            job=$(allocate -n "$tasks" --gres=gpu:1)
            job_field "$job" NumNodes
            cancel "$job"
        done
    }
    plain=$(gpus_of --plain)
    assert_equal "$(wc -w <<<"$plain")" 3
    assert_equal "$(gpus_of)" "$plain"
}

@test "floor: under time_min_as_soft_limit, Slurm's estimate stands" {
    slurm_since 23.11 || skip "this Slurm has no such parameter"
    estimate() {
        start_cluster --nodes='n[1-2] CPUs=2' --conf="$SOON,time_min_as_soft_limit" "$@"
        allocate -n 4 --time=10:00:00 --time-min=1:00:00 >/dev/null
        local job
        job=$(submit -n 3 --time=10)
        wait_until has_estimate "$job"
        echo $((($(date +%s -d "$(job_field "$job" StartTime)") - EPOCHSECONDS + 1800) / 3600))
    }
    assert_equal "$(estimate)" "$(estimate --plain)"
}

@test "floor: the tree follows scontrol, and one partition's own topology leaves the others alone" {
    slurm_since 25.05 || skip "this Slurm has one topology, which never changes"
    config_file topology.yaml '- topology: fabric' '  cluster_default: true' '  tree:' '    switches:' \
        '      - {switch: top, children: "left,right"}' '      - {switch: left, nodes: "n[1-2]"}' \
        '      - {switch: right, nodes: "n[3-5]"}' '- topology: level' '  cluster_default: false' '  flat: true'
    start_cluster --nodes='n[1-5] CPUs=8' --conf='PartitionName=all Nodes=ALL Default=YES' \
        --conf='PartitionName=own Nodes=ALL Topology=level'
    occupy n1=8 n3=6 n4=8
    assert_layout "5+2 on n[3,5]" -N 2 -n 7
    scontrol update NodeName=n5 Topology=fabric:left
    wait_for_output "8+5 on n[2,5]" layout_of -n 13
    wait_for_output "4+3 on n[2,5]" layout_of -N 2 -n 7
    refute_contains "$(controller_log)" "chosen by Slurm's topology"
}

@test "floor: a job that names a busy node has a start within that job's time limit" {
    config_file snug.conf 'JobsPerNode=1 CoresPerGPU=2'
    pretend_gpus 'n[1-3]'
    start_cluster --nodes='n[1-3] CPUs=8 Gres=gpu:2' --conf=GresTypes=gpu
    occupy n1=1 --time=60
    occupy n3=1 --time=600
    job=$(submit -N 2 -w n1,n2 --time=10)
    wait_until has_estimate "$job"
    assert_equal $((($(date +%s -d "$(job_field "$job" StartTime)") - EPOCHSECONDS + 1800) / 3600)) 1
}

@test "floor: Patience waits for no count that reservations or weights rule out" {
    config_file snug.conf Patience=1-0
    start_cluster --nodes='n[1-4] CPUs=8 Weight=1' --nodes='wide CPUs=32 Weight=9'
    occupy n4=1
    assert_layout "8+8 on n[1-2]" -n 16
    scontrol update NodeName=wide Weight=1
    scontrol create reservation Reservation=wide StartTime=now Duration=60 Nodes=wide Users=daemon
    assert_layout 8+8 -n 16 --time=10
    cores=CoreCnt=4,4,4,4
    ! slurm_is 23.11 || skip "this Slurm cannot reserve a count of cores on each node"
    ! slurm_since 24.05 || cores=TRESPerNode=cpu=4
    scontrol create reservation Reservation=cores StartTime=now Duration=60 'Nodes=n[1-4]' "$cores" Users="$(id -un)"
    occupy n4=1 --reservation=cores --time=10
    assert_layout 4+4 -n 8 --reservation=cores --time=10
}

@test "floor: Patience and FillNode keep to MaxCPUsPerSocket" {
    slurm_since 23.02 || skip "this Slurm has no such key"
    ! slurm_is 23.02 23.11 24.05 || skip "in plain Slurm too, a job gets more of a socket than that"
    config_file snug.conf 'Patience=1-0 JobsPerNode=1'
    start_cluster --nodes='n[1-3] Sockets=2 CoresPerSocket=4' --conf='PartitionName=all Nodes=ALL Default=YES MaxCPUsPerSocket=2'
    occupy n3=1
    assert_layout 4+4 -n 8
    assert_places "n1 0-1,4-5" -n 1
}

@test "floor: Patience waits for no count that RestrictedCoresPerGPU rules out" {
    slurm_since 24.05 || skip "this Slurm has no such key"
    config_file snug.conf Patience=1-0
    NODE_GRES='gpu:4 RestrictedCoresPerGPU=2' start_gpu_cluster
    occupy n3=1
    assert_layout 8+8 -n 16
}

@test "floor: an HwlocFile that stalls holds up neither scheduling nor squeue" {
    mkfifo "$BATS_TEST_TMPDIR/stalled.xml"
    config_file snug.conf "HwlocFile=$BATS_TEST_TMPDIR/stalled.xml"
    start_cluster
    assert_layout 7+6 -n 13
    reconfigure
    assert_layout 7+6 -n 13
    restart_controller
}

@test "floor: under Mode=off the select plugin builds no model" {
    echo 'not a topology' >"$BATS_TEST_TMPDIR/bad.xml"
    config_file snug.conf "Mode=off HwlocFile=$BATS_TEST_TMPDIR/bad.xml"
    start_cluster
    assert_layout 8+5 -n 13
    assert_equal "$(count_logged 'HwlocFile of node')" 0
    reconfigure_with "HwlocFile=$BATS_TEST_TMPDIR/bad.xml"
    builds_model() { layout_of -n 13 && is_logged 'HwlocFile of node'; }
    wait_until builds_model
}

@test "floor: a rewrite is logged only where the request is rewritten" {
    start_cluster --plugins=job_submit
    assert_layout 7+6 -n 13
    occupy n4=1
    assert_layout 8+5 -n 13
    assert_equal "$(count_logged action=rewrite) $(count_logged action=ideal)" "1 1"
}

@test "floor: job_submit alone evens out no job that would then pay for more GPUs" {
    start_gpu_cluster --plugins=job_submit
    submit --hold -n 10 -c 2 --gpus-per-socket=1 --sockets-per-node=1
    submit --hold -n 10 -c 2 --gpus-per-node=1
    assert_equal "$(controller_log | grep -o 'action=[a-z]*' | xargs)" "action=ideal action=rewrite"
}

@test "floor: a parameter that snug does not know leaves placement to Slurm, under the caps" {
    config_file snug.conf 'JobsPerNode=1 FillNode=no'
    start_cluster --conf="$SOON,bf_newly_invented=3"
    assert_logged '"bf_newly_invented" is unknown to snug'
    assert_contains "$(snug check)" "snug does not know bf_newly_invented in SchedulerParameters"
    assert_equal "$(cpus_held "$(allocate -n 13)")" 8+5
    assert_layout "1 on n3" -n 1
}

@test "inventory: it marks every name in this Slurm, once, and would miss none" {
    inventory=$SNUG_ROOT/common/inventory
    source=$(configured_slurm_source)
    run -0 "$inventory/list-unmarked" "$source"
    assert_equal "$output" ""
    assert_equal "$(awk '!/^#/ { for (i = 3; i <= NF; i++) if (seen[tolower($1 $i)]++) print $i }' "$inventory/inventory.txt")" ""

    sed -E 's/ (bf_busy_nodes|CR_LLN|Dragonfly|Weight|LLN|contiguous|select_p_job_test)\b//' \
        "$inventory/inventory.txt" >"$BATS_TEST_TMPDIR/fewer"
    assert_equal "$("$inventory/list-unmarked" "$source" "$BATS_TEST_TMPDIR/fewer" | cut -d' ' -f2 | xargs)" \
        "Weight contiguous LLN bf_busy_nodes select_p_job_test CR_LLN Dragonfly"
}

@test "inventory: the entry points that it calls modelled are those that the select plugin wraps" {
    wrapped=$(nm --dynamic --defined-only --format=just-symbols "$SNUG_BUILD/lib/select_cons_tres.so" | grep '^select_p_' | grep -v snug)
    marked=$(sed -n 's/^select modelled //p' "$SNUG_ROOT/common/inventory/inventory.txt" | xargs -n 1)
    # Newer releases tell of the wrapper in another way.
    wrapped+=$'\nselect_p_get_info_from_plugin'
    assert_equal "$(sort -u <<<"$wrapped")" "$(sort <<<"$marked")"
}
