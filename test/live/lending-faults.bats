#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# LendGPUs: jobs that end and daemons that fail at each stage of a loan.
# shellcheck disable=SC2154 # enqueue sets id

load cluster
load suspension
load lending

STAGES=(asked lent recalled)

# reach STAGE: a new loan from job $low to job $high stays in that stage until go_on. N1 must have the other GPU.
reach() {
    low=L$((++round)) high=H$round
    launch_on_gpu "$low"
    [[ $1 != asked ]] || touch "$low.hold-checkpoint"
    [[ $1 != recalled ]] || touch "$low.hold-restore"
    enqueue_on_gpu "$high"
    if [[ $1 == asked ]]; then
        wait_until test -e "$low.in-checkpoint"
    else
        wait_until test -s "$high.pid"
    fi
    if [[ $1 == recalled ]]; then
        assert_finishes "$high"
        wait_until test -e "$low.in-restore"
    fi
    assert_equal "$(stage_of "$low")" "$1"
}

go_on() {
    rm -f "$low".hold-*
}

start_beside_other_gpu() {
    round=0
    start_lending "$@"
    launch N1 --gres=gpu:1
}

# at_each_stage COMMAND...: which both jobs must come through whole.
at_each_stage() {
    local stage
    for stage in "${STAGES[@]}"; do
        reach "$stage"
        echo "at stage $stage"
        "$@"
        go_on
        [[ $stage == recalled ]] || assert_finishes "$high"
        assert_finishes "$low"
    done
    assert_nothing_is_left
}

@test "loan: the victim is cancelled or requeued at each stage, and the preemptor has the GPU" {
    start_beside_other_gpu
    for command in scancel 'scontrol requeuehold'; do
        for stage in "${STAGES[@]}"; do
            reach "$stage"
            $command "${id[$low]}"
            [[ $stage == recalled ]] || assert_finishes "$high"
            wait_until is_done_lending
            refute_contains "$(scontrol show job "${id[$low]}")" AdminComment
            finish "$low"
        done
    done
    assert_nothing_is_left
}

@test "loan: the preemptor is cancelled, held or requeued at each stage, and the victim goes on" {
    start_beside_other_gpu
    for event in 'asked scancel' 'asked scontrol hold' 'lent scancel' 'lent scontrol requeuehold'; do
        reach "${event%% *}"
        ${event#* } "${id[$high]}"
        wait_for_output 0 eval "stage_of $low | grep -c 'asked\|lent' || true"
        go_on
        assert_finishes "$low"
        finish "$high"
    done
    assert_nothing_is_left
}

@test "loan: either job reaches its time limit" {
    start_lending
    launch_on_gpu L1
    launch N1 --gres=gpu:1
    launch_on_gpu H1 --time=5
    finish N1
    launch_on_gpu L2 --time=5
    touch L2.hold-checkpoint
    enqueue_on_gpu H2
    wait_until test -e L2.in-checkpoint
    scontrol update JobId="${id[H1]}" EndTime=now+1
    scontrol update JobId="${id[L2]}" EndTime=now+1
    wait_for TIMEOUT "${id[H1]}"
    wait_for TIMEOUT "${id[L2]}"
    assert_finishes H2
    assert_finishes L1
    assert_nothing_is_left
}

@test "loan: it comes through a reconfigure at each stage" {
    start_beside_other_gpu
    at_each_stage reconfigure
}

@test "loan: it comes through a killed controller at each stage" {
    start_beside_other_gpu
    # These releases do not start unless the former controller has saved all its files once.
    ! slurm_since 25.05 || restart_controller
    kill_once_saved() {
        wait_until grep -qa "stage=$(stage_of "$low") request=[0-9]* for=${id[$high]} " ../state/job_state
        wait_until has_sent_all
        slurm_since 24.11 || wait_until has_recorded_all
        sandbox stop-daemon slurmctld KILL
        sandbox start-daemon slurmctld
        wait_until nodes_respond
    }
    at_each_stage kill_once_saved
}

@test "loan: it comes through a restart of slurmd, or a killed snug-lend, at each stage" {
    start_beside_other_gpu
    restart_node() {
        local -a programs
        sandbox stop-daemon n1
        sandbox start-daemon n1
        mapfile -t programs < <(pgrep -f "^$SNUG_SANDBOX/snug/lib/snug-lend ${id[$low]} ")
        kill -KILL "${programs[@]}"
    }
    at_each_stage restart_node
}

@test "loan: a backup controller takes it over" {
    export CONTROLLER_MAY_BE_DOWN=1
    start_beside_other_gpu --backup --conf=SlurmctldTimeout=20
    reach lent
    wait_until has_sent_all
    slurm_since 24.11 || wait_until has_recorded_all
    scontrol takeover
    wait_until grep -q 'Running as primary controller' ../log/backup.log
    assert_finishes "$high"
    assert_finishes "$low"
    run ! allocate --gres=gpu:2
    allocate --gres=gpu:1 --mem=7500
}

@test "loan: a person may suspend the victim while its GPU is being copied" {
    start_beside_other_gpu
    reach asked
    scontrol suspend "${id[$low]}"
    wait_for_output T kernel_states "$low"
    go_on
    assert_logged 'it has been suspended or resumed by hand'
    finish "$high"
    scontrol resume "${id[$low]}"
    assert_finishes "$low"
    assert_nothing_is_left
}

@test "loan: once snug is removed, snug resume brings the lender back" {
    start_lending
    launch N1 --gres=gpu:1
    launch_on_gpu L1 -n 1
    launch_on_gpu H1 -n 1
    sed -i -E '/^(PluginDir|JobSubmitPlugins|PreemptType|PreemptMode)=/d' "$SLURM_CONF"
    : >../etc/plugstack.conf
    restart_controller
    sandbox stop-daemon n1
    sandbox start-daemon n1
    run -1 snug resume
    assert_equal "$output" "Job ${id[L1]} waits for the cores or the GPU of job ${id[H1]}."
    assert_finishes H1
    snug resume --wait
    run ! allocate --gres=gpu:1
    assert_finishes L1
}
