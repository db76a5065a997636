#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `snug why`, `snug status` and `snug report`, and what all subcommands share.
# shellcheck disable=SC2154 # id is suspension.bash's

load cluster
load suspension

why() {
    as_user "$SNUG_SANDBOX/snug/bin/snug" why "$@"
}

# status_of NODE JQ-FILTER
status_of() {
    as_user "$SNUG_SANDBOX/snug/bin/snug" status "$1" --json | jq -c ".nodes[] | $2"
}

@test "why: tells an ordinary user the layout's reason, or that Slurm chose it" {
    start_cluster
    job=$(allocate -n 13 --job-name=$'\033[2J')
    run -0 why "$job"
    assert_equal "$output" "Job $job is RUNNING on n[1-2].
  snug put its 13 tasks on 2 nodes, as 7+6.
  No fewer nodes had room for it when it started."
    assert_equal "$(why "$job" --json | jq -c '.jobs[].layout')" \
        '{"tasks":13,"nodes":2,"split":"7,6","reason":"fewest nodes"}'
    assert_contains "$(why "$(allocate -N 2 --exclusive)")" "Slurm chose its layout. snug left it alone for --exclusive"
    assert_contains "$(why "$(submit --hold)")" "Slurm's reason is JobHeld"
    run -1 why 999
    assert_contains "$output" "there is no job 999 that you may see"
    run -2 why 1x
    assert_contains "$output" '"1x" is not a job id'
}

@test "why: names the setting that a job waits for, for array tasks and components too" {
    config_file snug.conf 'PartitionName=capped JobsPerNode=1' 'PartitionName=tight MaxSpread=1'
    start_cluster --conf='PartitionName=capped Nodes=n[1-2]' --conf='PartitionName=tight Nodes=n[3-4] Default=YES'
    pair=$(sbatch --parsable -n 6 : -n 5 --wrap='sleep 3600')
    wait_until is_logged "JobId=$((pair + 1)) action=layout"
    assert_contains "$(why "$pair+1")" "snug put its 5 tasks on 1 node."
    spread=$(submit -n 4)
    array=$(submit -p capped --array=1-9:2)
    assert_logged "rule=MaxSpread"
    assert_logged "rule=JobsPerNode"
    assert_contains "$(why "$spread")" "It waits for the setting MaxSpread: "
    assert_contains "$(why "$spread")" "(SpreadAfter)"
    assert_contains "$(why "${array}_7")" "It waits for the setting JobsPerNode: all 2 nodes are at their cap of 1."
    assert_contains "$(why "${array}_3")" "Job ${array}_3 is RUNNING"
    run -1 why "${array}_6"
    assert_equal "$(why "$array" --json | jq -c '[.jobs[].waits_for.rule] | sort')" '[null,null,"JobsPerNode"]'
    scontrol hold "$spread"
    assert_contains "$(why "$spread")" "Slurm's reason is JobHeld"
}

@test "why: stops blaming a setting once it has run out, or the job waits for cores anyway" {
    config_file snug.conf 'MaxSpread=1 SpreadAfter=unlimited' 'PartitionName=brief SpreadAfter=0:06'
    start_cluster --conf='PartitionName=brief Nodes=n[1-2]' --conf='PartitionName=long Nodes=n[3-4]'
    occupy n1=6 n2=6 -p brief
    occupy n3=6 n4=6 -p long
    is_blamed() { [[ $(why "$1"; job_field "$1" system_comment) == *MaxSpread* ]]; }
    is_not_blamed() { ! is_blamed "$1"; }
    for partition in brief long; do
        job=$(submit -n 4 -p "$partition")
        assert_logged "JobId=$job action=wait rule=MaxSpread"
        if [[ $partition == brief ]]; then
            scontrol update PartitionName=brief State=DOWN
        else
            is_blamed "$job"
            scontrol update NodeName=n4 State=DRAIN Reason=test
        fi
        wait_until is_not_blamed "$job"
        assert_contains "$(why "$job")" "No setting of snug's is known to hold it back"
    done
}

