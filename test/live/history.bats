#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# From a site's history to its settings: what replay makes of sacct's output, and `snug tune`.
# shellcheck disable=SC2154 # run sets stderr

load cluster
load replay

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

replayed() {
    snug replay "${@:2}" --json | jq -c "$1"
}

@test "history: sacct is asked for every run, and its other forms read alike" {
    start_cluster --accounting
    job=$(submit -n 13 --time=5 --job-name='a|b, c' --comment='x|y' --wrap='sleep 1; test -e again || sleep 3600')
    wait_for RUNNING "$job"
    outlast_revoked_credential
    scontrol requeuehold "$job"
    wait_for PENDING "$job"
    touch again
    outlast_revoked_credential
    scontrol update JobId="$job" StartTime=now
    scontrol release "$job"
    srun --exclusive -n 2 --time=5 sleep 1
    listed() { sacct --allusers --duplicates "$@"; }
    runs() { listed --parsable2 --noheader --allocations --format=State,Timelimit | sort | xargs; }
    wait_for_output 'COMPLETED|00:05:00 COMPLETED|00:05:00 REQUEUED|00:05:00' runs

    figures='[.jobs, .mended.whole_nodes, .real, .policies]'
    expected=$(replayed "$figures")
    assert_contains "$expected" '[3,1,{"mean_wait":'
    columns=Submit,Eligible,Start,Elapsed,Timelimit,State,NCPUS,ReqCPUS,NNodes,ReqNodes,ReqMem,QOS,Partition
    assert_equal "$(listed --format="JobID,JobName,$columns" | replayed "$figures" -)" "$expected"
    assert_equal "$(listed --parsable2 --format="$columns" | replayed "$figures" -)" "$expected"
    assert_equal "$(listed --parsable2 --format="JobID,JobName,$columns,SubmitLine" | replayed "$figures" -)" "$expected"
    assert_equal "$(SLURM_TIME_FORMAT=%s listed --parsable2 --format="$columns" | replayed "$figures" -)" "$expected"
    assert_equal "$(SLURM_TIME_FORMAT=relative replayed "$figures")" "$expected"
    SLURM_TIME_FORMAT=relative listed --parsable2 --format="$columns" >vague
    run -1 snug replay vague
    assert_contains "$output" "3 skipped: a date in an unknown spelling"
}

@test "history: sacct's rows and its JSON tell the shapes of real jobs alike" {
    echo 'Name=gpu File=/dev/null' >gres.conf
    start_cluster --plain --accounting --nodes='n[1-4] CPUs=8 RealMemory=8000 Gres=gpu:1' --file=gres.conf \
        --conf=GresTypes=gpu --conf=AccountingStorageTRES=gres/gpu \
        --conf=SelectTypeParameters=CR_Core_Memory --conf=DefMemPerCPU=100
    submit -N1 -n1 -c6 --mem=8000 --job-name=$'"]}\\ \xe9' --wrap='sleep 2'
    submit -N3 -n6 --time=5 --wrap='sleep 2'
    submit -n4 -c3 --wrap='srun -N1 -n1 true; srun sleep 2'
    submit --gres=gpu:1 -c2 --wrap='sleep 2'
    submit --exclusive --wrap='sleep 2'
    submit --array=1-2 --wrap='sleep 2'
    submit -n1 : -n1 --wrap='sleep 2'
    listed() { sacct --allusers --duplicates "$@"; }
    completed() { listed --parsable2 --noheader --allocations --format=State | grep -c COMPLETED; }
    wait_for_output 9 completed

    listed --json >dump.json
    expected=$(snug replay --json)
    assert_equal "$(snug replay dump.json --json)" "$expected"
    assert_contains "$expected" "1 job of several CPUs asked for one node"
    assert_contains "$expected" "1 job of several CPUs may be split"
    run -0 --separate-stderr snug replay dump.json --events --policies=slurm
    tasks_of() { sed -n "s/.* line=$1 action=start nodes=//p" <<<"$output" | sed 's/n[1-4]://g'; }
    assert_equal "$(tasks_of 1)" 6
    assert_equal "$(tasks_of 2 | tr -cd ,)" ,,
    assert_equal "$(($(tasks_of 3 | tr , +)))" 4
    # On one line, longer than any other trace's may be.
    jq -c '.jobs[].comment.job = "x" * 300000' dump.json | gzip >line.gz
    assert_equal "$(snug replay line.gz --json)" "$expected"

    run -1 snug replay - < <(head -n 50 dump.json)
    assert_contains "$output" "the JSON is cut short"
    run -1 snug replay - < <(printf '{"jobs": [{"name": "' && tr '\0' x </dev/zero)
    assert_contains "$output" "the job on line 1 is longer than the limit of 268435456 bytes"
}

