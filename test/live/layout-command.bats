#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `snug layout`.

load cluster

@test "snug layout: previews idle and fragmented clusters" {
    assert_equal "$(snug layout --tasks 13 --cores-per-node 8)" "tasks=13 nodes=2 split=7,6"
    assert_equal "$(snug layout --tasks 90 --cores-per-node 40 --free 40,40,15)" \
        "tasks=90 nodes=3 split=38,37,15"
    assert_equal "$(snug layout -n 18 --cores-per-node 8 --layout=pack)" "tasks=18 nodes=3 split=8,8,2"
    assert_equal "$(snug layout -n 5 -c 3 --cores-per-node 8)" "tasks=5 nodes=3 split=2,2,1"
}

@test "snug layout: prints Torque, sbatch and JSON" {
    for row in 4:1:4 12:2:6 13:2:7 18:3:6 23:3:8; do
        IFS=: read -r tasks nodes ppn <<<"$row"
        assert_equal "$(snug layout --tasks "$tasks" --cores-per-node 8 --format=torque)" \
            "nodes=$nodes:ppn=$ppn"
    done
    assert_equal "$(snug layout -n 13 --cores-per-node 8 --format=sbatch)" "--nodes=2 --ntasks=13"
    assert_equal "$(snug layout -n 6 -c 2 --cores-per-node 8 --format=sbatch)" \
        "--nodes=2 --ntasks=6 --ntasks-per-node=3 --cpus-per-task=2"
    assert_equal "$(snug layout -n 13 --cores-per-node 8 --free 2,2,8,8,3,8 --json |
        jq -c '[.tasks, .nodes, .split, .node_indexes]')" "[13,2,[7,6],[2,3]]"
}

@test "snug layout: says what is wrong with a request" {
    run -1 snug layout --tasks 96 --cores-per-node 40 --free 40,40,15
    assert_contains "$output" "it has 96 tasks, and there is room for 95"
    run -1 snug layout --tasks 2000000000 --cores-per-node 1
    assert_contains "$output" "the limit is 1000000"
    run -2 snug layout --tasks 0 --cores-per-node 8
    assert_contains "$output" '--tasks: "0" is not a whole number'
    run -2 snug layout --tasks 4 --cores-per-node 8 --free 4,9
    assert_contains "$output" '--free: "9" is not a whole number from 0 to 8'
    run -2 snug layout --tasks 4 --cores-per-node 8 --free 4,
    run -2 snug layout --tasks 4
    assert_contains "$output" "give --tasks and --cores-per-node"
    run -2 snug layout --tasks 4 --cores-per-node 8 --format=lsf
    run -2 snug lay
}

@test "snug layout: previews a GPU job, with each task's GPUs" {
    preview() { snug layout --cores-per-node=16 --gpus-per-node=4 "$@"; }
    assert_equal "$(preview -n3 --gpus-per-task=2)" \
        $'tasks=3 nodes=2 split=2,1\ntask=0 node=0 gpus=0-1\ntask=1 node=0 gpus=2-3\ntask=2 node=1 gpus=0-1'
    assert_equal "$(preview -n20 --gres=gpu:2 --layout=auto --format=sbatch)" \
        '--nodes=2 --ntasks=20 --ntasks-per-node=10 --gres=gpu:2'
    assert_equal "$(preview -N2 -n8 --gres=gpu:4 --format=torque)" nodes=2:ppn=4:gpus=4
    assert_equal "$(preview -n5 --gpus=5 --json | jq -c '[.split, .gpus, .task_gpus]')" '[[4,1],[4,1],["0","1","2","3","0"]]'
    assert_equal "$(preview -n1 --gpus=1 --free=6,14 --free-gpus=3,1 --json | jq -c .node_indexes)" '[1]'
    run -1 preview -n2 --gpus=4 --free-gpus=1,1
    assert_contains "$output" 'not with its number of GPUs or nodes'
    run -2 preview -n2 --gpus=1 --free=1,1 --free-gpus=1
    assert_contains "$output" 'must list the same nodes'
    run -2 snug layout -n2 --cores-per-node=8 --gres=gpu:1
    assert_contains "$output" 'give --gpus-per-node too'
}
