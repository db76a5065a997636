#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What a job gets from the SPANK plugin, against release 0.1.0, and on hosts of both releases at once.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; ask_both sets the outputs

load releases

# plug FILE RELEASE ARGUMENT...: each step reads that plugstack.conf anew.
plug() {
    echo "required $(built "$2")/lib/spank_snug.so ${*:3}" >"$SNUG_SANDBOX/etc/$1"
}

# Writes `show`, which prints a process's CPUs and host file, and the variables that 0.1.0's source
# names, but for those that it keeps for itself.
write_show() {
    grep -rhoP '"\K[A-Z]+_\w+(?=")' "$OLD_SOURCE"/{common/bind,plugins/spank} | sort -u |
        grep -vE '^SLURM_(SNUG_|JOB_ID$)' | sed 's/.*/^&=/' >names
    install /dev/stdin show <<'END'
#!/bin/sh
{
    env | grep -f names | sed 's/snug_hosts\..*/snug_hosts/' | sort
    grep Cpus_allowed_list /proc/self/status
    [ -z "$SNUG_HOSTFILE" ] || cat "$SNUG_HOSTFILE"
} | sed "s/^/$1${SLURM_STEP_ID:+ $SLURM_PROCID}: /" >"shown.$1$SLURM_PROCID"
END
}

# Keeps snug's own messages, in a fixed order.
reports() {
    sed -n '/^snug: /p' | sort
}

# shown SBATCH-OPTION...: what a script and the tasks of its step have.
shown() {
    rm -f shown.*
    batch "$@" <<<'./show script; srun ./show task' | reports
    cat shown.*
}

# assert_job_kept 'SITE-ARGUMENTS' SBATCH-OPTION...: with the one setting that is needed for that.
assert_job_kept() {
    local before
    plug plugstack.conf old "$1"
    before=$(shown "${@:2}")
    assert_contains "$before" 'task 0: '
    plug plugstack.conf new threads=per-task "$1"
    assert_kept "$before" "$(shown "${@:2}")" || { echo "from: $*" && return 1; }
}

# values_of OPTION: those that 0.1.0's manual lists, with numbers in place of its letters.
values_of() {
    documented plugins.md "$1" | grep '^[a-z]' | grep -v '=$' | sed -E 's/\[:N\]/:4/; s/:N:STEP/:2:2/; s/:S,C.*/:1,0:0,1/'
}

start_two_nodes() {
    start_made_up_nodes 'n[1-2]' 2 2 1
    write_show
}

@test "nodes: each value of --snug-bind and --snug-threads gives what it gave, and is logged alike" {
    start_two_nodes
    for strategy in $(values_of --snug-bind); do
        assert_job_kept '' -N1 -n2 -c2 --snug-report --snug-bind="$strategy"
    done
    for count in off 3; do
        assert_job_kept '' -N1 -n2 -c2 --snug-threads="$count"
    done
    # Of each pair of jobs, the first ran under 0.1.0.
    logged_for() { node_log | grep -P "snug: JobId=\d*[$1] " | sed -E 's/.* JobId=[0-9]+ //'; }
    assert_contains "$(logged_for 13579)" action=unbound
    assert_kept "$(logged_for 13579)" "$(logged_for 02468)"
}

@test "nodes: each host file is what it was, from the option and from the command" {
    start_two_nodes
    for format in $(values_of --snug-hostfile); do
        assert_job_kept '' -N2 -n7 --snug-hostfile="$format"
    done
    SLURM_JOB_ID=$(allocate -N2 -n7)
    export SLURM_JOB_ID SLURM_TASKS_PER_NODE=4,3
    for format in $(old hostfile --help | grep -oP '^ +\K--(format=\w+|json)'); do
        answers_alike hostfile "$format"
        assert_contains "$new_output" n2
    done
    assert_all_options_compared hostfile
}

@test "nodes: each argument in plugstack.conf does what it did" {
    start_two_nodes
    mapfile -t arguments < <(awk -F'`' '$2 ~ /^[a-z]+=$/ { for (i = 6; i < NF; i += 2) if ($i !~ /^-/) print $2 $i }' \
        "$OLD_SOURCE/docs/plugins.md")
    arguments+=(bind=linear threads=3 'thread_vars=OMP_NUM_THREADS,OUR_THREADS' hostfile=pe)
    for key in $(documented plugins.md '[a-z_]+=' | grep '=$'); do
        assert_contains " ${arguments[*]}" " $key"
    done
    echo ^OUR_THREADS= >>names
    for argument in "${arguments[@]}"; do
        assert_job_kept "$argument" -N1 -n2 -c2 --snug-report
    done
}

@test "nodes: tasks are bound as they were, and a user's own variables still win" {
    start_real_nodes n1
    write_show
    assert_job_kept '' -n2 --snug-report
    assert_job_kept '' -c2 --hint=nomultithread
    mapfile -t variables < <(grep -oP '\w+(_THREADS|_policy)' names)
    assert_contains "${variables[*]}" GOTO_NUM_THREADS
    for name in "${variables[@]}"; do
        assert_job_kept '' -c2 --export="ALL,$name=7"
    done
}

