#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Follows each page of the manual on a real cluster: its settings, and its commands with a prompt.

load node

# apply FILE LINE...: slurm.conf's lines replace those of the same key. Other files are replaced whole.
apply() {
    local lines=$BATS_TEST_TMPDIR/lines
    printf '%s\n' "${@:2}" | sed -e "s|/usr/lib/snug|$SNUG_SANDBOX/snug/lib|" \
        -e "s|/usr/lib/x86_64-linux-gnu/slurm-wlm|$(configured SLURM_PLUGINDIR)|" >"$lines"
    if [[ $1 == slurm.conf ]]; then
        sed -i -E "/^($(cut -d= -f1 "$lines" | paste -sd'|'))=/d" "$SLURM_CONF"
        cat "$lines" >>"$SLURM_CONF"
        restart_controller
    else
        cp "$lines" "$SNUG_SANDBOX/etc/$1"
    fi
    [[ $1 != snug.conf ]] || snug check --file-only
    reconfigure
}

# with_real_ids TEXT
with_real_ids() {
    sed -E "$(for shown in "${!real_ids[@]}"; do printf 's/\\b%s\\b/%s/g\n' "$shown" "${real_ids[$shown]}"; done)" <<<"$1"
}

# shows OUTPUT LINE...: "..." stands for any text, as do times and this machine's CPUs and memory.
shows() {
    local line pattern
    for line in "${@:2}"; do
        pattern=$(with_real_ids "$line" |
            sed -E 's/[][*?]/\\&/g; s/\.\.\.|[0-9-]{10}T[0-9:]{8}/*/g; s/\b(cpus|mems|membind)=[^ ]*/\1=*/g')
        # shellcheck disable=SC2053 # it is a pattern
        [[ $'\n'$1$'\n' == *$'\n'$pattern$'\n'* ]] || return 1
    done
}

# enter COMMAND LINE...: one that only looks is repeated until the cluster has got that far.
enter() {
    local command printed
    command=$(with_real_ids "$1")
    prints_them() { printed=$(eval "$command" 2>&1) && shows "$printed" "${@:2}"; }
    if [[ ${2:-} == 'Submitted batch job '* ]]; then
        # slurmdbd tells the controller of a new QOS a moment later.
        wait_until prints_them "$1" 'Submitted batch job ...' && real_ids[${2##* }]=${printed##* }
    elif [[ $1 == @(snug|squeue|cat)\ * ]]; then
        wait_until prints_them "$@"
    else
        prints_them "$@"
    fi || assert_equal "$printed" "$(printf '%s\n' "${@:2}" '(and status 0)')"
}

# follow PAGE STEPS: which has so many files and commands.
follow() {
    local line
    local -a step=()
    local -i steps=0
    declare -gA real_ids=()
    while IFS= read -r -u 7 line; do
        if [[ $line == '    '* && $line != '    '[\$#]' '* ]]; then
            ((${#step[@]} == 0)) || step+=("${line:4}")
            continue
        fi
        if ((${#step[@]})); then
            echo "${step[@]:0:2}"
            "${step[@]}"
            steps+=1
        fi
        step=()
        [[ $line != '    $ '* ]] || step=(enter "${line:6}")
        [[ $line != '    # '+([a-z]).conf ]] || step=(apply "${line:6}")
    done 7< <(cat "$SNUG_ROOT/docs/$1" && echo)
    assert_equal "$steps" "$2"
}

@test "guides: a command that fails, or prints something else, is noticed" {
    declare -gA real_ids=([1001]=7)
    enter 'echo Job 1001 is here' 'Job 7 is ...'
    run ! enter 'echo 7+6' 8+5
    run ! enter 'echo 17+6' 7+6
    run ! enter false
}

@test "guides: the user's guide" {
    start_cluster
    follow users.md 4
}

@test "guides: the admin's guide, from a cluster without snug's lines to its removal" {
    start_cluster
    sed -i -E '/^(PluginDir|JobSubmitPlugins)=/d' "$SLURM_CONF"
    : >../etc/plugstack.conf
    restart_controller
    follow admins.md 11
    assert_contains "$(<"$SNUG_ROOT/README.md")" "$(grep -x -A1 '    tools/package' "$SNUG_ROOT/docs/admins.md")"
}

@test "guides: layout" {
    start_cluster
    follow layout.md 3
}

@test "guides: jobs per node" {
    start_cluster --nodes='n[1-2] CPUs=8'
    follow jobs-per-node.md 5
}

@test "guides: binding" {
    start_real_nodes n1
    follow binding.md 4
}

@test "guides: suspension" {
    start_cluster --accounting --plugins=job_submit,select,spank,preempt --nodes='n1 CPUs=2 RealMemory=8000' \
        --nodes='n[2-6] CPUs=2 RealMemory=8000' --conf='PartitionName=all Nodes=n1 Default=YES' \
        --conf='PartitionName=parallel Nodes=ALL' --conf={PreemptType=preempt/none,PreemptMode=OFF}
    follow suspension.md 11
    snug check
}

@test "guides: the command's page" {
    start_cluster
    follow commands.md 3
}

@test "guides: replay and tune" {
    start_cluster --accounting --nodes='n[1-4] CPUs=100'
    # snug tune wants 400 jobs that have run for a second.
    for _ in {1..400}; do salloc --quiet --no-shell; done
    last_start=$(date +%s)
    has_aged() { (($(date +%s) > last_start)); }
    wait_until has_aged
    scancel --me
    all_are_cancelled() { (($(sacct --noheader --allocations --starttime=now-1hour | grep -c CANCELLED) == 400)); }
    wait_until all_are_cancelled
    follow replay.md 4
}
