#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `snug hostfile` and --snug-hostfile. Rankfiles under cgroups are in test/vm.
# shellcheck disable=SC2016 # quoted variables are for the job's shell

load node

# pairs SOCKET...: all six cores of each, as a pe line lists them.
pairs() {
    local socket
    for socket; do
        printf "$socket,%s\n" {0..5}
    done | paste -sd:
}

job_requests() {
    sdiag | awk '/REQUEST_(JOB_INFO_SINGLE|FED_INFO|BUILD_INFO|NODE_INFO_SINGLE)/ {
        sub(/.*count:/, ""); total += $1 } END { print total + 0 }'
}

@test "hostfile: 64 tasks over unequal hosts give each line its own cores" {
    start_cluster --plugins=spank --nodes='n[1-6] Sockets=2 CoresPerSocket=6'
    occupy n4=1 n5=2 n6=5 --distribution=block:block
    run -0 batch -n64 --snug-hostfile=pe <<<'cat "$PE_HOSTFILE"; snug hostfile --format=pe | cmp - "$SNUG_HOSTFILE"'
    assert_equal "$(awk '{ print $1, $2, $3, split($4, pair, ":") }' <<<"$output" | paste -sd/)" \
        "n1 12 all@n1 12/n2 12 all@n2 12/n3 12 all@n3 12/n4 11 all@n4 11/n5 10 all@n5 10/n6 7 all@n6 7"
    assert_equal "${lines[5]}" "n6 7 all@n6 0,5:$(pairs 1)"
}

@test "hostfile: every format, with socket 0 of the first host busy" {
    start_cluster --plugins=spank --nodes='n[1-2] Sockets=2 CoresPerSocket=6'
    occupy n1=6 --distribution=block:block
    run -0 batch -n18 --snug-hostfile=pbs <<'END'
for format in pe openmpi mpich; do snug hostfile --format=$format; done
uniq -c "$PBS_NODEFILE" | xargs
snug hostfile --format=rankfile | sed -n '1p; $p'
srun -N1 -n1 snug hostfile --format=mpich | xargs
env -u SLURM_TASKS_PER_NODE -u SLURM_SNUG_SCRIPT_TASKS_PER_NODE snug hostfile --json | jq -c '.hosts[0]'
END
    assert_equal "$output" "n1 6 all@n1 $(pairs 1)
n2 12 all@n2 $(pairs 0 1)
n1 slots=6
n2 slots=12
n1:6
n2:12
6 n1 12 n2
rank 0=n1 slot=6
rank 17=n2 slot=11
n1:6 n2:12
"'{"name":"n1","slots":6,"cores":"6-11","cores_per_socket":6}'
}

@test "hostfile: hosts of different shapes, several CPUs a task, and the tasks of an array" {
    start_cluster --plugins=spank --nodes='a Sockets=1 CoresPerSocket=2 ThreadsPerCore=2' \
        --nodes='b[1-2] Sockets=4 CoresPerSocket=1'
    assert_equal "$(batch -n6 -c2 <<<'snug hostfile --format=pe' | paste -sd/)" \
        "a 2 all@a 0,0:0,1/b1 2 all@b1 0,0:1,0:2,0:3,0/b2 2 all@b2 0,0:1,0:2,0:3,0"
    sbatch --array=1-2 -w b1 --output=array-%a --snug-hostfile=pe \
        --wrap='cat "$PE_HOSTFILE"; until [ -s array-1 -a -s array-2 ]; do sleep 0.05; done'
    wait_until queue_is_empty
    assert_equal "$(sort array-? | paste -sd/)" "b1 1 all@b1 0,0/b1 1 all@b1 1,0"
}

@test "hostfile: the file is the user's, and goes when the job ends or is cancelled" {
    start_cluster --plugins=spank --conf=PrivateData=jobs
    # shellcheck disable=SC2034 # for batch
    submit_as=(as_user)
    # Not NONE, for which newer releases need a user who can log in.
    run -0 batch --export=NIL --snug-hostfile=mpich <<<'stat -c "%U %a" $SNUG_HOSTFILE; echo $SNUG_HOSTFILE'
    assert_equal "${lines[0]}" "$(as_user id -un) 600"
    wait_until test ! -e "${lines[1]}"

    job=$(submit --snug-hostfile=pe --wrap='echo $PE_HOSTFILE >path; exec sleep 3600')
    wait_until test -s path
    [[ -s $(<path) ]]
    cancel "$job"
    wait_until test ! -e "$(<path)"
}

