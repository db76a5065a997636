#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Layout with the other things that a job asks for, and under the site's ordering of nodes.

load cluster
load layout

@test "resources: CPUs per task and memory" {
    start_cluster --conf=SelectTypeParameters=CR_Core_Memory --conf=DefMemPerCPU=100
    assert_layout 6+4 -n 5 -c 2
    assert_layout 6+6+3 -n 5 -c 3
    assert_equal "$(srun -n 5 -c 3 printenv SLURMD_NODENAME | count_by_node)" 2+2+1
    assert_layout 5+4+4 -n 13 --mem-per-cpu=1500
    assert_logged 'partition=all tasks=13 nodes=3 split=5,4,4'
    occupy n1=1 --mem=5000
    assert_layout '8+5 on n[2-3]' -n 13 --mem=4000
    assert_layout '7+6 on n[1-2]' -n 13 --mem=3000
    assert_layout '7+6 on n[2-3]' -n 13 --mem=0
}

@test "resources: GPUs for the job and for each task" {
    pretend_gpus 'n[1-4]'
    start_cluster --nodes='n[1-4] CPUs=8 Gres=gpu:2' --conf=GresTypes=gpu
    assert_layout 7+6 -n 13 --gpus=3
    assert_layout 5+4+4 -n 13 --gpus=5
    assert_layout 2+1 -n 3 --gpus-per-task=1
    assert_layout 4+4+2 -n 5 -c 2 --gpus-per-task=1
    assert_logged 'partition=all tasks=5 nodes=3 split=2,2,1'
    occupy n1=1 n2=1 --gpus=1
    assert_layout '7+6 on n[3-4]' -n 13 --gpus=4
    assert_layout '2 on n3' -n 2 --gpus-per-task=1
    job=$(allocate -n 13 --gpus=3)
    assert_contains "$(scontrol --details show job "$job")" 'JOB_GRES=gpu:3'
}

@test "resources: hardware threads and hints" {
    start_cluster --nodes='n[1-4] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2'
    tasks() { srun "$@" printenv SLURMD_NODENAME | count_by_node; }
    assert_layout 12+10 -n 21
    assert_equal "$(tasks -n 21)" 11+10
    assert_layout 14+12 -n 13 --hint=nomultithread
    for hint in --hint=nomultithread --hint=compute_bound --threads-per-core=1 --ntasks-per-core=1; do
        assert_equal "$hint $(tasks -n 13 "$hint")" "$hint 7+6"
    done
    assert_equal "$(tasks -n 21 --hint=multithread)" 11+10
    assert_layout 14+12 -n 13 -c 2
}

@test "resources: scheduling by CPU and by socket, specialised cores, and a partition's CPU limit" {
    start_cluster --nodes='n[1-4] Sockets=2 CoresPerSocket=4' --conf=SelectTypeParameters=CR_CPU
    assert_layout 7+6 -n 13
    start_cluster --nodes='n[1-3] Sockets=2 CoresPerSocket=4' --conf=SelectTypeParameters=CR_Socket
    occupy n1=1
    assert_layout '8+8 on n[2-3]' -n 13 --snug-layout=balanced
    assert_logged 'action=layout tasks=13 nodes=2 split=7,6'
    # 5+4 would take a fourth socket.
    assert_layout 8+4 -n 9 --exclude=n1
    start_cluster --nodes='n[1-4] CPUs=8' --nodes='s[1-3] Sockets=1 CoresPerSocket=8 CpuSpecList=0,1' \
        --conf='PartitionName=half Nodes=n[1-4] MaxCPUsPerNode=4' --conf='PartitionName=spec Nodes=s[1-3]'
    assert_layout 4+3+3+3 -n 13 -p half
    assert_layout 5+4+4 -n 13 -p spec
}

