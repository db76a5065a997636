#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What suspension costs: its bound, advice on it, its price in the reports, and Slurm's side effects.
# shellcheck disable=SC2154 # enqueue sets id

load cluster
load suspension

reported() {
    snug report ../log/slurmctld.log --json | jq -c "$1"
}

node_state() {
    sinfo --noheader --nodes="$1" --format=%T
}

# outlast SECONDS EPOCH
outlast() {
    wait_until eval "((EPOCHSECONDS > $2 + $1))"
}

@test "collateral: a small job leaves a wide one alone, is told why, and a wider one may stop it" {
    config_file snug.conf MaxCollateral=50%+1 'QOS=mid MaxCollateral=unlimited'
    start_suspending
    launch L1 -n 6 --time=30
    enqueue H1 -n 3 --time=5
    expect_lasting "L1=R H1=PD"
    assert_waits_for H1 MaxCollateral
    assert_contains "$(snug why "${id[H1]}")" \
        "It waits for the setting MaxCollateral: it may stop 5 cores, and job ${id[L1]} has 6."
    wait_for_output "$(job_field "${id[L1]}" EndTime)" job_field "${id[H1]}" StartTime
    assert_equal "$(snug status --json | jq -c '[.by_qos[] | .qos, .jobs]')" '["high",1]'
    finish H1
    launch H2 -n 4
    expect "L1=S H2=R"
    finish H2
    expect "L1=R"
    launch M1
    expect "L1=S M1=R"
    assert_no_miscounts
}

@test "advice: names the victims and their cost once, beside any PreemptType, and stops nobody" {
    config_file snug.conf Mode=advise 'QOS=mid MaxCollateral=1'
    for preemption in preempt/none:OFF preempt/snug:REQUEUE preempt/qos:REQUEUE; do
        start_cluster --accounting --plugins=job_submit,select,spank,preempt --nodes='n[1-2] CPUs=2 RealMemory=8000' \
            --conf=PreemptType="${preemption%:*}" --conf=PreemptMode="${preemption#*:}"
        add_qos_levels
        launch L1 -n 4 --mem=3000
        if [[ $preemption != */qos:* ]]; then
            enqueue M1
            assert_logged "JobId=${id[M1]} action=wait mode=advise rule=MaxCollateral "
            finish M1
        fi
        enqueue H1 --time=2:00:00
        if [[ $preemption == */qos:* ]]; then
            wait_for RUNNING "${id[H1]}"
        else
            expect_lasting "L1=R H1=PD"
            refute_contains "$(scontrol show job)" action=
        fi
        assert_equal "$(count_logged "JobId=${id[L1]} action=suspend mode=advise for=${id[H1]} node=n1 held=3000M \
budget=8000M cores=4 collateral=3 limit=7200s reason=\"QOS high preempts low\"")" 1
        assert_equal "$(reported '.advised | [.actions.suspend, .cores_stopped, .collateral, .idle_core_hours + 0]')" \
            "[1,4,3,6]"
        assert_contains "$(snug report ../log/slurmctld.log)" "would have stopped 4 cores, 3 of them beyond"
        assert_equal "$(reported .enforced.actions)" "{}"
    done
    assert_equal "$(reported '[.advised.by_qos[].qos]')" '["high"]'
}

