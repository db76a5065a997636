#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Thread counts in the SPANK plugin.
# shellcheck disable=SC2016 # quoted variables are for the job's shell

load node

show='echo "${OMP_NUM_THREADS:--},${OPENBLAS_NUM_THREADS:--}"'
export pools=$BATS_TEST_DIRNAME/pools.py

# What a library that counts the CPUs in its mask finds on this many cores.
cpus_of() {
    hwloc-calc --number-of pu "core:0-$(($1 - 1))"
}

@test "threads: a task gets its cores in OMP_NUM_THREADS alone, and each library runs that many" {
    start_real_nodes n1
    assert_equal "$(srun -c2 env | grep -E '_THREADS=|^OMP_')" OMP_NUM_THREADS=2
    assert_equal "$(batch -c2 <<<'env | grep _THREADS=; $pools nproc openmp blas numexpr numba' | xargs)" \
        "OMP_NUM_THREADS=2 2 2 2 2 $(cpus_of 2)"
    assert_equal "$(srun -n2 "$pools" openmp blas numexpr | xargs)" "1 1 1 1 1 1"
    assert_equal "$(srun -c2 --snug-bind=linear:1 printenv OMP_NUM_THREADS)" 1
}

@test "threads: the script of several tasks can use all their cores" {
    start_real_nodes n1
    all=$(cpus_of 2)
    assert_equal "$(batch -N1 -n2 <<<'$pools nproc openmp blas numba')" "$all $all $all $all"
}

@test "threads: only the script of one task gets a count, with one thread a core" {
    start_made_up_nodes 'n[1-2]' 2 8 2
    assert_equal "$(batch -c6 <<<"$show")" 3,-
    assert_equal "$(batch -N1 --exclusive <<<"$show")" 16,-
    assert_equal "$(batch -N2 -n2 -c8 <<<"$show")" -,-
    assert_equal "$(batch -N1 -n4 -c4 <<<"$show; srun printenv OMP_NUM_THREADS" | uniq | xargs)" "-,- 2"
}

@test "threads: per-task gives every library's variable one task's share, in a script too" {
    site threads=per-task
    start_made_up_nodes 'n[1-2]' 2 16 1
    assert_equal "$(batch -N1 -n4 -c3 <<<'env | grep _THREADS=' | sort | xargs)" \
        "$(echo {BLIS,MKL,NUMBA,NUMEXPR,OMP,OPENBLAS}_NUM_THREADS=3)"
    assert_equal "$(batch -N2 --exclusive <<<"$show")" 1,1
    assert_equal "$(batch -N2 --exclusive --ntasks-per-node=4 <<<"$show")" 8,8
    assert_equal "$(batch -n8 <<<"export OMP_NUM_THREADS=1; $show")" 1,-
}

@test "threads: the script's values do not leak into its steps, nor into a job that it submits" {
    start_made_up_nodes n1 2 6 1
    echo "#!/bin/sh"$'\n'"$show" >show
    chmod +x show
    run -0 batch -n1 -c8 <<'END'
./show
srun -n4 -c2 ./show | uniq
srun -n1 -c8 --snug-threads=off ./show
srun -n1 -c3 --export=PATH ./show
sbatch --quiet --output=inner -c4 ./show
END
    assert_equal "$(xargs <<<"$output")" "8,- 2,- -,- 3,-"
    wait_until test -s inner
    assert_equal "$(<inner)" 4,-
}

@test "threads: nothing overrides a value of the user's, wherever it is set" {
    start_real_nodes n1
    assert_equal "$(OMP_NUM_THREADS=5 srun -c2 sh -c "$show")" 5,-
    assert_equal "$(OPENBLAS_NUM_THREADS=5 batch -c2 --snug-threads=3 <<<"$show")" -,5
    echo 'export OMP_NUM_THREADS=1' >settings
    run -0 batch -c2 <<'END'
$pools blas_after_own_limit numexpr
OPENBLAS_NUM_THREADS=2 srun -n2 -c1 printenv OPENBLAS_NUM_THREADS
. ./settings
$pools blas
srun -c2 $pools blas
END
    assert_equal "$(xargs <<<"$output")" "1 1 2 2 1 1"
}

@test "threads: numexpr runs more than its usual limit of 64 without an error" {
    start_made_up_nodes n1 2 64 1
    run -0 batch -c128 <<<'$pools numexpr; srun -n1 -c4 $pools numexpr'
    assert_equal "$(xargs <<<"$output")" "128 4"
}

