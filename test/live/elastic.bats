#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Clusters whose nodes power down. Nothing ever boots here, so such a job stays CONFIGURING.

load cluster
load layout

# start_elastic SANDBOX-OPTION...
start_elastic() {
    start_cluster --conf={Suspend,Resume}Program=/bin/true --conf=SuspendTime=3600 --conf=SuspendTimeout=1 \
        --conf=ResumeTimeout=3600 --conf=SlurmctldParameters=power_save_interval=1 "$@"
}

power_down() {
    scontrol update NodeName="$1" State=POWER_DOWN
    wait_for_output 'idle~' sinfo --noheader --nodes="$1" --format=%t
}

# booted_for SBATCH-OPTION...: the job's nodes.
booted_for() {
    local job
    job=$(submit "$@") && wait_for CONFIGURING "$job" && job_field "$job" NodeList
}

@test "elastic: jobs are packed on an idle partition too" {
    for plugins in job_submit,select job_submit; do
        start_elastic --plugins="$plugins"
        first=$(allocate -n 12)
        second=$(allocate -c 4)
        assert_equal "$(cpus_held "$first")" 8+4
        assert_equal "$(job_field "$second" NodeList)" n2
    done
}

@test "elastic: the lightest node is booted, even a larger one, but none while a heavier one is up" {
    start_elastic --nodes='heavy[1-2] CPUs=2 Weight=100' --nodes='light[1-2] CPUs=8 Weight=1'
    power_down 'heavy1,light[1-2]'
    assert_layout '2 on heavy2' -n 2
    occupy heavy2=2
    assert_equal "$(booted_for -n 1)" light1
    # It is on its way up by now, or soon will be.
    assert_equal "$(booted_for -n 7)" light1
    assert_equal "$(booted_for -n 1)" light2
}

@test "elastic: the fewest cores are booted, and then the fewest nodes" {
    start_elastic --nodes='big[1-2] CPUs=96' --nodes='mid[1-2] CPUs=12' --nodes='small[1-8] CPUs=4'
    power_down 'big[1-2],mid[1-2],small[1-8]'
    assert_equal "$(booted_for -n 8)" 'small[1-2]'
    assert_logged 'tasks=8 nodes=2 split=4,4 reason="fewest cores to boot"'
    assert_equal "$(booted_for -n 12)" mid1
    assert_equal "$(booted_for -n 8 --exclusive)" 'small[3-4]'
    assert_equal "$(booted_for -n 8 -N 1)" mid2
    assert_equal "$(booted_for -n 100)" big1,mid2
}

@test "elastic: a range of nodes boots no more CPUs than Slurm would" {
    start_elastic --nodes='n[1-6] CPUs=8' --nodes='wide CPUs=64'
    power_down 'n[1-6],wide'
    # The fewest nodes would be the wide one and one more.
    assert_equal "$(booted_for -N 2-9 -n 20 --use-min-nodes)" 'n[1-3]'
}

@test "elastic: a job that has a node booted is not spread over gaps as well" {
    start_elastic --nodes='n[1-3] CPUs=8'
    occupy n1=7 n2=7
    power_down n3
    assert_equal "$(booted_for -n 8)" n3
}

@test "elastic: a node that never powers down is used first, however slurm.conf says so" {
    for setting in SuspendExcNodes=n3 SuspendExcParts=fixed; do
        start_elastic --nodes='n[1-3] CPUs=8' --conf="$setting" --conf='PartitionName=fixed Nodes=n3' \
            --conf='PartitionName=all Nodes=ALL Default=YES'
        occupy n1=1
        assert_layout '2 on n3' -n 2
    done
    start_elastic --nodes='n[1-3] CPUs=8' --conf='PartitionName=fixed Nodes=n3 SuspendTime=INFINITE' \
        --conf='PartitionName=all Nodes=ALL Default=YES'
    occupy n1=1
    assert_layout '2 on n3' -n 2
    assert_layout '8 on n3' -n 1 --exclusive
    scontrol update NodeName=n3 Weight=5
    assert_layout '2 on n1' -n 2
}

@test "elastic: at equal fit a long job keeps off the node that would soon be empty" {
    start_elastic --nodes='n[1-2] CPUs=8'
    occupy n1=4 --time=10
    occupy n2=4 --time=6-0
    assert_layout '2 on n2' -n 2 --time=7-0
    assert_layout '2 on n1' -n 2 --time=5
}

@test "elastic: a preview takes a node that is up, and else boots the fewest CPUs" {
    start_elastic --nodes='large CPUs=96' --nodes='small[1-3] CPUs=4'
    power_down 'large,small[1-2]'
    assert_equal "$(snug layout --live -n 2)" "tasks=2 nodes=1 split=2 on=small3"
    assert_contains "$(snug layout --live -n 12)" "nodes=3 split=4,4,4"
}
