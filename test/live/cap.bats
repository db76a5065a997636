#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# JobsPerNode and --snug-jobs-per-node: who may join a node.

load cluster
load layout

# "2+2+1": the running and suspended jobs on each node that has any.
jobs_by_node() {
    squeue --noheader --array --states=R,S --format=%N "$@" | xargs -r -n 1 scontrol show hostnames |
        count_by_node
}

@test "cap: ten jobs on five nodes of two cores, through changes of the cap and a restart" {
    config_file snug.conf JobsPerNode=1
    start_cluster --nodes='n[1-5] CPUs=2'
    for _ in {1..10}; do submit; done
    wait_for_output 1+1+1+1+1 jobs_by_node
    words='action=wait rule=JobsPerNode reason="all 5 nodes are at their cap of 1"'
    assert_logged "JobId=10 $words"
    settle
    assert_equal "$(count_logged action=wait) $(count_logged "JobId=6 $words")" "5 1"
    assert_contains "$(scontrol show job 6)" "SystemComment=[snug: $words since="

    restart_controller
    settle
    assert_equal "$(jobs_by_node) $(count_logged action=wait)" "1+1+1+1+1 5"
    cancel 1
    wait_for RUNNING 6
    refute_contains "$(scontrol show job 6)" action=wait

    cancel_all
    reconfigure_with JobsPerNode=2
    for _ in {1..10}; do submit; done
    wait_for_output 2+2+2+2+2 jobs_by_node
    reconfigure_with JobsPerNode=1
    late=$(submit)
    cancel "$(squeue --noheader --nodelist=n1 --format=%i | head -n 1)"
    settle
    assert_equal "$(jobs_by_node) $(job_field "$late" State)" "2+2+2+2+1 PENDING"
    reconfigure_with JobsPerNode=unlimited
    wait_for RUNNING "$late"
}

@test "cap: a partition's and a node's override the cluster's, and the tighter of the two holds" {
    config_file snug.conf 'JobsPerNode=1 FillNode=no' 'PartitionName=wide JobsPerNode=3' \
        'NodeName=n2 JobsPerNode=2' 'NodeName=n3 JobsPerNode=4'
    start_cluster --nodes='n[1-3] CPUs=8' --conf='PartitionName=all Nodes=ALL Default=YES' \
        --conf='PartitionName=wide Nodes=ALL'
    submit --array=1-12
    wait_for_output 4+2+1 jobs_by_node
    cancel_all
    submit --array=1-12 -p wide
    wait_for_output 3+3+2 jobs_by_node
    settle
    assert_equal "$(jobs_by_node)" 3+3+2
    assert_logged 'reason="all 3 nodes are at their cap"'
}

@test "cap: a user's cap keeps the job off busy nodes and others off its own, and only tightens" {
    config_file snug.conf 'UserJobsPerNode=yes JobsPerNode=3 FillNode=no'
    start_cluster --nodes='n[1-2] CPUs=8'
    occupy n1=1
    job=$(as_user sbatch --parsable --snug-jobs-per-node=1 --wrap='exec sleep 3600')
    wait_for RUNNING "$job"
    assert_equal "$(job_field "$job" NodeList)" n2
    restart_controller
    submit --array=1-6 --snug-jobs-per-node=8
    wait_for_output 3+1 jobs_by_node
    settle
    assert_equal "$(jobs_by_node)" 3+1
    run ! allocate -w n2
}

@test "cap: the option is refused where it is not allowed, or malformed" {
    config_file snug.conf 'PartitionName=mine UserJobsPerNode=yes' 'QOS=high UserJobsPerNode=yes'
    start_cluster --accounting --conf='PartitionName=all Nodes=ALL Default=YES' \
        --conf='PartitionName=mine Nodes=ALL'
    add_qos_levels
    for partitions in all mine,all; do
        run ! submit --snug-jobs-per-node=1 -p "$partitions"
        assert_contains "$output" 'not allowed in partition all: it needs UserJobsPerNode=yes'
    done
    for value in 0 -1 two ''; do
        run ! submit -p mine --snug-jobs-per-node="$value"
        assert_contains "$output" "\"$value\" is not a whole number from 1 to 65535"
    done
    run ! send_unchecked jobs-per-node 0 -p mine
    assert_contains "$output" '"0" is not a whole number from 1 to 65535'

    job=$(submit --hold --snug-jobs-per-node=1 -p mine)
    run ! scontrol update JobId="$job" Partition=all
    assert_equal "$(job_field "$job" Partition)" mine
    assert_layout 8 --snug-jobs-per-node=1 --qos=high
    sacctmgr -Q -i modify user "$(id -un)" set DefaultQOS=high
    wait_until submit --hold --snug-jobs-per-node=1
}

