#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Shards, MPS and MIG instances, and the whole GPUs beside them.

load cluster
load layout

# start_sharing KIND SHARES SANDBOX-OPTION...: n[1-2] have 2 x 4 cores, and on each socket two GPUs of so many shares.
start_sharing() {
    local gpus=('null Cores=0-3' 'zero Cores=0-3' 'full Cores=4-7' 'urandom Cores=4-7')
    config_file gres.conf "${gpus[@]/#/NodeName=n[1-2] Name=gpu File=/dev/}" \
        "${gpus[@]/#/NodeName=n[1-2] Name=$1 Count=$2 File=/dev/}"
    start_with_main_scheduler --nodes="n[1-2] Sockets=2 CoresPerSocket=4 Gres=gpu:4,$1:$((4 * $2))" \
        --conf="GresTypes=gpu,$1" "${@:3}"
}

# on_gpu JOB: its node and the number of its shared GPU, which releases show in two ways.
on_gpu() {
    scontrol --details show job "$1" | awk '/ CPU_IDs=/ {
        sub(/Nodes=/, "", $1)
        gpus = $0
        sub(/.*\(/, "", gpus)
        if (sub(/IDX:/, "", gpus)) print $1, gpus + 0
        else for (i = split(gpus, each, ","); i > 0; i--) if (each[i] + 0) print $1, i - 1
    }'
}

# assert_on_gpu EXPECTED SALLOC-OPTION...: the job stays, and `job` is its id.
assert_on_gpu() {
    job=$(allocate "${@:2}")
    assert_equal "${*:2}: $(on_gpu "$job")" "${*:2}: $1"
}

@test "shared gpus: a share joins a GPU that is shared already, on any node, and whole ones stay whole" {
    for kind in shard mps; do
        start_sharing "$kind" 100
        first=$(allocate -w n2 --gres=gpu:3 -n 3)
        assert_on_gpu 'n2 3' --gres="$kind:10"
        cancel "$first"
        assert_on_gpu 'n2 3' --gres="$kind:60" -c 2
        assert_on_gpu 'n2 3' --gres="$kind:30"
        allocate -N 2 --gpus=7
    done
}

@test "shared gpus: a share takes the fullest GPU that holds it, or else breaks no pair" {
    start_sharing shard 4
    allocate -w n1 --gres=gpu:4
    first=$(allocate --gres=gpu:2)
    assert_on_gpu 'n2 2' --gres=shard:2
    cancel "$first"
    assert_on_gpu 'n2 3' --gres=shard:3
    assert_on_gpu 'n2 3' --gres=shard:1
    assert_on_gpu 'n2 2' --gres=shard:1
    assert_places 'n2 0 gpus 0-1' --gres=gpu:2
}

@test "shared gpus: the site's weights come first" {
    start_sharing shard 4
    scontrol update NodeName=n2 Weight=9
    allocate -w n2 --gres=shard:1
    assert_on_gpu 'n1 0' --gres=shard:1
}

@test "shared gpus: a GPU stays shared until its last job ends, and jobs with whole ones are laid out beside it" {
    start_sharing shard 4 --conf=SchedulerParameters=bf_interval=1
    first=$(allocate --gres=shard:1 --time=10)
    last=$(allocate --gres=shard:1 --time=20)
    cancel "$first"
    assert_places 'n1 0 gpus 1' --gres=gpu:1
    assert_layout '3+3 on n[1-2]' -N 2 -n 6 --gres=gpu:3
    allocate --gres=gpu:4 --time=90
    job=$(submit --gres=gpu:4)
    wait_until has_estimate "$job"
    assert_equal "$(job_field "$job" StartTime)" "$(job_field "$last" EndTime)"
    cancel "$last"
    wait_for RUNNING "$job"
}

@test "shared gpus: CoresPerGPU keeps no core for a shared GPU, and none from a job that will share one" {
    config_file snug.conf 'NodeName=n1 CoresPerGPU=2'
    start_sharing shard 2
    occupy n2=8 --gres=gpu:4
    assert_on_gpu 'n1 0' --gres=shard:1
    assert_layout 1 -n 1
    run ! allocate -n 2
    for _ in {2..8}; do
        allocate --gres=shard:1
    done
}

@test "shared gpus: a job that needs a whole GPU has the jobs that share it preempted" {
    start_sharing shard 4 --conf=PreemptType=preempt/partition_prio --conf=PreemptMode=CANCEL \
        --conf='PartitionName=all Nodes=ALL Default=YES' --conf='PartitionName=high Nodes=n1 PriorityTier=2'
    low=("$(allocate --gres=shard:1)" "$(allocate --gres=shard:1)")
    wait_for RUNNING "$(submit -p high --gres=gpu:4)"
    wait_for PREEMPTED "${low[0]}"
    wait_for PREEMPTED "${low[1]}"
}

@test "shared gpus: of nodes with as many free, a single GPU is taken where it breaks no pair" {
    start_gpu_cluster
    allocate -w n1 --gres=gpu:2
    allocate -w n2 -n 2 --ntasks-per-socket=1 --gpus-per-socket=1 --sockets-per-node=2
    assert_layout '1 on n2' --gres=gpu:1
    assert_layout '1 on n1' --gres=gpu:2
}

@test "shared gpus: a MIG instance is a GPU of its own type, with cores beside it" {
    config_file gres.conf 'NodeName=n1 Name=gpu Type=a100 File=/dev/null Cores=0-3' \
        'NodeName=n1 Name=gpu Type=1g.5gb MultipleFiles=/dev/zero,/dev/'{full,urandom}' Cores=4-7'
    start_cluster --nodes='n1 Sockets=2 CoresPerSocket=4 Gres=gpu:a100:1,gpu:1g.5gb:2' --conf=GresTypes=gpu
    assert_equal "$(places "$(allocate -c 2 --gres=gpu:1g.5gb:1)")" "n1 4-5 gpus 1"
    assert_equal "$(places "$(allocate -c 2 --gres=gpu:1g.5gb:1)")" "n1 6-7 gpus 2"
    assert_places "n1 0-1 gpus 0" -c 2 --gres=gpu:a100:1
}

@test "shared gpus: MIG instances are packed by their type" {
    config_file gres.conf 'NodeName=n[1-2] Name=gpu Type=a100 File=/dev/'{null,tty} \
        'NodeName=n[1-2] Name=gpu Type=1g.5gb MultipleFiles=/dev/zero,/dev/'{full,urandom}
    start_cluster --nodes='n[1-2] CPUs=8 Gres=gpu:a100:2,gpu:1g.5gb:2' --conf=GresTypes=gpu
    allocate -w n1 --gres=gpu:a100:2
    allocate -w n2 --gres=gpu:1g.5gb:1
    assert_layout '1 on n2' --gres=gpu:1g.5gb:1
}
