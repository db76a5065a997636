#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What replay takes from slurm.conf beyond cores, on traces that can be worked out by hand.

load cluster
load replay

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

site() {
    printf '%s\n' "$@" >slurm.conf
}

# elastic LINE...: nodes boot in 100 s, idle for 600 s, and take 30 s to power down.
elastic() {
    site {Suspend,Resume}Program=/bin/true SuspendTime=600 ResumeTimeout=100 "$@"
}

replay() {
    snug replay trace.swf --slurm-conf=slurm.conf "$@"
}

# figures JQ-FILTER [OPTION]...: of plain Slurm, rounded.
figures() {
    replay --json --policies=slurm "${@:2}" | jq -c "[.policies[] | $1 | round]"
}

# events ACTION [OPTION]...: the time and the nodes of each, under plain Slurm.
events() {
    replay --events --policies=slurm "${@:2}" | grep -w "action=$1" |
        sed -E 's/.*time=([0-9]+) .*nodes?=([^ ]+).*/\1 \2/' | paste -sd' '
}

@test "replay, power saving: a node boots for a job, idles, and powers down" {
    elastic 'NodeName=n[1-2] CPUs=4 State=CLOUD'
    trace '0 1000 3' '5000 1000 1'
    assert_equal "$(events powering-up)" "0 n1 5000 n1"
    assert_equal "$(events powering-down)" "1700 n1"
    assert_equal "$(figures '.mean_wait, .awake_node_hours * 3600, .idle_paid_core_hours * 3600')" \
        "[100,$((1730 + 1100)),$((4 * 2830 - 4000))]"
    assert_equal "$(figures '.mean_wait, .awake_node_hours * 3600' --boot-time=0)" "[0,2630]"
    # The second job waits only for the rest of the boot, and the third for none.
    trace '0 1000 1' '40 1000 1' '1500 1000 1'
    assert_equal "$(figures '.mean_wait * 3')" "[160]"
    # Without State=CLOUD, both nodes are up at first.
    elastic 'NodeName=n[1-2] CPUs=4'
    assert_equal "$(figures '.mean_wait, .awake_node_hours * 3600')" "[0,$((2500 + 630))]"
}

@test "replay, power saving: a node that is powering down takes no job until SuspendTimeout is over" {
    elastic 'NodeName=n1 CPUs=4' SuspendTimeout=50
    trace '0 100 1' '710 100 1'
    assert_equal "$(events start)" "0 n1:1 750 n1:1"
    trace '0 100 1' '700 100 1'
    assert_equal "$(figures .mean_wait)" "[0]"
}

@test "replay, power saving: follows the partitions' times, and the exceptions" {
    nodes=('NodeName=n[1-4] CPUs=4' 'NodeSet=first Nodes=n1' 'PartitionName=all Nodes=ALL Default=YES')
    trace '0 100 16' '9000 100 1'
    for row in '/700 n1 700 n2 700 n3 700 n4' 'SuspendExcNodes=n[1,3],n4/700 n2' 'SuspendExcNodes=first,n[3-4]/700 n2' \
        'SuspendExcNodes=n[2-4]:2/700 n1 700 n4' 'SuspendExcNodes=n[1,2]:1,n[3-4]:1/700 n2 700 n4' \
        'PartitionName=a Nodes=n[2-4];SuspendExcParts=a/700 n1' 'SuspendTime=-1;PartitionName=a Nodes=n2 SuspendTime=5/105 n2' \
        'PartitionName=DEFAULT SuspendTime=10;PartitionName=a Nodes=n[1-3];PartitionName=b Nodes=n[2-3] SuspendTime=INFINITE/110 n1 700 n4'; do
        IFS=';' read -ra lines <<<"${row%/*}"
        elastic "${nodes[@]}" "${lines[@]}"
        assert_equal "$(events powering-down | sed 's/ 9[0-9]\{3\} .*//')" "${row#*/}"
    done
    # A node that never powers down is not counted.
    elastic "${nodes[@]}" 'SuspendExcNodes=n[1-3]'
    assert_equal "$(figures '.awake_node_hours, .idle_paid_core_hours | . * 3600')" "[730,$((4 * 630))]"
}

