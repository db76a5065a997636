#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What `snug why` says of a job that does not fit the free cores, memory and GPUs.

load cluster
load layout

has_reason() {
    [[ $(job_field "$1" Reason) != None ]]
}

# waiting SBATCH-OPTION...: prints the id of a job for which the scheduler has found no room.
waiting() {
    local job
    job=$(submit "$@") && wait_until has_reason "$job" && echo "$job"
}

# assert_why EXPECTED SBATCH-OPTION...: EXPECTED is all that follows Slurm's reason, on one line.
assert_why() {
    local job
    job=$(waiting "${@:2}") || return
    assert_equal "${*:2}: $(job_field "$job" State) $(snug why "$job" | sed '1,2d; s/^ *//' | paste -sd' ')" \
        "${*:2}: PENDING $1" || return
    scancel "$job"
}

on() {
    echo "It does not fit what is free on the $1 that it may use${2:+ in partition $2}."
}

start_with_memory() {
    start_with_main_scheduler --conf=SelectTypeParameters=CR_Core_Memory --conf=DefMemPerCPU=100 "$@"
}

@test "why: the free cores lie on too many nodes" {
    start_with_memory --nodes='n[1-3] CPUs=8 RealMemory=8000'
    occupy n1=3 n2=5 n3=5
    free="$(on '3 nodes') 11 cores are free, at most 5 on a node, and it needs"
    assert_why "$free 6 on one node." -c6
    assert_why "$free 9 on 2 nodes. There is room for at most 8 of its 9 tasks." -N2 -n9
    assert_why "$free 4 on each of 2 nodes. There is room on 1 of the 2 nodes that it needs." -N2 --ntasks-per-node=4
    assert_why "$free 4 for each of 2 tasks. There is room for at most 1 of its 2 tasks." -n2 -c4
    assert_why "$free all the cores of one node." --exclusive
    assert_why "$(on '3 nodes') 11 cores are free, and it needs 12." -n12
    occupy n1=5 n2=3 n3=3
    assert_why "$(on '3 nodes') No core is free." -n1
}

@test "why: hardware threads count as CPUs, and a core that is partly used as busy" {
    start_with_memory --nodes='n[1-2] Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8000'
    occupy n1=1 n2=1 -c3
    assert_why "$(on '2 nodes') 8 CPUs are free, at most 4 on a node, and it needs 5 on one node." -c5
    assert_why "$(on '2 nodes') 4 cores are free, at most 2 on a node, and it needs 3 on one node." \
        -c3 --threads-per-core=1
}

@test "why: the free memory lies on too many nodes, or apart from the free cores" {
    start_with_memory --nodes='n[1-3] CPUs=8 RealMemory=8000 MemSpecLimit=1000'
    occupy n1=1 n2=1 --mem=4000
    occupy n3=7 --mem=2000
    free="$(on '3 nodes') 11000M of memory is free, at most 5000M on a node, and it needs"
    assert_why "$free 6000M on one node." --mem=6000
    assert_why "$free 4000M on each of 2 nodes. There is room on 1 of the 2 nodes that it needs." -N2 --mem=4000
    assert_why "$free 2700M for each of 4 tasks. There is room for at most 3 of its 4 tasks." -n4 --mem-per-cpu=2700
    assert_why "$free all the memory of one node." --mem=0
    assert_why "$(on '3 nodes') Enough of each resource is free, but not on the same nodes. On the 2 nodes with \
cores for it, 6000M of memory is free, at most 3000M on a node, and it needs 4000M on one node." -c2 --mem=4000
}

