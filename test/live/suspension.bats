#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Who is suspended, for whom, and when they resume.
# shellcheck disable=SC2154 # enqueue sets id

load cluster
load layout
load suspension

@test "suspension: the reference scene" {
    start_suspending
    for name in L1 L2 L3; do launch "$name" -n 2 --mem=3000 --time=10; done
    for name in L4 L5 L6; do enqueue "$name" --time=1; done
    launch H1 -N 2 -n 4 --time=10
    expect_lasting "L1=S L2=S L3=R L4=PD L5=PD L6=PD H1=R"
    wait_for_output "T T S S" kernel_states L1 L2 L3 H1
    words="action=suspend for=${id[H1]} node=n1 held=3000M budget=8000M reason=\"QOS high preempts low\""
    assert_equal "$(count_logged "JobId=${id[L1]} $words")" 1
    assert_contains "$(scontrol show job "${id[L1]}")" "$words"
    export SLURM_TIME_FORMAT=%s
    stale_end=$(job_field "${id[L1]}" EndTime)

    finish H1
    expect_lasting "L1=R L2=R L3=R L4=PD L5=PD L6=PD"
    wait_for_output "S S" kernel_states L1 L2
    assert_logged "JobId=${id[L2]} action=resume after="
    assert_equal "$(count_logged action=suspend)" 2
    (($(job_field "${id[L1]}" EndTime) >= stale_end + 3))
    assert_no_miscounts
}

@test "suspension: only for a QOS that lists the victim's and has no lower priority" {
    start_suspending --conf='PartitionName=a Nodes=ALL Default=YES' --conf='PartitionName=b Nodes=ALL PriorityTier=9'
    sacctmgr -Q -i add qos upstart Priority=5 Preempt=low
    sacctmgr -Q -i modify account root set QOS+=upstart
    wait_until sbatch --test-only --qos=upstart --wrap=true
    launch N1 -n 2 -w n1
    launch H1 -n 2 -w n2
    launch L1 -n 2 -w n3
    enqueue H2 -w n1
    enqueue H3 -w n2 -p b
    enqueue L2 -p b
    enqueue N2 --qos=upstart -p b
    expect_lasting "N1=R H1=R L1=R H2=PD H3=PD L2=PD N2=PD"
    scancel --state=pending
    launch M1 -p b
    expect "N1=R H1=R L1=S M1=R"
}

@test "suspension: nobody is touched for a job that a limit, a licence or a GPU holds back" {
    pretend_gpus n1
    start_suspending --nodes='n1 CPUs=2 Gres=gpu:2' --conf=GresTypes=gpu --conf=Licenses=cad:1
    change_qos mid GrpTRES=cpu=1 GrpTRES=cpu=1
    launch L1 -n 2 --gpus=2 --licenses=cad
    enqueue M1 -n 2
    enqueue H1 --licenses=cad
    enqueue H2 --gpus=1
    expect_lasting "L1=R M1=PD H1=PD H2=PD"
    assert_equal "$(count_logged action=suspend)" 0
    assert_waits_for H2 WhenBlocked
}

@test "suspension: the lowest QOS, the fewest cores, the least memory, and no victim to spare" {
    start_suspending --nodes='n[1-4] CPUs=4 RealMemory=8000'
    launch Lbig -n 4 --mem=100
    launch M1 --mem=100
    submit -J Lsmall --qos=low --mem=200 --array=1-10
    wait_for_output 12 eval 'squeue --noheader --states=R | wc -l'
    launch Llean --mem=150
    launch H1
    assert_equal "$(states --states=S)" "Llean=S"
    launch H2 -n 2
    assert_equal "$(states --states=S)" "Lsmall=S Lsmall=S Llean=S"
    launch H3 -c 4
    assert_equal "$(states --states=S --name=Lbig,M1) $(count_logged action=suspend)" "Lbig=S 4"
}

