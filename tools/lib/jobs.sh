# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Submitting and inspecting jobs in a sandbox, for the demo and the live tests.

# submit SBATCH-OPTION...: prints the job's id. Unless --wrap is given, it sleeps until cancelled.
submit() {
    sbatch --parsable --chdir="$SNUG_SANDBOX/work" --wrap='exec sleep 3600' "$@"
}

# allocate SALLOC-OPTION...: prints the id of an allocation that starts at once, or fails.
allocate() {
    local output
    if ! output=$(salloc --no-shell --immediate "$@" 2>&1); then
        echo "$output" >&2
        return 1
    fi
    sed -n 's/.*Granted job allocation //p' <<<"$output"
}

# occupy NODE=CPUS... [SALLOC-OPTION]...: keeps those CPUs busy, with one job a node.
occupy() {
    local -a targets=()
    local target
    while [[ ${1:--} != -* ]]; do
        targets+=("$1")
        shift
    done
    for target in "${targets[@]}"; do
        allocate --job-name=busy --nodelist="${target%=*}" -N1 -n "${target#*=}" "$@" >/dev/null ||
            return
    done
}

# job_field JOB FIELD: one of squeue's --Format fields.
job_field() {
    squeue --noheader --states=all --jobs="$1" --Format="$2:"
}

is_in_state() {
    [[ $(job_field "$1" State) == "$2" ]]
}

# wait_for STATE JOB...
wait_for() {
    local state=$1 job
    shift
    for job; do
        wait_until is_in_state "$job" "$state" || return
    done
}

queue_is_empty() {
    local jobs
    jobs=$(squeue --noheader "$@") && [[ -z $jobs ]]
}

# cancel JOB...: returns once their nodes are free again.
cancel() {
    local IFS=,
    scancel "$@"
    wait_until queue_is_empty --jobs="$*"
}

cancel_all() {
    scancel --state=pending
    scancel --state=suspended
    scancel --state=running
    wait_until queue_is_empty
}

# cpus_by_node JOB: a line "NODE CPUS" for each of its nodes, from the controller's core map.
cpus_by_node() {
    local nodes ids range node
    local -i count
    scontrol --details show job "$1" | sed -n 's/^ *Nodes=\([^ ]*\) CPU_IDs=\([^ ]*\).*/\1 \2/p' |
        while read -r nodes ids; do
            count=0
            for range in ${ids//,/ }; do
                count+=$((${range#*-} - ${range%-*} + 1))
            done
            [[ $nodes != *[[,]* ]] || nodes=$(scontrol show hostnames "$nodes")
            for node in $nodes; do
                echo "$node $count"
            done
        done
}

# Turns counts, one a line, into "7+6", the largest first.
as_split() {
    sort -rn | paste -sd+
}

cpus_held() {
    cpus_by_node "$1" | cut -d' ' -f2 | as_split
}

controller_log() {
    cat "$SNUG_SANDBOX/log/slurmctld.log"
}

# states [SQUEUE-OPTION]...: "L1=S L2=R H=PD", by job name in the order of submission.
states() {
    squeue --noheader --sort=i --format='%j=%t' "$@" | xargs
}

# add_qos_levels: low, mid (preempts low) and high (preempts both), for every user of the sandbox.
add_qos_levels() {
    sacctmgr -Q -i add qos low Priority=10
    sacctmgr -Q -i add qos mid Priority=15 Preempt=low
    sacctmgr -Q -i add qos high Priority=20 Preempt=low,mid
    sacctmgr -Q -i modify account root set QOS+=low,mid,high DefaultQOS=normal
    wait_until sbatch --test-only --qos=high --wrap=true 2>/dev/null
} >/dev/null

# prints EXPECTED COMMAND...: a condition for wait_until.
prints() {
    [[ $("${@:2}") == "$1" ]]
}