@test "hostfile: the user cannot steer where it is written or what is removed" {
    start_cluster --plugins=spank
    echo precious >target
    # shellcheck disable=SC2034 # for batch
    submit_as=(as_user)
    SNUG_HOSTFILE=$PWD/target PE_HOSTFILE=$PWD/target TMPDIR=$PWD run -0 batch --snug-hostfile=pe \
        <<<'ln -sf "$PWD/target" "$SNUG_HOSTFILE"; echo "$SNUG_HOSTFILE"'
    [[ $output == /tmp/snug_hosts.* ]]
    wait_until test ! -L "$output"
    assert_equal "$(<target)" precious
}

@test "hostfile: srun's tasks get one on each host, under salloc too" {
    start_cluster --plugins=spank
    assert_equal "$(srun -N2 -n4 --ntasks-per-node=2 --snug-hostfile=mpich sh -c 'xargs <$SNUG_HOSTFILE' | uniq -c | xargs)" \
        "4 n1:2 n2:2"
    assert_equal "$(salloc --quiet -N2 -n9 --snug-hostfile=mpich srun -N1 -n1 sh -c 'cat $SNUG_HOSTFILE')" \
        "$(salloc --quiet -N2 -n9 snug hostfile --format=mpich)"
}

@test "hostfile: salloc's command gets one too, which goes with it, or does not start" {
    start_cluster --plugins=spank
    run -0 salloc --quiet -N2 --ntasks-per-node=2 --snug-hostfile=pbs sh -c 'echo $PBS_NODEFILE; xargs <$SNUG_HOSTFILE'
    assert_equal "${lines[1]}" "n1 n1 n2 n2"
    [[ ${lines[0]} == /tmp/snug_hosts.* && ! -e ${lines[0]} ]]
    assert_equal "$(salloc --quiet -n1 --snug-hostfile=rankfile : -n1 sh -c 'cat $SNUG_HOSTFILE')" "rank 0=n1 slot=0"
    assert_equal "$(salloc --quiet sh -c 'echo ${SNUG_HOSTFILE:-none}')" none

    run -1 bash -c 'trap "" XFSZ; ulimit -f 0; salloc --quiet --snug-hostfile=pe touch started 2>&1 | cat; exit $PIPESTATUS'
    assert_contains "$output" "cannot write the host file"
    [[ ! -e started ]]
    wait_until queue_is_empty
}

@test "hostfile: costs one request to the controller, and a job without one costs none" {
    start_cluster --plugins=spank
    requests_of() {
        local before
        rm -f finished
        before=$(job_requests)
        sbatch --quiet -N2 "$@" --wrap='srun true; srun true; touch finished'
        wait_until test -e finished
        echo $(($(job_requests) - before))
    }
    assert_equal "$(requests_of)" 0
    assert_equal "$(requests_of --snug-hostfile=pe)" 1
}

@test "hostfile: the site's default reaches scripts, and a user can decline it" {
    site hostfile=pbs
    start_cluster --plugins=spank
    assert_equal "$(batch -n2 -N1 <<<'cat $PBS_NODEFILE' | xargs)" "n1 n1"
    assert_equal "$(batch --snug-hostfile=none <<<'echo ${SNUG_HOSTFILE:-none}')" none
}

@test "hostfile: mpirun obeys the rankfile on hosts that differ, and takes the openmpi format" {
    need_mpirun
    start_real_nodes 'n[1-2]' --conf=TaskPlugin=task/affinity
    occupy n1=1
    export RANKFILE_OPTION='--map-by rankfile:file='
    if has_openmpi_4; then RANKFILE_OPTION='--rankfile '; fi
    run -0 batch -n3 --snug-hostfile=rankfile <<'END'
where='echo $OMPI_COMM_WORLD_RANK $SLURMD_NODENAME $(hwloc-bind --get)'
mpirun $RANKFILE_OPTION$SNUG_HOSTFILE sh -c "$where" | sort
snug hostfile --format=openmpi >hosts
mpirun --hostfile hosts printenv SLURMD_NODENAME | sort
END
    assert_equal "$(xargs <<<"$output")" "0 n1 $(cores 1) 1 n2 $(cores 0) 2 n2 $(cores 1) n1 n2 n2"
}

@test "hostfile: the command says what is wrong" {
    start_cluster --plugins=spank
    run -1 snug hostfile --format=pe
    assert_contains "$output" "only inside a job"
    SLURM_JOB_ID=99 run -1 snug hostfile --format=pe
    assert_contains "$output" "cannot get the hosts of job 99: Invalid job id"
    SLURM_JOB_ID=$(submit --hold) run -1 snug hostfile --format=pe
    assert_contains "$output" "it is not running"
    run -2 snug hostfile --format=sge
    assert_contains "$output" '"sge" is not one of pe, pbs'
    run -2 snug hostfile
    assert_contains "$output" "give either --format"
}
