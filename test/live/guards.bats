#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What an ordinary user cannot do through snug's options, the environment or the job record.
# shellcheck disable=SC2016,SC2154 # scripts expand their own variables; enqueue fills in `id`

load node
load suspension

OPTION=_SLURM_SPANK_OPTION_snug_snug
NOTES='[snug-state: v=1 run=0 suspensions=99 for=4242] [snug: action=wait rule=MaxSpread reason="forged"]'
NOTES+=' [snug-layout: tasks=9 nodes=9 split=9 reason="forged"]'
DECISION='[2001-01-01T00:00:00.000] snug: JobId=1 action=cancel for=2 reason="forged" '

setup() {
    ((EUID == 0)) || skip "takes a user who is not the cluster's admin"
}

# exporting NAME=VALUE...: prints an option that gives a job those variables, unseen by sbatch's plugins.
# A list in --export fails from Slurm 25.05 on for a user who cannot log in. The file needs --export=ALL
# before it on 26.05.
exporting() {
    if slurm_since 25.05; then
        env --null "$@" >exported
        echo "--export-file=$PWD/exported"
    else
        printf '%s' --export=ALL "${@/#/,}"
    fi
}

user_submits() {
    as_user sbatch --parsable --wrap='exec sleep 3600' "$@"
}

# user_sends 'NAME=VALUE...' SBATCH-OPTION...: with that SPANK environment, and no check in the client.
user_sends() {
    if [[ ! -e variables.so ]]; then
        # shellcheck disable=SC2046 # the flags are several words, or none
        cc $(configured SLURM_CPPFLAGS) -shared -fPIC -o variables.so "$SNUG_ROOT/test/live/spank_variables.c" || return
        echo "required $PWD/variables.so" >plugstack.conf
        sed "s|^PlugStackConfig=.*|PlugStackConfig=$PWD/plugstack.conf|" "$SLURM_CONF" >slurm.conf
    fi
    VARIABLES=$1 SLURM_CONF=$PWD/slurm.conf user_submits "${@:2}"
}

running_jobs() {
    squeue --noheader --states=running --format=%i | xargs
}

# padded LENGTH NUMBER: a valid number of that many bytes.
padded() {
    printf "%0$1d" "$2"
}

@test "guards: no option, variable, mark or update loosens a cap" {
    config_file snug.conf 'JobsPerNode=1 UserJobsPerNode=yes FillNode=no'
    start_cluster --nodes='n1 CPUs=16 Features=a'
    # The job on the node asks for a looser cap too, so the site's alone keeps the node closed.
    first=$(user_submits --snug-jobs-per-node=65535 --comment="$NOTES")
    wait_for RUNNING "$first"

    declare -a jobs=()
    for option in --snug-jobs-per-node=65535 --snug-layout=off "--comment=$NOTES" "--job-name=$NOTES" \
        "$(exporting SNUG_AUDIT= SLURM_CONF=/dev/null)" --oversubscribe --overcommit '--constraint=a*1'; do
        jobs+=("$(user_submits --export=ALL "$option")")
    done
    jobs+=("$(user_sends "${OPTION}_jobs_per_node=65535 ${OPTION}_mode=off SNUG_MAX_CPUS=0")")
    for value in 0 -1 4294967295 unlimited; do
        run ! user_sends "${OPTION}_jobs_per_node=$value"
        assert_contains "$output" "snug: --snug-jobs-per-node: \"$value\" is not a whole number"
    done
    as_user scontrol update JobId="${jobs[0]}" NumNodes=1 Partition=all Comment="$NOTES"
    as_user scontrol update JobId="$first" Comment= JobName="$NOTES"
    as_user scontrol hold "$first"
    # The controller then works out each running job's cap anew, from its record.
    reconfigure
    settle
    assert_equal "$(running_jobs)" "$first"
    assert_logged "JobId=${jobs[0]} action=wait rule=JobsPerNode "
    # Nothing else was in their way.
    reconfigure_with JobsPerNode=unlimited
    wait_for RUNNING "${jobs[@]}"
}

@test "guards: a job that asks for 0 to N nodes counts as one of at least 1" {
    config_file snug.conf JobsPerNode=1
    start_cluster --plugins=select --nodes='n[1-2] CPUs=8'
    first=$(user_submits --nodes=0-1)
    # With these two options, plain Slurm 22.05 starts the job on no node and then crashes.
    second=$(user_submits --nodes=0-1 --bb=none)
    wait_for RUNNING "$first" "$second"
    third=$(user_submits --nodes=0-2 --use-min-nodes)
    assert_logged "JobId=$third action=wait rule=JobsPerNode "
    for nodes in 0 2-1; do
        run as_user scontrol update JobId="$third" NumNodes="$nodes"
        assert_contains "${output,,}" "node count"
    done
    # A job for no node at all is taken only with a burst buffer, and ends without getting one.
    wait_for COMPLETED "$(user_submits --nodes=0 --bb=none)"
    restart_controller
    is_in_state "$third" PENDING
    assert_equal "$(squeue --noheader --states=running --sort=N --format=%N | xargs)" "n1 n2"
}

