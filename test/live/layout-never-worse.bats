#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Requests for which a layout could make a job smaller or dearer than plain Slurm makes it.

load cluster
load layout

# billed SALLOC-OPTION...: prints "cpu=13,mem=1000M,node=1" for a job that must start at once.
billed() {
    local job
    job=$(allocate "$@") || return
    job_field "$job" tres-alloc | grep -oE '\b(cpu|mem|node)=[^,]*' | paste -sd,
    cancel "$job"
}

@test "never worse: a range of nodes without a task count gets as many as are free" {
    start_cluster --nodes='n[1-3] CPUs=8'
    assert_layout 1+1+1 -N 1-3
    assert_layout 2+2+2 -N 2-4 -c 2
    assert_layout 1 -N 1-3 --use-min-nodes
    assert_equal "$(srun -N 1-3 printenv SLURMD_NODENAME | count_by_node)" 1+1+1
    occupy n2=8
    assert_layout '1+1 on n[1,3]' -N 1-3
}

@test "never worse: shares end on whole cores, so no hardware thread is wasted" {
    start_cluster --nodes='t[1-2] Sockets=1 CoresPerSocket=6 ThreadsPerCore=2' --nodes='n[1-3] CPUs=8'
    assert_layout 10+10+8 -n 28
    assert_layout 10+10+7 -n 27
    assert_layout 12+6 -n 6 -c 3
    assert_equal "$(srun -n 28 printenv SLURMD_NODENAME | count_by_node)" 10+10+8
    for tasks in 13 23; do
        assert_contains "$(billed -n "$tasks")" "cpu=$tasks,"
    done
}

@test "never worse: no more memory is billed than on the nodes that Slurm would pick" {
    pretend_gpus g1
    start_cluster --nodes='g1 CPUs=16 RealMemory=8000 Gres=gpu:2' --nodes='n[1-2] CPUs=8 RealMemory=8000' \
        --conf=GresTypes=gpu --conf=SelectTypeParameters=CR_Core_Memory
    assert_equal "$(billed -n 13 --mem=1000)" cpu=13,mem=1000M,node=1
    assert_equal "$(billed -n 13 --mem-per-cpu=100)" cpu=13,mem=1300M,node=2
}

@test "never worse: job_submit alone leaves a split uneven that could waste a hardware thread" {
    start_cluster --plugins=job_submit --nodes='t[1-2] Sockets=1 CoresPerSocket=6 ThreadsPerCore=2' \
        --nodes='n[1-2] CPUs=8' --conf='PartitionName=threads Nodes=t[1-2] Default=YES' \
        --conf='PartitionName=mixed Nodes=n1,t1'
    assert_layout 8+8 -n 16
    assert_layout 12+6 -n 6 -c 3
    assert_contains "$(billed -p mixed -n 14)" cpu=14,
}

@test "never worse: a job whose counts conflict after an update is placed as under plain Slurm" {
    is_decided() { is_in_state "$job" RUNNING || [[ $(job_field "$job" Reason) != None ]]; }
    for plugins in --plain --plugins=job_submit,select; do
        start_with_main_scheduler "$plugins"
        for change in '-n2 CPUsPerTask=3' '-n5 -c2 MinCPUsNode=1' '-n9 -N1-4 NumTasks=2' CPUsPerTask=2; do
            read -ra words <<<"$change"
            job=$(submit --hold "${words[@]::${#words[@]}-1}")
            scontrol update JobId="$job" "${words[-1]}"
            scontrol release "$job"
            wait_until is_decided # Slurm 24.11 never starts a job that has too few CPUs for its tasks
            echo "$change: $(job_field "$job" State) $(job_field "$job" tres-alloc)" >>"$BATS_TEST_TMPDIR/with$plugins"
            cancel "$job"
        done
    done
    diff "$BATS_TEST_TMPDIR"/with*
}

@test "never worse: under a tree of switches, a range of nodes gets the nodes that Slurm picks" {
    config_file topology.conf 'SwitchName=a Nodes=n[1-2],h1' 'SwitchName=b Nodes=n[3-4],h2' \
        'SwitchName=top Switches=a,b'
    options=(--nodes='n[1-4] CPUs=8' --nodes='h[1-2] CPUs=8 Weight=5' --conf=TopologyPlugin=topology/tree)
    start_cluster --plain "${options[@]}"
    plain=$(layout_of -n 13 -N 3-6) # Slurm 22.05 stops at the light nodes, and 24.11 does not
    start_cluster "${options[@]}"
    layout=$(layout_of -n 13 -N 3-6)
    assert_equal "${layout#* on }" "${plain#* on }"
    [[ ${layout% on *} == @(4+3+3+3|3+2+2+2+2+2) ]]
}

@test "never worse: --hint=multithread overrides CR_ONE_TASK_PER_CORE in a layout too" {
    start_cluster --nodes='t1 Sockets=1 CoresPerSocket=6 ThreadsPerCore=2' --nodes='n[1-2] CPUs=8' \
        --conf=SelectTypeParameters=CR_Core,CR_ONE_TASK_PER_CORE
    assert_layout '6+6 on n[1-2]' -n 12
    assert_layout '12 on t1' -n 12 --hint=multithread
}

@test "never worse: under CR_CPU, memory for an odd number of threads keeps a job on one node" {
    start_cluster --nodes='t1 Sockets=1 CoresPerSocket=6 ThreadsPerCore=2 RealMemory=14000' \
        --nodes='n1 CPUs=8 RealMemory=8000' --conf=SelectTypeParameters=CR_CPU_Memory
    assert_equal "$(billed -n 3 --mem-per-cpu=4100)" cpu=3,mem=12300M,node=1
}

@test "never worse: a range of nodes with GPUs for each task takes no more nodes than under plain Slurm" {
    pretend_gpus 'g[1-2]'
    for plugins in --plain --plugins=job_submit,select; do
        start_cluster "$plugins" --nodes='g[1-2] CPUs=8 Gres=gpu:2' --conf=GresTypes=gpu
        allocate -w g2 --gres=gpu:1
        billed -n 2 -N 1-2 --gpus-per-task=1 >"$BATS_TEST_TMPDIR/with$plugins"
    done
    diff "$BATS_TEST_TMPDIR"/with*
}

@test "never worse: on islands of switches, a job is accepted only if plain Slurm accepts it" {
    config_file topology.conf 'SwitchName=a Nodes=n[1-3]' 'SwitchName=b Nodes=n[4-6]' \
        'SwitchName=c Nodes=n[7-9]' 'SwitchName=d Nodes=n[10-12]' 'SwitchName=e Nodes=n13'
    for plugins in --plain --plugins=job_submit,select; do
        start_cluster --nodes='n[1-13] CPUs=2' --conf=TopologyPlugin=topology/tree "$plugins"
        for tasks in 2 5 7; do
            run submit -n "$tasks" --begin=now+1hour
            echo "$tasks $status"
        done >"$BATS_TEST_TMPDIR/answers$plugins"
    done
    diff "$BATS_TEST_TMPDIR"/answers--{plain,plugins*}
}
