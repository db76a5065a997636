#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# How much snug asks of cons_tres, counted in cons_tres's own debug lines and not in time.
# shellcheck disable=SC2154 # enqueue sets id

load cluster
load suspension

counted=(--nodes='n[1-6] CPUs=8' --conf=DebugFlags=SelectType --conf=SlurmctldDebug=verbose)
without_backfill=--conf=SchedulerParameters=bf_interval=-1
one_reservation=--conf=SchedulerParameters=bf_interval=1,bf_job_part_count_reserve=1

# offers JOB: the number of nodes in each evaluation of the job, a line each.
offers() {
    controller_log | sed -n "s/.*evaluating JobId=$1 on \([0-9]*\) nodes.*/\1/p"
}

@test "effort: a job that starts is tried on the nodes of its plan alone" {
    start_cluster "${counted[@]}" "$without_backfill"
    occupy n1=6 n2=6 n3=1 n5=5
    job=$(allocate -n 13)
    assert_equal "$(cpus_held "$job")" 7+6
    assert_equal "$(offers "$job" | xargs)" 2
}

@test "effort: a job that cannot start costs as many calls as under plain Slurm" {
    declare -a calls=()
    for plugins in --plain --plugins=job_submit,select; do
        start_cluster "${counted[@]}" "$without_backfill" "$plugins"
        occupy n1=6 n2=6 n3=6 n4=6 n5=6 n6=6
        run ! allocate -n 13
        calls+=("$(offers 7 | wc -l)")
    done
    ((calls[0] > 0))
    assert_equal "${calls[1]}" "${calls[0]}"
}

@test "effort: past the last reservation, backfill skips the full nodes and still fills the gaps" {
    start_cluster "${counted[@]}" "$one_reservation"
    occupy n1=8 n2=8 n3=8 n4=8 n5=7 n6=6 --time=60
    head=$(submit -n 48 --time=60)
    wait_until has_estimate "$head"
    too_big=$(submit -n 4 --time=10)
    small=$(submit -n 3 --time=10)
    wait_for RUNNING "$small"
    assert_equal "$(cpus_held "$small")" 2+1
    assert_equal "$(job_field "$too_big" State)" PENDING
    # Since its submission only the main scheduler, which offers all six nodes, has asked cons_tres.
    assert_equal "$(offers "$too_big" | tail -n +2 | grep -vx 6)" ""
}

@test "effort: past the last reservation, backfill still suspends for a job" {
    start_suspending "$one_reservation"
    launch N1 -n 4 -N 2 --time=60
    launch L1 -n 2 --time=60
    enqueue H1 -n 6 --time=60
    wait_until has_estimate "${id[H1]}"
    launch H2 -n 2 --time=10
    expect "N1=R L1=S H1=PD H2=R"
    assert_contains "$(scontrol show job "${id[H2]}")" Scheduler=Backfill
}

@test "effort: a later start takes one call, and is never later than under plain Slurm" {
    for plugins in --plain --plugins=job_submit,select; do
        start_cluster "${counted[@]}" "$without_backfill" "$plugins"
        export SLURM_TIME_FORMAT=%s
        began=$EPOCHSECONDS
        occupy n1=5 n3=2 n6=8 --time=100
        # Jobs with one limit may end a second apart, and the nodes of -n 16 depend on their order.
        occupy n2=4 --time=199
        occupy n3=6 --time=200
        occupy n1=3 n4=7 --time=300
        occupy n2=4 n5=3 --time=400
        occupy n4=1 n5=5 --time=500
        for request in -n{1,8,9,15,16,25,26,36,43,48} '-n2 -c6' '-n5 -c4' '-n14 -N2' '-n6 -N6' '-n9 --exclusive'; do
            # shellcheck disable=SC2086 # a request is several options
            start=$(sbatch --test-only $request --wrap=true 2>&1 | sed -n 's/.* to start at \([0-9]*\).*/\1/p')
            echo $(((start - began + 3000) / 6000))
        done >"$BATS_TEST_TMPDIR/hundreds-of-minutes$plugins"
    done
    paste "$BATS_TEST_TMPDIR"/hundreds-of-minutes--{plain,plugins*} | awk '{ print } $2 > $1 { exit 1 }'
    assert_equal "$(xargs <"$BATS_TEST_TMPDIR/hundreds-of-minutes$plugins")" "1 1 1 1 2 2 3 4 5 5 2 2 2 4 2"
    # The last call for -n 16 is cons_tres's simulation on the plan's nodes: an empty one and two gaps.
    assert_equal "$(offers 16 | tail -n 2 | xargs)" "3 3"
}

@test "effort: a job of whole nodes is tried on those alone, which are the ones that Slurm takes" {
    for plugins in --plain --plugins=job_submit,select; do
        start_cluster "${counted[@]}" --nodes='m[1-6] CPUs=8' "$without_backfill" "$plugins"
        occupy m4=1 n1=1 n4=1
        for request in -n9 -N3 '-N2 -n3' -n33 '-n5 --ntasks-per-node=2' '-n3 -c4'; do
            # shellcheck disable=SC2086 # a request is several options
            job=$(allocate --exclusive $request)
            scontrol --details show job "$job" | grep -E 'NumNodes|CPU_IDs'
            [[ $plugins == --plain ]] || assert_equal "$request: $(offers "$job" | xargs)" "$request: $(job_field "$job" NumNodes)"
            cancel "$job"
        done >"$BATS_TEST_TMPDIR/jobs$plugins"
    done
    diff "$BATS_TEST_TMPDIR"/jobs--{plain,plugins*}
}

@test "effort: whether a job can ever run is first asked of a few nodes, and then of all" {
    start_cluster "${counted[@]}" --nodes='m[1-24] CPUs=8 RealMemory=8000' "$without_backfill" \
        --conf='PartitionName=m Nodes=m[1-24]' --conf=SelectTypeParameters=CR_Core_Memory --conf=DefMemPerCPU=100
    job=$(submit -p m -n 13 --begin=now+1hour)
    assert_equal "$(offers "$job" | xargs)" 4
    # Each task needs the memory of a node, which its CPUs do not tell.
    job=$(submit -p m -n 8 --mem-per-cpu=6000 --begin=now+1hour)
    assert_equal "$(offers "$job" | xargs)" "2 24"
    run ! submit -p m -n 2 -c 9
    assert_contains "$output" "not available"
}

@test "effort: a start after an update of the partition or of a time limit goes by the new values" {
    start_cluster --nodes='n[1-3] CPUs=8' --conf='PartitionName=some Nodes=n1' "$without_backfill"
    export SLURM_TIME_FORMAT=%s
    first=$(allocate -p some -n 6 --time=100)
    scontrol update PartitionName=some Nodes='n[1-2]'
    assert_equal "$(cpus_held "$(allocate -p some -n 10 --time=300)")" 8+2
    scontrol update JobId="$first" TimeLimit=200
    starts_when_it_ends() {
        sbatch --test-only -p some -n 6 --wrap=true 2>&1 | grep -q " at $(job_field "$first" EndTime) "
    }
    wait_until starts_when_it_ends
}
