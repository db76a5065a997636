#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `snug check`.

load cluster
load restamp
load suspension

policy() {
    printf '%s\n' "$@" >"$SNUG_SANDBOX/etc/snug.conf"
}

# check_with STATUS TEXT SLURM.CONF-LINE...: as if these lines were added before a restart.
check_with() {
    { cat "$SLURM_CONF" && printf '%s\n' "${@:3}"; } >../etc/next.conf
    run "-$1" snug check --offline --slurm-conf=../etc/next.conf
    assert_contains "$output" "$2"
}

@test "check: works on a file alone, and names the line and the key meant" {
    cd "$BATS_TEST_TMPDIR"
    printf 'Layout=pack\nJobsPerNod=2\n' >snug.conf
    run -1 snug check snug.conf --file-only
    assert_equal "${lines[0]}" 'snug.conf:2: error: unknown key "JobsPerNod"; did you mean JobsPerNode?'
    run -1 snug check snug.conf --file-only --json
    assert_equal "$(jq -c '[.errors, (.findings[0] | .file, .line, .severity)]' <<<"$output")" \
        '[1,"snug.conf",2,"error"]'
    run -1 snug check absent.conf --file-only
    assert_contains "$output" "absent.conf: error: No such file"
    printf 'JobsPerNode=4\nNodeName=n1 JobsPerNode=2\n' >snug.conf
    run -0 snug check snug.conf --file-only --node=n1
    assert_contains "$output" $'\nJobsPerNode=2\n'
    run -2 snug check snug.conf snug.conf
}

