#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `snug replay`, on traces whose right answers can be worked out by hand.

load cluster
load replay

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    : >snug.conf
}

# figures NODES CORES JQ-FILTER [OPTION]...: of each policy. Adding 0 makes any jq print 1.0 as 1.
figures() {
    snug replay trace.swf --assume-mpi --nodes="$1" --cores-per-node="$2" --conf=snug.conf --json "${@:4}" |
        jq -c "[.policies[] | $3 | . + 0]"
}

# suspending SNUG.CONF-LINE NODES: low's wait, high's wait, suspensions, requeues, peak memory.
suspending() {
    echo "$1" >snug.conf
    figures "$2" 2 '.by_qos[].mean_wait, .suspensions, .requeues, .peak_suspended_memory' \
        --policies=snug --memory-per-node=8000 --qos=high:2:low --qos=low:1
}

@test "replay: the four policies lay out and hold cores as they should" {
    trace '0 100 13'
    assert_equal "$(figures 4 8 '.evenness * 56 | round')" "[35,48,48,48]"
    assert_equal "$(figures 4 8 .idle_cores_held)" "[0,1,3,0]"
    assert_equal "$(figures 4 8 '.utilisation * 32')" "[13,13,13,13]"
    # Five cores and two stay free, which only a flexible request can use.
    trace '0 100 3' '0 100 6' '10 50 7'
    assert_equal "$(figures 2 8 '.mean_wait * 3')" "[0,90,90,0]"
}

@test "replay: backfill starts only what does not delay the first waiting job" {
    trace '0 100 8' '1 100 16' '2 500 8' '3 20 8'
    # The short job starts at the first backfill, the wide one at 100 and the long one at 200.
    assert_equal "$(figures 2 8 '.mean_wait * 4')" "[324,324,324,324]"
    assert_equal "$(figures 2 8 '.median_wait, .wait_95th_percentile' --policies=slurm)" "[27,198]"
    assert_equal "$(figures 2 8 '.mean_wait * 4' --policies=snug --backfill-interval=1)" "[297]"
    # It goes by time limits, not by run times.
    trace '0 100 8' '1 100 16' '3 20 8 500'
    assert_equal "$(figures 2 8 '.mean_wait * 3 | round' --policies=snug)" "[296]"
}

@test "replay: backfill keeps nodes for as many waiting jobs as it is told" {
    # With one reservation the last job takes the node that the third will need at 200.
    trace '0 100 16' '1 100 16' '2 100 24' '3 1000 8'
    assert_equal "$(figures 3 8 '.mean_wait * 4' --policies=slurm --backfill-interval=1 --reservations=1)" "[1100]"
    assert_equal "$(figures 3 8 '.mean_wait * 4' --policies=slurm --backfill-interval=1)" "[594]"
    assert_equal "$(figures 3 8 '.mean_wait * 4' --policies=slurm --backfill-interval=1 --reservations=2)" "[594]"
}

@test "replay: several runs give a mean and its spread, and the same each time" {
    trace '0 100 8' '0 100 8'
    assert_equal "$(figures 1 8 '.mean_wait, (.mean_wait_spread // -1)' --policies=snug)" "[50,-1]"
    run -0 figures 1 8 '.mean_wait, .mean_wait_spread' --policies=slurm,snug --runs=20
    jq -e '.[0] > 20 and .[0] < 50 and .[1] > 0.05 and .[1] < 0.5 and .[0:2] == .[2:4]' <<<"$output"
    assert_equal "$(figures 1 8 '.mean_wait, .mean_wait_spread' --policies=slurm,snug --runs=20)" "$output"
}

