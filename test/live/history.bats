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
    columns=Submit,Eligible,Start,Elapsed,Timelimit,State,NCPUS,ReqCPUS,NNodes,ReqMem,QOS,Partition
    assert_equal "$(listed --format="JobID,JobName,$columns" | replayed "$figures" -)" "$expected"
    assert_equal "$(listed --parsable2 --format="$columns" | replayed "$figures" -)" "$expected"
    assert_equal "$(listed --parsable2 --format="JobID,JobName,$columns,SubmitLine" | replayed "$figures" -)" "$expected"
    assert_equal "$(SLURM_TIME_FORMAT=%s listed --parsable2 --format="$columns" | replayed "$figures" -)" "$expected"
    assert_equal "$(SLURM_TIME_FORMAT=relative replayed "$figures")" "$expected"
    SLURM_TIME_FORMAT=relative listed --parsable2 --format="$columns" >vague
    run -1 snug replay vague
    assert_contains "$output" "3 skipped: a date in an unknown spelling"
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

@test "tune: mends a bad setting of one partition, in a snug.conf that can be used as it is" {
    random_trace 1 4000 6 38 0
    printf '%s\n' 'NodeName=n[1-24] CPUs=8' 'PartitionName=<b> Nodes=ALL' 'PartitionName=small Nodes=ALL Default=YES' >slurm.conf
    printf '%s\n' '# ours' 'JobsPerNode=9 Layout=balanced' >snug.conf
    cp trace.swf '<i>.swf'
    snug tune '<i>.swf' --slurm-conf=slurm.conf --qos=high:1 --html=page.html >tuned.conf
    assert_contains "$(<tuned.conf)" $'did not see.\n# ours\nJobsPerNode=9 Layout=balanced\n\nPartitionName=small Layout='
    run -0 snug check tuned.conf --file-only --partition=small
    refute_contains "$output" Layout=balanced
    nodes() { replayed '.policies.snug.nodes_against_fewest * 100 | round' trace.swf --slurm-conf=slurm.conf "$@"; }
    (($(nodes --conf=tuned.conf) < $(nodes) - 5))
    snug tune trace.swf --slurm-conf=slurm.conf --json |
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
