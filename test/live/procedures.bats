#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The procedures of docs/admins.md, with jobs running, waiting and suspended, and `snug resume`.
# shellcheck disable=SC2154 # suspension.bash fills in id

load cluster
load restamp
load suspension

setup() {
    config_file snug.conf MaxCollateral=16
}

# A job's script that ends well when it is told to.
until_told() {
    echo "--wrap=trap 'kill \$!; exit 0' USR1; sleep 3600 & echo \$\$ >$1.pid; wait"
}

begin() {
    launch "$@" "$(until_told "$1")"
}

# complete NAME...: lets each run to its end in turn, which must be that of its first and only run.
complete() {
    local name
    for name; do
        wait_until test -s "$name.pid"
        kill -USR1 "$(<"$name.pid")"
        wait_for COMPLETED "${id[$name]}"
        assert_equal "$(job_field "${id[$name]}" RestartCnt)" 0
    done
}

# L1 is suspended for H1, N1 by hand, N2 runs, and N3 waits with options of snug's.
start_busy() {
    start_suspending --nodes='n[1-2] CPUs=2 RealMemory=8000'
    begin L1 -n 2 -w n1
    begin N1 -w n2
    begin N2 -w n2
    scontrol suspend "${id[N1]}"
    begin H1 -n 2 -w n1
    enqueue N3 -n 4 --snug-layout=pack --snug-threads=1 "$(until_told N3)"
    expect "$BUSY"
}
BUSY="L1=S N1=S N2=R H1=R N3=PD"

complete_the_rest() {
    wait_for_output "S T" kernel_states L1 N1
    scontrol resume "${id[N1]}"
    complete L1 N1 N2 N3
}

take_lines_out() {
    cp -r ../etc ../etc.with-snug
    sed -i -E '/^(PluginDir|JobSubmitPlugins|PreemptType|PreemptMode)=/d' "$SLURM_CONF"
    : >../etc/plugstack.conf
}

put_lines_in() {
    cp ../etc.with-snug/{slurm,plugstack}.conf ../etc
}

# A slurmd hands its own PluginDir to each new step, so it must read slurm.conf first.
remove_files() {
    local node
    for node in $(sinfo --noheader --Node --format=%N | sort -u); do
        sandbox stop-daemon "$node"
        sandbox start-daemon "$node"
    done
    rm -r ../snug/lib
}

assert_check_is_clean() {
    run -0 "${1:-snug}" check
    assert_equal "${lines[-1]}" "0 errors, 0 warnings"
}

@test "procedures: enabling snug keeps every job, and takes on those that were there" {
    start_suspending --nodes='n[1-2] CPUs=4 RealMemory=8000'
    take_lines_out
    restart_controller
    begin L1 -n 4 -w n1
    begin N1 -w n2
    begin N2 -w n2
    scontrol suspend "${id[N1]}"
    enqueue H1 -n 4 -w n1 "$(until_told H1)"
    enqueue N3 -n 6 --dependency="afterok:${id[L1]}:${id[N1]}:${id[N2]}" "$(until_told N3)"
    expect_lasting "L1=R N1=S N2=R H1=PD N3=PD"

    put_lines_in
    run -0 snug check
    assert_contains "$output" "Restart slurmctld: it still has the former PluginDir."
    restart_controller
    assert_check_is_clean
    expect "$BUSY"
    complete H1
    expect "L1=R N1=S N2=R N3=PD"
    complete_the_rest
    assert_logged "JobId=${id[N3]} action=layout tasks=6 nodes=2 split=3,3"
    assert_no_miscounts
}