@test "history: whole nodes, held CPUs and nodes out of service are modelled, and said" {
    printf '%s\n' 'NodeName=n[1-2] CPUs=8' 'NodeName=later CPUs=8 State=FUTURE' 'NodeName=sick CPUs=8' \
        'DownNodes=sick State=DOWN' 'PartitionName=shared Nodes=ALL' \
        'PartitionName=whole Nodes=ALL OverSubscribe=EXCLUSIVE' >slurm.conf
    # waits 'REQUESTED|HELD|NODES|PARTITION': the sum of those of three such jobs of 100 s.
    waits() {
        printf '%s\n' 'JobID|Submit|Start|Elapsed|ReqCPUS|NCPUS|NNodes|Partition' {1,2}"|0|0|01:40|$1" \
            "3|0|200|01:40|$1" >dump
        replayed '[.policies.slurm, .policies.snug | .mean_wait * 3 | round]' dump --slurm-conf=slurm.conf
    }
    assert_equal "$(waits '1|1|1|shared')" "[0,0]"
    assert_equal "$(waits '1|1|1|whole')" "[100,100]"
    assert_equal "$(waits '3|6|1|shared')" "[100,100]"
    assert_equal "$(waits '2|16|2|shared')" "[300,300]"
    assert_equal "$(waits '1|8|1|shared')" "[100,100]"
    run -0 snug replay dump --slurm-conf=slurm.conf
    assert_contains "$output" "on 2 nodes with 16 cores"
    assert_contains "$output" "3 kept: it had whole nodes"
    assert_contains "$output" "Assumed: 2 nodes that slurm.conf has as FUTURE, DOWN, DRAIN or FAIL run no job."
    assert_contains "$(tr -s ' ' <<<"$output")" $'What really happened\nMean wait 67 s'
    assert_contains "$output" "The model of plain Slurm gives 0.50 times the real mean wait."
}

@test "history: a job is split over nodes only where the trace shows that it could be" {
    # split COLUMNS VALUES [OPTION]: of a job of six CPUs that finds three free on each of two nodes.
    split() {
        printf '%s\n' "JobID|Submit|Elapsed|NCPUS|$1" {1,2}'|0|01:40|5' "3|10|01:40|6|$2" >dump
        snug replay dump --nodes=2 --cores-per-node=8 --events --policies=slurm,snug "${@:3}" 2>said |
            sed -n 's/.*time=\([0-9]*\) line=4 action=start nodes=/\1:/p' | sed 's/n[12]://g' | xargs
    }
    assert_equal "$(split 'NNodes|ReqNodes' '1|1')" "100:6 100:6"
    assert_contains "$(<said)" "Assumed: 3 jobs of several CPUs asked for one node"
    assert_equal "$(split ReqNodes 1)" "100:6 100:6"
    assert_equal "$(split QOS normal)" "100:6 100:6"
    assert_equal "$(split 'NNodes|ReqNodes' '2|1')" "10:3,3 10:3,3"
    assert_contains "$(<said)" "Assumed: 1 job of several CPUs may be split over any number of nodes."
    assert_equal "$(split 'AllocTRES|ReqTRES' 'node=2|node=1')" "10:3,3 10:3,3"
    assert_equal "$(split 'NNodes|ReqNodes' '1|1' --assume-mpi)" "10:3,3 10:3,3"
    assert_equal "$(split 'NNodes|ReqNodes|NTasks' '1|1|1' --assume-mpi)" "100:1 100:1"
    assert_equal "$(split 'NNodes|ReqNodes|NTasks' '2|1|3')" "100:3 100:3"
    assert_equal "$(split 'NNodes|ReqNodes' '3|3')" "100:6 100:6"
    assert_contains "$(<said)" "Assumed: 1 job of several CPUs asked for the fewest nodes"
}

@test "history: a job keeps its number of nodes, and all the memory of one still fits there" {
    printf '%s\n' SelectTypeParameters=CR_Core_Memory 'NodeName=n[1-4] CPUs=8 RealMemory=8000' >slurm.conf
    # nodes COLUMNS VALUES [OPTION]: that each policy gives a job of six CPUs on the idle cluster.
    nodes() {
        printf '%s\n' "JobID|Submit|Elapsed|NCPUS|$1" "1|0|01:40|6|$2" >dump
        snug replay dump --slurm-conf=slurm.conf --events "${@:3}" 2>said |
            awk -F nodes= '/action=start/ { print split($2, shares, ",") }' | xargs
    }
    assert_equal "$(nodes 'NNodes|ReqNodes' '3|3' --assume-mpi)" "3 3 3 3"
    refute_contains "$(<said)" "several CPUs"
    assert_equal "$(nodes 'NNodes|ReqNodes' '3|1')" "1 1 1 1"
    assert_equal "$(nodes NNodes 3)" "3 3 3 3"
    assert_contains "$(<said)" "asked for the nodes in NNodes, as the trace has no ReqNodes"
    assert_equal "$(nodes NNodes 3 --assume-mpi)" "1 1 1 1"
    assert_equal "$(nodes 'NNodes|ReqMem' '1|8000M')" "1 1 1 1"
}

