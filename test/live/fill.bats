#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# FillNode: what a job under a cap of 1 gets, and what it does not.

load cluster
load layout

setup() {
    config_file snug.conf JobsPerNode=1 'PartitionName=lean FillNode=no'
}

# output_of SBATCH-OPTION... SCRIPT
output_of() {
    wait_for COMPLETED "$(submit --output=output "${@:1:$#-1}" --wrap="${*: -1}")" && job_output output | xargs
}

@test "fill: the job is allocated and billed the node, and its task count stays" {
    start_cluster --conf='PartitionName=all Nodes=ALL Default=YES' --conf='PartitionName=lean Nodes=ALL'
    job=$(allocate)
    assert_equal "$(cpus_held "$job")" 8
    assert_contains "$(job_field "$job" tres-alloc)" cpu=8,
    assert_contains "$(job_field "$job" tres-alloc)" billing=8
    assert_logged "JobId=$job action=fill cpus=8 asked=1 "
    restart_controller
    assert_equal "$(sinfo --noheader --format=%C -p all)" 8/24/0/32
    cancel "$job"
    wait_for_output 0/32/0/32 sinfo --noheader --format=%C -p all

    write_mpirun
    # shellcheck disable=SC2016 # for the job's shell
    assert_equal "$(output_of 'srun echo srun; echo $SLURM_CPUS_ON_NODE')" "srun 8"
    if has_openmpi_4; then
        assert_equal "$(output_of './mpirun echo mpirun')" mpirun
    fi
    # Newer releases of srun warn of a -c larger than the job's, and then run the step.
    assert_equal "$(output_of -c 2 'srun echo one; srun --overlap -c 8 echo wide 2>warning')" "one wide"
    assert_equal "$(srun echo one | xargs) $(srun -c 2 echo one | xargs)" "one one"
    assert_equal "$(salloc --quiet srun echo one | xargs)" one
    assert_equal "$(srun -n 13 printenv SLURMD_NODENAME | count_by_node)" 7+6
    assert_layout 8+8 -n 13
    assert_layout 7+6 -n 13 -p lean
}

@test "fill: no GPU and no more memory come with it" {
    pretend_gpus n1
    start_cluster --nodes='n1 CPUs=8 RealMemory=8000 Gres=gpu:2' --conf=GresTypes=gpu \
        --conf=SelectTypeParameters=CR_Core_Memory
    job=$(allocate --mem-per-cpu=1500)
    assert_contains "$(job_field "$job" tres-alloc)" cpu=8,mem=1500M,
    assert_contains "$(sinfo --noheader --Format=GresUsed:)" gpu:0
    cancel "$job"
    job=$(allocate --mem=100 --gpus=1)
    assert_equal "$(cpus_held "$job")" 8
    assert_contains "$(sinfo --noheader --Format=GresUsed:)" gpu:1
    cancel "$job"
    assert_equal "$(output_of --mem-per-cpu=1500 'srun echo first; srun echo second')" "first second"
}

@test "fill: a step counts --mem-per-cpu for every core, and with --exact only for its tasks" {
    start_cluster --nodes='n[1-4] CPUs=8 RealMemory=8000' --conf=SelectTypeParameters=CR_Core_Memory \
        --conf='PartitionName=all Nodes=ALL Default=YES' --conf='PartitionName=lean Nodes=ALL'
    # beside PARTITION SRUN-OPTION...: whether a second step can run while this one does.
    beside() {
        rm -f started verdict
        output_of -p "$1" -n 2 --mem-per-cpu=1500 "srun -n 1 ${*:2} sh -c 'touch started; exec sleep 3600' &
            until test -e started; do sleep 0.1; done
            srun -n 1 --overlap echo runs >verdict || echo refused >verdict" >&2
        cat verdict
    }
    assert_equal "$(beside lean) $(beside lean --mem-per-cpu=700)" "refused runs"
    assert_equal "$(beside all --mem-per-cpu=700) $(beside all --exact)" "refused runs"
}

@test "fill: under task/affinity, the script and its steps may use every core" {
    cores=$(nproc)
    ((cores > 1)) || skip "takes two cores"
    start_cluster --plugins=job_submit,select --conf=TaskPlugin=task/affinity \
        --nodes="n1 $(slurmd -C | grep -oE 'CPUs=.*ThreadsPerCore=[0-9]+')" \
        --conf='PartitionName=all Nodes=ALL Default=YES' --conf='PartitionName=lean Nodes=ALL'
    assert_equal "$(output_of 'nproc; srun nproc') $(srun nproc)" "$cores $cores $cores"
    (($(output_of -p lean nproc) < cores))
}

@test "fill: it stops at reserved cores, the partition's limit and the job's own limits" {
    start_cluster --accounting --nodes='n[1-2] Sockets=2 CoresPerSocket=2 ThreadsPerCore=2' \
        --conf='PartitionName=all Nodes=ALL Default=YES' --conf='PartitionName=part Nodes=ALL MaxCPUsPerNode=6'
    add_qos_levels
    assert_layout 8
    assert_layout 6 -p part
    change_qos low MaxTRESPerJob=cpu=5 'MaxTRESPJ=cpu=5'
    assert_layout 4 --qos=low
    assert_logged 'action=fill cpus=4 asked=2 reason="a cap of 1 leaves the other cores to it, as far as'
    change_qos mid GrpTRES=cpu=12 'GrpTRES=cpu=12'
    assert_layout 6+6 -N 2 --qos=mid

    allocate --qos=low -w n1
    run ! allocate -w n1
    scontrol create reservation StartTime=now Duration=60 Users="$(id -un)" Nodes=n2 CoreCnt=1
    assert_layout '6 on n2'
}
