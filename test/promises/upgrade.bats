#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A controller's state that was saved under release 0.1.0 comes up under the new plugins.
# shellcheck disable=SC2016,SC2154 # jobs expand their own variables; enqueue sets id

load releases
load ../live/suspension

# L1 is suspended for M1, and that for H1. The array L2 is suspended for H2, and N1 by hand. N2 has
# a layout, and N3 is filled. N4 waits for the site's cap, N6 for the cap that N5 asked for, and N7
# for MaxSpread. N8 is held, with options of snug's.
BUSY="L1=S M1=S H1=R L2=S L2=S H2=R N1=S N2=R N3=R N4=PD N5=R N6=PD N7=PD N8=PD"

start_busy_under_old() {
    config_file snug.conf 'Layout=balanced SuspendMemory=unlimited' 'QOS=low MaxSuspensions=1' \
        'PartitionName=solo JobsPerNode=1' 'PartitionName=own UserJobsPerNode=yes FillNode=no' \
        'PartitionName=wide MaxSpread=1 SpreadAfter=unlimited'
    start_suspending --tree="$(built old)/stage" --nodes='n[1-3],s1,u1 CPUs=2 RealMemory=8000' \
        --nodes='w[1-2] CPUs=8 RealMemory=8000' --conf='PartitionName=all Nodes=n[1-3] Default=YES' \
        --conf='PartitionName=solo Nodes=s1' --conf='PartitionName=own Nodes=u1' \
        --conf='PartitionName=wide Nodes=w[1-2]'
    launch L1 -N 1 -n 2 -w n1
    launch M1 -N 1 -n 2 -w n1
    # `snug why` of 0.1.0 overlooked a job that started in the second of a suspension.
    local suspended=$EPOCHSECONDS
    is_later() { ((EPOCHSECONDS > suspended)); }
    wait_until is_later
    launch H1 -N 1 -n 2 -w n1
    launch L2 --array=1-2 -w n2
    wait_for_output "L2=R L2=R" states --name=L2
    launch H2 -N 1 -n 2 -w n2
    launch N1 -w n3
    scontrol suspend "${id[N1]}"
    launch N2 -p wide -n 13 --comment='[snug: a user wrote this]'
    launch N3 -p solo
    enqueue N4 -p solo
    launch N5 -p own --snug-jobs-per-node=1
    enqueue N6 -p own
    enqueue N7 -p wide -n 3
    enqueue N8 -p wide -n 13 --hold --snug-layout=pack --snug-threads=3 --snug-hostfile=mpich \
        --wrap='echo $MKL_NUM_THREADS $(cat $SNUG_HOSTFILE) >N8.said'
    expect "$BUSY"
    assert_waits_for N4 JobsPerNode
    assert_waits_for N6 JobsPerNode
    assert_waits_for N7 MaxSpread
}

# Without what moves with the clock or with a pass of the scheduler.
job_records() {
    squeue --noheader --array --sort=i --Format="$(printf '%s:|,' JobID Name State Partition QOS NodeList \
        NumTasks SubmitTime RestartCnt Comment)"
    squeue --noheader --array --sort=i --states=running,suspended --Format='JobID:|,StartTime:|,tres-alloc:|,system_comment:'
    scontrol --details show job | grep -F CPU_IDs=
}

# A wait's note has gained a key at its end.
notes_of_waits() {
    squeue --noheader --sort=i --states=pending --Format='JobID: ,system_comment:' | sed -E 's/ since=[0-9]+]/]/'
}

# ask RELEASE ARGUMENT...: without Slurm's own estimates and reasons, which change with each pass.
ask() {
    "$@" | sed -E '/^ +"?Slurm expects it/d; s/("slurm_reason": )"\w+"/\1"REASON"/' |
        sed -zE 's/,(\n *\])/\1/g'
}

declare -ga QUESTIONS=(status 'status --json' 'status n[1-2]' 'resume --dry-run' 'resume --dry-run --json'
    'resume --json')

# save_answers RELEASE FOLDER
save_answers() {
    local question name
    local -a words questions=("${QUESTIONS[@]}")
    for name in L1 M1 L2 H2 N1 N2 N3 N4 N6 N7; do
        questions+=("why ${id[$name]}" "why ${id[$name]} --json")
    done
    mkdir "$2"
    for question in "${questions[@]}"; do
        read -ra words <<<"$question"
        ask "$1" "${words[@]}" >"$2/$question"
    done
}

