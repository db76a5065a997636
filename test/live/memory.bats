#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Memory in the choice of nodes, and the memory that is kept for GPUs.

load cluster
load layout

@test "memory: a job takes the node with the least that holds it, so that a large job starts too" {
    start_cluster --nodes='large[1-2] CPUs=8 RealMemory=64000' --nodes='small[1-3] CPUs=8 RealMemory=8000' \
        --conf=SelectTypeParameters=CR_Core_Memory
    assert_layout '8 on small1' -c 8 --mem=1000
    assert_layout '8+8 on small[1-2]' -N 2 --exclusive --mem=1000
    assert_layout '8 on large1' -c 8 --mem=9000
    busy=$(allocate -n 3 -w small3 --mem=100)
    assert_layout '8 on small1' -c 8 --mem=1000
    assert_layout '8+5 on small[1,3]' -n 13 --mem-per-cpu=100
    cancel "$busy"
    allocate -n 24 --mem-per-cpu=500
    assert_layout '1+1 on large[1-2]' -N 2 --mem=60000
}

@test "memory: a job leaves a node's last GPU its memory if another node will do, but does not wait" {
    start_gpu_cluster
    occupy n1=3 --gres=gpu:3 --mem=9000
    occupy n2=2 --gres=gpu:3 --mem=3000
    occupy n3=16 --gres=gpu:4
    assert_layout '1 on n1' -n 1 --mem=3000
    assert_layout '1 on n2' -n 1 --mem=7000
    assert_layout '1 on n2' -n 1 --mem=4000
    assert_layout '1 on n2' -n 1 --mem=13000
    assert_layout '1 on n1' -n 1 --mem=7000 --gres=gpu:1
}

@test "memory: MemoryPerGPU keeps memory from every kind of job, but none that could never run" {
    config_file snug.conf 'MemoryPerGPU=2000' 'NodeName=n3 MemoryPerGPU=3G'
    start_gpu_cluster
    assert_layout 8+8+2 -n 18 --mem-per-cpu=1000 --snug-layout=pack
    assert_layout '1 on n1' -n 1 --mem=10000 --gres=gpu:1
    assert_layout 1 -n 1 --mem=15000
    assert_layout 16 -n 1 --exclusive --mem=0
    occupy n1=1 n2=1 --mem=6000
    occupy n3=1 --mem=3000
    run ! allocate -n 1 --mem=2001
    run ! allocate -n 1 --mem=2001 -w n1
    run ! allocate -n 5 --mem-per-cpu=1000 --spread-job
    run ! allocate -n 1 --mem-per-gpu=4001 --gres=gpu:1
    assert_layout '2+2 on n[1-2]' -n 4 --mem-per-cpu=1000 -w 'n[1-2]'
    assert_layout 1 -n 1 --mem-per-gpu=4000 --gres=gpu:1
}

@test "memory: a job that MemoryPerGPU holds back is told so, keeps its turn, and lets GPU jobs by" {
    config_file snug.conf 'PartitionName=all MemoryPerGPU=2000'
    start_gpu_cluster
    first=$(allocate -w n1 -n 1 --mem=8000 --time=30)
    occupy n2=1 n3=1 --mem=8000 --time=90
    job=$(submit -n 1 --mem=4000 --time=10)
    assert_logged "JobId=$job action=wait rule=MemoryPerGPU"
    assert_contains "$(snug why "$job")" 'MemoryPerGPU: the free memory that it needs is kept for free GPUs.'
    wait_for_output n1 job_field "$job" SchedNodes
    assert_equal "$(job_field "$job" StartTime)" "$(job_field "$first" EndTime)"
    gpu_job=$(submit --mem=2000 --gres=gpu:1 --time=5)
    wait_for RUNNING "$gpu_job"
    is_in_state "$job" PENDING
    cancel "$first"
    wait_for RUNNING "$job"
}
