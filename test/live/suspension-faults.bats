#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Suspension when signals are lost, daemons die, and people step in.
# shellcheck disable=SC2154 # enqueue sets id

load cluster
load layout
load suspension

@test "faults: bursts of very short high jobs leave nobody frozen" {
    start_suspending
    for name in L1 L2 L3; do launch "$name" -n 2; done
    for _ in 1 2 3; do
        for _ in {1..4}; do srun --quiet --qos=high -N 3 -n 6 true; done
        expect "L1=R L2=R L3=R"
    done
    launch H1 -n 6
    wait_for_output "T T T" kernel_states L1 L2 L3
    finish H1
    wait_for_output "S S S" kernel_states L1 L2 L3
    assert_equal "$(states)" "L1=R L2=R L3=R"
}

@test "faults: a slurmd that is down at the resume, or at the suspension, is told when it is back" {
    start_suspending --nodes='n[1-2] CPUs=2' --conf=MessageTimeout=3
    launch L1 -n 4
    launch H1 -w n2
    wait_for_output T kernel_states L1
    sandbox stop-daemon n1
    finish H1
    expect L1=R
    wait_until eval '! nodes_respond'
    assert_equal "$(kernel_states L1)" T
    sandbox start-daemon n1
    wait_for_output S kernel_states L1

    sandbox stop-daemon n1
    launch H2 -w n2
    expect "L1=S H2=R"
    assert_equal "$(kernel_states L1)" S
    sandbox start-daemon n1
    wait_for_output T kernel_states L1
}

@test "faults: a controller that died before it saved a decision thaws the victim" {
    start_suspending --nodes='n1 CPUs=2'
    launch L1 -n 2
    restart_controller
    cp -r ../state before
    launch H1
    wait_for_output T kernel_states L1
    sandbox stop-daemon slurmctld KILL
    cp before/job_state ../state
    sandbox start-daemon slurmctld
    expect L1=R
    wait_for_output S kernel_states L1
}

signals_for() {
    grep -ciE "_rpc_suspend_job.* jobid=${id[$1]}[ _].*action=" ../log/slurmd-n1.log
}

@test "faults: a restart signals only the jobs on its list, and without a whole list all that could be victims" {
    start_suspending --nodes='n1 CPUs=4' --conf=SlurmdDebug=debug
    launch L1 -n 2
    launch L2 -n 2
    launch H1
    expect "L1=S L2=R H1=R"
    assert_equal "$(sort -u ../state/snug.signalled | xargs)" "${id[L1]} v=1"
    sandbox stop-daemon slurmctld
    echo "${id[H1]}" >>../state/snug.signalled
    sandbox start-daemon slurmctld
    # All go out together.
    wait_for_output 1 signals_for H1
    wait_until has_sent_all
    assert_equal "$(signals_for L2)" 0
    sandbox stop-daemon slurmctld
    printf 12 >>../state/snug.signalled
    sandbox start-daemon slurmctld
    wait_for_output 1 signals_for L2
}

@test "faults: once a victim has been told often enough, the signals end and its line is dropped" {
    start_suspending --nodes='n1 CPUs=2' --conf=SlurmdDebug=debug --conf=MessageTimeout=3
    launch L1 -n 2
    # Two more lines than are needed, so that the file shows when no signal is due any more.
    for name in H1 H2 H3; do
        launch "$name"
        [[ $name == H3 ]] || { finish "$name" && expect L1=R; }
    done
    SNUG_PATIENCE=$((${SNUG_PATIENCE:-60} + 60)) wait_for_output "v=1 ${id[L1]}" xargs -a ../state/snug.signalled
    assert_equal "$(states) $(kernel_states L1)" "L1=S H3=R T"
}

@test "faults: a suspension survives reconfigure and restart, and ends while the controller is down" {
    start_suspending
    launch L1 -n 6
    launch H1 --wrap='echo $$ >H1.pid; until [ -e go ]; do sleep 0.1; done'
    enqueue L2
    reconfigure
    expect_lasting "L1=S H1=R L2=PD"
    restart_controller
    expect_lasting "L1=S H1=R L2=PD"
    sandbox stop-daemon slurmctld
    touch go
    sandbox start-daemon slurmctld
    expect_lasting "L1=R L2=PD"
    wait_for_output S kernel_states L1
    assert_no_miscounts
}