@test "procedures: a new snug is installed under the running controller, and takes over its jobs" {
    start_busy
    build_as_snug_9 ../snug/lib/*.so ../snug/bin/snug
    run -0 ../snug/bin/snug check
    assert_contains "$output" "warning: this host has snug 9"
    expect_lasting "$BUSY"
    restart_controller
    assert_check_is_clean ../snug/bin/snug
    assert_contains "$output" "has loaded the select plugin of snug 9"
    expect "$BUSY"
    complete H1
    complete_the_rest
    assert_no_miscounts
}

@test "procedures: a Slurm that snug was not built for starts without it, and snug comes back later" {
    start_busy
    cp -r ../snug/lib ../rebuilt
    for plugin in ../snug/lib/*.so; do
        build_for_another_slurm "$plugin" 1
    done
    run -1 snug check
    assert_contains "$output" "job_submit_snug.so: error: built for Slurm"
    assert_contains "$output" "so slurmctld will not start"
    assert_contains "$output" "error: snug has suspended 1 job"
    sbatch --test-only --wrap=true
    sed -i s/^optional/required/ ../etc/plugstack.conf
    run -1 sbatch --test-only --wrap=true
    sandbox stop-daemon slurmctld
    run -1 sandbox start-daemon slurmctld
    assert_logged "Incompatible Slurm plugin"

    take_lines_out
    sandbox start-daemon slurmctld
    wait_until nodes_respond
    expect_lasting "$BUSY"

    mv ../rebuilt/*.so ../snug/lib
    put_lines_in
    run -0 snug check --offline
    restart_controller
    assert_check_is_clean
    expect "$BUSY"
    complete H1
    complete_the_rest
}

@test "procedures: removal waits for the jobs that snug suspended, and leaves the others alone" {
    start_busy
    reconfigure_with Mode=off
    run -1 snug resume
    assert_equal "$output" "Job ${id[L1]} waits for the cores of job ${id[H1]}."
    snug resume --wait >resumed 3>&- &
    wait_until test -s resumed
    complete H1
    wait $!
    assert_equal "$(tail -n 1 resumed)" "No job is left suspended by snug."

    take_lines_out
    run -0 snug check
    restart_controller
    remove_files
    expect_lasting "L1=R N1=S N2=R N3=PD"
    complete_the_rest
    assert_no_miscounts
}

@test "resume: --wait leaves the nodes time to apply the last resume" {
    least=20 options=()
    if slurm_since 23.11; then
        least=24 options=(--conf=PreemptParameters=suspend_grace_time=6)
    fi
    start_suspending --nodes='n1 CPUs=2' "${options[@]}"
    launch L1 -n 2
    launch H1 -n 2
    finish H1
    snug resume --wait
    returned=$(date +%s)
    resumed=$(SLURM_TIME_FORMAT=%s scontrol show job "${id[L1]}" | grep -oP 'SuspendTime=\K\d+')
    ((returned - resumed >= least))
}

@test "resume: without the plugins, each victim resumes in turn once its cores are free, and no other job" {
    config_file snug.conf SuspendMemory=unlimited
    start_suspending --nodes='n[1-4] CPUs=2 RealMemory=8000' --conf='PartitionName=all Nodes=ALL Default=YES' \
        --conf='PartitionName=whole Nodes=n1 OverSubscribe=EXCLUSIVE'
    begin L1 -n 2 -w n1
    begin M1 -n 2 -w n1
    array=$(submit -J L2 --qos=low --array=0-1 -w n2)
    parts=$(submit -J L3 --qos=low -n 2 -w n3 : -J L3 --qos=low -n 2 -w n4)
    wait_for_output 5 eval 'squeue --noheader --states=running | wc -l'
    begin H1 -n 6 -N 3 -w 'n[1-3]'
    begin H2 -n 2 -N 1 -w n4
    scontrol suspend "${array}_0"
    take_lines_out
    restart_controller
    remove_files
    run -1 snug check
    assert_contains "$output" "Run \`snug resume --wait\`."
    assert_contains "$(snug why "${id[L1]}")" "it takes an admin's \`snug resume\`"
    run -1 snug resume --json
    assert_equal "$(jq -c '[.resumed, (.waiting | length)]' <<<"$output")" '[[],4]'

    complete H1
    run -1 snug resume --dry-run --json
    assert_equal "$(jq -c .can_resume <<<"$output")" "[\"${id[M1]}\",\"${array}_1\"]"
    if ((EUID == 0)); then
        run -1 as_user ../snug/bin/snug resume
        assert_contains "$output" "cannot resume job ${id[M1]}: "
    fi
    assert_equal "$(states --states=running)" H2=R
    run -1 snug resume
    assert_equal "$output" "Job ${id[L1]} waits for the cores of job ${id[M1]}.
Job ${id[M1]} has resumed.
Job ${array}_1 has resumed.
Job $parts waits for the cores of job ${id[H2]}."
    wait_for_output "T S" kernel_states L1 M1
    complete M1 H2
    run -0 snug resume
    assert_equal "$(squeue --noheader --states=suspended --format=%i)" "${array}_0"

    # A job keeps snug's note, as nothing can take it out now. That must not count any more.
    scontrol suspend "${array}_1"
    run -0 snug resume
    assert_equal "$output" "No job is left suspended by snug."
    complete L1
    # Slurm counted that job twice, and would never again see its node as empty.
    begin N1 --partition=whole
    run -2 snug resume 12
    run -2 snug resume --wait --dry-run
}

@test "resume: the select plugin goes on resuming its victims once preempt/snug is taken out" {
    start_busy
    sed -i -E '/^(PreemptType|PreemptMode)=/d' "$SLURM_CONF"
    restart_controller
    complete H1
    complete_the_rest
}