@test "why and status: show no job that PrivateData hides" {
    ((EUID == 0)) || skip "it takes root to act as two users"
    start_cluster --conf=PrivateData=jobs
    job=$(allocate -n 1)
    snug why "$job"
    run -1 why "$job"
    assert_contains "$output" "there is no job $job that you may see"
    assert_contains "$(as_user snug status)" "only the jobs that you may see are counted"
}

@test "why, status and report: follow a suspension from start to end" {
    config_file snug.conf 'SuspendMemory=7000 MaxSuspended=2 MaxSuspendTime=60 JobsPerNode=2'
    start_suspending --nodes='n1 CPUs=2 RealMemory=8000'
    launch L1 -n 1 --mem=2500
    launch L2 -n 1
    launch H1 -n 2 --time=10
    expect "L1=S L2=S H1=R"
    run -0 why "${id[L1]}"
    assert_contains "$output" "for job ${id[H1]}: QOS high preempts low."
    assert_contains "$output" "It resumes by itself as soon as its cores are free."
    assert_contains "$output" "Job ${id[H1]} has its cores, and ends by $(job_field "${id[H1]}" EndTime)."
    assert_contains "$output" "(MaxSuspendTime)"
    assert_equal "$(why "${id[L1]}" --json | jq -c '.jobs[] | [.suspended_for, .resumes_after]')" "[${id[H1]},[${id[H1]}]]"
    assert_equal "$(snug status | tail -n 1 | xargs)" "n1 ALLOCATED 1/2 2/2 6500M/7000M 2/2 ${id[L1]},${id[L2]},${id[H1]}"
    assert_logged "held=6500M budget=7000M"

    finish H1
    wait_for RUNNING "${id[L1]}" "${id[L2]}"
    assert_contains "$(why "${id[L1]}")" "snug has suspended it 1 time."
    scontrol suspend "${id[L2]}"
    assert_contains "$(why "${id[L2]}")" "snug did not suspend it. A person did"
    assert_equal "$(status_of n1 '[.jobs, .suspended, .suspended_memory]')" "[2,1,4000]"
    assert_equal "$(snug report ../log/slurmctld.log --json |
        jq -c '.enforced | [.actions.suspend, .actions.resume, .peak_suspended_memory]')" "[2,2,6500]"
}

@test "status: shows the caps in force, also while snug.conf says otherwise" {
    config_file snug.conf 'PartitionName=one JobsPerNode=1' 'NodeName=n[1-2] JobsPerNode=3'
    start_cluster --conf='PartitionName=all Nodes=ALL Default=YES' --conf='PartitionName=one Nodes=n[3-4]'
    occupy n1=1 n1=1
    occupy n3=1 --partition=one
    assert_equal "$(status_of 'n[1-4]' '[.jobs, .cap]' | xargs)" "[2,3] [0,3] [1,1] [0,null]"
    assert_equal "$(snug status n4 | xargs)" \
        "NODE STATE JOBS/CAP SUSPENDED/MAX SUSPENDED_MEMORY/BUDGET CPUS/ALL JOB_IDS n4 IDLE 0/- 0/- 0M/8000M 0/8 -"
    echo JobsPerNode=7 >../etc/snug.conf
    assert_equal "$(snug status n1 --json | jq -c '[.nodes[].cap, .notes]')" "[3,[]]"
    rm ../state/snug.conf.last-good
    assert_contains "$(snug status)" "Note: the controller has another policy in force"
    run -1 snug status n9
    run -2 snug status 'n[1'
}

@test "report: after advise, which changed no job, tells what enforcing would have done" {
    config_file snug.conf 'Mode=advise Layout=balanced' 'PartitionName=capped JobsPerNode=1'
    for plugins in --plain --plugins=job_submit,select,spank; do
        start_cluster "$plugins" --nodes='n[1-6] CPUs=8' --conf='PartitionName=all Nodes=n[1-5] Default=YES' \
            --conf='PartitionName=capped Nodes=n6'
        for request in '-n 13' '-n 8' '-n 14' '-p capped' '-p capped'; do
            # shellcheck disable=SC2086 # a request is several words
            scontrol --details show job "$(allocate $request)" |
                grep -E 'NumNodes|CPU_IDs|Comment|TRES=|MinCPUs|NtasksPer'
        done >"$BATS_TEST_TMPDIR/jobs${plugins%=*}"
    done
    diff "$BATS_TEST_TMPDIR/jobs--plain" "$BATS_TEST_TMPDIR/jobs--plugins"
    run -0 snug report ../log/slurmctld.log
    assert_contains "$output" "What snug would have done with Mode=enforce"
    refute_contains "$output" "What snug did"
    assert_contains "$(tr -s ' ' <<<"$output")" " by JobsPerNode 1"
    assert_contains "$output" "2 of 4 layouts would have differed"
    assert_contains "$output" "0 of the 2 on several nodes were split evenly.
snug's layouts used 6 nodes in all; 2 of the 2"
}