@test "replay: follows JobsPerNode, FillNode, MaxSpread, SpreadAfter, Layout and Mode" {
    trace '0 100 1' '0 100 1' '0 100 1' '0 100 1'
    for row in ':[0,0]' 'JobsPerNode=2:[0,0]' 'JobsPerNode=1:[50,6]' 'JobsPerNode=1 FillNode=no:[50,0]' \
        'JobsPerNode=1 Mode=advise:[50,6]' 'JobsPerNode=1 Mode=off:[0,0]'; do
        echo "${row%:*}" >snug.conf
        assert_equal "$(figures 2 4 '.mean_wait, .idle_cores_held' --policies=snug)" "${row#*:}"
    done
    trace '0 1000 3' '0 1000 3' '0 10 2'
    for row in '=[0,4]' 'MaxSpread=1 SpreadAfter=5=[300,4]' 'MaxSpread=1 SpreadAfter=unlimited=[1000,3]' \
        'Patience=5=[300,4]' 'Patience=50%=[5,4]' 'Patience=1-0=[1000,3]'; do
        echo "${row%=*}" >snug.conf
        assert_equal "$(figures 2 4 '.mean_wait, .nodes_against_fewest | . * 3 | round' --policies=snug)" \
            "${row##*=}"
    done
    trace '0 100 10'
    echo Layout=pack >snug.conf
    assert_equal "$(figures 2 8 .evenness --policies=snug)" "[0.25]"
}

@test "replay: suspends within the budget and the guards, or requeues" {
    trace '0 1000 2 1000 1 3000' '100 50 2 50 3'
    assert_equal "$(suspending '' 1)" "[0,0,1,0,6000]"
    assert_equal "$(figures 1 2 '.bounded_slowdown * 1000 | round' --memory-per-node=8000 \
        --qos=high:2:low --policies=slurm,snug)" "[10000,1025]"
    assert_equal "$(suspending SuspendMemory=5999 1)" "[0,900,0,0,0]"
    assert_equal "$(suspending 'SuspendMemory=5999 WhenBlocked=requeue' 1)" "[150,0,0,1,0]"
    assert_equal "$(suspending MinRunTime=5 1)" "[0,200,1,0,6000]"
    for line in MaxSuspensions=0 MaxSuspended=0 'NodeName=n1 PreemptorQOS=none'; do
        assert_equal "$(suspending "$line" 1)" "[0,900,0,0,0]"
    done
    for line in JobsPerNode=1 MaxSuspendTime=0; do
        assert_equal "$(suspending "$line" 1)" "[0,0,1,0,6000]"
    done
    # After 30 s no further job may take the victim's cores, so the second high job waits for the
    # victim to resume, and suspends it anew.
    trace '0 1000 2 1000 1' '100 50 1 50 3' '140 50 1 50 3'
    assert_equal "$(suspending '' 1)" "[0,0,1,0,8000]"
    assert_equal "$(suspending MaxSuspendTime=0:30 1)" "[0,5,2,0,8000]"
    # The second low job must not get the cores that the first has left idle.
    trace '0 1000 4 1000 1' '100 50 1 50 3' '101 10 1 10 1'
    assert_equal "$(suspending '' 2)" "[474.5,0,1,0,8000]"
    assert_equal "$(suspending MaxCollateral=3 2)" "[474.5,0,1,0,8000]"
    assert_equal "$(suspending MaxCollateral=2 2)" "[449.5,900,0,0,0]"
}

@test "replay: every job of a random trace ends, whatever the policy" {
    awk 'BEGIN { srand(7); for (i = 0; i < 1500; i++) { run = 1 + int(rand() * 900)
        print i * 40, run, 1 + int(rand() ^ 3 * 40), run + int(rand() * 900), 1 + i % 3,
            int(rand() * 1000), 1 + i % 5 % 2 } }' >jobs.txt
    mapfile -t jobs <jobs.txt
    trace "${jobs[@]}"
    printf '%s\n' SelectTypeParameters=CR_Core_Memory 'NodeName=n[1-6] CPUs=8 RealMemory=8000' \
        'NodeName=b[1-2] CPUs=16 RealMemory=16000 Weight=5' 'PartitionName=small Nodes=n[1-6]' \
        'PartitionName=large Nodes=ALL' >slurm.conf
    for line in LendMemory=yes 'JobsPerNode=2 MaxSpread=1.5 WhenBlocked=requeue MaxSuspendTime=2' \
        'JobsPerNode=1 LendMemory=yes MinRunTime=1 SuspendMemory=50%'; do
        echo "$line" >snug.conf
        snug replay trace.swf --slurm-conf=slurm.conf --qos=high:3:mid,low --qos=mid:2:low \
            --reservations=6 --json >out
        jq -e '[.policies[] | [.by_qos[].jobs] | add] == [1500, 1500, 1500, 1500] and
            all(.policies[]; .utilisation <= 1) and .policies.snug.suspensions > 0' out
    done
    jq -e '.policies.snug.peak_suspended_memory <= 8000' out
}

