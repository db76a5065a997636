#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Slurm was upgraded and snug was not: the stand-ins, and what `snug check` foretells of them.
# shellcheck disable=SC2154 # suspension.bash fills in id

load cluster
load restamp
load suspension

# The sandbox has only the plugins that slurm.conf names.
install_stand_ins() {
    find "$SNUG_BUILD/stage" -name '*_stand_in.so' -exec cp -t ../snug/lib {} +
}

upgrade_slurm_alone() {
    local plugin
    for plugin in ../snug/lib/*.so; do
        build_for_another_slurm "$plugin" 0
    done
}

assert_controller_does_not_start() {
    export CONTROLLER_MAY_BE_DOWN=1
    run -1 snug check --offline
    assert_contains "$output" "so slurmctld will not start"
    sandbox stop-daemon slurmctld
    run -1 sandbox start-daemon slurmctld
}

@test "stale: the controller starts, says that snug is off and keeps every job, and a rebuilt snug takes over" {
    config_file snug.conf MaxCollateral=16
    start_suspending --nodes='n[1-2] CPUs=2 RealMemory=8000'
    installed=$(sinfo -V | grep -oP ' \K[0-9.]+')
    install_stand_ins
    restart_controller
    launch L1 -n 2 -w n1
    launch H1 -n 2 -w n1
    expect "L1=S H1=R"
    assert_equal "$(count_logged 'snug is OFF')" 0
    run -1 snug check --slurm-version="${installed%.*}.98"
    assert_contains "$output" "preempt_snug.so: error: built for Slurm $installed, but Slurm is ${installed%.*}.98, so slurmctld will run without it"
    refute_contains "$output" "will not start"

    cp -r ../snug/lib ../rebuilt
    upgrade_slurm_alone
    restart_controller
    for type in job_submit preempt; do
        assert_logged "error: snug: $type/snug was built for Slurm ${installed%.*}.99, but this is Slurm $installed, so snug is OFF"
    done
    reconfigure
    launch L2 -n 2 -w n2
    enqueue H2 -n 2 -w n2
    scontrol update "JobId=${id[H2]}" TimeLimit=5
    expect_lasting "L1=S H1=R L2=R H2=PD"
    run -1 snug check
    assert_contains "$output" "the running controller has not loaded snug's select plugin"

    mv ../rebuilt/*.so ../snug/lib
    restart_controller
    expect "L1=S H1=R L2=S H2=R"
    finish H1
    finish H2
    wait_for_output "S S" kernel_states L1 L2
}

@test "stale: no stand-in hides a damaged plugin of the right Slurm" {
    start_cluster
    install_stand_ins
    echo text >../snug/damaged
    mv ../snug/damaged ../snug/lib/job_submit_snug.so
    assert_controller_does_not_start
    assert_logged "snug: the file of job_submit/snug is missing or damaged"
}

@test "stale: Slurm looks for no stand-in if snug's folder is the last of PluginDir" {
    start_cluster --plugins=job_submit
    install_stand_ins
    upgrade_slurm_alone
    sed -i -E 's/^(PluginDir=)(.*):(.*)/\1\3:\2/' "$SLURM_CONF"
    assert_controller_does_not_start
    assert_logged "Incompatible Slurm plugin"
}