@test "faults: a victim or a preemptor is cancelled, requeued or loses a node" {
    start_suspending --nodes='n[1-4] CPUs=2'
    launch L1 -n 2 -w n1
    launch L2 -n 2 -w n2
    launch L3 -n 4 --no-kill
    launch H1 -n 8
    finish L1
    scontrol requeuehold "${id[L2]}"
    expect "L2=PD L3=S H1=R"
    scontrol update NodeName=n4 State=DOWN Reason=test
    expect "L2=PD L3=R H1=PD"
    wait_for_output S kernel_states L3
    finish H1

    outlast_revoked_credential
    scontrol update JobId="${id[L2]}" StartTime=now
    scontrol release "${id[L2]}"
    expect "L2=R L3=R"
    refute_contains "$(scontrol show job "${id[L2]}")" suspen
    launch H2 -n 6
    scontrol requeuehold "${id[H2]}"
    expect "L2=R L3=R H2=PD"
    assert_no_miscounts
}

@test "faults: a person's own suspend, resume and hold" {
    start_suspending --nodes='n[1-2] CPUs=2'
    launch L1 -n 2
    launch L2 -n 2
    launch H1 -n 4
    run scontrol resume "${id[L1]}"
    assert_contains "$output" "Requested nodes are busy"
    scontrol suspend "${id[L1]}"
    finish H1
    expect "L1=S L2=R"
    scontrol resume "${id[L1]}"
    expect "L1=R L2=R"
    assert_logged 'reason="resumed by hand"'

    # A hold, before the suspension or during it, is no suspension by hand.
    scontrol hold "${id[L1]}"
    launch H2 -n 4
    scontrol hold "${id[L2]}"
    enqueue L3
    scontrol suspend "${id[H2]}"
    wait_for_output "T T T" kernel_states L1 L2 H2
    expect_lasting "L1=S L2=S H2=S L3=PD"
    scontrol resume "${id[H2]}"
    finish H2
    expect "L1=R L2=R L3=PD"
    wait_for_output "S S" kernel_states L1 L2
    assert_no_miscounts
}

@test "faults: a victim that launches late, after a long Prolog, is stopped then" {
    # shellcheck disable=SC2016 # for the Prolog's shell
    printf '#!/bin/sh\n[ "$SLURM_JOB_ID" != "$(cat %s/late)" ] || until [ -e %s/go ]; do sleep 0.5; done\n' \
        "$BATS_TEST_TMPDIR" "$BATS_TEST_TMPDIR" >"$BATS_TEST_TMPDIR/prolog"
    chmod +x "$BATS_TEST_TMPDIR/prolog"
    start_suspending --nodes='n1 CPUs=2' --conf=Prolog="$BATS_TEST_TMPDIR/prolog" --conf=BatchStartTimeout=300 \
        --conf=SlurmdDebug=debug2
    enqueue L1 -n 2 --hold
    echo "${id[L1]}" >"$BATS_TEST_TMPDIR/late"
    scontrol release "${id[L1]}"
    expect L1=R
    launch H1 -n 2
    all_first_repeats_are_over() { (($(grep -c 'No steps in .* to suspend' ../log/slurmd-n1.log) >= 4)); }
    SNUG_PATIENCE=120 wait_until all_first_repeats_are_over
    touch "$BATS_TEST_TMPDIR/go"
    wait_until test -s L1.pid
    wait_for_output T kernel_states L1
}

@test "faults: a node's late suspension does not freeze the next run of a requeued victim" {
    start_suspending --nodes='n[1-2] CPUs=2' --conf=SlurmdDebug=debug2
    # The second run outlasts the two seconds that a suspension takes.
    # shellcheck disable=SC2016 # for the job's shell
    launch L1 -N 2 -n 2 --requeue \
        --wrap='echo $$ >L1.pid; [ -n "$SLURM_RESTART_COUNT" ] || exec sleep 3600; sleep 4'
    launch H1 -N 1 -n 2 -w n2
    # Nothing of L1 runs on n2, which therefore waits for a launch to suspend.
    wait_until grep -q "wait for launch of .* before suspending" ../log/slurmd-n2.log
    scontrol requeue "${id[L1]}"
    finish H1
    wait_for PENDING "${id[L1]}"
    scontrol update JobId="${id[L1]}" ReqNodeList=n2 NumNodes=1 StartTime=now
    wait_for COMPLETED "${id[L1]}"
}

@test "faults: an MPI job on two nodes goes on to the right answer" {
    has_openmpi_4 || skip "Open MPI 5 refuses loopback"
    start_suspending --nodes='n[1-2] CPUs=2'
    mpicc -o sums "$SNUG_ROOT/test/live/mpi_sums.c"
    write_mpirun
    enqueue L1 -n 4 --output=answer --wrap='OMPI_MCA_btl=self,tcp OMPI_MCA_pml=ob1 OMPI_MCA_mpi_yield_when_idle=1 ./mpirun ./sums'
    wait_until test -s sums.pid
    launch H1 -n 2
    wait_for_output T kernel_states sums
    finish H1
    expect L1=R
    touch sums.stop
    wait_for COMPLETED "${id[L1]}"
    assert_contains "$(cat answer)" "4 ranks: every sum was right"
}
