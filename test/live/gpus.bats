#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Layout of jobs with GPUs or with options for each node, and the cores that are kept for GPUs.

load cluster
load layout

@test "gpus: every way of asking gets the fewest nodes, and even shares of tasks and GPUs" {
    start_gpu_cluster
    assert_places 'n[1-2] 0-1,8-9 gpus 0-3' -N2 -n8 --gres=gpu:4
    for request in --gres=gpu:2 --gpus-per-node=2 --gpus=4 '--gpus-per-socket=1 --sockets-per-node=2'; do
        read -ra words <<<"$request"
        assert_places 'n[1-2] 0-4,8-12 gpus 0,2' -N2 -n20 "${words[@]}"
    done
    assert_logged 'partition=all tasks=20 nodes=2 split=10,10'
    assert_places 'n1 0-11 gpus 0' -N1 -n12 --gres=gpu:1
    assert_places 'n[1-2] 0-1,8 gpus 0-2' -n6 --gpus=6
    assert_places 'n[1-2] 0-1,8 gpus 0-2' -n6 --gpus-per-task=1
    assert_places 'n[1-2] 0-1 gpus 0-1' -n4 --gpus-per-task=1 --mem-per-gpu=6000
    assert_places 'n[1-2] 0-5,8-13 gpus 0,2' -n4 --gpus=4 --cpus-per-gpu=6
    assert_equal "$(srun -N2 -n8 --gres=gpu:4 printenv SLURMD_NODENAME | count_by_node)" 4+4
}

@test "gpus: DefCpuPerGPU and DefMemPerGPU count from the job's first decision" {
    start_gpu_cluster --conf=DefCpuPerGPU=3 --conf='PartitionName=all Nodes=ALL Default=YES' \
        --conf='PartitionName=large Nodes=ALL DefCpuPerGPU=6 DefMemPerGPU=1000'
    assert_places 'n[1-2] 0-5,8-13 gpus 0-3' -n23 --gpus=8 --gres-flags=enforce-binding
    assert_places 'n[1-2] 0-5,8-13 gpus 0,2' -n4 --gpus=4 -p large
}

@test "gpus: a node that was tried and found to cost more is not then favoured" {
    config_file gres.conf "NodeName=n1 Name=gpu File=/dev/"{'null Cores=0-7','zero Cores=0-7','full Cores=8-15','urandom Cores=8-15'} \
        "NodeName=t1 Name=gpu File=/dev/"{'null Cores=0-2','zero Cores=3-5'}
    start_cluster --nodes='n1 Sockets=2 CoresPerSocket=8 Gres=gpu:4' --conf=GresTypes=gpu \
        --nodes='t1 Sockets=2 CoresPerSocket=3 ThreadsPerCore=2 Gres=gpu:2'
    assert_layout '1 on n1' -n1 --gpus-per-task=2
}

@test "gpus: where they cannot be dealt evenly, the tasks follow them" {
    start_gpu_cluster
    assert_places 'n1 0-1,8-9 gpus 0-3; n2 0 gpus 0' -n5 --gpus=5
    occupy n2=1 n3=1 --gres=gpu:2
    assert_layout 8+4 -n12 --gpus=6
}

@test "gpus: the split stays even under load, and with job_submit alone" {
    start_gpu_cluster
    occupy n3=16
    cancel "$(submit -n40)"
    run ! allocate -n40
    assert_layout 12+8 -n20
    assert_layout 10+10 -n20 --gres=gpu:2
    start_gpu_cluster --plugins=job_submit
    occupy n3=1
    assert_layout 4+4 -N2 -n8 --gres=gpu:4
}

@test "gpus: types and further GRES decide which nodes will do" {
    config_file gres.conf 'NodeName=n[1-3] Name=gpu Type=old File=/dev/'{null,zero} \
        'NodeName=n[1-3] Name=gpu Type=new File=/dev/'{full,urandom}
    NODE_GRES=gpu:old:2,gpu:new:2,nic:2 start_gpu_cluster
    occupy n1=1 --gres=gpu:new:2
    occupy n2=1 --gres=gpu:old:1,nic:2
    assert_layout '10+10 on n[2-3]' -n20 --gres=gpu:new:2
    assert_layout '10+10 on n[1,3]' -n20 --gres=nic:1,gpu:1
    assert_layout '4 on n1' -n4 --gres=gpu:old:2
    assert_layout '4 on n2' -n4 --gres=gpu:old:1,gpu:new:1
}

