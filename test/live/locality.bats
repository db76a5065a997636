#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Which cores the controller gives a job.

load cluster
load layout

readonly TWO_SOCKETS='Sockets=2 CoresPerSocket=8'

@test "locality: a small task leaves whole sockets whole" {
    start_cluster --nodes="n[1-2] $TWO_SOCKETS"
    assert_equal "$(places "$(allocate -c4)")" 'n1 0-3'
    assert_equal "$(places "$(allocate -c6)")" 'n1 8-13'
    assert_places 'n1 14-15' -c2
    assert_places 'n1 4-6' -c3 -w n1
}

@test "locality: a task gets one socket if any node has one, but no further node for it" {
    start_cluster --nodes="n[1-2] $TWO_SOCKETS" --nodes="heavy $TWO_SOCKETS Weight=9"
    occupy n1=12 -m block:cyclic
    assert_places 'n2 0-3' -c4
    assert_places 'n1 6-7,14-15' -n2 -c2
    assert_places 'n2 0-14' -n3 -c5
    occupy n2=16
    assert_places 'n1 6-7,14-15' -c4
}

@test "locality: a job's cores lie beside its GPUs, on both sockets if those do" {
    start_gpu_cluster
    assert_places 'n1 0-3,8-11 gpus 0-3' -c8 --gres=gpu:4
    assert_places 'n1 0-5,8-13 gpus 0,2' -N1 -n2 -c6 --gres=gpu:2
    # n1's free GPUs are then on one socket, and its free cores on the other.
    cores=$(allocate -w n1 -c8 --gres=gpu:1)
    occupy n1=2 --gres=gpu:2
    assert_equal "$(places "$cores")" 'n1 0-7 gpus 0'
    assert_places 'n2 0-3 gpus 0' -c4 --gres=gpu:1
    occupy n2=16 n3=16
    assert_places 'n1 10-13 gpus 1' -c4 --gres=gpu:1
}

@test "locality: HwlocFile keeps a task within a cache and a NUMA node, and a bad one is reported" {
    lstopo-no-graphics --input 'package:2 numa:2 l3:2 core:2 pu:1' "$BATS_TEST_TMPDIR/node.xml"
    config_file snug.conf "NodeName=n[1-3] HwlocFile=$BATS_TEST_TMPDIR/node.xml" 'NodeName=n4 HwlocFile=/no/such.xml'
    start_cluster --nodes="n[1-2],n4 $TWO_SOCKETS" --nodes='n3 Sockets=2 CoresPerSocket=4'
    assert_equal "$(places "$(allocate -w n1)")" 'n1 0'
    assert_places 'n1 2-3' -c2 -x n3
    assert_places 'n1 4-7' -c4 -w n1
    assert_logged 'HwlocFile of node n3: '
    assert_logged 'has 16 cores, but the node has 8 in slurm.conf'
    assert_logged 'HwlocFile of node n4: "/no/such.xml": No such file or directory'
    run -1 snug check
    assert_contains "$output" 'has 16 cores, but the node has 8 in slurm.conf'
    assert_contains "$output" 'No such file or directory'
}