@test "suspension: the preemptor gets its layout" {
    config_file snug.conf Layout=balanced
    start_suspending --nodes='n[1-3] CPUs=8'
    submit -J L --qos=low --array=1-24
    wait_for_output 24 eval 'squeue --noheader --states=R | wc -l'
    launch H1 -n 13
    assert_equal "$(cpus_held "${id[H1]}") $(count_logged action=suspend)" "7+6 13"
}

@test "suspension: a victim's idle cores are kept from its equals, by backfill too" {
    start_suspending
    launch L1 -n 4 --time=30
    launch N1 -n 2 --time=600
    launch H1 --time=10
    enqueue L2 --time=1
    enqueue N2 --time=1
    expect_lasting "L1=S N1=R H1=R L2=PD N2=PD"
    assert_waits_for L2 Suspended
    export SLURM_TIME_FORMAT=%s
    wait_until has_estimate "${id[L2]}"
    (($(job_field "${id[L2]}" StartTime) > $(job_field "${id[H1]}" EndTime) + 25 * 60))
    launch M1
    assert_equal "$(count_logged action=suspend)" 1
    finish H1
    expect_lasting "L1=S N1=R L2=PD N2=PD M1=R"
    finish M1
    expect_lasting "L1=R N1=R L2=PD N2=PD"
}

@test "suspension: three levels resume from the top, before a waiting job of the same QOS" {
    start_suspending --nodes='n1 CPUs=2 RealMemory=8000'
    launch L1 -n 2 --mem=100
    launch M1 -n 2 --mem=100
    launch H1 -n 2
    enqueue M2 -n 2
    expect_lasting "L1=S M1=S H1=R M2=PD"
    finish H1
    expect_lasting "L1=S M1=R M2=PD"
    finish M2
    finish M1
    expect "L1=R"
    wait_for_output S kernel_states L1
    assert_no_miscounts
}

@test "suspension: under a cap, the victim gives up its place and gets it back" {
    config_file snug.conf JobsPerNode=1 'NodeName=n2 FillNode=no'
    start_suspending --nodes='n[1-2] CPUs=4'
    launch L1 -w n1
    launch L2 -w n2
    enqueue L3
    launch H1 -N 2
    expect_lasting "L1=S L2=S L3=PD H1=R"
    assert_equal "$(cpus_by_node "${id[H1]}" | xargs)" "n1 4 n2 1"
    finish H1
    expect_lasting "L1=R L2=R L3=PD"
    assert_no_miscounts
}

@test "suspension: exclusive, heterogeneous and array jobs, and those of ordinary users" {
    start_suspending
    ((EUID != 0)) || sacctmgr -Q -i add user "$(as_user id -un)" account=root
    wait_until as_user sbatch -J L1 --qos=low --exclusive --wrap='exec sleep 3600'
    submit -J L2 --qos=low -n 2 : -J L2 --qos=low -n 2
    expect "L1=R L2=R L2=R"
    as_user sbatch -J H --qos=high --array=1-3 --exclusive --wrap='exec sleep 3600'
    expect "L1=S L2=S L2=S H=R H=R H=R"
    scancel --name=H
    expect "L1=R L2=R L2=R"
    assert_no_miscounts
}

@test "suspension: PreemptorQOS gives a share that everyone may use and only its owner may clear" {
    config_file snug.conf 'NodeName=n3 PreemptorQOS=high' 'NodeName=n[1-2] PreemptorQOS=none'
    start_suspending
    launch L1 -n 2 -w n1
    launch L2 -n 4 -w 'n[2-3]'
    enqueue M1
    enqueue H1 -n 3
    expect_lasting "L1=R L2=R M1=PD H1=PD"
    assert_waits_for M1 PreemptorQOS
    assert_waits_for H1 PreemptorQOS
    finish H1
    launch H2 -n 2
    enqueue H3
    expect_lasting "L1=R L2=S M1=PD H2=R H3=PD"
    assert_equal "$(job_field "${id[H2]}" NodeList)" n3
}