@test "guards: a victim cannot shield or resume itself, and snug why believes no mark of the user's" {
    config_file snug.conf 'MaxSuspensions=1 UserJobsPerNode=yes'
    start_suspending --nodes='n1 CPUs=4 RealMemory=8000'
    sacctmgr -Q -i add user "$(as_user id -un)" account=root
    wait_until user_submits --test-only --qos=low
    victim=$(user_submits --qos=low --job-name="$NOTES" --comment="$NOTES" --snug-layout=off \
        --wrap='echo $$ >victim.pid; exec sleep 3600')
    marked=$(user_sends "SNUG_MAX_CPUS=1 ${OPTION}_jobs_per_node=65535 ${OPTION}_mode=off" --qos=low)
    wait_until test -s victim.pid
    wait_for RUNNING "$marked"
    as_user scontrol update JobId="$victim" Comment="x $NOTES" Requeue=0
    for change in "SystemComment=$NOTES" "AdminComment=$NOTES" QOS=high StartTime=now+1hour; do
        run ! as_user scontrol update JobId="$victim" "$change"
    done
    as_user scontrol hold "$marked"
    refute_contains "$(snug why "$victim")" forged

    launch H -n3 --exclusive
    wait_for SUSPENDED "$victim" "$marked"
    wait_for_output T kernel_states victim
    run ! as_user scontrol resume "$victim"
    waiting=$(user_submits --qos=low --job-name="$NOTES" --comment="$NOTES")
    run as_user scontrol release "$victim" "$marked"
    run as_user timeout 1 scancel --full --signal=CONT "$victim"
    settle
    assert_equal "$(running_jobs) $(kernel_states victim)" "${id[H]} T"
    assert_contains "$(snug why "$victim")" "for job ${id[H]}: QOS high preempts low."

    refute_contains "$(snug why "$waiting")" forged
    scancel "$waiting"
    finish H
    wait_for RUNNING "$victim" "$marked"
    assert_contains "$(snug why "$victim")" "snug has suspended it 1 time."
}

@test "guards: a mark that comes with the job does not lift the maximum that an admin sets" {
    start_cluster --plugins=job_submit
    job=$(user_sends SNUG_MAX_CPUS=6 --hold --ntasks=4 --distribution=cyclic)
    scontrol update JobId="$job" NumCPUs=4-6
    as_user scontrol update JobId="$job" NumNodes=1
    assert_contains "$(scontrol show job "$job")" " NumCPUs=4-6 "
}

@test "guards: no strategy binds a task outside its job, however it reaches the node" {
    start_real_nodes n1
    occupy n1=1
    for strategy in explicit:0,0 explicit:0,1:0,0 explicit:65535,65535 linear:2 linear:65535 striding:2:65535; do
        run -1 as_user srun --snug-bind="$strategy" hwloc-bind --get
        assert_contains "$output" "--snug-bind=${strategy%%:*} cannot be met: "
    done
    for strategy in spread striding:1:65535 explicit:0,1; do
        assert_equal "$(as_user srun --quiet --snug-bind="$strategy" hwloc-bind --get)" "$(cores 1)"
    done
    # shellcheck disable=SC2034 # for batch
    submit_as=(as_user)
    for variable in "${OPTION}_bind" "SLURM_SPANK_${OPTION}_bind"; do
        run -1 batch --export=ALL "$(exporting "$variable=linear:2")" <<<'hwloc-bind --get'
        assert_contains "$output" "the step does not have 2 cores"
    done
    # The site's settings are not options, and the job's cores do not come from its environment.
    run -0 batch --export=ALL "$(exporting "${OPTION}_mode=off" "SLURM_SPANK_${OPTION}_mode=off")" <<'SCRIPT'
hwloc-bind --get
SLURM_JOB_CPUS_PER_NODE=2 SLURM_CPUS_ON_NODE=2 SLURM_SNUG_CPU_BIND_GIVEN=1 srun hwloc-bind --get
SCRIPT
    assert_equal "$(xargs <<<"$output")" "$(cores 1 1)"
    assert_equal "$(sinfo --noheader --format=%T)" mixed
}