@test "threads: the site edits the list and the default, and the user overrides the default" {
    site threads=off thread_vars=JULIA_NUM_THREADS,OMP_NUM_THREADS
    start_made_up_nodes n1 2 6 1
    assert_equal "$(srun -c4 sh -c "$show")" -,-
    assert_equal "$(srun -c4 --snug-threads=auto env | grep _NUM_THREADS | sort | xargs)" \
        "JULIA_NUM_THREADS=4 OMP_NUM_THREADS=4"
    assert_equal "$(srun -c4 --snug-threads=7 sh -c "$show")" 7,-
}

@test "threads: an unbound task gets its share of the step, and no more than its mask holds" {
    start_real_nodes n1 --conf=TaskPlugin=task/affinity
    assert_equal "$(srun -n2 --cpu-bind=none printenv {OMP,NUMBA}_NUM_THREADS | xargs)" "1 1 1 1"
    assert_equal "$(srun -c2 --cpu-bind=none printenv OMP_NUM_THREADS)" 2
    assert_equal "$(srun -c2 --cpu-bind=mask_cpu:1 printenv OMP_NUM_THREADS)" 1
}

# ranks_on_two_hosts MPIRUN
ranks_on_two_hosts() {
    start_real_nodes 'n[1-2]'
    run -0 batch --exclusive -N2 -n3 <<<"$1 sh -c 'echo \$OMPI_COMM_WORLD_RANK\$PMI_RANK=\$(\$pools blas)'"
    assert_equal "$(sort <<<"$output" | xargs)" "0=1 1=1 2=2"
}

@test "threads: MPICH's ranks share out the cores of their own host, and may outnumber the tasks" {
    ranks_on_two_hosts mpiexec.mpich
    assert_equal "$(batch -c2 <<<'mpiexec.mpich -np 2 echo rank' | xargs)" "rank rank"
}

@test "threads: Open MPI's ranks share out the cores of their own host" {
    need_mpirun
    ranks_on_two_hosts mpirun
}

# On a node that has this machine's name, mpirun forks the ranks itself.
@test "threads: so do the ranks beside the script, unless the user gives a count" {
    need_mpirun
    start_real_nodes "${HOSTNAME%%.*}"
    run -0 batch -n2 <<'END'
mpirun --bind-to none $pools openmp blas numba
mpirun --bind-to none -np 1 printenv OMP_NUM_THREADS
mpirun --bind-to core -np 1 printenv OMP_NUM_THREADS
OMP_NUM_THREADS=3 mpirun printenv OMP_NUM_THREADS
mpirun -x OMP_NUM_THREADS=4 printenv OMP_NUM_THREADS
mpiexec.mpich $pools openmp
END
    assert_equal "$(paste -sd/ <<<"$output")" "1 1 1/1 1 1/2/1/3/3/4/4/1/1"
}

@test "threads: a rank starts as it would without snug, also where snug's files are out of sight" {
    need_mpirun
    start_real_nodes "${HOSTNAME%%.*}"
    mkdir elsewhere
    printf '#!/bin/bash\ngreet "$1" "$(cat)"\n' | tee here >elsewhere/there
    chmod +x here elsewhere/there
    rm "$SNUG_SANDBOX/snug/lib/rank_threads"
    run -0 batch -n2 <<'END'
[[ $OMPI_MCA_orte_fork_agent == *rank_threads* ]] || exit
greet() { echo "[$1] $2"; }
export -f greet
echo input | mpirun -np 1 here 'two  words'
mpirun -np 1 --path $PWD/elsewhere there '$HOME "' </dev/null
mpirun -np 1 sh -c 'exit 7' &>/dev/null </dev/null
echo $?
END
    assert_equal "$(paste -sd/ <<<"$output")" '[two  words] input/[$HOME "] /7'
}

@test "threads: mpirun starts several ranks in a job of one task, and no more than a hybrid job has" {
    need_mpirun
    start_real_nodes "${HOSTNAME%%.*}"
    run -0 batch -c2 <<<'mpirun -np 2 printenv OMP_NUM_THREADS; mpirun echo alone'
    assert_equal "$(xargs <<<"$output")" "1 1 alone"
    assert_equal "$(salloc --quiet -c2 mpirun -np 2 echo rank | xargs)" "rank rank"
    assert_contains "$(batch -n2 <<<'mpirun -np 3 true')" "not enough slots"
}

@test "threads: joblib divides the cores among its workers" {
    start_real_nodes n1
    each=$(cpus_of 1)
    assert_equal "$(batch -c2 <<<'$pools joblib_blas')" "$each+$each"
    assert_equal "$(srun -c2 --snug-threads=1 "$pools" joblib_blas joblib_openmp)" "1+1 1+1"
    assert_equal "$(srun -c2 --snug-threads=off "$pools" joblib_openmp)" "$each+$each"
}
