#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# snug.conf in a running controller, and enabling and removing the plugins.

load cluster
load layout

installed() {
    find "$SNUG_BUILD/stage" -path "*/$1"
}

keeps_the_last_good_policy() {
    config_file snug.conf Layout=pack
    start_cluster --plugins="$1"
    assert_layout 8+5 -n 13
    # Its first line is good, and must not be used either.
    reconfigure_with Layout=balanced 'MaxSpred=2'
    assert_layout 8+5 -n 13
    complaint="error: snug: $SNUG_SANDBOX/etc/snug.conf:2: unknown key \"MaxSpred\"; did you mean MaxSpread?"
    assert_logged "$complaint. The last good policy stays in force"
    before=$(count_logged "$complaint")
    restart_controller
    assert_layout 8+5 -n 13
    (($(count_logged "$complaint") > before))
    reconfigure_with Layout=balanced
    assert_layout 7+6 -n 13
}

@test "config: a bad file leaves the last good policy, through reconfigure and restart" {
    keeps_the_last_good_policy job_submit,select
}

@test "config: the same with job_submit alone" {
    keeps_the_last_good_policy job_submit
}

@test "config: the controller refuses to start only where there never was a good file" {
    config_file snug.conf '' 'Layout=even'
    for plugins in job_submit select; do
        run ! start_cluster --plugins="$plugins"
        assert_contains "$output" 'snug.conf:2: Layout: "even" is not one of balanced, pack, off or auto. There is no earlier policy'
    done
}

@test "config: an edit counts only from the next reconfigure, and a removed file means defaults" {
    config_file snug.conf Mode=advise
    start_cluster
    reconfigure
    echo Mode=off >../etc/snug.conf
    scontrol update PartitionName=all MaxTime=600
    assert_layout 8+5 -n 13
    assert_logged 'action=ideal mode=advise'
    assert_logged 'action=layout mode=advise'
    rm ../etc/snug.conf
    reconfigure
    assert_layout 7+6 -n 13
}

@test "config: all plugins have the same policy even if its copy cannot be saved" {
    start_cluster
    copy=$(scontrol show config | awk '$1 == "StateSaveLocation" { print $3 }')/snug.conf.last-good
    rm "$copy"
    mkdir "$copy"
    reconfigure_with Mode=advise
    assert_logged 'cannot keep a copy of the last good snug.conf'
    echo Mode=off >../etc/snug.conf
    assert_layout 8+5 -n 13
    assert_logged 'action=ideal mode=advise'
    assert_logged 'action=layout mode=advise'
}

@test "config: a file from Windows reads like the clean one" {
    config_file snug.conf $'\xef\xbb\xbf# ours\r' $'\tPARTITIONNAME = "All"\tlayout = Pack\r'
    start_cluster
    assert_layout 8+5 -n 13
    assert_logged 'action=layout tasks=13 nodes=2 split=8,5'
}

@test "config: the installed examples load, from wherever the tree has been moved" {
    start_cluster --plain
    cp -r "$(installed lib/snug)" moved
    relocated() { sed "s|[^= ]*/lib/snug|$PWD/moved|" "$(installed "examples/$1")"; }
    relocated slurm.conf | grep -v ^SelectType= >>"$SLURM_CONF"
    assert_equal "$(grep -c '^PluginDir=.*/moved:\|^JobSubmitPlugins=\|^PreemptType=' "$SLURM_CONF")" 3
    echo "optional $PWD/moved/spank_snug.so" >../etc/plugstack.conf
    cp "$(installed examples/snug.conf)" ../etc/snug.conf
    restart_controller
    assert_layout 8+5 -n 13 --snug-layout=pack
    assert_logged action=layout

    sed -i -E 's/^#( {3})?([A-Za-z]+=)/\2/' ../etc/snug.conf
    assert_equal "$(grep -c '^[A-Z]' ../etc/snug.conf)" 26
    restart_controller
    assert_layout 7+6 -n 13
    assert_equal "$(count_logged 'error: snug')" 0
}

@test "config: the plugins can be removed and added back with jobs running and waiting" {
    start_cluster --nodes='n[1-2] CPUs=8'
    running=$(submit -n 13)
    wait_for RUNNING "$running"
    waiting=$(submit -n 12)
    cp "$SLURM_CONF" with-snug
    sed -i '/^PluginDir=/d; /^JobSubmitPlugins=/d' "$SLURM_CONF"
    restart_controller
    assert_equal "$(cpus_held "$running") $(job_field "$waiting" State)" "7+6 PENDING"
    cp with-snug "$SLURM_CONF"
    restart_controller
    cancel "$running"
    wait_for RUNNING "$waiting"
    assert_equal "$(cpus_held "$waiting")" 6+6
}

@test "config: policy without the select plugin is reported loudly" {
    config_file snug.conf 'JobsPerNode=2 UserJobsPerNode=yes'
    start_cluster --plugins=job_submit,spank
    assert_logged "error: snug: snug.conf sets a cap or MaxSpread, but snug's select plugin is not loaded"
    run ! submit --snug-jobs-per-node=1
    assert_contains "$output" "has not loaded snug's select plugin"
}

@test "config: clients that load the select plugin stay quiet" {
    start_cluster
    for command in sinfo squeue 'scontrol show node' 'srun true'; do
        # shellcheck disable=SC2086 # the words are a command
        assert_equal "$($command 2>&1 >/dev/null)" ""
    done
}