@test "replay, power saving: its figures and its assumption appear only where nodes power down" {
    trace '0 100 1'
    elastic 'NodeName=n1 CPUs=4' ResumeTimeout=1800
    run -0 replay --html=page.html
    assert_contains "$output" "Node-hours awake"
    assert_contains "$output" "Assumed: a node that is powered down boots in 180 s"
    assert_contains "$(<page.html)" "<h3>Idle paid core-hours</h3>"
    for line in SuspendTime=INFINITE 'ResumeProgram=""' SuspendExcNodes=n1; do
        elastic 'NodeName=n1 CPUs=4' "$line"
        refute_contains "$(replay --html=page.html && cat page.html)" awake
        replay --json | jq -e '.policies.snug.awake_node_hours == null and (.assumed | tostring | test("boot") | not)'
    done
}

@test "replay, power saving: names a bad time, and warns of an exception that it cannot follow" {
    trace '0 100 1'
    elastic 'NodeName=n1 CPUs=4' 'PartitionName=a Nodes=n1 SuspendTime=10:00'
    run -1 replay
    assert_contains "$output" 'slurm.conf:6: SuspendTime: "10:00"'
    elastic 'NodeName=n1 CPUs=4' SuspendExcNodes=gone,n1:x SuspendExcParts=lost
    run -0 replay
    assert_contains "$output" "slurm.conf:6: a part of SuspendExcNodes is ignored: no NodeName= line defines node gone"
    assert_contains "$output" 'a part of SuspendExcNodes is ignored: "x"'
    assert_contains "$output" "slurm.conf:7: a part of SuspendExcParts is ignored: there is no partition lost"
}

@test "replay, memory: it strands GPUs, and MemoryPerGPU keeps it for them" {
    site SelectTypeParameters=CR_Core_Memory 'NodeName=g1 CPUs=8 RealMemory=16000 Gres=gpu:2'
    printf '%s\n' 'JobID|Submit|Elapsed|ReqMem|AllocTRES' '1|0|1:00:00|8000M|cpu=1,node=1' '2|0|1:00:00|8000M|cpu=1,node=1' \
        '3|60|30:00|2000M|cpu=1,gres/gpu=1,node=1' >trace.swf
    assert_equal "$(figures '.stranded_gpu_hours, .mean_wait * 3' --policies=slurm,snug)" "[2,3540,2,3540]"
    # The second job now waits for the first, and the third passes it.
    echo MemoryPerGPU=4000 >snug.conf
    assert_equal "$(figures '.stranded_gpu_hours, .mean_wait * 3' --policies=slurm,snug)" "[2,3540,0,3600]"
    assert_equal "$(events start --policies=snug)" "0 g1:1 60 g1:1 3600 g1:1"
}

@test "replay, threads: a core goes to one job, and CR_Core charges memory for all its threads" {
    node='NodeName=n1 Sockets=1 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=4000'
    trace '0 100 1' '0 100 1' '0 100 1'
    for consumables in CR_Core CR_CPU; do
        site "SelectTypeParameters=$consumables" "$node"
        assert_equal "$(figures '.mean_wait * 3, .idle_cores_held * 2, .utilisation * 8' --policies=slurm,snug)" "[100,3,3,100,3,3]"
    done
    site 'NodeName=n1 CPUs=4'
    assert_equal "$(figures .mean_wait)" "[0]"
    # With CPUs=2, Slurm counts the cores.
    site "$node CPUs=2"
    assert_equal "$(figures '.mean_wait * 3, .idle_cores_held')" "[100,0]"

    trace '0 100 1 100 1 1500' '0 100 1 100 1 1500' '500 100 1 100 1 3000'
    site SelectTypeParameters=CR_CPU_Memory "$node"
    assert_equal "$(events start)" "0 n1:1 0 n1:1 500 n1:1"
    site SelectTypeParameters=CR_Core_Memory "$node"
    assert_equal "$(events start)" "0 n1:1 100 n1:1"
    assert_contains "$(replay)" "1 skipped: too large"
    # sacct tells the CPUs that it held, and the memory of all of them.
    printf '%s\n' 'JobID|Submit|Elapsed|ReqCPUS|NCPUS|ReqMem' '1|0|01:00|1|2|3000M' '2|0|01:00|1|2|1000M' >trace.swf
    assert_equal "$(events start)" "0 n1:1 0 n1:1"
}