@test "cap: components of a heterogeneous job count, and so does a job suspended by hand" {
    config_file snug.conf 'JobsPerNode=1 FillNode=no'
    start_cluster --nodes='n[1-3] CPUs=8'
    job=$(submit -n 1 : -n 1)
    wait_for RUNNING $((job + 1))
    single=$(allocate)
    scontrol suspend "$single"
    waiting=$(submit)
    settle
    assert_equal "$(jobs_by_node) $(job_field "$waiting" State)" "1+1+1 PENDING"
    cancel "$single"
    wait_for RUNNING "$waiting"
}

@test "cap: a completing job still counts" {
    config_file snug.conf 'JobsPerNode=1 FillNode=no'
    printf '#!/bin/sh\nuntil [ -e %s/go ]; do sleep 0.1; done\n' "$BATS_TEST_TMPDIR" >"$BATS_TEST_TMPDIR/epilog"
    chmod +x "$BATS_TEST_TMPDIR/epilog"
    start_cluster --nodes='n1 CPUs=8' --conf=Epilog="$BATS_TEST_TMPDIR/epilog"
    first=$(submit --wrap=true)
    second=$(submit)
    wait_for COMPLETING "$first"
    settle
    is_in_state "$second" PENDING
    touch "$BATS_TEST_TMPDIR/go"
    wait_for RUNNING "$second"
}

@test "cap: a job that shrinks gives up its place" {
    config_file snug.conf 'JobsPerNode=1 FillNode=no'
    start_cluster --nodes='n[1-2] CPUs=8'
    wide=$(allocate -N 2)
    run ! allocate
    scontrol update JobId="$wide" NodeList=n1
    wait_until allocate
    assert_equal "$(jobs_by_node)" 1+1
}

@test "cap: a wide job keeps its reservation, estimates are true, and only what fits is backfilled" {
    config_file snug.conf 'JobsPerNode=1 FillNode=no'
    start_cluster
    export SLURM_TIME_FORMAT=%s
    first=$(allocate --time=10)
    second=$(allocate --time=20)
    last=$(allocate --time=30)
    ends() { job_field "$1" EndTime; }
    assert_contains "$(sbatch --test-only -N 2 --wrap=true 2>&1)" "to start at $(ends "$first") "
    assert_contains "$(sbatch --test-only -n 17 --wrap=true 2>&1)" "to start at $(ends "$second") "
    assert_contains "$(sbatch --test-only -w n3 --wrap=true 2>&1)" "to start at $(ends "$last") "

    wide=$(submit -J wide -n 26 --time=10)
    long=$(submit -J long --time=60)
    short=$(submit -J short --time=5)
    wait_for RUNNING "$short"
    wait_until has_estimate "$long"
    assert_equal "$(job_field "$wide" StartTime)" "$(ends "$last")"
    (($(job_field "$long" StartTime) > $(ends "$last")))
    assert_logged "JobId=$wide action=wait rule=JobsPerNode reason=\"it needs 4 nodes, and too many are at their cap of 1\""

    cancel "$first" "$second" "$last" "$short"
    wait_for RUNNING "$wide"
    assert_equal "$(cpus_held "$wide") $(job_field "$long" State)" "7+7+6+6 PENDING"
}

@test "cap: an estimate waits for cores and for the cap alike" {
    config_file snug.conf JobsPerNode=2
    start_cluster --nodes='n[1-2] CPUs=4'
    export SLURM_TIME_FORMAT=%s
    occupy n1=1 --time=10
    occupy n1=3 --time=120
    soonest=$(allocate -w n2 --time=30)
    occupy n2=1 --time=240
    estimate=$(sbatch --test-only -n 3 -N 1 --wrap=true 2>&1)
    assert_contains "$estimate" "to start at $(job_field "$soonest" EndTime) "
    assert_contains "$estimate" " using 3 processors on nodes n2"
}