@test "gpus: --ntasks-per-node keeps its count and gets the tightest nodes, and -m only orders ranks" {
    start_cluster
    occupy n1=1 n3=4 n4=3
    assert_layout '4+4 on n[3-4]' -N2 --ntasks-per-node=4
    assert_layout '5+5 on n[1,4]' -n10 --ntasks-per-node=5
    for order in block cyclic; do
        assert_layout '7+6 on n[1-2]' -n13 -m "$order" --snug-layout=balanced
    done
    assert_equal "$(srun -N2 -n4 -m cyclic --label printenv SLURMD_NODENAME | sort | xargs)" \
        '0: n3 1: n4 2: n3 3: n4'
}

@test "gpus: a job takes the tightest fit by GPUs, and so leaves room for a larger one" {
    start_gpu_cluster
    occupy n1=10 --gres=gpu:1
    occupy n2=2 --gres=gpu:3
    occupy n3=4 --gres=gpu:4
    assert_equal "$(job_field "$(allocate --gpus=1)" NodeList)" n2
    assert_layout '1 on n1' --gpus=3
}

@test "gpus: by default a job strands none if another node has room" {
    start_gpu_cluster
    occupy n1=8 --gres=gpu:2
    occupy n2=4 --gres=gpu:1
    occupy n3=16
    assert_layout '8 on n2' -n8 --gres=gpu:1
    assert_layout '8 on n2' -n8
    assert_layout '8 on n1' -n8 --gres=gpu:2
    assert_layout '12 on n2' -n12
}

@test "gpus: CoresPerGPU keeps cores from every kind of job, but none that could never run" {
    config_file snug.conf 'CoresPerGPU=2' 'NodeName=n3 CoresPerGPU=3'
    start_gpu_cluster
    assert_layout 8+8+4 -n20
    assert_layout '10 on n1' -N1 -n10 --gres=gpu:1
    assert_layout 16 -c16 --gres=gpu:1
    assert_layout 16 -n1 --exclusive
    occupy n1=7 n2=6 n3=4
    run ! allocate -n4
    run ! allocate -N1 -n2 -w n1
    run ! allocate -c5 --gres=gpu:1
    assert_layout 2+1 -n3
    assert_layout '4 on n2' -c4 --gres=gpu:1
    assert_layout '3 on n3' -c3 --gres=gpu:1 -w n3
}

@test "gpus: a job takes nothing that is kept for GPUs on a node where it would get none" {
    config_file snug.conf 'CoresPerGPU=2'
    start_gpu_cluster
    # Slurm 22.05 gives a job more nodes than GPUs, and this one could run in no other way.
    slurm_since 23.02 || cancel "$(allocate -n20 --gpus=1)"
    occupy n1=8 n2=8 n3=8 --mem=8000
    run ! allocate -n4 --gpus=1
    assert_layout 2 -n2 --gpus=1
    reconfigure_with MemoryPerGPU=2000
    run ! allocate -n4 --gpus=1 --mem-per-cpu=1000
    assert_layout 2 -n2 --gpus=1 --mem-per-cpu=1000
}

@test "gpus: a job that CoresPerGPU holds back is told so, keeps its turn, and lets GPU jobs by" {
    config_file snug.conf 'PartitionName=all CoresPerGPU=2'
    start_gpu_cluster
    first=$(allocate -w n1 -n8 --time=30)
    occupy n2=8 n3=8 --time=90
    job=$(submit -N1 -n6 --time=10)
    assert_logged "JobId=$job action=wait rule=CoresPerGPU"
    assert_contains "$(snug why "$job")" 'It waits for the setting CoresPerGPU: the free cores that it needs are kept for free GPUs.'
    wait_for_output n1 job_field "$job" SchedNodes
    minutes=$((($(date +%s -d "$(job_field "$job" StartTime)") - $(date +%s -d "$(job_field "$first" EndTime)")) / 60))
    assert_equal "$minutes" 0
    gpu_job=$(submit -c2 --gres=gpu:1 --time=5)
    wait_for RUNNING "$gpu_job"
    is_in_state "$job" PENDING
    cancel "$first"
    wait_for RUNNING "$job"
}

@test "gpus: under Mode=advise, CoresPerGPU is only logged" {
    config_file snug.conf 'Mode=advise CoresPerGPU=2'
    start_gpu_cluster
    occupy n1=8 n2=8 n3=8
    assert_layout 4 -n4
    assert_contains "$(controller_log | grep rule=CoresPerGPU)" 'mode=advise'
}