# OpenBLAS and its like preferred snug's variables to the OMP_NUM_THREADS that a program had set, and
# a script of several tasks could use only one task's cores.
@test "nodes: by default only the thread variables have gone, but for a task's OMP_NUM_THREADS" {
    start_two_nodes
    for tasks in 1 2; do
        plug plugstack.conf old
        before=$(shown -N1 -n "$tasks" -c2)
        plug plugstack.conf new
        after=$(shown -N1 -n "$tasks" -c2)
        gone='(OPENBLAS|MKL|BLIS|NUMEXPR|NUMBA)_NUM_THREADS'
        ((tasks == 1)) || gone+='|script: OMP_NUM_THREADS'
        assert_kept "$(grep -vE "$gone" <<<"$before")" "$after"
        assert_contains "$after" 'task 0: OMP_NUM_THREADS=2'
        run -1 grep -E "$gone" <<<"$after"
    done
}

# start_mixed_hosts: with an old controller. n2 and the clients have a plugstack.conf each.
start_mixed_hosts() {
    config_file snug.conf 'Layout=balanced UserJobsPerNode=yes'
    HWLOC_SYNTHETIC='pack:2 [numa] core:2 pu:1' start_cluster --tree="$(built old)/stage" \
        --nodes='n[1-2] Sockets=2 CoresPerSocket=2 ThreadsPerCore=1' --conf=DebugFlags=NO_CONF_HASH
    write_show
    use_releases old old old
    sed 's/plugstack.conf$/plugstack-client.conf/' "$SLURM_CONF" >../etc/client.conf
    sed 's/plugstack.conf$/plugstack-n2.conf/' "$SLURM_CONF" >../etc/n2.conf
    sandbox stop-daemon n2
    # The sandbox starts its daemons in this environment.
    echo "export SLURM_CONF=$SNUG_SANDBOX/etc/n2.conf" >>../env
    HWLOC_SYNTHETIC='pack:2 [numa] core:2 pu:1' sandbox start-daemon n2
    has_started() { (($(node_log n2 | grep -c 'slurmd started on') == 2)); }
    wait_until has_started
    sed -i '$d' ../env
    wait_until nodes_respond
    export SLURM_CONF=$SNUG_SANDBOX/etc/client.conf
}

# use_releases CLIENTS N1 N2
use_releases() {
    plug plugstack-client.conf "$1"
    plug plugstack.conf "$2"
    plug plugstack-n2.conf "$3"
}

# Jobs with every option of 0.1.0, from each client. The last has snug's default thread count.
play_jobs() {
    local -a options=(-n6 --snug-layout=pack --snug-jobs-per-node=1 --snug-bind=spread --snug-threads=3
        --snug-hostfile=pbs --snug-report)
    shown "${options[@]}"
    srun --quiet "${options[@]}" ./show srun 2>&1 | reports
    salloc --quiet -n8 --snug-threads=2 "$(type -P srun)" ./show salloc
    cat shown.srun* shown.salloc*
    shown -n4 -c2 | grep '^task.*OMP_NUM_THREADS'
}

assert_mixed_hosts_work() {
    local expected releases
    start_mixed_hosts
    expected=$(play_jobs)
    assert_contains "$expected" 'task 3: OMP_NUM_THREADS=2'
    install_release "$1"
    restart_controller
    for releases in "${@:2}"; do
        read -ra releases <<<"$releases"
        use_releases "${releases[@]}"
        assert_kept "$expected" "$(play_jobs)" || { echo "clients, n1, n2: ${releases[*]}" && return 1; }
    done
    # Only the new plugin sets this, so each node has run the release that was meant.
    assert_equal "$(srun --quiet -N2 -n2 sh -c 'echo $SLURMD_NODENAME ${SLURM_NTASKS_PER_NODE:+new}' | sort | xargs)" \
        "n1 n2 new"
}

@test "mixed: a new controller serves old nodes and clients, and jobs that span both releases" {
    assert_mixed_hosts_work new 'old old old' 'new old old' 'old new new' 'new new old' 'new old new'
}

@test "mixed: an old controller serves new nodes and clients, and jobs that span both releases" {
    assert_mixed_hosts_work old 'new new new' 'old new new' 'new old old' 'old new old' 'old old new'
}

@test "mixed: a script that started under 0.1.0 goes on with the new plugin's steps" {
    start_two_nodes
    plug plugstack.conf old
    job=$(submit -N1 -c4 --snug-hostfile=pbs --wrap='./show script; until [ -e upgraded ]; do sleep 0.1; done
        srun -n2 -c2 ./show task; echo $SNUG_HOSTFILE >path')
    wait_until test -s shown.script0
    plug plugstack.conf new
    touch upgraded
    wait_for COMPLETED "$job"
    assert_contains "$(<shown.script0)" MKL_NUM_THREADS=4
    # The script's counts are known for snug's, and so do not pass for the user's own.
    assert_equal "$(grep -h _THREADS shown.task* | xargs)" "task 0: OMP_NUM_THREADS=2 task 1: OMP_NUM_THREADS=2"
    wait_until test ! -e "$(<path)"
}

@test "mixed: a new option that an old host does not know is ignored, or refused by name" {
    start_mixed_hosts
    use_releases new old old
    run -0 srun --quiet -N2 --snug-patience=5 true
    run ! submit --snug-layout=auto
    assert_contains "$output" '--snug-layout: "auto" is not one of'
    run ! srun --quiet --snug-threads=per-task true
    assert_contains "$output" '"per-task" is not auto, off or'
    assert_equal "$(sinfo --noheader --format=%T)" idle
}
