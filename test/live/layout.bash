# SPDX-License-Identifier: GPL-2.0-or-later
# Assertions on where a job lands.

# layout_of SALLOC-OPTION...: prints "7+6 on n[1-2]" for a job that must start at once, and ends it.
layout_of() {
    local job
    job=$(allocate "$@") || return
    echo "$(cpus_held "$job") on $(job_field "$job" NodeList)"
    cancel "$job"
}

# assert_layout EXPECTED SALLOC-OPTION...: EXPECTED is "7+6" or "7+6 on n[1-2]".
assert_layout() {
    local expected=$1 actual
    shift
    actual=$(layout_of "$@")
    [[ $expected == *' on '* ]] || actual=${actual% on *}
    assert_equal "$*: $actual" "$*: $expected"
}

# Turns node names, one a task, into "7+6".
count_by_node() {
    sort | uniq -c | awk '{ print $1 }' | as_split
}

# Every pretend node is this machine, so each of Open MPI's daemons needs a folder of its own.
write_mpirun() {
    cat >orted <<'SCRIPT'
#!/bin/sh
TMPDIR=$(mktemp -d -p "$SNUG_SANDBOX/work") exec "$REAL_DAEMON" "$@"
SCRIPT
    cat >mpirun <<'SCRIPT'
#!/bin/sh
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 TMPDIR=$SNUG_SANDBOX/work
export OMPI_MCA_oob_tcp_if_include=lo PRTE_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_tcp_if_include=lo
# From 32 ranks on a node, Open MPI 4 starts them from threads, and can then miss a quick one's end.
export OMPI_MCA_odls_base_num_threads=0
export OMPI_MCA_orte_launch_agent=$PWD/orted PRTE_MCA_prte_launch_agent=$PWD/orted
REAL_DAEMON=$(command -v prted || command -v orted) exec mpirun --bind-to none "$@"
SCRIPT
    chmod +x orted mpirun
}

# assert_runs_as SPLIT SBATCH-OPTION...: the CPUs held, and the tasks that srun and mpirun start.
assert_runs_as() {
    local expected=$1 job
    shift
    [[ -x mpirun ]] || write_mpirun
    rm -f finished
    job=$(submit "$@" --error=errors --wrap='export SLURM_OVERLAP=1
        srun printenv SLURMD_NODENAME >srun.out
        ./mpirun printenv SLURMD_NODENAME >mpirun.out 2>mpirun.err
        srun -n 3 true; touch finished; exec sleep 3600')
    wait_until test -e finished
    assert_equal "$* holds $(cpus_held "$job")" "$* holds $expected"
    assert_equal "srun $(count_by_node <srun.out)" "srun $expected"
    if has_openmpi_4; then
        cat mpirun.err
        assert_equal "mpirun $(count_by_node <mpirun.out)" "mpirun $expected"
    fi
    # For a step with fewer tasks than the job has nodes, srun warns with or without snug.
    [[ $expected != *+*+*+* ]] || sed -i "/can't run 3 processes on/d" errors
    assert_equal "$(cat errors)" ""
    cancel "$job"
}

# A gres.conf and the options for nodes whose GPUs are device files that any machine has.
pretend_gpus() {
    config_file gres.conf "NodeName=$1 Name=gpu File=/dev/null" "NodeName=$1 Name=gpu File=/dev/zero"
}

# start_gpu_cluster SANDBOX-OPTION...: n[1-3] have 2 x 8 cores, and two GPUs on each socket.
start_gpu_cluster() {
    [[ -e $BATS_TEST_TMPDIR/etc/gres.conf ]] || config_file gres.conf \
        "NodeName=n[1-3] Name=gpu File=/dev/"{'null Cores=0-7','zero Cores=0-7','full Cores=8-15','urandom Cores=8-15'}
    start_with_main_scheduler --nodes="n[1-3] Sockets=2 CoresPerSocket=8 RealMemory=16000 Gres=${NODE_GRES:-gpu:4}" \
        --conf=GresTypes=gpu,nic --conf=SelectTypeParameters=CR_Core_Memory --conf=DefMemPerCPU=100 "$@"
}

# places JOB: "n1 0-3 gpus 0-1" for each node or run of like nodes, with "; " between them.
places() {
    scontrol --details show job "$1" |
        sed -En '/ CPU_IDs=/ { s/^ *Nodes=([^ ]*) CPU_IDs=([^ ]*) .*GRES=/\1 \2 /; s/ [^ ]*IDX:([0-9,-]*).*/ gpus \1/; s/ $//; p }' |
        paste -sd';' | sed 's/;/; /g'
}

# assert_places EXPECTED SALLOC-OPTION...: for a job that must start at once. It is then ended.
assert_places() {
    local job
    job=$(allocate "${@:2}") || return
    assert_equal "${*:2}: $(places "$job")" "${*:2}: $1" || return
    cancel "$job"
}