@test "resources: mixed node sizes, constraints and several partitions" {
    start_cluster --nodes='n[1-4] CPUs=8 Features=small' --nodes='b[1-2] CPUs=16 Features=big' \
        --conf='PartitionName=all Nodes=ALL Default=YES' --conf='PartitionName=small Nodes=n[1-4]' \
        --conf='PartitionName=big Nodes=b[1-2]'
    assert_layout '13 on b1' -n 13
    assert_layout '6 on n1' -n 6
    assert_layout '10+10 on b[1-2]' -n 20
    assert_layout 14+14+8 -n 36
    assert_layout '7+6 on n[1-2]' -n 13 --constraint=small -J constrained
    assert_logged 'name="constrained" partition=all tasks=13 nodes=2 split=7,6'
    assert_layout '6+6+6 on n[1-3]' -n 18 -p small
    assert_layout '7+6 on n[2-3]' -n 13 -p small --exclude=n1
    occupy n1=8 n2=8 n3=8
    assert_layout '9+9 on b[1-2]' -n 18 -p small,big
}

@test "resources: reservations of nodes and of cores" {
    start_cluster
    scontrol create reservation Reservation=nodes StartTime=now Duration=60 Users="$(id -un)" Nodes='n[1-2]'
    assert_layout '7+6 on n[1-2]' -n 13 --reservation=nodes
    assert_layout '7+6 on n[3-4]' -n 13
    scontrol delete Reservation=nodes
    for node in n1 n2 n3; do
        scontrol create reservation Reservation="$node" StartTime=now Duration=60 Users="$(id -un)" \
            Nodes="$node" CoreCnt=3
    done
    assert_layout 8+5 -n 13
    assert_layout '3 on n2' -n 3 --reservation=n2
    assert_layout 5+5+5+5 -n 20
}

@test "ordering: lighter nodes come before fewer nodes" {
    start_cluster --nodes='big[1-2] CPUs=16 Weight=10' --nodes='n[1-4] CPUs=4 Weight=1'
    assert_layout '4+3+3+3 on n[1-4]' -n 13
    assert_logged 'split=4,3,3,3 reason="lightest nodes"'
    assert_layout '8+4+4+4+4 on big1,n[1-4]' -n 24
    assert_contains "$(sbatch --test-only -n 13 --wrap=true 2>&1)" 'on nodes n[1-4] '
}

@test "ordering: fewer switches come before fewer nodes" {
    config_file topology.conf 'SwitchName=a Nodes=a[1-2]' 'SwitchName=b Nodes=b[1-2]' \
        'SwitchName=c Nodes=c[1-4]' 'SwitchName=top Switches=a,b,c'
    start_cluster --nodes='a[1-2],b[1-2],c[1-4] CPUs=8' --conf=TopologyPlugin=topology/tree
    occupy a1=8 b1=8 c1=4 c2=4 c3=4 c4=4
    assert_layout '4+3+3+3 on c[1-4]' -n 13 --snug-layout=balanced
    assert_logged 'split=4,3,3,3 reason="fewest switches"'
    assert_layout '7 on a2' -n 7
    assert_layout '7+6 on a2,b2' -n 13 -N 2
}

@test "ordering: in a dragonfly, Slurm picks the nodes of a job that no one switch holds" {
    config_file topology.conf 'SwitchName=a Nodes=n[1-2]' 'SwitchName=b Nodes=n[3-4]' \
        'SwitchName=top Switches=a,b'
    start_cluster --conf=TopologyPlugin=topology/tree --conf=TopologyParam=dragonfly
    assert_layout '7+6 on n[1-2]' -n 13
    assert_logged 'split=7,6 reason="fewest nodes"'
    assert_layout 6+6+6 -n 18
    assert_logged "reason=\"nodes chosen by Slurm's topology\""
}

@test "ordering: a CPU job takes a GPU node's cores only if it must" {
    pretend_gpus g1
    start_cluster --nodes='g1 CPUs=16 Gres=gpu:2' --nodes='n[1-2] CPUs=8' --conf=GresTypes=gpu
    assert_layout '7+6 on n[1-2]' -n 13
    assert_logged 'reason="away from GPUs"'
    assert_layout '13 on g1' -n 13 --gpus=1
    job=$(allocate -n 18)
    assert_equal "$(cpus_by_node "$job" | xargs)" 'g1 2 n1 8 n2 8'
}
