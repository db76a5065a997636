#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `snug bind`, which needs no cluster.

load node

setup() {
    xml=$BATS_TEST_TMPDIR/machine.xml
    hardware_with_gpus >"$xml"
}

# plan MACHINE OPTION...: the tasks' lines on a recorded machine, without their numbers.
plan() {
    snug bind --topology="$SNUG_DATA/topologies/$1.xml" "${@:2}" | cut -d' ' -f2- | paste -sd/
}

@test "snug bind: prints a line a task, or JSON" {
    run -0 snug bind --topology="$xml" --tasks=2 --cpus=1-3
    assert_equal "$output" $'task=0 cpus=1 mems=0 threads=1\ntask=1 cpus=2-3 mems=1 threads=2'
    assert_equal "$(snug bind --topology="$xml" --tasks=2 --gpus=0-1 --json | jq -c '.tasks[0]')" \
        '{"task":0,"cpus":"2-3","mems":"1","threads":2,"gpus":"0"}'
    assert_equal "$(snug bind --topology="$xml" --tasks=2 --gpus=0-1 | tail -n 1)" 'task=1 cpus=0-1 mems=0 threads=2 gpus=1'
    assert_contains "$(snug bind --tasks=1)" "threads=$(hwloc-calc --number-of core all)"
}

@test "snug bind: draws the machine, in colour only on a terminal" {
    run -0 snug bind --topology="$xml" --tasks=2 --cpus=1-3 --bind=linear:2 --draw
    assert_equal "$(tail -n +4 <<<"$output" | head -n 6)" "socket 0
  NUMA 0    core  0  1
            task  .  -
socket 1
  NUMA 1    core  0  1
            task  0  1"
    run -0 env -u NO_COLOR script --quiet --return \
        --command "$SNUG_BUILD/bin/snug bind --topology=$xml --tasks=2 --draw" /dev/null </dev/null
    assert_contains "$output" $'\e[32m1\e[0m'
}

@test "snug bind: reads a topology as editors save it, with either of hwloc's XML readers" {
    { printf '\xef\xbb\xbf\r\n' && sed 's/$/\r/' "$xml" && echo; } >"$xml.saved"
    for reader in 0 1; do
        assert_equal "$(HWLOC_LIBXML=$reader snug bind --topology="$xml.saved" --tasks=2)" \
            "$(snug bind --topology="$xml" --tasks=2)"
    done
}

@test "snug bind: names the cause of each error" {
    refused() {
        run "-$1" snug bind --topology="$xml" --tasks=1 "${@:3}"
        assert_contains "$output" "$2"
    }
    refused 2 '--tasks: "0" is not a whole number from 1 to 65535' --tasks=0
    refused 2 '--cpus: cannot read "3-" as a list' --cpus=3-
    refused 2 '--bind: "tight" is not one of' --bind=tight
    refused 2 'unexpected argument "x"' x
    refused 2 'either --draw or --json' --draw --json
    refused 1 'the machine has no online CPU 4-5' --cpus=2-5
    refused 1 "core 2,0 is not the step's" --bind=explicit:2,0
    refused 1 'there is no GPU 2: the PCI bus has 2 GPUs' --gpus=2
    refused 1 'No such file' --topology="$xml.missing"
    refused 1 'Is a directory' --topology=/
    refused 1 'at most 16 MB' --topology=/dev/zero
    refused 1 'hwloc cannot read it as a topology' --topology=<(head -c 900 "$xml")
    refused 1 'the file is empty' --topology=/dev/null
    refused 1 'is it compressed' --topology=<(gzip <"$xml")
    run -2 snug bind
    assert_contains "$output" "give --tasks=N"
}

@test "snug bind: the planner keeps its promises on every recorded machine" {
    need_topologies
    make -s -C "$SNUG_BUILD" test/unit/bind_machines_test
    made_up=$(SNUG_DATA=/ "$SNUG_BUILD/test/unit/bind_machines_test" | grep -oP 'Checks: \K\d+')
    SNUG_DATA=$SNUG_DATA run -0 "$SNUG_BUILD/test/unit/bind_machines_test"
    assert_contains "$output" "100%: Checks: $(($(find "$SNUG_DATA/topologies" -name '*.xml' | wc -l) + made_up)),"
}

@test "snug bind: what is peculiar to each recorded machine" {
    need_topologies
    assert_equal "$(plan epyc-naples-8numa --tasks=2 --cpus=44-47,92-95)" \
        "cpus=44-45,92-93 mems=7 threads=2/cpus=46-47,94-95 mems=7 threads=2"
    assert_equal "$(plan broadwell-smt2-gpu --tasks=1 --bind=linear:4)" "cpus=0-3,36-39 mems=0 threads=4"
    assert_equal "$(plan cascadelake-interleaved --tasks=2 --cpus=0-3)" \
        "cpus=0,2 mems=0 threads=2/cpus=1,3 mems=0 threads=2"
    # Neither MCDRAM nor GPU memory is preferred.
    assert_equal "$(plan knl-snc4-flat --tasks=4 --threads=16 | grep -o 'mems=[^/]*' | xargs)" \
        "mems=0 threads=18 mems=1 threads=18 mems=2 threads=16 mems=3 threads=16"
    assert_equal "$(plan power9-smt4-cpuless-numa --tasks=2)" \
        "cpus=8-87 mems=0 threads=20/cpus=96-175 mems=8 threads=20"
    # CPUs whose own memory is not allowed.
    assert_equal "$(plan opteron-disallowed --tasks=1 --cpus=0-1)" "cpus=0-1 mems=1-4 threads=2"
    # The file lists its GPUs out of bus order, in which they are at NUMA nodes 3, 1, 7 and 5.
    assert_equal "$(plan sapphirerapids-snc4-gpu --tasks=8 --gpus=0-3 | grep -o 'mems=[^ ]*' | sed -n '1~2p' | xargs)" \
        "mems=3 mems=1 mems=7 mems=5"
    # GPUs at four of eight NUMA nodes: all of the step's cores are used, or those beside the GPUs.
    assert_equal "$(plan epyc-naples-8numa --tasks=8 --gpus=0-3 | grep -o 'mems=[^ ]*' | xargs)" \
        "mems=1 mems=0 mems=2 mems=3 mems=5 mems=4 mems=7 mems=6"
    assert_equal "$(plan epyc-naples-8numa --tasks=8 --gpus=0-3 --cpus=6-17,30-35,42-47 | grep -o 'mems=[^ ]*' | xargs)" \
        "mems=1 mems=1 mems=2 mems=2 mems=5 mems=5 mems=7 mems=7"
}
