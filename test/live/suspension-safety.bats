#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# What suspension must not do with an empty snug.conf.
# shellcheck disable=SC2154 # enqueue sets id

load cluster
load suspension

# Asked about one node, the controller answers with a stale count of its CPUs.
state_of() {
    sinfo --noheader --Node --format='%N %T' | sed -n "s/^$1 //p"
}

@test "safe suspension: a small job neither stops a wide one nor keeps it stopped" {
    start_suspending --nodes='n[1-2] CPUs=16'
    launch L1 -n 32
    enqueue H1 -n 1 --time=10
    assert_waits_for H1 MaxCollateral
    finish H1
    launch H2 -n 16 --time=20
    enqueue H3 -n 1 --time=30
    assert_waits_for H3 MaxCollateral
    assert_contains "$(snug why "${id[H3]}")" "would keep job ${id[L1]} of 32 suspended for longer"
    launch H4 -n 1 --time=5
    finish H4
    finish H2
    expect_lasting "L1=R H3=PD"
}

@test "safe suspension: an owner clears its nodes whatever that stops" {
    config_file snug.conf PreemptorQOS=none 'NodeName=n2 PreemptorQOS=high'
    start_suspending --nodes='n[1-2] CPUs=16'
    launch L1 -n 32
    launch H1 -n 1
    expect "L1=S H1=R"
}

@test "safe suspension: a node with a suspended job reads as busy until that job has gone" {
    start_suspending --nodes='n[1-2] CPUs=2' --conf=MaxNodeCount=4
    launch L1 -n 4
    launch H1 -w n1
    assert_equal "$(state_of n2)" allocated
    scontrol update NodeName=n2 State=DRAIN Reason=fan
    assert_equal "$(state_of n2)" draining
    run -1 scontrol delete NodeName=n2
    reconfigure
    assert_equal "$(state_of n2)" draining
    restart_controller
    assert_equal "$(state_of n2)" draining
    finish H1
    expect L1=R
    launch H2 -w n1
    finish L1
    wait_for_output drained state_of n2
    finish H2
    wait_for_output idle state_of n1
    assert_no_miscounts
}

@test "safe suspension: no victim is pushed into a reservation, or out of its own" {
    start_suspending --nodes='n[1-2] CPUs=2'
    scontrol create reservation Reservation=service StartTime=now+60minutes Duration=60 Nodes=n1 Users=root Flags=MAINT
    scontrol create reservation Reservation=course StartTime=now Duration=60 Nodes=n2 Users="$(id -un)"
    launch L1 -n 2 --time=40
    launch L2 -n 2 --time=40 --reservation=course
    enqueue H1 --time=30
    enqueue H2 --time=30 --reservation=course
    assert_waits_for H1 Reservation
    assert_waits_for H2 Reservation
    scontrol update JobId="${id[H1]}" TimeLimit=10
    scontrol update JobId="${id[H2]}" TimeLimit=10
    expect "L1=S L2=S H1=R H2=R"
}

@test "safe suspension: --exclusive=user outlasts it, and a restart during it" {
    ((EUID == 0)) || skip "it takes two users"
    start_suspending --nodes='n[1-2] CPUs=2'
    sacctmgr -Q -i add user "$(as_user id -un)" account=root
    wait_until as_user sbatch --test-only --chdir=/ --wrap=true
    launch L1 -N 2 --exclusive=user
    launch H1 -w n1 -N 1 -n 2
    expect "L1=S H1=R"
    restart_controller
    finish H1
    expect L1=R
    other=$(as_user sbatch --parsable --chdir=/ --output=/dev/null -J other --wrap='sleep 3600')
    expect_lasting "L1=R other=PD"
    finish L1
    wait_for RUNNING "$other"
    assert_no_miscounts
}

@test "safe suspension: a node keeps its MCS label" {
    start_suspending --nodes='n[1-2] CPUs=2' --conf=MCSPlugin=mcs/user --conf=MCSParameters=enforced,select
    launch L1 -N 2
    launch H1 -w n1 -N 1 -n 2
    launch H2 -w n2
    finish H2
    expect "L1=S H1=R"
    assert_contains "$(scontrol show node n2)" "MCS_label=$(id -un)"
}

@test "safe suspension: --exclusive=topo holds during it and after it" {
    slurm_since 24.05 || skip "this Slurm has no such option"
    config_file topology.conf 'BlockName=a Nodes=n[1-2]' BlockSizes=2
    start_suspending --nodes='n[1-2] CPUs=2' --conf=TopologyPlugin=topology/block
    launch L1 --exclusive=topo -w n1
    launch H1 -w n1
    enqueue N1
    expect_lasting "L1=S H1=R N1=PD"
    launch H2 -w n2
    finish H1
    expect_lasting "L1=S N1=PD H2=R"
    finish H2
    expect_lasting "L1=R N1=PD"
}

@test "safe suspension: under suspend_grace_time, a short preemptor leaves nobody stopped" {
    slurm_since 23.11 || skip "this Slurm has no such parameter"
    start_suspending --nodes='n1 CPUs=2' --conf=PreemptParameters=suspend_grace_time=7
    launch L1
    launch L2
    launch H1 -n 2
    finish H1
    expect "L1=R L2=R"
    assert_equal "$(controller_log | grep -cE 'action=resume after=([89]|[0-9]{2,})s')" 2
    wait_for_output "S S" kernel_states L1 L2
}

@test "safe suspension: a victim resumes although RealMemory has been lowered" {
    start_suspending --nodes='n[1-2] CPUs=2 RealMemory=8000' --conf=SelectTypeParameters=CR_Core_Memory
    launch L1 -w n1 -n 1 --mem=4000
    launch L2 -w n1 -n 1 --mem=3990
    launch H1 -w n1 -N 1 -n 2 --mem=10
    sed -i 's/RealMemory=8000/RealMemory=7920/' "$SLURM_CONF"
    restart_controller
    finish H1
    expect "L1=R L2=R"
}

@test "safe suspension: snug why says that a held victim resumes by itself, and it does" {
    start_suspending --nodes='n1 CPUs=1'
    launch L1
    launch H1
    scontrol hold "${id[L1]}"
    assert_contains "$(snug why "${id[L1]}")" "It resumes by itself"
    finish H1
    expect L1=R
}
