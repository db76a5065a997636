#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# SLURM_NTASKS_PER_NODE, and what a job that is submitted from another inherits.
# shellcheck disable=SC2016 # quoted variables are for the job's shell

load node

export per_node='echo ${SLURM_NTASKS_PER_NODE:--}'

@test "environment: an even split shows as SLURM_NTASKS_PER_NODE, which no later srun obeys" {
    start_cluster
    cat >script <<'END'
eval "$per_node"
for options in '' -n1 -n3 '-N1 -n5' '-N2 -n4'; do
    srun $options sh -c "$per_node" 2>&1 | grep -Ev 'run 1 processes on 2 nodes|[Ss]tep creat' | uniq -c | xargs
done
END
    for launch in 'batch -n12 <script' 'salloc --quiet -n12 bash script'; do
        assert_equal "$(eval "$launch" | paste -sd/)" "6/12 6/1 -/3 -/5 5/4 2"
    done
    assert_equal "$(batch -n13 <<<"$per_node")" -
    assert_equal "$(batch -N2 --exclusive <<<"$per_node")" -
    assert_equal "$(batch -N2 --ntasks-per-node=3 <<<'srun printenv SLURM_NTASKS_PER_NODE' | xargs)" "3 3 3 3 3 3"
}

@test "environment: a job that another submits gets its own SLURM_NTASKS_PER_NODE" {
    start_cluster
    batch -n12 <<<'sbatch --quiet --output=inner -n13 --wrap="$per_node; srun true"'
    wait_until queue_is_empty
    assert_equal "$(<inner)" -
}

@test "environment: a job that a task submits runs on other CPUs, bound as its own options say" {
    start_real_nodes n1 --conf=TaskPlugin=task/affinity
    srun -n1 --mem-bind=local sbatch --quiet --hold --output=inner \
        --wrap='srun --snug-report true 2>&1 | grep -o "unbound.*"; srun hwloc-bind --get'
    SLURM_CPU_BIND=none srun -n1 env SLURM_CPU_BIND=none sbatch --quiet --hold --output=own \
        --wrap='echo $SLURM_CPU_BIND'
    wait_until queue_is_empty --states=R,CG
    occupy n1=1
    scontrol release 2,4
    wait_for COMPLETED 2
    wait_for COMPLETED 4
    assert_equal "$(job_output inner)" "$(cores 1)"
    assert_equal "$(<own)" none
}

@test "environment: steps inherit snug's options and host file, and new jobs do not" {
    config_file snug.conf UserJobsPerNode=yes
    start_cluster --nodes='n[1-2] CPUs=8'
    cat >show <<'END'
#!/bin/sh
echo $(squeue -h -j $SLURM_JOB_ID -o %C) ${MKL_NUM_THREADS:--} ${PBS_NODEFILE:+file}
END
    chmod +x show
    cat >script <<'END'
srun -n1 ./show
sbatch --quiet --wait --output=inner -n1 ./show && cat inner
salloc --quiet -n1 srun ./show
env -u SLURM_JOB_ID -u SLURM_JOBID srun --quiet -n1 -w n2 ./show
END
    for launch in 'batch $options <script' 'salloc --quiet $options bash script'; do
        options='-w n1 --snug-jobs-per-node=1 --snug-threads=5 --snug-hostfile=pbs' run -0 eval "$launch"
        assert_equal "$(paste -sd/ <<<"$output")" "8 5 file/1 -/1 -/1 -"
    done
}

@test "environment: a new job inherits none of the options that sbatch lists" {
    start_cluster
    mapfile -t names < <(sbatch --help | grep -oP '^\s*--snug-\K[a-z-]+')
    assert_contains "${names[*]}" patience
    for name in "${names[@]}"; do
        # If it were read, this value would be refused.
        env SLURM_JOB_ID=1 "SLURM_SPANK__SLURM_SPANK_OPTION_snug_snug_${name//-/_}=?" \
            sbatch --quiet --hold --wrap=true
    done
}
