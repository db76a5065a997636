#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What snug does only on some Slurm releases.

load cluster
load layout

@test "releases: the wrapper's word leaves SlurmctldParameters whole, and a copy of it proves nothing" {
    slurm_since 25.05 || skip "this Slurm lets the wrapper add lines of its own"
    parameters() { scontrol show config | sed -n 's/^SlurmctldParameters *= //p'; }
    start_cluster --conf=SlurmctldParameters=idle_on_node_suspend
    reconfigure
    shown=$(parameters)
    [[ $shown =~ ^idle_on_node_suspend,snug=([0-9]+)/[0-9.]+/[0-9a-f]{16}$ ]]
    started=${BASH_REMATCH[1]}
    assert_contains "$(snug check)" "the running controller has loaded the select plugin of snug"

    is_later() { ((EPOCHSECONDS > started)); }
    wait_until is_later
    start_cluster --plain --conf="SlurmctldParameters=$shown"
    assert_equal "$(parameters)" "$shown"
    assert_contains "$(snug status)" "the controller has not loaded snug's select plugin"
}

@test "releases: a topology.yaml counts, and a partition's own topology is left to Slurm" {
    slurm_since 25.05 || skip "this Slurm has no topology.yaml"
    for format in yaml json; do
        [[ -e $(configured SLURM_PLUGINDIR)/serializer_$format.so ]] || skip "this Slurm was built without $format"
    done
    config_file topology.yaml '- {topology: level, cluster_default: false, flat: true}' \
        '- {topology: switches, cluster_default: true, tree: {switches: [' \
        '    {switch: a, nodes: "a[1-2]"}, {switch: b, nodes: "b[1-2]"}, {switch: c, nodes: "c[1-4]"},' \
        '    {switch: top, children: "a,b,c"}]}}'
    start_cluster --nodes='a[1-2],b[1-2],c[1-4] CPUs=8'
    occupy a1=8 b1=8 c1=4 c2=4 c3=4 c4=4
    assert_layout '4+4+4+1 on c[1-4]' -n 13
    assert_logged 'reason="fewest switches"'
    scontrol update PartitionName=all Topology=level
    allocate -n 13
    assert_logged "reason=\"nodes chosen by Slurm's topology\""
}

@test "releases: a job that snug holds to one node gets all of its GPUs, which 26.05 would miscount" {
    config_file gres.conf 'NodeName=n[1-3] Name=gpu File=/dev/null' 'NodeName=pair Name=gpu File=/dev/null' \
        'NodeName=pair Name=gpu File=/dev/zero'
    config_file snug.conf 'MaxSpread=1 SpreadAfter=unlimited'
    start_cluster --nodes='n[1-3] CPUs=8 Gres=gpu:1' --nodes='pair CPUs=8 Gres=gpu:2' --conf=GresTypes=gpu
    job=$(allocate -n 4 --gpus=2)
    assert_equal "$(job_field "$job" NodeList)" pair
    assert_contains "$(scontrol --details show job "$job")" 'GRES=gpu:2(IDX:0-1)'
    run ! allocate -n 4 --gpus=2
}
