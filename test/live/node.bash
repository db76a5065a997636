# SPDX-License-Identifier: GPL-2.0-or-later
# Sandboxes for the SPANK plugin's tests: on two real cores, or on hardware that hwloc makes up.

# shellcheck source=cluster.bash
source "${BASH_SOURCE[0]%/*}/cluster.bash"

SNUG_DATA=${SNUG_DATA:-$SNUG_ROOT/../shared/data}
# The plugin would take these for the user's own choice.
unset {OMP,OPENBLAS,MKL,BLIS,NUMEXPR,NUMBA,GOTO}_NUM_THREADS NUMEXPR_MAX_THREADS

# site ARGUMENT...: the plugin's arguments in the next sandbox.
site() {
    config_file plugstack.conf "optional @SANDBOX@/snug/lib/spank_snug.so $*"
}

# start_real_nodes NAMES [SANDBOX-OPTION]...: nodes that each have this machine's first two cores.
start_real_nodes() {
    [[ $(hwloc-calc --disallowed core:0-1) == "$(hwloc-calc core:0-1)" &&
        $(hwloc-calc --number-of core all) -ge 2 ]] || skip "this takes the machine's first two cores"
    start_cluster --plugins=spank "${@:2}" --nodes="$1 CPUs=2 Sockets=1 CoresPerSocket=2 \
ThreadsPerCore=$(hwloc-calc --number-of pu core:0)"
}

# start_made_up_nodes NAMES SOCKETS CORES THREADS [SANDBOX-OPTION]...: with a NUMA node a socket.
# Their tasks are planned but not bound.
start_made_up_nodes() {
    HWLOC_SYNTHETIC="pack:$2 [numa] core:$3 pu:$4" start_cluster --plugins=spank "${@:5}" \
        --nodes="$1 Sockets=$2 CoresPerSocket=$3 ThreadsPerCore=$4"
}

# cores CORES...: the masks of this machine's cores, as `masks` prints them.
cores() {
    local range
    for range; do
        hwloc-calc "core:$range"
    done | paste -sd' '
}

# Turns srun's labelled lines into one line, in the order of the tasks.
by_task() {
    sort -n | sed 's/^ *[0-9]*: //' | paste -sd' '
}

# masks SRUN-OPTION...: each task's mask, from the kernel.
masks() {
    srun --quiet --label "$@" hwloc-bind --get | by_task
}

# reported FIELD SRUN-OPTION...: that field of each task's --snug-report line.
reported() {
    srun --quiet --label --snug-report "${@:2}" true 2>&1 |
        sed -n "s/^\( *[0-9]*: \)snug:.* $1=\([^ ]*\).*/\1\2/p" | by_task
}

# batch SBATCH-OPTION... <SCRIPT: runs the script to its end, and prints its output and errors.
batch() {
    local job
    job=$({ echo '#!/bin/bash' && cat; } | "${submit_as[@]}" sbatch --parsable "$@") || return
    wait_until queue_is_empty --jobs="$job" || return
    job_output "slurm-$job.out"
    is_in_state "$job" COMPLETED
}
declare -a submit_as=()

node_log() {
    cat "$SNUG_SANDBOX/log/slurmd-${1:-n1}.log"
}

# The daemons of Open MPI 5 refuse loopback. To test it all the same, run the tests in a network
# namespace of their own, and name an interface there in SNUG_MPI_INTERFACE.
need_mpirun() {
    has_openmpi_4 || [[ -n ${SNUG_MPI_INTERFACE:-} ]] || skip "Open MPI 5 needs SNUG_MPI_INTERFACE"
    export TMPDIR=$BATS_TEST_TMPDIR OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_oob_tcp_if_include=${SNUG_MPI_INTERFACE:-lo} PRTE_MCA_prte_if_include=${SNUG_MPI_INTERFACE:-lo}
}

need_topologies() {
    [[ -d $SNUG_DATA/topologies ]] || skip "no recorded machines in \$SNUG_DATA/topologies; the unit tests have made-up ones"
}

# Two sockets of two cores. The first GPU on the bus is at the second socket, the second at the
# first, and a console adapter comes before both.
hardware_with_gpus() {
    lstopo-no-graphics --input 'pack:2 [numa] core:2 pu:1' --of xml - | awk '
        function device(bus, kind) {
            printf "<object type=\"PCIDev\" gp_index=\"%d\" pci_busid=\"0000:%02x:00.0\"", 100 + bus, bus
            printf " pci_type=\"%s [0000:0000] 00\" pci_link_speed=\"0\"/>\n", kind
        }
        { print }
        /type="Package" os_index="0"/ { device(1, "0300 [1a03:2000]"); device(9, "0302 [10de:1db1]") }
        /type="Package" os_index="1"/ { device(2, "0302 [10de:1db1]") }'
}