@test "history: every form of output tells of the records that were skipped or mended" {
    { echo 'JobID|Submit|Elapsed|NCPUS|NNodes' && seq -f '%g' 400 | sed 's/.*/&|&|01:00|2|1/'; } >dump
    printf '%s\n' '401|0|01:00|many|1' '402|0|01:00|2|some' >>dump
    shape=(dump --nodes=16 --cores-per-node=8)
    run -0 --separate-stderr snug replay "${shape[@]}" --events
    refute_contains "$output" skipped
    for said in "$stderr" "$(snug replay "${shape[@]}" --html=replay.html)" "$(<replay.html)" \
        "$(snug tune "${shape[@]}" --html=tune.html)" "$(<tune.html)"; do
        assert_contains "$said" "1 skipped: a field is missing, extra or malformed (first on line 402)"
        assert_contains "$said" "1 kept: without a malformed count of nodes, tasks or TRES (first on line 403)"
    done
    for command in replay tune; do
        assert_equal "$(snug "$command" "${shape[@]}" --json | jq -c '[.skipped, .mended.bad_shape]')" '[{"unreadable":1},1]'
    done
}

@test "tune: mends a bad setting of one partition, in a snug.conf that can be used as it is" {
    random_trace 1 4000 6 38 0
    printf '%s\n' 'NodeName=n[1-24] CPUs=8' 'PartitionName=<b> Nodes=ALL' 'PartitionName=small Nodes=ALL Default=YES' >slurm.conf
    printf '%s\n' '# ours' 'JobsPerNode=9 Layout=balanced' >snug.conf
    cp trace.swf '<i>.swf'
    snug tune '<i>.swf' --assume-mpi --slurm-conf=slurm.conf --qos=high:1 --html=page.html >tuned.conf
    assert_contains "$(<tuned.conf)" $'did not see.\n# ours\nJobsPerNode=9 Layout=balanced\n\nPartitionName=small Layout='
    run -0 snug check tuned.conf --file-only --partition=small
    refute_contains "$output" Layout=balanced
    nodes() { replayed '.policies.snug.nodes_against_fewest * 100 | round' trace.swf --assume-mpi --slurm-conf=slurm.conf "$@"; }
    (($(nodes --conf=tuned.conf) < $(nodes) - 5))
    snug tune trace.swf --assume-mpi --slurm-conf=slurm.conf --json |
        jq -e '.checked | .tuned.nodes_against_fewest < .untuned.nodes_against_fewest'
    assert_contains "$(<page.html)" '<h1>snug tune: &#60;i&#62;.swf</h1>'
    assert_contains "$(<page.html)" '<circle class="fixed"'
    run ! grep -E '<script|src=|href=|url\(|nan|inf' page.html
    assert_equal "$(cat snug.conf)" $'# ours\nJobsPerNode=9 Layout=balanced'
}

@test "tune: tries only the keys that can matter, and says so where nothing gains" {
    random_trace 1 800 1 8 0
    run -0 --separate-stderr snug tune trace.swf --nodes=64 --cores-per-node=8
    assert_contains "$output" "# Nothing beats the present settings beyond noise."
    assert_equal "$(grep -vc '^#' <<<"$output")" 0
    keys() { snug tune "$@" --nodes=64 --cores-per-node=8 --json | jq -r '[.tried[].line | split("=")[0]] | unique[]' | xargs; }
    assert_equal "$(keys trace.swf)" "Layout Patience"
    assert_equal "$(keys trace.swf --memory-per-node=1G --qos=high:2:low)" "Layout MaxCollateral Patience"
    { echo 'JobID|Submit|Elapsed|AllocTRES' && seq -f '%g' 400 | sed 's/.*/&|&|01:00|cpu=2,gres\/gpu=1/'; } >gpus
    assert_equal "$(keys gpus --gpus-per-node=2)" "CoresPerGPU Layout Patience"

    head -n 100 trace.swf >short.swf
    run -1 snug tune short.swf --nodes=64 --cores-per-node=8
    assert_contains "$output" "it takes 400 to tell a gain from noise"
    run -2 snug tune trace.swf --nodes=64 --cores-per-node=8 --events
    script -qec "$SNUG_BUILD/bin/snug tune trace.swf --nodes=64 --cores-per-node=8" terminal >/dev/null
    assert_contains "$(<terminal)" '[########'
}