@test "replay, threads: an even split takes no further core" {
    site 'NodeName=n[1-2] Sockets=1 CoresPerSocket=4 ThreadsPerCore=2'
    trace '0 100 10'
    assert_equal "$(events start --policies=slurm,snug)" "0 n1:8,n2:2 0 n1:6,n2:4"
}

tree() {
    site TopologyPlugin=topology/tree 'NodeName=n[1-6] CPUs=4'
    printf 'SwitchName=%s\n' "$@" >topology.conf
}

@test "replay, switches: snug keeps a job under one, and they are counted" {
    tree 'a Nodes=n[1-3] LinkSpeed=100' 'b Nodes=n[4-6],gone' 'top Switches=a,b'
    trace '0 100 8' '0 100 8'
    assert_equal "$(events start --policies=snug)" "0 n1:4,n2:4 0 n4:4,n5:4"
    assert_equal "$(figures '.leaf_switches * 2' --policies=snug)" "[2]"
    assert_contains "$(replay --html=page.html)" "Leaf switches a job"
    assert_contains "$(<page.html)" "<h3>Leaf switches a job</h3>"
    echo TopologyParam=TopoOptional >>slurm.conf
    assert_equal "$(figures '.leaf_switches * 2' --policies=slurm,snug)" "[3,3]"
    site 'NodeName=n[1-6] CPUs=4'
    refute_contains "$(replay)" switch
}

@test "replay, switches: no job spans islands or uses a node without a switch, and backfill reserves on one" {
    tree 'a Nodes=n[1-3]' 'b Nodes=n[4-5]'
    trace '0 100 16' '0 100 12'
    run -0 replay
    assert_contains "$output" "on 5 nodes"
    assert_contains "$output" "1 skipped: too large"
    assert_contains "$output" "Assumed: no job runs on the 1 node that no switch has."
    refute_contains "$output" FUTURE
    # From 100 on there are cores enough for the third job, but on one island only from 500.
    trace '0 100 8' '0 500 8' '0 100 12' '150 1000 8' '150 1000 4'
    echo Layout=off >snug.conf
    replay --events --policies=slurm,snug >events.txt
    assert_equal "$(grep -c 'time=500 line=9 action=start' events.txt)" 2
    random_trace 1 300 3 12 0
    for line in '' Patience=1-0 'MaxSpread=1 SpreadAfter=unlimited'; do
        echo "$line" >snug.conf
        assert_equal "$(figures '.leaf_switches * 1000' --assume-mpi --reservations=4 --policies=slurm,fixed,whole,snug)" "[1000,1000,1000,1000]"
    done
}

@test "replay, switches: says what is wrong with topology.conf, and what it leaves out" {
    trace '0 100 1'
    for row in 'a Nodes=n1;a Nodes=n2/switch a is also defined on line' 'a Nodes=n1;b Switches=c/:2: no SwitchName= line defines switch c' \
        'a Nodes=n1;b Switches=a,c;c Switches=b/is above a loop' 'a Node=n1/:1: Node is not one of Nodes' \
        'a Nodes=n1 Switches=b/:1: switch a may have only one list' 'a Nodes=n[1-/:1: "n[1-"' 'a Nodes=m1/no switch has a node' \
        $'a\nNodes=n1/:2: expected SwitchName='; do
        IFS=';' read -d '' -ra lines < <(printf '%s\0' "${row%/*}")
        tree "${lines[@]}"
        run -1 replay
        assert_contains "$output" "topology.conf"
        assert_contains "$output" "${row#*/}"
    done
    tree 'a Nodes=n[1-6]'
    echo TopologyParam=Dragonfly >>slurm.conf
    assert_contains "$(replay)" "Assumed: the dragonfly network is a plain tree."
    rm topology.conf
    assert_contains "$(replay)" "Assumed: the network is flat, as there is no topology.conf"
    echo TopologyPlugin=topology/block >>slurm.conf
    assert_contains "$(replay)" "Assumed: the network is flat, as replay models only topology/tree."
    touch topology.yaml
    assert_contains "$(replay)" "does not read topology.yaml."
}