@test "replay: gives the stored answers" {
    ! slurm_since 26.05 || skip "this Slurm places jobs of one node in another way"
    random_trace 1 2000 7 38 1500
    printf '%s\n' SelectTypeParameters=CR_Core_Memory 'NodeName=n[1-12] CPUs=8 RealMemory=8000' \
        'NodeName=b[1-4] CPUs=16 RealMemory=32000 Weight=5' >slurm.conf
    # Each line has a policy, its QOS, a snug.conf, some figures and the checksum of all events.
    while IFS='|' read -r policy qos line _; do
        echo "$line" >snug.conf
        read -ra options <<<"--assume-mpi --slurm-conf=slurm.conf --reservations=1 --policies=$policy $qos"
        echo "$policy|$qos|$line|$(snug replay trace.swf "${options[@]}" --json | jq -r '.policies[] |
            [.mean_wait, .nodes_against_fewest * 1000, .idle_cores_held, .suspensions, .requeues] |
            map(round) | join(" ")')|$(snug replay trace.swf "${options[@]}" --events | cksum)"
    done <"$BATS_TEST_DIRNAME/replay-answers.txt" >answers.txt
    diff "$BATS_TEST_DIRNAME/replay-answers.txt" answers.txt
}

@test "replay: takes nodes, partitions, memory and snug.conf from slurm.conf" {
    printf '%s\n' 'NodeName=DEFAULT Sockets=2 CoresPerSocket=2 RealMemory=4000' 'NodeName=n[1-2]' \
        'NodeName=big ThreadsPerCore=4 Feature=fat' >nodes.conf
    printf '%s\n' 'include nodes.conf' SelectTypeParameters=CR_Core_Memory 'NodeSet=fats Feature=fat' \
        'PartitionName=small Nodes=n[1-2] Default=YES' 'PartitionName=large Nodes=fats' >slurm.conf
    echo 'PartitionName=large JobsPerNode=1' >snug.conf
    trace '0 10 9 10 1 0 1' '0 10 9' '0 10 2 10 1 3000 2' '0 10 20 10 1 0 3' '20 10 1 10 1 0 2' '20 10 1 10 1 0 2'
    run -0 --separate-stderr snug replay trace.swf --slurm-conf=slurm.conf --json
    assert_equal "$(jq -c '[.nodes, .cores, .jobs, .skipped, .mended]' <<<"$output")" \
        '[3,24,3,{"too_large":3},{"unknown_partition":1}]'
    assert_equal "$(jq -c '[.policies.slurm, .policies.snug | .mean_wait * 3 | round]' <<<"$output")" '[0,10]'
}

@test "replay: places jobs as the real controller does, with and without snug" {
    sizes=(5 13 3 7 9 2 6 11 4)
    trace "${sizes[@]/#/0 100 }"
    for policy in slurm snug; do
        [[ $policy == snug ]] && plugins=--plugins=select || plugins=--plain
        start_cluster "$plugins" --nodes='n[1-8] CPUs=8'
        for size in "${sizes[@]}"; do
            cpus_held "$(allocate -n "$size")"
        done >splits
        real=$(awk -F+ '{ tasks = 0; for (i = 1; i <= NF; i++) tasks += $i
            against += NF / int((tasks + 7) / 8); if (NF > 1) { spread++; even += $NF / $1 } }
            END { printf "[%.0f,%.0f]", 1000 * against / NR, 1000 * even / spread }' splits)
        assert_equal "$(snug replay "$BATS_TEST_TMPDIR/trace.swf" --json | jq -c \
            "[.policies.$policy | .nodes_against_fewest, .evenness | . * 1000 | round]")" "$real"
    done
}

