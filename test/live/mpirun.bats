#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# mpirun in a job. Sockets, hardware threads and Open MPI 5 are in test/apps.
# shellcheck disable=SC2016 # quoted variables are for the job's shell

load node

# On a node that has this machine's name, mpirun forks the ranks itself.
own_host=${HOSTNAME%%.*}
export where='echo $OMPI_COMM_WORLD_RANK $(hwloc-bind --get)'

# ranks SBATCH-OPTION... <SCRIPT: the mask of each rank that runs $where.
ranks() {
    batch "$@" | sort | cut -d' ' -f2- | xargs
}

@test "mpirun: ranks stay on each host's own cores, which they leave on plain Slurm" {
    need_mpirun
    for plugin in task/none task/affinity; do
        start_real_nodes "$own_host,x[1-3]" --conf=TaskPlugin=$plugin
        # Hosts with equally many cores in different places, which Open MPI 4 takes for alike.
        occupy "$own_host=1" x1=1 x3=1
        assert_equal "$(ranks -N4 <<<'mpirun --bind-to core sh -c "$where"')" "$(cores 1 1 0 1)"
    done
    assert_equal "$(salloc --quiet -N2 -w x1,x2 mpirun sh -c "$where" </dev/null | by_task)" "0 $(cores 1) 1 $(cores 0)"
    assert_equal "$(srun --quiet -w "$own_host" mpirun sh -c "$where" </dev/null)" "0 $(cores 1)"
    assert_equal "$(ranks -w "$own_host" --snug-bind=none <<<'mpirun sh -c "$where"')" "$(cores 0)"
}

@test "mpirun: binds the ranks of a whole node itself, in a script and under salloc" {
    need_mpirun
    start_real_nodes "$own_host,x1"
    assert_equal "$(ranks -N2 --ntasks-per-node=2 <<<'mpirun --map-by core sh -c "$where"')" "$(cores 0 1 0 1)"
    assert_equal "$(salloc --quiet -w x1 -n2 mpirun sh -c "$where" </dev/null | by_task)" "0 $(cores 0) 1 $(cores 1)"
    assert_equal "$(batch -w x1 -n2 <<<'env | grep -c "^HWLOC_\|_MCA_.*\(bind\|map\|agent\)" || true')" 0
}

@test "mpirun: a rankfile keeps the machine's numbers on a shared node" {
    need_mpirun
    has_openmpi_4 || skip "Open MPI 5 has no --rankfile"
    start_real_nodes "$own_host,x1"
    occupy "$own_host=1" x1=1
    printf 'rank 0=%s slot=1\nrank 1=x1 slot=1\n' "$own_host" >own
    assert_equal "$(ranks -N2 <<<'mpirun --rankfile own sh -c "$where"')" "$(cores 1 1)"
    assert_contains "$(node_log x1)" "action=uncontained-mpirun task=0 reason=\"mpirun's options refer to the whole machine"
    echo 'snug hostfile --format=rankfile >printed; mpirun --rankfile printed sh -c "$where"' >inner
    assert_equal "$(ranks -N2 <<<'bash inner')" "$(cores 1 1)"
}

@test "mpirun: starts its ranks in a container that has neither bash nor the job's /tmp" {
    need_mpirun
    unshare --mount true || skip "this takes a mount namespace"
    start_real_nodes "$own_host"
    occupy "$own_host=1"
    run -0 batch <<'END'
unshare --mount sh -c 'mount --bind /dev/null /bin/bash; mount -t tmpfs none /tmp; cd /
    TMPDIR=/tmp mpirun echo rank'
END
    assert_equal "$output" rank
}

@test "mpirun: a job of one task has a slot for each CPU, and still starts one rank by default" {
    need_mpirun
    start_real_nodes "$own_host"
    assert_equal "$(ranks -c2 <<<'mpirun -np 2 sh -c "$where"')" "$(cores 0 1)"
    assert_contains "$(batch -c2 <<<'mpirun -np 3 true')" "not enough slots"
    assert_equal "$(batch -c2 <<<'mpirun --oversubscribe -np 3 echo rank' | xargs)" "rank rank rank"
    assert_equal "$(batch -c2 <<<'mpirun echo -n 2')" 2
    assert_equal "$(batch -c2 <<<'mpirun -np 2 echo rank; mpirun echo alone' | xargs)" "rank rank alone"
    assert_equal "$(salloc --quiet -c2 mpirun -np 2 echo rank | xargs)" "rank rank"
    assert_contains "$(batch -n2 <<<'mpirun -np 3 true')" "not enough slots"
    assert_equal "$(batch -c2 <<<'mpiexec.mpich -np 2 echo rank' | xargs)" "rank rank"
}

@test "mpirun: the topology file goes with its step, and reaches neither steps nor submitted jobs" {
    start_real_nodes 'n[1-2]'
    # shellcheck disable=SC2034 # for batch
    submit_as=(as_user)
    run -0 batch -w n1 <<'END'
echo $HWLOC_XMLFILE
hwloc-calc --number-of core all
srun sh -c 'echo ${HWLOC_XMLFILE:--}${HWLOC_THISSYSTEM:--}'
sbatch --quiet --wait -w n2 --exclusive --output=inner --wrap='echo ${HWLOC_XMLFILE:--}'
cat inner
END
    [[ ${lines[0]} == /tmp/snug_topology.* ]]
    assert_equal "${lines[*]:1}" "1 -- -"
    wait_until test ! -e "${lines[0]}"
    assert_equal "$(HWLOC_XMLFILE=/own batch <<<'echo $HWLOC_XMLFILE ${HWLOC_THISSYSTEM:--}')" "/own -"
    site mpirun=off
    start_real_nodes n1
    assert_equal "$(batch <<<'echo ${HWLOC_XMLFILE:--}')" -
}

@test "mpirun: the topology file is removed however its job ends" {
    start_real_nodes n1
    for ending in fail cancel kill requeue time; do
        job=$(submit --requeue --time=10 --wrap="echo \$HWLOC_XMLFILE >$ending
            until [ -e $ending.now ]; do sleep 0.1; done; exit 1")
        wait_until test -s "$ending"
        [[ -s $(<"$ending") ]]
        case $ending in
        fail) touch fail.now ;;
        cancel) scancel "$job" ;;
        kill) scancel --full --signal=KILL "$job" ;;
        requeue) scontrol requeuehold "$job" ;;
        time) scontrol update JobId="$job" EndTime=now+1 ;;
        esac
        wait_until test ! -e "$(<"$ending")"
    done
    run -0 srun --quiet sh -c 'test -s $HWLOC_XMLFILE && echo $HWLOC_XMLFILE # mpirun'
    [[ $output == /tmp/snug_topology.* ]]
    wait_until test ! -e "$output"
}
