# SPDX-License-Identifier: GPL-2.0-or-later
# A cluster with QOS levels and preempt/snug, and jobs whose processes a test can watch.

# start_suspending SANDBOX-OPTION...: three nodes of two cores, unless others are given.
start_suspending() {
    [[ $* == *--nodes=* ]] || set -- --nodes='n[1-3] CPUs=2 RealMemory=8000' "$@"
    start_cluster --accounting --plugins=job_submit,select,spank,preempt \
        --conf=PriorityType=priority/multifactor --conf=PriorityWeightQOS=1000 "$@"
    add_qos_levels
}

# enqueue NAME SBATCH-OPTION...: the name's first letter gives the QOS. The job leaves its pid in
# NAME.pid, and its id is in ${id[NAME]}.
enqueue() {
    local -A qos=([L]=low [M]=mid [H]=high [N]=normal)
    declare -gA id
    id[$1]=$(submit -J "$1" --qos="${qos[${1:0:1}]}" --wrap="echo \$\$ >$1.pid; exec sleep 3600" "${@:2}")
}

# launch NAME SBATCH-OPTION...: the same, once it is running.
launch() {
    enqueue "$@"
    wait_until test -s "$1.pid"
}

finish() {
    cancel "${id[$1]}"
}

# expect STATES: waits for them, as in "L1=S L2=R H1=R".
expect() {
    wait_for_output "$1" states
}

# expect_lasting STATES: and they stay after both schedulers have looked again.
expect_lasting() {
    expect "$1"
    settle
    assert_equal "$(states)" "$1"
}

# kernel_states NAME...: "T" for a job whose process is stopped, "S" for one that sleeps.
kernel_states() {
    local name
    for name; do
        ps -o stat= -p "$(<"$name.pid")" | cut -c1
    done | xargs
}

assert_waits_for() {
    assert_logged "JobId=${id[$1]} action=wait rule=$2 "
    assert_contains "$(scontrol show job "${id[$1]}")" "action=wait rule=$2 "
}

# Neither cons_tres nor snug has logged a count that went wrong.
assert_no_miscounts() {
    assert_equal "$(grep -E 'error:( snug:|.*(overflow|underflow|mis-?count|under-?allocated))' ../log/slurmctld.log)" ""
}
