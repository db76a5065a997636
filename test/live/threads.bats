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

@test "threads: by default no script, task or rank gets a variable, and libraries follow the mask" {
    start_real_nodes 'n[1-2]'
    look='env | grep -E "_THREADS|^OMP_|SNUG_SET_COUNT"; echo none'
    assert_equal "$(srun -c2 sh -c "$look")" none
    assert_equal "$(salloc --quiet -c2 sh -c "$look")" none
    assert_equal "$(batch -N2 -c2 <<<"$look; srun sh -c '$look'; mpiexec.mpich sh -c '$look'" | uniq -c | xargs)" "5 none"
    all=$(cpus_of 2) one=$(cpus_of 1)
    for size in -c -n; do
        assert_equal "$(batch -N1 "$size$all" <<<'$pools nproc openmp blas numba')" "$all $all $all $all"
    done
    assert_equal "$(srun -N1 -n2 -c"$one" "$pools" openmp blas | xargs)" "$one $one $one $one"
}

@test "threads: with hardware threads, nproc counts the CPUs that the job asked for" {
    start_made_up_nodes n1 1 4 2
    assert_equal "$(batch -c4 <<<'nproc; echo ${OMP_NUM_THREADS:-1}' | xargs)" "$(nproc) 1"
}

@test "threads: the user's count reaches a step and a submitted job, whatever its value" {
    start_real_nodes n1
    batch -n1 <<<'export OMP_NUM_THREADS=1; srun printenv OMP_NUM_THREADS >step
        sbatch --quiet --output=inner -c2 --wrap="printenv OMP_NUM_THREADS"'
    wait_until test -s inner
    assert_equal "$(cat step inner | xargs)" "1 1"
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
    run -0 batch -n1 -c8 --snug-threads=per-task <<'END'
./show
srun -n4 -c2 ./show | uniq
srun -n1 -c8 --snug-threads=off ./show
srun -n1 -c3 --export=PATH ./show
sbatch --quiet --output=inner -c4 ./show
END
    assert_equal "$(xargs <<<"$output")" "8,8 2,2 -,- 3,3"
    wait_until test -s inner
    assert_equal "$(<inner)" -,-
}

@test "threads: nothing overrides a value of the user's, wherever it is set" {
    start_real_nodes n1
    assert_equal "$(OMP_NUM_THREADS=5 srun -c2 --snug-threads=per-task sh -c "$show")" 5,-
    assert_equal "$(OPENBLAS_NUM_THREADS=5 batch -c2 --snug-threads=3 <<<"$show")" -,5
    echo 'export OMP_NUM_THREADS=1' >settings
    run -0 batch -c2 <<'END'
$pools blas_after_own_limit
OPENBLAS_NUM_THREADS=2 srun -n2 -c1 printenv OPENBLAS_NUM_THREADS
. ./settings
$pools blas
srun -c2 $pools blas
END
    assert_equal "$(xargs <<<"$output")" "1 2 2 1 1"
}

@test "threads: numexpr runs more than its usual limit of 64 without an error" {
    start_made_up_nodes n1 2 64 1
    run -0 batch -c128 --snug-threads=per-task <<<'$pools numexpr; srun -n1 -c4 $pools numexpr'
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
    site threads=per-task
    start_real_nodes n1 --conf=TaskPlugin=task/affinity
    assert_equal "$(srun -n2 --cpu-bind=none printenv {OMP,NUMBA}_NUM_THREADS | xargs)" "1 1 1 1"
    assert_equal "$(srun -c2 --cpu-bind=none printenv OMP_NUM_THREADS)" 2
    assert_equal "$(srun -c2 --cpu-bind=mask_cpu:1 printenv OMP_NUM_THREADS)" 1
}

@test "threads: joblib divides the cores among its workers" {
    start_real_nodes n1
    each=$(cpus_of 1)
    assert_equal "$(batch -c2 <<<'$pools joblib_blas joblib_openmp')" "$each+$each $each+$each"
    assert_equal "$(srun -c2 --snug-threads=1 "$pools" joblib_blas joblib_openmp)" "1+1 1+1"
}