@test "why: the free GPUs lie on too many nodes, or apart from free cores or memory" {
    start_gpu_cluster --nodes='c1 CPUs=16 RealMemory=16000'
    occupy n1=14 n2=1 --gres=gpu:1 --mem=9000
    occupy n3=1 --gres=gpu:4
    free="$(on '3 nodes') 6 GPUs are free, at most 3 on a node, and it needs"
    assert_why "$free 4 on one node." --gres=gpu:4
    assert_why "$free 4 on one node." -N1 --gpus=4
    assert_why "$free 2 for each of 3 tasks. There is room for at most 2 of its 3 tasks." -n3 --gpus-per-task=2
    assert_why "$free 1 on each of 3 nodes. There is room on 2 of the 3 nodes that it needs." -N3 --gpus-per-node=1
    assert_why "$(on '3 nodes') 6 GPUs are free, and it needs 7." --gpus=7

    apart="$(on '3 nodes') Enough of each resource is free, but not on the same nodes. On the 2 nodes with GPUs for it,"
    assert_why "$apart 14000M of memory is free, at most 7000M on a node, and it needs 8000M on one node." \
        --gres=gpu:2 --mem-per-gpu=4000
    occupy n2=14
    assert_why "$apart 3 cores are free, at most 2 on a node, and it needs 3 on one node." --gres=gpu:1 -c3
    occupy n2=1
    assert_why "$(on '3 nodes') Enough of each resource is free, but not on the same nodes. On the 2 nodes with \
cores for it, 3 GPUs are free, and it needs 4." --gpus=4

    job=$(waiting --gres=gpu:1 -c3)
    assert_equal "$(snug why "$job" --json | jq -c '.jobs[0].fragments')" \
        '[{"partition":"'"$(job_field "$job" Partition)"'","resource":"cpus","type":null,"beside":"gpus","nodes":2,"free":2,"most_on_a_node":2,"needed":3}]'
}

@test "why: each node has free GPUs and cores, but not in the job's proportion" {
    start_gpu_cluster
    occupy n1=14 n3=16 --gres=gpu:1
    occupy n2=1 --gres=gpu:3
    assert_why "$(on '2 nodes') Enough of each resource is free, but not on the same nodes. On the 2 nodes with GPUs \
for it, 17 cores are free, at most 15 on a node, and it needs 2 for each of 4 tasks. There is room for at most 2 of \
its 4 tasks." -n4 -c2 --gpus-per-task=1 -x n3
}

@test "why: GPUs count by their type, and not while shards or MPS have them in use" {
    config_file gres.conf 'NodeName=n[1-2] Name=gpu Type=a File=/dev/'{null,zero} \
        'NodeName=n[1-2] Name=gpu Type=b File=/dev/full' 'NodeName=n1 Name=shard Count=12' 'NodeName=n2 Name=mps Count=300'
    start_with_memory --conf=GresTypes=gpu,shard,mps --nodes='n1 CPUs=8 RealMemory=8000 Gres=gpu:a:2,gpu:b:1,shard:12' \
        --nodes='n2 CPUs=8 RealMemory=8000 Gres=gpu:a:2,gpu:b:1,mps:300'
    first=$(allocate --gres=shard:a:1)
    occupy n1=1 --gres=shard:a:1
    occupy n2=1 --gres=mps:a:10
    assert_why "$(on '2 nodes') 2 a GPUs are free, at most 1 on a node, and it needs 2 on one node." --gres=gpu:a:2
    cancel "$first"
    assert_why "$(on '2 nodes') 4 GPUs are free, at most 2 on a node, and it needs 3 on one node." --gres=gpu:3
}