@test "report: reads rotated and gzipped logs once each, and a job's name forges nothing" {
    start_cluster
    forgery='] snug: JobId=9 action=cancel reason="x"'
    scontrol update job="$(submit --hold --job-name="$forgery")" name=" $forgery"
    allocate -n 13
    assert_logged action=layout
    cp ../log/slurmctld.log 'ctl[d].log'
    sed 's/$/\r/' 'ctl[d].log' >'ctl[d].log.1'
    gzip <'ctl[d].log' >'ctl[d].log.2.gz'
    { head -c 5000 /dev/zero && grep action=layout 'ctl[d].log'; } >'ctl[d].log-20260131'
    totals() {
        snug report --json "$@" | jq -c '[.files, .enforced.actions.layout, .enforced.actions.cancel]'
    }
    assert_equal "$(totals 'ctl[d].log')" "[1,1,null]"
    assert_equal "$(totals --rotated 'ctl[d].log')" "[4,4,null]"
    assert_equal "$(totals --rotated ctl*)" "[4,4,null]"
    assert_equal "$(totals - <'ctl[d].log.2.gz')" "[1,1,null]"
    assert_contains "$(snug report /dev/null)" "None is a decision of snug's"
    truncate -s -20 'ctl[d].log.2.gz'
    run -1 snug report --rotated 'ctl[d].log'
    assert_contains "$output" "the gzipped data is cut short"
}

@test "every subcommand has --help and refuses an unknown option; colour and progress need a terminal" {
    cd "$BATS_TEST_TMPDIR"
    for command in check why status resume report replay; do
        run -0 snug "$command" --help
        assert_contains "$output" "--json"
        run -2 snug "$command" --no-such-option
    done
    on_terminal() {
        TERM=xterm script -qec "$SNUG_BUILD/bin/snug $*" /dev/null </dev/null
    }
    : >snug.conf
    assert_contains "$(NO_COLOR='' on_terminal check snug.conf --file-only)" $'\033[32m0 errors'
    refute_contains "$(NO_COLOR=1 on_terminal check snug.conf --file-only)" $'\033'
    refute_contains "$(TERM=xterm snug check snug.conf --file-only)" $'\033'
    seq 5000 | sed 's/.*/& & 0 1 1 -1 -1 1 1 -1 1 1 1 1 1 1 1 1/' >trace
    assert_contains "$(on_terminal replay trace --nodes=1 --cores-per-node=1)" "replaying with snug: 82%"
    refute_contains "$(on_terminal replay trace --nodes=1 --cores-per-node=1 --quiet)" "replaying"
}

@test "completion: is installed, and knows every subcommand, its options and their values" {
    start_cluster
    job=$(allocate)
    # shellcheck source=../../etc/completion/snug
    source "$(find "$SNUG_BUILD/stage" -path '*/bash-completion/completions/snug')"
    offered() {
        COMP_WORDS=(snug "$@") COMP_CWORD=$#
        _snug || true
        echo "${COMPREPLY[*]}"
    }
    assert_equal "$(offered rep)" "report replay"
    for command in $(offered '' | tr ' ' '\n' | grep -v '^-'); do
        [[ $command == metrics ]] || assert_contains "$(offered "$command" --)" "--json"
    done
    assert_equal "$(offered layout --f)" "--free= --free-gpus= --format="
    assert_equal "$(offered layout --format = t)" "text torque"
    assert_equal "$(offered check --node n)" "n1 n2 n3 n4"
    assert_equal "$(offered check --partition =)" "all"
    assert_equal "$(offered why '')" "$job"
    touch 'my trace.swf'
    assert_equal "$(offered replay --json my)" "my trace.swf"
}
