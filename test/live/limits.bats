#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The sizes in docs/commands.md of what only the command reads, each at its limit and one past it.

load cluster

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    echo NodeName=n1 >slurm.conf
}

blanks() {
    head -c "$1" /dev/zero | tr '\0' ' '
}

# The trace is opened only once slurm.conf has been read.
assert_reads_slurm_conf() {
    assert_refuses_slurm_conf "absent.swf: No such file"
}

assert_refuses_slurm_conf() {
    run -1 snug replay absent.swf --slurm-conf=slurm.conf
    assert_contains "$output" "$1"
}

@test "limits: a line of a log, a trace or slurm.conf" {
    too_long=":2: the line is longer than the limit of 1048576 bytes"
    for ending in $'\n' $'\r\n' ''; do
        { echo NodeName=n1 && blanks $((1 << 20)) && printf %s "$ending"; } >slurm.conf
        assert_reads_slurm_conf
        snug report slurm.conf
    done
    printf ' ' >>slurm.conf
    assert_refuses_slurm_conf "slurm.conf$too_long"
    run -1 snug report slurm.conf
    assert_contains "$output" "slurm.conf$too_long"

    # A line without end is refused too, so nothing waits for the rest of it.
    run -1 snug replay - --nodes=1 --cores-per-node=1 < <(echo && tr '\0' 1 </dev/zero)
    assert_contains "$output" "-$too_long"
}

@test "limits: the size of slurm.conf" {
    { blanks $(((1 << 20) - 1)) && echo; } >line
    for _ in {1..64}; do cat line; done >>slurm.conf
    truncate --size=64M slurm.conf
    assert_reads_slurm_conf
    echo >>slurm.conf
    assert_refuses_slurm_conf "the file is larger than the limit of 67108864 bytes"
}

@test "limits: the files that slurm.conf includes, and their depth" {
    mkdir parts
    touch parts/{1..4095}
    printf 'Include %s\n' parts/* >>slurm.conf
    assert_reads_slurm_conf
    touch parts/more
    echo 'Include parts/more' >>slurm.conf
    assert_refuses_slurm_conf "parts/more: more than the limit of 4096 files"

    printf 'NodeName=n1\nInclude parts/1\n' >slurm.conf
    for depth in {1..15}; do
        echo "Include $PWD/parts/$((depth + 1))" >"parts/$depth"
    done
    assert_reads_slurm_conf
    echo 'Include parts/17' >parts/16
    assert_refuses_slurm_conf "parts/17: includes are nested deeper than the limit of 16"
}

@test "limits: nodes and partitions" {
    printf 'PartitionName=p%d\n' {1..1024} >>slurm.conf
    assert_reads_slurm_conf
    echo PartitionName=more >>slurm.conf
    assert_refuses_slurm_conf "slurm.conf:1026: more than the limit of 1024 partitions"

    printf 'NodeName=r%dn[1-50000]\n' {1..20} >slurm.conf
    assert_reads_slurm_conf
    echo NodeName=more >>slurm.conf
    assert_refuses_slurm_conf "slurm.conf:21: more than the limit of 1000000 nodes"
    echo 'NodeName=a[1-9999]b[1-9999]c[1-9999]' >slurm.conf
    assert_refuses_slurm_conf "is more than the limit of 1000000 nodes"
}

@test "limits: a topology file" {
    lstopo-no-graphics --input 'core:2 pu:1' --of xml small.xml
    { blanks $(((16 << 20) - $(stat --format=%s small.xml))) && cat small.xml; } >host.xml
    assert_equal "$(snug bind --tasks=2 --topology=host.xml)" "$(snug bind --tasks=2 --topology=small.xml)"
    snug bind --tasks=2 --topology=host.xml
    echo >>host.xml
    run ! snug bind --tasks=2 --topology=host.xml
    assert_contains "$output" "a topology may have at most 16 MB"
}

@test "limits: a node whose RealMemory is 0 limits no job's memory in a replay" {
    printf '%s\n' SelectTypeParameters=CR_Core_Memory 'NodeName=n1 CPUs=4 RealMemory=0' >slurm.conf
    echo '1 0 0 500 4 -1 -1 4 600 204800 1 1 1 -1 -1 -1 -1 -1' >trace.swf
    run -0 snug replay trace.swf --slurm-conf=slurm.conf --json
    assert_equal "$(jq -c '[.jobs, (.policies[].mean_wait | . + 0)]' <<<"$output")" '[1,0,0,0,0]'
}