@test "replay: on a cluster without accounting, it says that a file of jobs is needed" {
    start_cluster --nodes='n1 CPUs=8'
    run -1 snug replay
    assert_contains "$output" "no file of jobs is named, and accounting cannot be read: sacct gives no answer"
}

@test "replay: reads what the real sacct prints, with or without steps, a header or a closing bar" {
    start_cluster --accounting
    srun -n 13 --time=5 --job-name='a|b' sleep 1
    sbatch --wait -n 2 --time=5 --wrap='srun sleep 1'
    columns=JobName,State,NCPUS,JobID,Timelimit,Elapsed,Submit,Partition
    # A short job's end can reach the database before its start, and sacct lists it only with both.
    all_is_recorded() {
        [[ $(sacct --parsable2 --noheader --format=State,Timelimit | sort | xargs) == \
            'COMPLETED| COMPLETED| COMPLETED| COMPLETED|00:05:00 COMPLETED|00:05:00' ]]
    }
    wait_until all_is_recorded
    expected=$(sacct -X --parsable2 --format="$columns" | snug replay - --json | jq -c '[.jobs, .policies]')
    assert_contains "$expected" '[2,'
    assert_equal "$(sacct --parsable --format="$columns" | snug replay - --json | jq -c '[.jobs, .policies]')" "$expected"
    sacct --parsable2 --noheader --format="$columns" >bare
    run -1 snug replay bare
    assert_contains "$output" "bare:1: this looks like sacct output with no header line"
    assert_equal "$(snug replay bare --columns="$columns" --json | jq -c '[.jobs, .policies]')" "$expected"
    run -0 snug replay bare --columns="$columns"
    assert_contains "$output" "3 skipped: a step or part of a job (first on line 2)"
}

@test "replay: files as people save them read like the clean one" {
    trace '0 100 13 200 1' '5 100 30 200 3' '6 0 1'
    clean=$(snug replay trace.swf --nodes=4 --cores-per-node=8 --json)
    assert_equal "$(jq -c '[.jobs, .skipped]' <<<"$clean")" '[2,{"no_run_time":1}]'
    gzip -k trace.swf
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' trace.swf; } >windows
    tr '\n' '\r' <trace.swf >mac
    sed 'G; s/ /\t/g' trace.swf | head -c -2 >loose
    for file in trace.swf.gz windows mac loose; do
        assert_equal "$(snug replay "$file" --nodes=4 --cores-per-node=8 --json)" "$clean"
    done
}

@test "replay: says what is wrong with its files and options, and overwrites no input" {
    trace '0 100 13 200 1'
    shape=(--nodes=4 --cores-per-node=8)
    gzip <trace.swf | head -c -12 >cut.gz
    iconv -t UTF-16 trace.swf >wide
    head -c 1100000 /dev/zero | tr '\0' 1 >long
    for row in 'cut.gz=is cut short' 'wide=UTF-16' 'long=longer than the limit' 'absent=No such file' \
        'snug.conf=has no job that can be replayed'; do
        run -1 snug replay "${row%=*}" "${shape[@]}"
        assert_contains "$output" "${row#*=}"
    done
    run -1 snug replay trace.swf --nodes=1 --cores-per-node=8
    assert_contains "$output" "1 skipped: too large for the cluster"
    for row in '--qos=hihg:1/has no QOS "hihg"; it has low, mid, high' '--qos=high/is not like high:100' \
        '--qos=high:1:low/give --memory-per-node' '--policies=lsf/is not one of slurm' \
        '--html=trace.swf/would overwrite' '--columns=JobID/there is no column Submit'; do
        run -2 snug replay trace.swf "${shape[@]}" "${row%/*}"
        assert_contains "$output" "${row#*/}"
    done
    run -2 snug replay trace.swf "${shape[@]}" --memory-per-node=1G --qos=low:0:high --qos=high:1
    assert_contains "$output" "low needs a higher priority than high"
    run -2 snug replay trace.swf "${shape[@]}" --memory-per-node=1G --qos=low:0:high --qos=high:0:low
    assert_contains "$output" "preempt each other in a loop"
    snug replay trace.swf "${shape[@]}"
}