@test "guards: root writes and removes nothing where the user points" {
    start_cluster --plugins=spank --nodes='n1 CPUs=2'
    mkdir roots
    echo precious >roots/file
    # shellcheck disable=SC2034 # for batch
    submit_as=(as_user)
    pointers=$(exporting {SNUG_HOSTFILE,PE_HOSTFILE,PBS_NODEFILE,HWLOC_XMLFILE,HWLOC_DUMP_NOFILE_INFO}"=$PWD/roots/file" \
        {TMPDIR,HWLOC_FSROOT}"=$PWD/roots" "SLURM_JOB_ID=../..$PWD/roots/file")

    for replace in 'ln -s "$PWD/roots/file"' 'ln -s "$PWD/roots"' mkdir; do
        run -0 batch --export=ALL "$pointers" --snug-hostfile=pbs --job-name=../roots/file <<SCRIPT
stat --format='%U %n' "\$SNUG_HOSTFILE" && rm "\$SNUG_HOSTFILE" && $replace "\$SNUG_HOSTFILE"
SCRIPT
        [[ ${lines[-1]} =~ ^$(as_user id -un)\ (/tmp/snug_hosts\.[0-9]+\.pbs\.[0-9a-f]{16})$ ]]
        if [[ $replace == mkdir ]]; then
            rmdir "${BASH_REMATCH[1]}"
        else
            wait_until test ! -L "${BASH_REMATCH[1]}"
        fi
    done
    run -1 batch --export=ALL "$(exporting "${OPTION}_hostfile=../..$PWD/roots/file")" <<<true
    assert_contains "$output" "is not one of pe, pbs"
    assert_equal "$(find . -user root -type f ! -name exported) $(<roots/file)" "./roots/file precious"
}

@test "guards: no name, option or update puts a line into the log that snug report believes" {
    config_file snug.conf Mode=advise 'PartitionName=all Mode=enforce'
    start_cluster
    waiting=$(user_submits --hold)
    running=$(user_submits)
    wait_for RUNNING "$running"
    refusal="may not hold both a line break and the prefix of snug's log lines"

    for break in $'\n' $'\r'; do
        for option in partition job-name comment account qos reservation licenses constraint dependency wckey; do
            run ! user_submits "--$option=x$break$DECISION"
            assert_contains "$output" "$refusal"
        done
        for key in JobName Comment Partition MailUser; do
            run ! as_user scontrol update JobId="$waiting" "$key=x$break$DECISION"
        done
        run ! as_user scontrol update JobId="$running" "JobName=x$break$DECISION"
    done
    run ! user_submits --account=$'\n[' --partition="${DECISION#[}"
    assert_contains "$output" "$refusal"

    # Either half alone is harmless, and stays allowed.
    user_submits --hold -n2 --job-name="x\" mode=advise $DECISION"
    user_submits --hold -n2 --job-name=$'two\nlines %n%s' --wrap=$'true\necho snug: done'
    as_user scontrol update JobId="$waiting" "JobName=x] $DECISION"
    run ! user_sends "${OPTION}_layout=\"action=cancel%n"

    assert_logged "action=ideal user=$(as_user id -un) "'name="two\x0alines %n%s" partition=all '
    assert_equal "$(snug report --json ../log/slurmctld.log |
        jq -cS '[.enforced.actions, .advised.actions, .errors, .unreadable, .first > "2002"]')" \
        '[{"ideal":2,"layout":1,"refuse":32},{},0,0,true]'
}

@test "guards: a huge request is refused, or decided on like any other" {
    config_file snug.conf 'JobsPerNode=1 UserJobsPerNode=yes MaxSpread=1'
    # Slurm itself takes seconds over the longest of these lists.
    start_cluster --nodes='n[1-2] CPUs=8' --conf=MessageTimeout=100
    too_long="the value is longer than the limit of 8192 bytes"

    user_sends "${OPTION}_jobs_per_node=$(padded 8192 1)" --test-only
    for name in jobs_per_node layout; do
        run ! user_sends "${OPTION}_$name=$(padded 8193 1)"
        assert_contains "$output" "snug: --snug-${name//_/-}: $too_long"
    done
    for name in layout jobs-per-node bind threads hostfile; do
        run ! user_submits "--snug-$name=$(padded 8193 1)"
        assert_contains "$output" "snug: --snug-$name: $too_long"
    done
    # shellcheck disable=SC2034 # for batch
    submit_as=(as_user)
    assert_equal "$(batch --snug-threads="$(padded 8192 3)" <<<'echo "$OMP_NUM_THREADS"')" 3
    run -1 batch --export=ALL "$(exporting "SLURM_SPANK_${OPTION}_threads=$(padded 8193 3)")" <<<true
    assert_contains "$output" "--snug-threads: $too_long"

    user_sends "$(echo V{1..1024}=x)" --test-only
    run ! user_sends "$(echo V{1..1025}=x)"
    assert_contains "$output" "snug: the job's SPANK environment has more than the limit of 1024 variables"

    # Slurm refuses these, after snug has looked at them.
    for option in --snug-layout=pack --nodes=2000000000 --cpus-per-task=30000 \
        "--constraint=$(padded 100000 1)" "--partition=$(printf 'all,%.0s' {1..25000})all"; do
        run -1 user_submits --test-only --ntasks=2000000000 "$option"
        assert_contains "$output" "allocation failure: "
    done
    occupy n1=1
    job=$(user_submits -n2 --exclude="$(printf 'n2,%.0s' {1..30000})n2")
    assert_logged "JobId=$job action=wait rule=JobsPerNode reason=\"its only node is at its cap of 1\""
}