preempts_past_the_cap() {
    config_file snug.conf 'JobsPerNode=2 UserJobsPerNode=yes FillNode=no'
    start_cluster --nodes='n[1-3] CPUs=8' --conf=PreemptType=preempt/partition_prio \
        --conf=PreemptMode="$1" --conf='PartitionName=low Nodes=ALL Default=YES PriorityTier=1' \
        --conf='PartitionName=high Nodes=ALL PriorityTier=2'
    for node in n1 n1 n2 n2 n3; do
        wait_for RUNNING "$(submit -J low -w "$node")"
    done
    low_jobs() { jobs_by_node --name=low; }
    for step in '-N1 2+2+1' '-N1 2+1+1' '--snug-jobs-per-node=1 1+1'; do
        wait_for RUNNING "$(submit -p high "${step% *}")"
        assert_equal "$step: $(low_jobs)" "$step: ${step#* }"
    done
    assert_equal "$(count_logged "action=${1,,} for=")" 3
}

@test "cap: cancel preemption takes exactly the victims that the cap requires" {
    preempts_past_the_cap CANCEL
}

@test "cap: so does requeue preemption" {
    preempts_past_the_cap REQUEUE
}

@test "cap: under gang scheduling the controller refuses it at start, unless it only advises" {
    config_file snug.conf JobsPerNode=1
    run ! start_cluster --conf=PreemptMode=GANG
    assert_contains "$output" "cannot be combined with PreemptMode=GANG: a cap would shield"
    config_file snug.conf 'JobsPerNode=1 Mode=advise'
    start_cluster --conf=PreemptMode=GANG --nodes='n1 CPUs=8'
    assert_layout 1
    occupy n1=1 n1=1
    assert_logged 'action=wait mode=advise rule=JobsPerNode actual=1 reason="its only node is at its cap of 1"'
}

@test "cap: no node is ever over its cap in a seeded random workload" {
    config_file snug.conf 'JobsPerNode=3 UserJobsPerNode=yes' 'NodeName=n[1-2] JobsPerNode=2' \
        'NodeName=n3 JobsPerNode=1'
    start_cluster --nodes='n[1-5] CPUs=8' --conf=ReconfigFlags=KeepPartState
    # Each job's name is its own cap. The checker knows nothing but squeue and the caps above.
    check() {
        squeue --noheader --array --states=R,S,CG --format='%j %N' | awk '
            { gsub(/[][n]/, "", $2); count = split($2, ranges, ",")
              for (r = 1; r <= count; r++) {
                  last = split(ranges[r], ends, "-")
                  for (node = ends[1]; node <= ends[last]; node++) {
                      jobs[node]++
                      if (!(node in cap)) cap[node] = node <= 2 ? 2 : node == 3 ? 1 : 3
                      if ($1 < cap[node]) cap[node] = $1 } } }
            END { for (node in jobs) print jobs[node], (jobs[node] > cap[node] ? "over" : jobs[node] == cap[node] ? "at" : "below") }'
    }
    # It starts from a full cluster, so that the checker is sure to see each cap reached.
    submit -J 9 --array=1-11 --wrap='until [ -e go ]; do sleep 0.2; done' >/dev/null
    all_run() { (($(squeue --noheader --array --states=R | wc -l) == 11)); }
    wait_until all_run
    check >>seen
    touch go
    drained() { check >>seen && queue_is_empty; }
    # shellcheck disable=SC2016 # for the job's shell
    pause='while [ -e pause ]; do touch paused.$SLURM_JOB_ID; sleep 0.2; done'
    all_have_paused() {
        local job
        for job in $(squeue --noheader --states=R,CG --format=%A); do
            [[ -e paused.$job ]] || return
        done
    }
    # Plain Slurm loses a job that starts just as the controller stops, and 25.05 crashes if one ends.
    while_jobs_pause() {
        touch pause
        scontrol update PartitionName=all State=DOWN
        wait_until all_have_paused
        "$@"
        scontrol update PartitionName=all State=UP
        check >>seen
        rm pause*
    }
    RANDOM=${SNUG_SEED:-3}
    caps=(1 2 9 9 9 9)
    sizes=(-n1 -n1 -n1 -n2 -n5 -n11 -N2 --array=1-3)
    for ((i = 0; i < 60; i++)); do
        cap=${caps[RANDOM % 6]} size=${sizes[RANDOM % 8]} tenths=$((RANDOM % 8))
        submit -J "$cap" --snug-jobs-per-node="$cap" "$size" --time=10 --wrap="sleep 0.$tenths; $pause" >/dev/null
        ((i != 20)) || while_jobs_pause reconfigure
        ((i != 40)) || while_jobs_pause restart_controller
        check >>seen
    done
    SNUG_PATIENCE=180 wait_until drained
    run -1 grep over seen
    assert_equal "$(grep ' at' seen | sort -u | xargs)" "1 at 2 at 3 at"
    assert_equal "$(squeue --noheader --states=all --format=%T | sort -u)" COMPLETED
}