@test "tune: keeps memory for GPUs where that shortens the wait" {
    site SelectTypeParameters=CR_Core_Memory 'NodeName=g[1-2] CPUs=16 RealMemory=16000 Gres=gpu:2'
    # Two long jobs would take all the memory just before ten short GPU jobs come.
    awk 'BEGIN { print "JobID|Submit|ElapsedRaw|ReqMem|AllocTRES"
        for (i = 0; i < 640; i++) { j = i % 16; start = int(i / 16) * 9000
            print i + 1 "|" start + (j < 4 ? j : 200 + j) "|" (j < 4 ? "3000|8000M|cpu=1" : "20|1000M|cpu=1,gres/gpu=1") } }' >trace.swf
    run -0 --separate-stderr snug tune trace.swf --slurm-conf=slurm.conf --json
    assert_equal "$(jq -r '.tried[].line' <<<"$output" | grep Memory | xargs)" "$(echo MemoryPerGPU={2,4,6}000)"
    assert_equal "$(jq -r '.lines[]' <<<"$output")" MemoryPerGPU=2000
    jq -e '.checked.tuned | has("awake_node_hours") | not' <<<"$output"
}

@test "tune: counts the node-hours awake where nodes power down" {
    # Split evenly, a long job keeps two nodes' gaps too small for the next, which boots a third.
    awk 'BEGIN { print "JobID|Submit|ElapsedRaw|ReqCPUS|NTasks|ReqNodes|NNodes"
        for (i = 0; i < 480; i++) print i + 1 "|" int(i / 2) * 9000 + i % 2 * 100 "|5000|" (i % 2 ? "6|1|1|1" : "10|10|1|2") }' >trace.swf
    echo Layout=balanced >snug.conf
    site 'NodeName=n[1-4] CPUs=8 State=CLOUD'
    assert_contains "$(snug tune trace.swf --slurm-conf=slurm.conf)" "Nothing beats"
    elastic 'NodeName=n[1-4] CPUs=8 State=CLOUD'
    run -0 snug tune trace.swf --slurm-conf=slurm.conf --boot-time=0 --html=page.html
    assert_contains "$output" $'Utilisation  Node-hours awake\n'
    assert_contains "$output" $'Layout=balanced\n\nLayout='
    assert_contains "$(<page.html)" "<th>Node-hours awake"
    snug tune trace.swf --slurm-conf=slurm.conf --json | jq -e '.checked | .tuned.awake_node_hours < 0.7 * .untuned.awake_node_hours'
}

@test "replay: every job ends where threads, GPUs, islands, power saving and preemption meet" {
    elastic SuspendTime=120 'SuspendExcNodes=a[1-4]:1' SelectTypeParameters=CR_Core_Memory TopologyPlugin=topology/tree \
        'NodeName=a[1-6] Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=8000 State=CLOUD' \
        'NodeName=b[1-3] CPUs=12 RealMemory=24000 Weight=5' 'NodeName=g[1-3] Sockets=2 CoresPerSocket=2 ThreadsPerCore=4 RealMemory=32000 Gres=gpu:2'
    printf 'SwitchName=%s\n' 'a Nodes=a[1-3],g1' 'b Nodes=a[4-5],b[1-2]' 'c Nodes=a6,b3,g[2-3]' 'top Switches=a,b' >topology.conf
    random_dump 1 600 10 24 1500 any N c gpu
    awk -F'|' '{ print $0 "|" (NR == 1 ? "QOS" : NR % 3 ? "low" : "high") }' dump.txt >trace.swf
    for line in '' 'Layout=balanced MemoryPerGPU=9000 CoresPerGPU=1 WhenBlocked=requeue' 'JobsPerNode=2 Patience=10' \
        'MaxSpread=1 SpreadAfter=unlimited' Layout=off; do
        echo "$line" >snug.conf
        replay --qos=high:2:low --qos=low:1 --reservations=4 --json | jq -e '.jobs > 550 and .policies.snug.suspensions > 0 and
            all(.policies[]; .utilisation <= 1 and .idle_paid_core_hours > 0 and .leaf_switches < 2)'
    done
}