@test "costs: fair-share charges a suspension, sacct does not, and the report gives the difference" {
    start_suspending --conf=PriorityDecayHalfLife=0 --conf=PriorityUsageResetPeriod=NONE
    sacctmgr -Q -i add account guests QOS=low,normal
    sacctmgr -Q -i add user "$(id -un)" Account=guests
    wait_until sbatch --test-only --account=guests --wrap=true
    export SLURM_TIME_FORMAT=%s
    launch L1 -n 6 --account=guests
    launch H1
    assert_equal "$(node_state n3)" allocated
    assert_equal "$(snug status --json | jq -c '[.nodes[].idle_cores_kept]')" "[1,2,2]"
    assert_contains "$(snug status)" "n3 keeps 2 idle cores for suspended jobs"
    outlast 4 "$(job_field "${id[H1]}" StartTime)"
    finish H1
    expect L1=R
    finish L1

    accounted() { sacct --noheader --parsable2 --allocations --jobs="${id[L1]}" --format="$1"; }
    is_accounted() { [[ $(accounted State) == CANCELLED* ]]; }
    wait_until is_accounted
    whole=$((6 * ($(accounted End) - $(accounted Start))))
    refund=$(reported '.enforced.refunds[] | select(.account == "guests") | .core_hours * 3600 | round')
    ((refund >= 6 * 4))
    charged=$(sshare --noheader --parsable2 --accounts=guests --format=RawUsage | head -n 1)
    # Each of them reads the clock for itself.
    is_near() { ((($1 - $2) ** 2 <= 6 ** 2)) || assert_equal "$@"; }
    is_near "$charged" "$whole"
    is_near "$(accounted CPUTimeRAW)" "$((whole - refund))"
    idle=$(reported '.enforced.idle_core_hours * 3600 | round')
    ((idle >= 5 * 3 && idle <= refund))
    assert_equal "$(reported '[.enforced.by_qos[] | .qos, .jobs]')" '["high",1,"low",1]'
    assert_contains "$(snug report ../log/slurmctld.log)" $'charged to suspended jobs:\n  guests '
}

@test "costs: a victim is refunded across a restart, and if it is cancelled while suspended" {
    start_suspending --nodes='n1 CPUs=2'
    export SLURM_TIME_FORMAT=%s
    launch L1
    launch L2
    launch H1 -n 2
    outlast 2 "$(job_field "${id[H1]}" StartTime)"
    restart_controller
    finish L1
    finish H1
    expect L2=R
    finish L2
    costs=$(sed -En 's/.*JobId=([0-9]+) action=cost cpus=1 after=([2-9]|[0-9]{2,3})s .*reason=("[^"]*").*/\1 \3/p' ../log/slurmctld.log)
    assert_equal "$costs" "${id[L1]} \"it has ended while it was suspended\""$'\n'"${id[L2]} \"it has resumed\""
    assert_equal "$(count_logged action=cost)" 2
}

@test "victim: its owner learns when it resumes, and dependants and reservations wait that much longer" {
    start_suspending --nodes='n1 CPUs=2'
    export SLURM_TIME_FORMAT=%s
    launch L1 -n 2 --time=30
    enqueue L2 --dependency="afterany:${id[L1]}"
    launch H1 --time=20
    launch M1 --time=60
    enqueue N1 -n 2
    expect_lasting "L1=S L2=PD H1=R M1=R N1=PD"
    resumes_by=$(job_field "${id[M1]}" EndTime)
    assert_equal "$(snug why "${id[L1]}" --json | jq -c '.jobs[] | [.suspended_for, .resumes_by]')" \
        "[${id[H1]},$resumes_by]"
    since=$(snug why "${id[L1]}" --json | jq .jobs[].suspended_since)
    assert_contains "$(scontrol show job "${id[L1]}")" "SuspendTime=$since "
    assert_contains "$(snug why "${id[L1]}")" "It should resume by $(date -d "@$resumes_by" +%FT%T), unless"
    time_left=$(($(job_field "${id[L1]}" EndTime) - since))
    wait_for_output "$((resumes_by + time_left))" job_field "${id[N1]}" StartTime
    assert_equal "$(job_field "${id[L2]}" Reason)" Dependency
    finish N1
    finish H1
    finish M1
    expect "L1=R L2=PD"
    finish L1
    expect L2=R
}

@test "side effects: after a reconfigure during a suspension, the node still reboots on request" {
    start_suspending --nodes='n1 CPUs=2' --conf=RebootProgram=/bin/true
    launch L1 -n 2
    launch H1
    reconfigure
    finish H1
    expect L1=R
    finish L1
    scontrol reboot n1
    is_rebooting() { [[ $(scontrol show node n1) == *REBOOT_ISSUED* ]]; }
    wait_until is_rebooting
}