@test "check: a sound cluster has no finding, for an ordinary user too, and nothing is changed" {
    config_file snug.conf 'JobsPerNode=2' 'PartitionName=all DefaultQOS=low' 'NodeName=n[1-2] PreemptorQOS=high' \
        'QOS=low MinRunTime=5' MaxCollateral=50%+16
    start_suspending
    before=$(cat ../etc/*.conf ../state/snug.conf.last-good | cksum)
    run -0 as_user "$SNUG_SANDBOX/snug/bin/snug" check
    assert_contains "$output" "the running controller has loaded the select plugin of snug"
    assert_equal "${lines[-1]}" "0 errors, 0 warnings"
    assert_equal "$(cat ../etc/*.conf ../state/snug.conf.last-good | cksum)" "$before"

    policy 'PartitionName=all,al DefaultQOS=lo' 'NodeName=n[3-5] PreemptorQOS=HIGH,top' 'QOS=mdi Layout=pack' \
        MaxCollateral=16
    run -1 snug check
    for finding in '1: error: there is no partition al' '1: error: there is no QOS lo' \
        '2: error: there is no node n4, nor 1 more' '2: error: there is no QOS top' \
        '3: error: there is no QOS mdi' ' warning: the running controller has another policy'; do
        assert_contains "$output" "snug.conf:$finding"
    done
    assert_equal "${lines[-1]}" "5 errors, 1 warning"
    run -1 snug check --json
    jq -e 'all(.findings[]; .severity == "note" or (.remedy | length > 0))' <<<"$output"
    run -1 snug check --offline
    assert_contains "$output" "the names of QOS were not checked"
}

@test "check: tells before the restart that a plugin is for another Slurm, and after it that it was skipped" {
    config_file snug.conf JobsPerNode=1
    start_cluster --plugins=select,spank
    installed=$(sinfo -V | grep -oP ' \K[0-9.]+')
    run -0 snug check --slurm-version="$installed-4+deb12u3"
    run -1 snug check --slurm-version="${installed%.*}.98"
    assert_contains "$output" "built for Slurm $installed, but Slurm is ${installed%.*}.98, so Slurm skips it"
    refute_contains "$output" spank_snug.so
    run -1 snug check --slurm-version=99.05.0
    assert_contains "$output" "spank_snug.so: error: built for Slurm $installed, but Slurm is 99.05.0"
    for version in 24.11 24.11.256 24.11.5x -1.2.3 0.0.0 ''; do
        run -2 snug check --slurm-version="$version"
    done

    build_for_another_slurm ../snug/lib/select_cons_tres.so 0
    build_for_another_slurm ../snug/lib/spank_snug.so 0
    run -1 snug check
    assert_contains "$output" "select_cons_tres.so: error: built for Slurm"
    assert_contains "$output" ".99, but Slurm is $installed, so Slurm skips it"
    assert_contains "$output" "the running controller has loaded"
    refute_contains "$output" spank_snug.so
    restart_controller
    run -1 snug check
    assert_contains "$output" "error: the running controller has not loaded snug's select plugin"
    assert_contains "$(snug status)" "Note: the controller has not loaded snug's select plugin"

    build_for_another_slurm ../snug/lib/spank_snug.so 1
    cp ../snug/lib/select_cons_tres.so ../snug/lib/job_submit_snug.so
    check_with 1 "spank_snug.so: error: built for Slurm" JobSubmitPlugins=snug
    assert_contains "$output" "so slurmctld will not start"
    echo text >../snug/lib/job_submit_snug.so
    check_with 1 "this is no plugin that can be read" JobSubmitPlugins=snug
}

@test "check: takes Slurm's version from PluginDir, and asks no controller of another release" {
    start_cluster
    mkdir ../newer
    cp "$(sed -n 's/^PluginDir=.*://p' "$SLURM_CONF")/select_cons_tres.so" ../newer
    build_for_another_slurm ../newer/select_cons_tres.so 1
    sed "s|^\(PluginDir=.*\):.*|\1:$SNUG_SANDBOX/newer|" "$SLURM_CONF" >../etc/next.conf
    run -1 snug check --slurm-conf=../etc/next.conf
    [[ $output =~ but\ Slurm\ is\ [0-9]+\.99\. ]]
    assert_contains "$output" "not checked: this command is for another Slurm release"
}

@test "check: the order of PluginDir, and what a restart will load" {
    start_cluster
    folders=$(sed -n 's/^PluginDir=//p' "$SLURM_CONF")
    ours=${folders%:*} slurms=${folders#*:}
    check_with 1 "error: PluginDir has Slurm's folder before snug's" "PluginDir=$slurms:$ours"
    check_with 1 "PluginDir has /no/such, which does not exist" "PluginDir=/no/such:$folders"
    check_with 1 "no folder of PluginDir has preempt_snug.so" PreemptType=preempt/snug
    check_with 0 "warning: snug's select plugin works only with select/cons_tres" SelectType=select/linear
    sed -i "/^SlurmctldHost/s/=[^(]*/=elsewhere/" "$SLURM_CONF"
    check_with 0 "this host is no controller"

    start_cluster --plain
    run -0 snug check
    assert_contains "$output" "warning: no folder of PluginDir has snug's select plugin"
    policy JobsPerNode=1
    run -1 snug check
    echo "PluginDir=$folders" >>"$SLURM_CONF"
    run -0 snug check
    assert_contains "$output" "Restart slurmctld: it still has the former PluginDir."
    echo "NoSuchKey=1" >>"$SLURM_CONF"
    run -1 snug check
    assert_contains "$output" "error: Slurm refuses its configuration"
    assert_contains "$output" "NoSuchKey"
}

@test "check: settings that defeat a promise" {
    start_cluster --plugins=job_submit,select,spank
    cp "$SNUG_BUILD/lib/preempt_snug.so" ../snug/lib
    preempting=(PreemptType=preempt/snug PreemptMode=REQUEUE AccountingStorageType=accounting_storage/slurmdbd)
    gpus=('NodeName=g1 CPUs=8 Gres=nic:1,gpu:a100:2' 'PartitionName=gpu Nodes=g1')
    check_with 0 "0 errors, 0 warnings" "${preempting[@]}" 'PartitionName=p Nodes=n1 OverSubscribe=FORCE:1'
    check_with 1 "preempts no job under gang scheduling" "${preempting[@]}" PreemptMode=SUSPEND,GANG
    check_with 1 "while PreemptMode is OFF" "${preempting[@]}" PreemptMode=OFF
    check_with 1 "without slurmdbd there are none" "${preempting[@]::2}"
    check_with 0 "warning: partition p has OverSubscribe=FORCE:2" "${preempting[@]}" \
        'PartitionName=DEFAULT OverSubscribe=FORCE:2' 'PartitionName=p Nodes=n1'
    check_with 0 "warning: a suspended job keeps its GPUs, so in partition gpu" "${preempting[@]}" "${gpus[@]}"
    policy 'PartitionName=gpu,all WhenBlocked=requeue MaxCollateral=16'
    check_with 0 "0 errors, 0 warnings" "${preempting[@]}" "${gpus[@]}"
    check_with 0 "WhenBlocked in snug.conf does nothing without PreemptType" "${gpus[@]}"
    policy Mode=advise
    check_with 0 "preempts no job under Mode=advise" "${preempting[@]}"
    policy JobsPerNode=2
    check_with 1 "refuses JobsPerNode and UserJobsPerNode under gang" PreemptMode=GANG
    policy 'PartitionName=all DefaultQOS=high'
    check_with 1 "snug.conf:1: error: DefaultQOS does nothing without job_submit/snug" JobSubmitPlugins=lua

    swap=$(awk '/^SwapTotal/ { print int($2 / 1024) }' /proc/meminfo)
    policy "NodeName=n2 LendMemory=yes SuspendMemory=$((swap + 1))"
    check_with 1 "node n2 lends memory with a budget of $((swap + 1))M, but has ${swap}M of swap" "${preempting[@]}"
    policy "NodeName=n2 LendMemory=yes SuspendMemory=$swap" "NodeName=g1 LendMemory=yes SuspendMemory=99T" \
        MaxCollateral=16
    check_with 0 "0 errors, 0 warnings" "${preempting[@]}" NodeName=g1
}

@test "check: recommends ConstrainCores where jobs share nodes that no cgroup divides" {
    start_cluster
    check_with 0 "Add task/cgroup to TaskPlugin, and ConstrainCores=yes to cgroup.conf."
    check_with 0 ConstrainCores=yes TaskPlugin=task/cgroup
    printf 'constraincores=YES # all jobs\r\n' >>../etc/cgroup.conf
    check_with 0 ConstrainCores=yes
    check_with 0 "0 errors" TaskPlugin=task/affinity,task/cgroup
    refute_contains "$output" ConstrainCores
    start_cluster --conf='PartitionName=all Nodes=ALL Default=YES OverSubscribe=EXCLUSIVE'
    check_with 0 "0 errors"
    refute_contains "$output" ConstrainCores
}

@test "check: finds the plugstack line through includes, and misses it without failing" {
    start_cluster
    mkdir ../etc/plugstack.conf.d
    mv ../etc/plugstack.conf ../etc/plugstack.conf.d/snug.conf
    run -0 snug check
    assert_contains "$output" "plugstack.conf: warning: no line loads spank_snug.so"
    assert_contains "$output" "Add the line: optional /"
    echo "include $SNUG_SANDBOX/etc/plugstack.conf.d/*.conf" >../etc/plugstack.conf
    check_with 0 "0 errors, 0 warnings"
    printf '# required /a/spank_snug.so\nrequired /b/spank_snug.so\n' >../etc/plugstack.conf
    check_with 1 "plugstack.conf:2: error: /b/spank_snug.so does not exist, so sbatch, srun and slurmd fail"
}

@test "check: prints the settings in force for a node or partition" {
    config_file snug.conf 'JobsPerNode=4 SuspendMemory=50%' 'PartitionName=b JobsPerNode=2 Layout=pack SuspendMemory=1G' \
        'NodeName=n[1-2] JobsPerNode=3'
    start_cluster --conf='PartitionName=a Nodes=ALL Default=YES' --conf='PartitionName=b Nodes=n[2-3]'
    shown() {
        snug check --json "$@" | jq -r '.settings | [.JobsPerNode, .Layout, .SuspendMemory] | join(" ")'
    }
    assert_equal "$(shown --show)" "4 auto 50%"
    assert_equal "$(shown --partition=b)" "2 pack 1024M"
    assert_equal "$(shown --node=n1)" "3 auto 4000M"
    assert_equal "$(shown --node=n2)" "3 auto 1024M"
    assert_equal "$(shown --node=n2 --partition=b)" "2 pack 1024M"
    run -1 snug check --node=n9
    assert_contains "$output" "there is no node n9"
    refute_contains "$output" "JobsPerNode="
}

@test "check: a controller that is down is only a warning" {
    start_cluster --conf=MessageTimeout=1
    export CONTROLLER_MAY_BE_DOWN=1
    sandbox stop-daemon slurmctld
    run -0 snug check
    assert_contains "$output" "warning: the running controller was not checked: Unable to contact"
    run -1 snug status
    assert_contains "$output" "cannot ask the controller"
}
