#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Jobs that start just before a controller goes away, or just after it is back.
# shellcheck disable=SC2016 # quoted variables are for the job's shell

load cluster
load layout

@test "away: enforce-binding waits until a node has told where its GPUs are" {
    ! slurm_is 23.11 24.05 || skip "plain Slurm too starts the job there, without any GPU"
    # A node that is silent stays in service for MessageTimeout.
    start_gpu_cluster --conf=MessageTimeout=1000
    declare -a request=(-w n1 -n4 --gres=gpu:4 --gres-flags=enforce-binding)
    job=$(submit "${request[@]}")
    wait_for RUNNING "$job"
    usual=$(places "$job")
    # Some releases give such a job every core, with or without snug.
    [[ $usual == n1\ @(0-1,8-9|0-15)\ gpus\ 0-3 ]]
    scancel "$job"
    wait_until queue_is_empty
    wait_until has_sent_all

    slurmd=$(head -n 1 ../run/slurmd-n1.pid)
    kill -STOP "$slurmd"
    sandbox stop-daemon slurmctld
    # So it uses n1 before that has registered, as a backup does when it takes over.
    sed -i 's/^NodeName=n1 /&State=IDLE /' "$SLURM_CONF"
    sandbox start-daemon slurmctld
    job=$(submit "${request[@]}")
    has_been_tried() { [[ $(job_field "$job" State) == RUNNING || $(job_field "$job" Reason) != None ]]; }
    wait_until has_been_tried
    kill -CONT "$slurmd"
    wait_for RUNNING "$job"
    assert_equal "$(places "$job")" "$usual"
}

@test "away: a job that asks for a host file waits for the controller" {
    # Holds each step back before snug's plugin sees it.
    start_cluster --nodes='n1 CPUs=2' --conf=MessageTimeout=4 --conf=SlurmdDebug=debug
    # shellcheck disable=SC2046 # the flags are several words, or none
    cc $(configured SLURM_CPPFLAGS) -shared -fPIC -o gate.so "$SNUG_ROOT/test/live/spank_gate.c"
    sed -i "1i required $PWD/gate.so $PWD/reached $PWD/go" ../etc/plugstack.conf
    sandbox stop-daemon n1
    sandbox start-daemon n1
    job=$(submit -n2 --snug-hostfile=pbs --output=hosts --wrap='cat "$PBS_NODEFILE"')
    wait_until test -e reached
    wait_until has_sent_all
    sandbox stop-daemon slurmctld
    touch go
    wait_until grep -q "waits for the controller" ../log/slurmd-n1.log
    sandbox start-daemon slurmctld
    wait_for COMPLETED "$job"
    assert_equal "$(xargs <hosts)" "n1 n1"
}
