#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The last release's controller and ours get the same jobs, and must log the same keys and values.
# shellcheck disable=SC2016,SC2154 # backquotes are Markdown's; enqueue sets id

load releases
load ../live/suspension

# record TEXT: waits for a line of the log that holds it, and adds the first to the transcript.
# NEWS has the step from `rewrite` to `ideal`.
record() {
    first_line() { sed 's/^[^ ]* //; s/ action=ideal / action=rewrite /' ../log/slurmctld.log | grep -F -m1 -- "$1"; }
    wait_until first_line "$1" >/dev/null
    first_line "$1" >>transcript
}

# record_for NAME WORDS
record_for() {
    record "snug: JobId=${id[$1]} $2"
}

# Each has one node of its own, but for `wide`.
declare -gA SETTINGS=(
    [cap]='JobsPerNode=1' [memory]='SuspendMemory=50' [count]='MaxSuspended=1' [young]='MinRunTime=60'
    [often]='MaxSuspensions=1' [long]='MaxSuspendTime=0' [owned]='PreemptorQOS=none' [full]='Mode=enforce'
    [exempt]='Mode=enforce' [requeue]='WhenBlocked=requeue SuspendMemory=50' [advised]='Mode=advise JobsPerNode=1'
)

start_partitions() {
    local name
    local -a options=() policy=('PartitionName=wide MaxSpread=1 SpreadAfter=unlimited DefaultQOS=low')
    for name in $(printf '%s\n' "${!SETTINGS[@]}" | sort); do
        options+=("--nodes=$name CPUs=2 RealMemory=1000" "--conf=PartitionName=$name Nodes=$name")
        policy+=("PartitionName=$name ${SETTINGS[$name]}")
    done
    config_file snug.conf Layout=balanced "${policy[@]}"
    start_suspending --tree="$(built "$1")/stage" "${options[@]}" --nodes='w[1-2] CPUs=8 RealMemory=1000' \
        --conf='PartitionName=wide Nodes=w[1-2] Default=YES' --conf=SelectTypeParameters=CR_Core_Memory \
        --conf=DefMemPerCPU=100
}

# holds_back RULE PARTITION NAME SBATCH-OPTION...
holds_back() {
    enqueue "$3" -p "$2" "${@:4}"
    record_for "$3" "action=wait rule=$1 "
}

play_layouts_and_caps() {
    id[wide]=$(submit -n 13 -J wide)
    record action=qos
    record action=rewrite
    record_for wide action=layout
    holds_back MaxSpread wide N1 -n 3
    enqueue N2 --hold -n 4
    scontrol update JobId="${id[N2]}" NumTasks=11
    record_for N2 action=rewrite
    run ! submit --snug-jobs-per-node=1 -J refused
    record action=refuse

    launch N3 -p cap
    record_for N3 action=fill
    holds_back JobsPerNode cap N4
    finish N3
    record_for N4 action=held
    launch N5 -p advised
    launch N6 -p advised
    enqueue N7 -p advised -n 2 --hold
    record 'action=rewrite mode=advise'
    record_for N5 'action=layout mode=advise'
    record_for N6 'action=wait mode=advise'
}

play_suspensions() {
    local partition
    for partition in memory young often long owned requeue; do
        launch "L$partition" -p "$partition" -n 2
    done
    launch H1 -p often
    record_for Loften action=suspend
    holds_back Suspended often L1
    finish L1
    finish H1
    holds_back SuspendMemory memory H2
    holds_back MinRunTime young H3
    holds_back PreemptorQOS owned H4
    launch H5 -p long
    holds_back MaxSuspendTime long H6
    launch L2 -p count
    launch L3 -p count
    holds_back MaxSuspended count H7 -n 2
    launch L4 -p full --mem=900
    holds_back WhenBlocked full H8 --mem=900
    launch H9 -p requeue
    record_for Lrequeue action=requeue
    record_for Loften action=resume
    record_for H1 action=start
    record_for Loften action=cost
    holds_back MaxSuspensions often H10

    change_qos mid PreemptMode=cancel PreemptExemptTime=1:00:00 PreemptMode=CANCEL
    launch M1 -p exempt -n 2
    holds_back PreemptExemptTime exempt H11
    sacctmgr -Q -i modify qos mid set PreemptExemptTime=-1 >/dev/null
    has_cancelled() { settle && is_logged "JobId=${id[M1]} action=cancel"; }
    wait_until has_cancelled
    record_for M1 action=cancel
}

# With names for the jobs' ids, and without times or the wording of reasons.
transcript() {
    local name
    local -a edits=(-e 's/ reason="([^"\]|\\.)*"/ reason=TEXT/' -e 's/ (after|waited|idle)=[0-9]+/ \1=N/g')
    for name in "${!id[@]}"; do
        edits+=(-e "s/(JobId=|for=|job )${id[$name]}\b/\1$name/g")
    done
    sed -E "${edits[@]}" transcript
}

@test "log: each action has the keys and values that it had, and the old log is counted alike" {
    declare -A folder said
    declare -gA id
    for release in old new; do
        start_partitions "$release"
        folder[$release]=$SNUG_SANDBOX
        play_layouts_and_caps
        play_suspensions
        said[$release]=$(transcript)
        cancel_all
    done
    actions=$(sed -n 's/^| \(`[^|]*\).*/\1/p' "$OLD_SOURCE/docs/log.md" | tail -n +2 | grep -oP '\w+')
    for action in $actions; do
        assert_contains "${said[old]}" "action=$action "
    done
    assert_kept "${said[old]}" "${said[new]}"

    cd "$BATS_TEST_TMPDIR"
    cp "${folder[old]}/log/slurmctld.log" log
    gzip <log >log.1.gz
    answer_is_kept report log --rotated --json
}
