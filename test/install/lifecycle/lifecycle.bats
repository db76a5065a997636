#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# One cluster from before snug until after it, by the steps of docs/admins.md. The tests run in
# order. The jobs L, H and N stay on n1 throughout, so that the other two nodes show the layout.

load ../../live/cluster
load ../../live/suspension
load daemons
# shellcheck source=../cluster.sh
source "$SNUG_ROOT/test/install/cluster.sh"
# shellcheck source=formats.sh
source "$SNUG_ROOT/test/install/lifecycle/formats.sh"
unset -f snug

VERSION=$(sed -n 's/^Version: *//p' "$SNUG_ROOT/snug.spec")
BUSY="L=S H=R N=PD"
LOG=/var/log/slurm/slurmctld.log

setup_file() {
    start_site
    cp -a /etc/slurm /etc/slurm.before
    THIS=$(sinfo -V | cut -d' ' -f2)
    export THIS NEXT=${THIS%.*}.$((${THIS##*.} + 1))
}

teardown_file() {
    stop_site
}

setup() {
    [[ ! -e /tmp/failed ]] || skip "an earlier step has failed"
    cd /tmp || return
}

teardown() {
    [[ -z ${BATS_TEST_COMPLETED:-} ]] || return 0
    touch /tmp/failed
    tail -n 30 "$LOG"
}

# begin NAME QOS: a job on all of n1, which runs until NAME.end exists.
begin() {
    sbatch --quiet --job-name="$1" --qos="$2" -n 8 -w n1 --output=/dev/null \
        --wrap="echo \$\$ >>$1.pid; mkfifo $1.end; read -r line <$1.end; touch $1.done"
}

complete() {
    wait_until test -p "$1.end"
    echo >"$1.end"
    wait_until test -e "$1.done"
    assert_equal "$1 has run $(wc -l <"$1.pid") time" "$1 has run 1 time"
}

assert_jobs_are_whole() {
    expect "$BUSY"
    wait_for_output "T S" kernel_states L H
}

assert_split() {
    assert_equal "$(split_of_13)" "split: $1"
    wait_until queue_is_empty --user=nobody
}

# assert_snug_works VERSION: in the controller, with the edited snug.conf, and on the nodes.
assert_snug_works() {
    run -0 snug check
    assert_contains "$output" "the running controller has loaded the select plugin of snug $1"
    assert_equal "${lines[-1]}" "0 errors, 0 warnings"
    cmp /etc/slurm/snug.conf /tmp/snug.conf.edited
    assert_split 7+6
    # shellcheck disable=SC2016 # for the job's shell
    sbatch --quiet --wait -n 2 -w n2 --snug-hostfile=pbs --output=hostfile --wrap='cat "$SNUG_HOSTFILE"'
    assert_equal "$(xargs <hostfile)" "n2 n2"
    run -1 sbatch --test-only --snug-jobs-per-node=1 --qos=mid --wrap=true
    assert_contains "$output" "it needs UserJobsPerNode=yes"
    sbatch --test-only --snug-jobs-per-node=1 -w n2 --qos=high --wrap=true
    assert_jobs_are_whole
}

@test "$FORMAT: installing 0.1.0 enables nothing" {
    begin L low
    expect L=R
    snug_packages first | install_packages
    assert_equal "$(snug --version)" "snug 0.1.0"
    diff -r /etc/slurm /etc/slurm.before
    restart slurmctld
    assert_split 8+5
}

@test "$FORMAT: the installed examples enable it, and it takes on the job that was there" {
    grep -v ^SelectType /usr/share/doc/snug/examples/slurm.conf >>/etc/slurm/slurm.conf
    cp /usr/share/doc/snug/examples/plugstack.conf /etc/slurm
    printf '%s\n' '# Edited at this site' Layout=balanced 'QOS=high UserJobsPerNode=yes' |
        cat /usr/share/doc/snug/examples/snug.conf - | tee /etc/slurm/snug.conf >snug.conf.edited
    snug check --offline
    restart slurmctld "${NODES[@]}"
    begin H high
    expect "L=S H=R"
    begin N low
    assert_snug_works 0.1.0
}

@test "$FORMAT: upgrading snug keeps snug.conf and the running, waiting and suspended jobs" {
    run -0 install_packages < <(snug_packages current)
    refute_contains "$output" "will not start"
    assert_equal "$(snug --version)" "snug $VERSION"
    ls /usr/share/doc/snug/NEWS*
    run -0 snug check
    assert_contains "$output" "this host has snug $VERSION, and the running controller another"
    assert_split 7+6
    restart slurmctld
    assert_snug_works "$VERSION"
}

@test "$FORMAT: an update of the system leaves Slurm as it is, and names snug as the cause" {
    offer_next_slurm
    if [[ $FORMAT == deb ]]; then
        run -0 apt-get upgrade
        assert_contains "$output" "kept back"
        run -100 apt-get install --no-remove slurm-smd
        assert_contains "$output" snug-controller
    else
        run -1 dnf upgrade
        assert_contains "$output" "requires slurm($(rpm --eval '%{__isa}')) = $THIS"
        assert_contains "$output" "package snug-"
        dnf upgrade --nobest
    fi
    assert_equal "$(slurmctld -V)" "slurm $THIS"
    run -1 snug check --slurm-version="$NEXT"
    assert_contains "$output" "built for Slurm $THIS, but Slurm is $NEXT"
}

@test "$FORMAT: a Slurm that is forced past snug starts, says that snug is off, and keeps the jobs" {
    slurm_packages next | force_packages
    run -1 snug check
    assert_contains "$output" "built for Slurm $THIS, but Slurm is $NEXT, so slurmctld will run without it"
    restart slurmctld
    for type in job_submit preempt; do
        grep "error: snug: $type/snug was built for Slurm $THIS, but this is Slurm $NEXT, so snug is OFF" "$LOG"
    done
    assert_split 8+5
    assert_jobs_are_whole
    slurm_packages this | force_packages
    restart slurmctld
    assert_snug_works "$VERSION"
}

@test "$FORMAT: Slurm and the rebuilt snug are upgraded in one command" {
    run -0 install_packages < <(slurm_packages next && snug_packages rebuilt)
    refute_contains "$output" "will not start"
    # Slurm's packages restart the controller in the second of these steps.
    if [[ $FORMAT == deb ]]; then
        assert_contains "${output#*Unpacking snug-controller}" "Setting up slurm-smd-slurmctld"
        assert_contains "$output" "Unpacking snug-controller"
    else
        [[ $output =~ Upgrading\ +:\ snug-controller.*Cleanup\ +:\ slurm-slurmctld ]]
    fi
    restart slurmdbd slurmctld "${NODES[@]}"
    assert_contains "$(scontrol show config)" "= $NEXT"
    assert_snug_works "$VERSION"
}

@test "$FORMAT: removing the controller's plugins while slurm.conf names them gives a warning" {
    run -0 remove_packages snug-controller
    assert_contains "$output" "slurmctld will not start until snug is taken out"
    snug_packages rebuilt | install_packages
}

@test "$FORMAT: after snug is removed by the book, every job has run once and only its folder is left" {
    folder=$(sed -n 's/^PluginDir=\([^:]*\):.*/\1/p' /etc/slurm/slurm.conf)
    echo Mode=off >/etc/slurm/snug.conf
    restart slurmctld
    complete H
    snug resume --wait
    expect "L=R N=PD"
    rm /etc/slurm/{snug,plugstack}.conf
    cp /etc/slurm.before/slurm.conf /etc/slurm
    restart slurmctld "${NODES[@]}"
    run -0 remove_packages snug snug-controller
    refute_contains "$output" "will not start"
    # A purge takes that too, as no slurm.conf names it.
    [[ $FORMAT == rpm ]] || folder=
    assert_equal "$(find /usr /etc -path /usr/src -prune -o -name '*snug*' -print)" "$folder"
    restart slurmctld
    assert_split 8+5
    complete L
    complete N
}