# assert_answers_kept FOLDER FOLDER
assert_answers_kept() {
    local file
    for file in "$1"/*; do
        assert_kept "$(<"$file")" "$(<"$2/${file#*/}")" || { echo "from: snug ${file#*/}" && return 1; }
    done
}

upgrade_controller() {
    install_release new
    restart_controller
}

@test "upgrade: every job and note is whole, the policy holds, and what was suspended resumes" {
    start_busy_under_old
    records=$(job_records)
    waits=$(notes_of_waits)
    cp ../state/snug.conf.last-good last-good
    echo JobPerNode=9 >../etc/snug.conf
    upgrade_controller
    assert_logged 'The last good policy stays in force'
    run -1 new check
    assert_contains "$output" "the running controller has loaded the select plugin of $(new --version)"
    cmp last-good ../state/snug.conf.last-good
    expect_lasting "$BUSY"
    assert_equal "$(job_records)" "$records"
    wait_for_output "$waits" notes_of_waits
    wait_for_output "T T T S" kernel_states L1 M1 N1 H1

    finish H1
    wait_for_output "T S" kernel_states L1 M1
    finish M1
    finish H2
    finish N3
    finish N5
    expect "L1=R L2=R L2=R N1=S N2=R N4=R N6=R N7=PD N8=PD"
    wait_for_output "S S T" kernel_states L1 L2 N1
    # The suspension under 0.1.0 counts.
    enqueue H3 -w n1
    assert_waits_for H3 MaxSuspensions
    finish N2
    wait_for RUNNING "${id[N7]}"
    finish N7
    scontrol release "${id[N8]}"
    wait_for COMPLETED "${id[N8]}"
    assert_equal "$(<N8.said)" "3 w1:8 w2:5"
    assert_equal "$(squeue --noheader --states=all --Format=RestartCnt: | sort -u)" 0
    assert_equal "$(controller_log | grep -E 'error: (snug:|.*(overflow|underflow|mis-?count|under-?allocated))' |
        grep -v 'last good policy')" ""
}

@test "upgrade: either release's command gives 0.1.0's answers, before and after the controller's restart" {
    start_busy_under_old
    waits=$(notes_of_waits)
    save_answers old expected
    save_answers new before
    assert_answers_kept expected before
    answer_is_kept why 999
    answers_alike status n9

    upgrade_controller
    expect_lasting "$BUSY"
    wait_for_output "$waits" notes_of_waits
    for release in old new; do
        save_answers "$release" "$release-after"
    done
    assert_answers_kept expected new-after
    diff -r expected old-after
}

@test "upgrade: until the restart, the new command names the controller's version and blames no file" {
    start_cluster --tree="$(built old)/stage"
    answer_is_kept check --offline
    run -0 new check
    assert_contains "$output" "has loaded the select plugin of $(old --version)"
    assert_contains "$output" "and the running controller another"
    assert_equal "${lines[-1]}" "0 errors, 1 warning"
    assert_contains "$(new status)" "Note: the controller has another version of snug"
    upgrade_controller
    run -0 new check
    assert_equal "${lines[-1]}" "0 errors, 0 warnings"
    refute_contains "$(new status)" Note:
}

@test "upgrade: the new command resumes what 0.1.0 suspended, once the plugins are gone" {
    start_suspending --tree="$(built old)/stage" --nodes='n1 CPUs=2'
    launch L1 -n 2
    launch H1 -n 2
    sed -i -E '/^(PluginDir|JobSubmitPlugins|PreemptType|PreemptMode)=/d' "$SLURM_CONF"
    restart_controller
    answers_alike resume --json
    finish H1
    answers_alike resume --dry-run
    run -0 new resume --wait
    wait_for_output S kernel_states L1
    answers_alike resume --wait
    assert_all_options_compared resume
}

@test "upgrade: requests that 0.1.0's job_submit has rewritten start evenly, and follow an update" {
    start_cluster --tree="$(built old)/stage" --plugins=job_submit
    unchanged=$(submit --hold -n 13)
    updated=$(submit --hold -n 13)
    assert_contains "$(scontrol show job "$updated")" NumCPUs=13-
    upgrade_controller
    scontrol update JobId="$updated" NumTasks=18
    for row in "$unchanged 7+6" "$updated 6+6+6"; do
        scontrol release "${row% *}"
        wait_for RUNNING "${row% *}"
        assert_equal "$(cpus_held "${row% *}")" "${row#* }"
        cancel "${row% *}"
    done
}
