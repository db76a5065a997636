#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What a job gets from the SPANK plugin, against the last release.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; ask_both sets the outputs

load releases

# plug RELEASE ARGUMENT...: each step reads plugstack.conf anew.
plug() {
    echo "required $(built "$1")/lib/spank_snug.so ${*:2}" >"$SNUG_SANDBOX/etc/plugstack.conf"
}

# Writes `show`, which prints a process's CPUs and host file, and the variables that the old source
# names, but for those that it keeps for itself and for Open MPI's, which NEWS withdraws.
write_show() {
    grep -rhoP '"\K[A-Z]+_\w+(?=")' "$OLD_SOURCE"/{common/bind,plugins/spank} | sort -u |
        grep -vE '^SLURM_(SNUG_|JOB_ID$)|^(OMPI|PRTE)_MCA_' | sed 's/.*/^&=/' >names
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

# assert_job_kept 'SITE-ARGUMENTS' SBATCH-OPTION...: with thread variables switched on.
assert_job_kept() {
    local before
    plug old threads=per-task "$1"
    before=$(shown "${@:2}")
    assert_contains "$before" 'task 0: '
    plug new threads=per-task "$1"
    assert_kept "$before" "$(shown "${@:2}")" || { echo "from: $*" && return 1; }
}

# values_of OPTION: those that the old manual lists, with numbers in place of its letters.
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
    # Of each pair of jobs, the first ran under the old release.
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
    mapfile -t variables < <(grep -oP '\w+_THREADS' names)
    assert_contains "${variables[*]}" GOTO_NUM_THREADS
    for name in "${variables[@]}"; do
        assert_job_kept '' -c2 --export="ALL,$name=7"
    done
}

@test "nodes: a script that started before the upgrade goes on with the new plugin's steps" {
    start_two_nodes
    plug old threads=per-task
    job=$(submit -N1 -c4 --snug-hostfile=pbs --wrap='./show script; until [ -e upgraded ]; do sleep 0.1; done
        srun -n2 -c2 ./show task; echo $SNUG_HOSTFILE >path')
    wait_until test -s shown.script0
    plug new
    touch upgraded
    wait_for COMPLETED "$job"
    assert_contains "$(<shown.script0)" MKL_NUM_THREADS=4
    # The script's counts are known for snug's, and so do not pass for the user's own.
    assert_equal "$(grep -c _THREADS shown.task* | xargs)" "shown.task0:0 shown.task1:0"
    wait_until test ! -e "$(<path)"
}
