#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Thread counts in the SPANK plugin.
# shellcheck disable=SC2016 # quoted variables are for the job's shell

load node

show='echo "${OMP_NUM_THREADS:--},${OPENBLAS_NUM_THREADS:--}"'

@test "threads: every variable holds the task's cores, and OpenMP's own binding stays off" {
    start_real_nodes n1
    assert_equal "$(srun -c2 env | grep -E '_THREADS=|^OMP_' | sort | xargs)" \
        "$(echo {BLIS,MKL,NUMBA,NUMEXPR,OMP,OPENBLAS}_NUM_THREADS=2)"
    assert_equal "$(srun -n2 printenv OMP_NUM_THREADS | xargs)" "1 1"
    assert_equal "$(srun -c2 --snug-bind=linear:1 printenv OMP_NUM_THREADS)" 1
}

@test "threads: a script gets one task's share" {
    start_made_up_nodes 'n[1-2]' 2 16 1
    assert_equal "$(batch -N1 -n32 <<<"$show")" 1,1
    assert_equal "$(batch -N1 -n4 -c3 <<<"$show")" 3,3
    assert_equal "$(batch -c6 <<<"$show")" 6,6
    assert_equal "$(batch -N1 --exclusive <<<"$show")" 32,32
    assert_equal "$(batch -N2 --exclusive <<<"$show")" 1,1
    assert_equal "$(batch -N2 --exclusive --ntasks-per-node=4 <<<"$show")" 8,8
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
    assert_equal "$(xargs <<<"$output")" "8,8 2,2 -,- 3,3"
    wait_until test -s inner
    assert_equal "$(<inner)" 4,4
}

@test "threads: nothing overrides a value of the user's" {
    start_made_up_nodes n1 2 6 1
    assert_equal "$(OMP_NUM_THREADS=5 srun -c2 sh -c "$show")" 5,-
    assert_equal "$(OPENBLAS_NUM_THREADS=5 batch -c2 --snug-threads=3 <<<"$show")" -,5
    # The script's own 1 is also what it would have been given.
    run -0 batch -n8 <<END
export OMP_NUM_THREADS=1
$show
srun -n1 -c8 sh -c '$show'
END
    assert_equal "$(xargs <<<"$output")" "1,- 1,-"
    echo 'export OMP_NUM_THREADS=3' >settings
    assert_equal "$(batch -n8 <<<". ./settings; srun -n1 sh -c '$show'")" 3,-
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
    assert_equal "$(srun -n2 --cpu-bind=none printenv OMP_NUM_THREADS | xargs)" "1 1"
    assert_equal "$(srun -c2 --cpu-bind=none printenv OMP_NUM_THREADS)" 2
    assert_equal "$(srun -c2 --cpu-bind=mask_cpu:1 printenv OMP_NUM_THREADS)" 1
}

@test "threads: mpirun's ranks get one task's share of their own host" {
    need_mpirun
    start_real_nodes 'n[1-2]'
    run -0 batch --exclusive -N2 -n3 <<<'mpirun sh -c "echo \$SLURMD_NODENAME=\$OMP_NUM_THREADS"'
    assert_equal "$(sort <<<"$output" | xargs)" "n1=1 n1=1 n2=2"
}

@test "threads: joblib hands our count to each worker, unless --snug-threads says otherwise" {
    start_real_nodes n1
    in_a_worker() {
        srun -c2 "$@" /usr/bin/python3 -c 'import joblib, os
print(*joblib.Parallel(n_jobs=2)([joblib.delayed(os.getenv)("OMP_NUM_THREADS")]))'
    }
    assert_equal "$(in_a_worker) $(in_a_worker --snug-threads=1)" "2 1"
    assert_equal "$(in_a_worker --snug-threads=off)" "$(hwloc-calc --number-of pu core:0)"
}
