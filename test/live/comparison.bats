#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The same seeded random cluster states and requests, on plain Slurm and with snug.
# SNUG_SEED and SNUG_ROUNDS give other and longer runs.

load cluster

# Prints "REQUEST|NODES|SWITCHES|CPUS" for each request, with no nodes if it cannot start. The
# first letter of a node's name is its switch.
play() {
    local round node request job
    local -a extras=('' '' '' '-c2' '--mem-per-cpu=1500' '--mem=3000' '-N3' '--gpus=2' '--gpus-per-task=1')
    RANDOM=${SNUG_SEED:-2026}
    for ((round = 0; round < ${SNUG_ROUNDS:-5}; round++)); do
        for node in $(scontrol show hostnames 'a[1-3],b[1-3],c[1-2]'); do
            ((RANDOM % 4 == 0)) || occupy "$node=$((1 + RANDOM % 8))" --mem=$((500 + RANDOM % 5000))
        done
        for _ in {1..10}; do
            request="-n$((3 + RANDOM % (1 + RANDOM % 36))) ${extras[RANDOM % ${#extras[@]}]}"
            # shellcheck disable=SC2086 # the words are options
            if job=$(allocate $request 2>/dev/null); then
                cpus_by_node "$job" | awk -v request="$request" '
                    { cpus += $2; switches += !seen[substr($1, 1, 1)]++ }
                    END { print request "|" NR "|" switches "|" cpus }'
                cancel "$job"
            else
                echo "$request|0|0|0"
            fi
        done
        cancel_all
    done
}

# compare COLUMN SANDBOX-OPTION...: snug starts whatever plain Slurm starts, with no more of COLUMN.
compare() {
    local column=$1
    shift
    config_file gres.conf 'Name=gpu File=/dev/null' 'Name=gpu File=/dev/zero'
    set -- --nodes='a[1-3],b[1-3],c[1-2] CPUs=8 RealMemory=8000 Gres=gpu:2' --conf=GresTypes=gpu \
        --conf=SelectTypeParameters=CR_Core_Memory --conf=DefMemPerCPU=100 "$@"
    start_cluster --plain "$@"
    play >"$BATS_TEST_TMPDIR/plain" 3>&- &
    plain=$!
    start_cluster "$@"
    play >"$BATS_TEST_TMPDIR/snug"
    wait "$plain"
    # Slurm 22.05 may start a -c job on too few CPUs, and so on too few nodes; that is no yardstick.
    paste -d'|' "$BATS_TEST_TMPDIR"/{plain,snug} | awk -F'|' -v column="$column" '
        { needed = substr($1, 3) * ($1 ~ /-c2/ ? 2 : 1) }
        $1 != $5 || ($2 && !$6) { print "did not start: " $0; bad++ }
        $2 && $4 >= needed && $(column + 4) > $column { print "spread further: " $0; bad++ }
        $2 && $4 >= needed && $8 != needed { print "wrong CPU count: " $0; bad++ }
        { started += $2 > 0; tighter += $6 && $6 < $2 }
        END {
            print NR " requests; plain Slurm started " started ", and snug used fewer nodes for " tighter
            exit bad || started < NR / 3 || !tighter
        }'
}

@test "comparison: whatever starts on plain Slurm starts with snug, on no more nodes" {
    compare 2
}

@test "comparison: under topology/tree, on no more switches" {
    config_file topology.conf 'SwitchName=a Nodes=a[1-3]' 'SwitchName=b Nodes=b[1-3]' \
        'SwitchName=c Nodes=c[1-2]' 'SwitchName=top Switches=a,b,c'
    compare 3 --conf=TopologyPlugin=topology/tree
}
