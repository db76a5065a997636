#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The same slurm.conf for snug's reader and for a real slurmctld: whether it starts, and what it shows.

load cluster

ALL='PartitionName=everything Nodes=ALL'

setup() {
    export CONTROLLER_MAY_BE_DOWN=1
    start_cluster --plain --nodes=first --conf=ClusterName=SandBox --conf=GresTypes=gpu
    sandbox stop-daemon first
    sandbox stop-daemon slurmctld
    grep -v '^NodeName=\|^PartitionName=' "$SLURM_CONF" >base
    sed -n 's/^NodeName=.* Port=\([0-9]*\).*/SlurmdPort=\1/p' "$SLURM_CONF" >>base
    cd ../etc || return
}

# As `snug check --cluster` prints them.
shown_by_slurm() {
    scontrol --all --future --oneliner show node | awk '{
        delete value
        for (i = 1; i <= NF; i++) if (split($i, pair, "=") == 2) value[pair[1]] = pair[2]
        printf "NodeName=%s", value["NodeName"]
        count = split("CPUTot CPUEfctv Sockets CoresPerSocket RealMemory MemSpecLimit Weight", keys, " ")
        for (i = 1; i <= count; i++) printf " %s=%s", keys[i], keys[i] in value ? value[keys[i]] : 0
        print " InService=" (value["State"] ~ /(^|\+)(DOWN|DRAIN|FAIL|FUTURE)/ ? "no" : "yes") }'
    scontrol --all --oneliner show partition | sed -En 's/ .* (TotalNodes=[0-9]+).*/ \1/p'
}

# compare VERDICT LINE...: both must find that slurm.conf, with these lines, "starts" or is "refused".
compare() {
    local slurms=refused ours=refused
    # The controller looks for every node at the sandbox's own port, where none listens.
    { cat ../work/base && printf '%s\n' "${@:2}"; } |
        sed '/^NodeName=DEFAULT/! s/^NodeName=.*/& NodeAddr=127.0.0.2/' >slurm.conf
    rm -rf ../state/*
    if sandbox start-daemon slurmctld 2>/dev/null; then
        slurms=$(shown_by_slurm | sort)
        sandbox stop-daemon slurmctld KILL
    fi
    if snug check --offline --cluster >../work/ours; then
        ours=$(grep -E '^(Node|Partition)Name=' ../work/ours | sort)
    fi
    if [[ $slurms != "$ours" ]]; then
        diff <(echo "$slurms") <(echo "$ours") | head -n 12
        grep -h 'error:' ../work/ours ../log/slurmctld.out | tail -n 4
        tail -n 2 ../log/slurmctld.out
        return 1
    fi
    [[ $slurms == refused ]] || slurms=starts
    assert_equal "${*:2}: $slurms" "${*:2}: $1"
}

# random_nodes SEED COUNT: with any choice of the keys that Slurm completes and corrects.
random_nodes() {
    awk -v seed="$1" -v count="$2" '
        function below(limit) { seed = seed * 16807 % 2147483647; return int(seed / 7) % limit }
        function maybe(key, odds, values,    all) {
            return below(odds) ? "" : " " key "=" all[1 + below(split(values, all, " "))] }
        BEGIN { for (i = 0; i < count; i++)
            print "NodeName=" (i > count / 2 && !below(15) ? "DEFAULT" : "n" i) \
                maybe("CPUs", 2, "1 2 4 6 8 12 16 0x10 010") maybe("Procs", 9, "4 8") maybe("Boards", 5, "0 1 2") \
                maybe("Sockets", 2, "0 1 2 4") maybe("SocketsPerBoard", 5, "1 2") \
                maybe("CoresPerSocket", 2, "0 1 2 3 4") maybe("ThreadsPerCore", 2, "1 2 4") \
                maybe("CoreSpecCount", 6, "1 2 99") maybe("CpuSpecList", 6, "0 0,1 1-2 0,3 500") \
                maybe("RealMemory", 2, "1000 64k 8K") maybe("MemSpecLimit", 5, "500 1k 100k") \
                maybe("Weight", 3, "0 7 2k UNLIMITED infinite") maybe("State", 7, "DOWN DRAIN FUTURE UNKNOWN FAIL") }'
}

@test "slurm.conf: nodes are completed and corrected as slurmctld does it" {
    for seed in 1 2; do
        mapfile -t nodes < <(random_nodes "$seed" 200)
        compare starts SelectType=select/linear SelectTypeParameters=CR_Memory "${nodes[@]}" "$ALL"
    done
    compare starts 'NodeName=DEFAULT Sockets=4' 'NodeName=a CPUs=6 Sockets=2 CoresPerSocket=4' \
        'NodeName=b SocketsPerBoard=2' 'NodeName=c' 'DownNodes=c State=DOWN Reason=fan' "$ALL"
    assert_contains "$(<../work/ours)" "NodeName=a CPUTot=8 "
    assert_contains "$(<../work/ours)" "NodeName=b CPUTot=2 "
}

@test "slurm.conf: what slurmctld dies of is an error" {
    compare refused NodeName=a 'PartitionName=p Nodes=a,b'
    assert_contains "$(<../work/ours)" "error: no NodeName= line defines node b"
    compare refused NodeName=a 'PartitionName=p Nodes=A'
    compare refused NodeName=a NodeName=a "$ALL"
    for setting in CPUs=1k RealMemory=8G Weight=-1; do
        compare refused "NodeName=a $setting" "$ALL"
    done
    verdict=$(slurm_since 23.02 && echo starts || echo refused)
    compare "$verdict" NodeName=a
    compare "$verdict" 'NodeName=a CPUs=2 Sockets=2 CoresPerSocket=4' "$ALL"
    compare refused NodeName=a 'NodeSet=s Nodes=b' 'PartitionName=p Nodes=s'
    compare starts 'NodeName=a Features=x,y' NodeName=b NodeName=c 'NodeSet=s Feature=y' 'NodeSet=t Nodes=b' \
        'PartitionName=DEFAULT Nodes=all' PartitionName=p 'PartitionName=q Nodes=s,t' 'PartitionName=r Nodes=""'
}

@test "slurm.conf: an Include leads to the same file" {
    mkdir parts
    echo 'NodeName=beside NodeAddr=127.0.0.2' >parts/nodes
    echo 'NodeName=top NodeAddr=127.0.0.2' | tee nodes >sandbox-sandbox.conf
    echo 'Include nodes' >parts/outer
    compare starts 'Include parts/outer' "$ALL"
    compare starts 'include %c-%c.conf # by name' "$ALL"
    compare refused NodeName=a 'Include parts/n*' "$ALL"
    assert_contains "$(<../work/ours)" "Slurm expands no wildcard"
}

@test "slurm.conf: the nodes and partitions of the examples in Slurm's source" {
    source=$(configured_slurm_source)
    mapfile -t examples < <(find "$source/etc" "$source/testsuite" -name 'slurm.conf*' -type f)
    # Slurm 26.05 has the fewest.
    ((${#examples[@]} >= 3))
    for example in "${examples[@]}"; do
        # Their addresses are replaced, as those are other people's.
        mapfile -t shape < <(grep -iE '^(NodeName|PartitionName|NodeSet)=' "$example" |
            sed -E 's/ (NodeAddr|NodeHostname|Port|Gres)=[^ ]*//gI' | while read -r first rest; do
            [[ $first == NodeName=*\[* ]] || { echo "$first $rest" && continue; }
            scontrol show hostnames "${first#*=}" | sed "s|.*|NodeName=& $rest|"
        done)
        ((${#shape[@]} == 0)) || compare starts "${shape[@]}" "$ALL"
    done
}