@test "suspension: DefaultQOS lets the queue choose, but never a QOS that the user may not use" {
    config_file snug.conf 'PartitionName=parallel,closed DefaultQOS=high'
    start_suspending --conf='PartitionName=all Nodes=ALL Default=YES' --conf='PartitionName=parallel Nodes=ALL' \
        --conf='PartitionName=closed Nodes=ALL'
    # From 25.11 on, slurm.conf may name only a QOS that exists.
    scontrol update PartitionName=closed DenyQos=high
    qos_of() { job_field "$(submit --hold "$@")" QOS; }
    assert_equal "$(qos_of -p parallel) $(qos_of -p parallel --qos=low) $(qos_of)" "high low normal"
    assert_equal "$(qos_of -p closed) $(qos_of -p parallel,all)" "normal normal"
    assert_logged 'qos=high reason="DefaultQOS of partition parallel"'
    sacctmgr -Q -i modify user "$(id -un)" set QOS=normal,low
    wait_for_output normal qos_of -p parallel
}

@test "suspension: no victim under advise, or without the select plugin" {
    config_file snug.conf Mode=advise
    start_suspending --nodes='n1 CPUs=2'
    launch L1 -n 2
    enqueue H1
    expect_lasting "L1=R H1=PD"
    reconfigure_with Mode=enforce
    expect "L1=S H1=R"
    # A victim is resumed whatever the mode has become.
    reconfigure_with Mode=off
    finish H1
    expect "L1=R"

    rm ../etc/snug.conf ../snug/lib/select_cons_tres.so
    restart_controller
    assert_logged "needs snug's select plugin, which is not loaded, so NO job will be preempted"
    enqueue H2
    expect_lasting "L1=R H2=PD"
}

@test "suspension: a waiting preemptor's estimate counts on its victims, and backfill keeps clear" {
    config_file snug.conf 'QOS=mid MinRunTime=60'
    start_suspending
    export SLURM_TIME_FORMAT=%s
    launch N1 -w n1 --time=5
    launch L1 -w n2 -n 2 --time=10-0
    launch M1 -w n3 -n 2 --time=10-0
    assert_contains "$(sbatch --test-only --qos=high -n 6 --wrap=true 2>&1)" \
        "to start at $(($(job_field "${id[M1]}" StartTime) + 3600)) "
    enqueue H1 -n 4 --time=10
    enqueue N2 --time=5-0
    expect_lasting "N1=R L1=R M1=R H1=PD N2=PD"
    wait_for_output "$(job_field "${id[N1]}" EndTime)" job_field "${id[H1]}" StartTime
}

@test "suspension: a heterogeneous job is requeued only if all of it may be, and resumes though part has ended" {
    config_file snug.conf 'WhenBlocked=requeue SuspendMemory=100'
    start_suspending --nodes='n[1-2] CPUs=2 RealMemory=8000'
    submit -J L1 --qos=low --requeue -n 2 : -J L1 --qos=low --no-requeue -n 2
    expect "L1=R L1=R"
    enqueue H1 -n 4
    expect_lasting "L1=R L1=R H1=PD"
    cancel_all

    reconfigure_with
    job=$(salloc --no-shell -J L2 --qos=low -n 2 : -J L2 --qos=low -n 2 2>&1 | sed -n 's/.*Granted job allocation //p')
    launch H2 -n 4
    expect "L2=S L2=S H2=R"
    scancel "$job+1"
    expect "L2=S H2=R"
    finish H2
    expect L2=R
    assert_no_miscounts
}

@test "suspension: jobs that may share cores are not suspended, and the log says so" {
    start_suspending --nodes='n1 CPUs=2' --conf='PartitionName=all Nodes=ALL Default=YES OverSubscribe=FORCE:2'
    assert_logged 'OverSubscribe lets jobs of partition all share cores, so snug suspends none of them'
    launch L1 -n 2
    launch L2 -n 2
    enqueue H1 -n 2
    expect_lasting "L1=R L2=R H1=PD"
}