@test "replay: says that it is a model, and a trace's text stays text in the table and the page" {
    printf 'JobID|Submit|Elapsed|NCPUS|QOS\n1|0|01:00|13|<script>&"\n2|9|01:00|30|\033[2J\xff\n' >'<b>.txt'
    run -0 snug replay '<b>.txt' --nodes=4 --cores-per-node=8 --html=page.html
    assert_contains "$output" "come from a model"
    assert_contains "$output" '"\x1b[2J\xff"'
    refute_contains "$output" $'\033'
    page=$(<page.html)
    assert_contains "$page" 'QOS &#60;script&#62;&#38;&#34;<td>'
    assert_contains "$page" '<h1>snug replay: &#60;b&#62;.txt</h1>'
    assert_contains "$page" '<path class="snug" d="M'
    run ! grep -E '<script|src=|href=|url\(|nan' page.html
    snug replay '<b>.txt' --nodes=4 --cores-per-node=8 --json | jq -e '.policies.snug.by_qos | length == 2'
}

@test "replay: reads the published sacct dumps" {
    # shellcheck source=../bench/traces.sh
    source "$SNUG_ROOT/test/bench/traces.sh"
    [[ -d $TRACES/sacct ]] || skip "there is no $TRACES/sacct; set SNUG_DATA"
    counts() {
        snug replay "$TRACES/sacct/$1" --nodes=1000 --cores-per-node=64 --columns="$2" --json |
            jq -c '[.jobs + (.skipped | add // 0), .skipped.step, .skipped.unreadable]'
    }
    assert_equal "$(counts xdmod-phillips.sacct jobid,jobidraw,cluster,partition,qos,account,group,gid,user,uid,submit,eligible,start,end,elapsed,exitcode,state,nnodes,ncpus,reqcpus,reqmem,reqtres,alloctres,timelimit,nodelist,jobname)" \
        '[4285,null,null]'
    assert_equal "$(counts aws-steps.sacct State,JobID,ReqCPUS,ReqMem,ReqNodes,Constraints,Submit,Eligible,Start,Elapsed,Suspended,End,ExitCode,DerivedExitCode,AllocNodes,NCPUS,MaxDiskRead,MaxDiskWrite,MaxPages,MaxRSS,MaxVMSize,CPUTime,UserCPU,SystemCPU,TotalCPU,Partition)" \
        '[878,395,null]'
}

@test "replay: GPUs come from the TRES, and stranded ones and split tasks are counted" {
    cd "$BATS_TEST_TMPDIR"
    figures() {
        snug replay "$1" --json --nodes=2 --cores-per-node=8 --sockets-per-node=2 "${@:3}" |
            jq -c "[.policies.slurm.$2, .policies.snug.$2 | if . then . + 0 else . end]"
    }
    printf '%s\n' 'JobID|Submit|Elapsed|NTasks|AllocTRES' '1|0|2:00:00||cpu=4,gres/gpu=1,node=1' \
        '2|3600|1:00:00|1|cpu=4,node=1' >stranding
    assert_equal "$(figures stranding stranded_gpu_hours --gpus-per-node=2)" '[1,0]'
    assert_equal "$(figures stranding stranded_gpu_hours)" '[null,null]'
    assert_contains "$(snug replay stranding --nodes=2 --cores-per-node=8)" '1 kept: without its GPUs'
    printf '%s\n' 'JobID|Submit|Elapsed|NTasks|NCPUS' '1|0|2:00:00|4|4' '2|60|1:00:00|1|4' >splitting
    assert_equal "$(figures splitting split_tasks)" '[1,0]'
    printf '%s\n' 'JobID|Submit|Elapsed|NCPUS' '1|0|1:00:00|8' >filling
    echo CoresPerGPU=1 >snug.conf
    assert_equal "$(figures filling stranded_gpu_hours --gpus-per-node=2)" '[2,2]'
    assert_equal "$(figures filling stranded_gpu_hours --gpus-per-node=2 --conf=snug.conf --assume-mpi)" '[2,0]'
}