@test "why: only the nodes that the job may use count, with the jobs that its user cannot see" {
    start_with_memory --nodes='n[1-5] CPUs=8 RealMemory=8000 Features=new' --nodes='old1 CPUs=8 RealMemory=8000' \
        --nodes='small1 CPUs=4 RealMemory=8000 Features=new' --nodes='far1 CPUs=8 RealMemory=8000 Features=new' \
        --conf='PartitionName=near Nodes=n[1-5],old1,small1 Default=YES' --conf='PartitionName=far Nodes=far1' \
        --conf=PrivateData=jobs
    occupy n1=3 n2=4
    scontrol update NodeName=n3 State=DRAIN Reason=test
    scontrol create reservation ReservationName=kept Nodes=n4 StartTime=now Duration=60 Users="$(id -un)"
    request=(-c6 -C new -x n5)
    near='9 cores are free, at most 5 on a node, and it needs 6 on one node.'
    assert_why "$(on '2 nodes') $near" "${request[@]}"
    assert_why "$(on 'one node') 4 cores are free, and it needs 6." -c6 -N1 -w n2
    occupy n4=7 --reservation=kept
    assert_why "$(on 'one node') 1 core is free, and it needs 2." -c2 --reservation=kept

    job=$(as_user sbatch --parsable --chdir=/ --output=/dev/null "${request[@]}" --wrap=true)
    wait_until has_reason "$job"
    assert_contains "$(as_user "$SNUG_SANDBOX/snug/bin/snug" why "$job")" "$near"
    scancel "$job"

    occupy far1=8 -p far
    job=$(waiting "${request[@]}" -p near,far)
    assert_contains "$(snug why "$job")" "$(on '2 nodes' near)"$'\n'"  $near"
    assert_contains "$(snug why "$job")" "$(on 'one node' far)"$'\n  No core is free.'
}

@test "why: it says nothing of fragments if the job may fit, or if it cannot tell" {
    start_with_memory --nodes='n[1-2] CPUs=8 RealMemory=8000 Features=a' --nodes='m1 CPUs=8 RealMemory=8000 Features=b' \
        --conf=SchedulerType=sched/builtin
    occupy n1=4 n2=4 m1=4
    assert_why '' -c6 --hold
    assert_why '' -c6 -C '[a|b]'
    assert_why "$(on '3 nodes') 12 cores are free, at most 4 on a node, and it needs 6 on one node." -c6

    # These would fit, but for the job before them.
    waiting -c8
    for request in -n12 '-N2-3' '-n3 -c4' '-N1 -n9 --overcommit' '-N3 --mem=7600'; do
        read -ra words <<<"$request"
        assert_why '' "${words[@]}"
    done

    # More nodes than are up, and a reservation of some cores.
    scontrol update NodeName=m1 State=DRAIN Reason=test
    assert_why '' -n20
    scontrol create reservation ReservationName=cores Nodes=n1 TRES=cpu=2 StartTime=now Duration=60 Users=daemon
    assert_why '' -c6
}

@test "why: a rule that keeps a job from free room is named, with what ends the wait" {
    config_file snug.conf MemoryPerGPU=2000
    start_gpu_cluster
    occupy n1=1 n2=1 n3=1 --mem=8000
    told() { [[ $(snug why "$job" | paste -sd' ' | tr -s ' ') == *"$1"* ]]; }
    job=$(submit --mem=4000)
    wait_until told "It waits for the setting MemoryPerGPU: the free memory that it needs is kept for free GPUs. \
It can start when more memory comes free, or when other jobs take those GPUs."
    scancel "$job"
    job=$(submit --gres=gpu:1 --snug-own-jobs-per-node=1)
    wait_until told "It waits for its option --snug-own-jobs-per-node: the nodes with room for it run too many of \
its user's jobs. It can start when some of those jobs end, although cores may be free now."
}

@test "why: many jobs cost the controller one look at its nodes" {
    start_with_memory --nodes='n[1-2] CPUs=8 RealMemory=8000'
    occupy n1=4 n2=4
    jobs=("$(waiting -c5)" "$(waiting -c6)" "$(waiting -c7)")
    sdiag --reset
    assert_equal "$(snug why "${jobs[@]}" --json | jq -c '[.jobs[].fragments[].needed]')" '[5,6,7]'
    assert_equal "$(sdiag | awk '$1 ~ /^REQUEST_(NODE|PARTITION|JOB|RESERVATION)_INFO$/ { print $1, $(NF-2) }' | sort | xargs)" \
        'REQUEST_NODE_INFO count:1 REQUEST_PARTITION_INFO count:1 REQUEST_RESERVATION_INFO count:1'
}
