#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# A controller's state that was saved under any release comes up under the new plugins.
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

# A wait's note of 0.1.0 lacks the last key, which a new controller adds.
notes_of_waits() {
    squeue --noheader --sort=i --states=pending --Format='JobID: ,system_comment:' | sed -E 's/ since=[0-9]+]/]/'
}

upgrade_controller() {
    install_release new
    restart_controller
}

# assert_state_opens VERSION: every job and note is whole, the policy holds, and victims resume.
assert_state_opens() {
    old_is "$1"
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
    assert_contains "$(new why "${id[L1]}")" "job ${id[M1]}"

    finish H1
    wait_for_output "T S" kernel_states L1 M1
    finish M1
    finish H2
    finish N3
    finish N5
    expect "L1=R L2=R L2=R N1=S N2=R N4=R N6=R N7=PD N8=PD"
    wait_for_output "S S T" kernel_states L1 L2 N1
    # The suspension under the old release counts.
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

# assert_command_resumes VERSION
assert_command_resumes() {
    old_is "$1"
    start_suspending --tree="$(built old)/stage" --nodes='n1 CPUs=2'
    launch L1 -n 2
    launch H1 -n 2
    sed -i -E '/^(PluginDir|JobSubmitPlugins|PreemptType|PreemptMode)=/d' "$SLURM_CONF"
    restart_controller
    finish H1
    assert_equal "$(kernel_states L1)" T
    new resume --wait
    wait_for_output S kernel_states L1
}

# assert_rewrites_open VERSION
assert_rewrites_open() {
    old_is "$1"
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

@test "upgrade: the jobs, notes and last good snug.conf of 0.1.0 are whole" {
    assert_state_opens 0.1.0
}

@test "upgrade: the jobs, notes and last good snug.conf of 0.2.0 are whole" {
    assert_state_opens 0.2.0
}

@test "upgrade: the command resumes what 0.1.0 suspended, once the plugins are gone" {
    assert_command_resumes 0.1.0
}

@test "upgrade: the command resumes what 0.2.0 suspended, once the plugins are gone" {
    assert_command_resumes 0.2.0
}

@test "upgrade: requests that 0.1.0 has rewritten start evenly, and follow an update" {
    assert_rewrites_open 0.1.0
}

@test "upgrade: requests that 0.2.0 has rewritten start evenly, and follow an update" {
    assert_rewrites_open 0.2.0
}

@test "upgrade: the notes snug-start and snug-held of 0.2.0 are read" {
    old_is 0.2.0
    config_file snug.conf 'UserJobsPerNode=yes FillNode=no Patience=2:00:00'
    start_cluster --tree="$(built old)/stage" --nodes='n[1-3] CPUs=4'
    capped=$(allocate -w n1 --snug-jobs-per-node=1 --time=60)
    left=$(allocate -w n2 -n 2 --snug-layout=off --time=60)
    allocate -w n3 -n 2 --time=60
    patient=$(submit -n 4 --time=5)
    note_of() { scontrol show job "$1" | grep -oP "\[$2: [^]]*]"; }
    wait_until note_of "$patient" snug-held
    held=$(note_of "$patient" snug-held)
    assert_contains "$(note_of "$capped" snug-start)" '[snug-start: cap=1 '

    # A controller that had lost the note would now write a later time.
    is_later() { ((EPOCHSECONDS > $(tr -dc 0-9 <<<"${held#*since=}"))); }
    wait_until is_later
    upgrade_controller
    excluded=$(submit -w n1)
    assert_logged "JobId=$excluded action=wait rule=JobsPerNode "
    settle
    assert_equal "$(job_field "$patient" State)" PENDING
    assert_equal "$(note_of "$patient" snug-held)" "$held"
    assert_equal "$(new why "$left" --json | jq -r '.. | .left_to_slurm_for? // empty')" --snug-layout=off
    cancel "$capped" "$excluded"
    wait_for RUNNING "$patient"
    assert_equal "$(cpus_held "$patient")" 4
}
