#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# tools/sandbox itself.

load cluster

# The ids of the processes that hold this sandbox's logs open.
daemons() {
    find /proc/[0-9]*/fd -lname "$SNUG_SANDBOX/log/*" 2>/dev/null | cut -d/ -f3 | sort -u
}

# The addresses on which they listen.
listening_addresses() {
    ss -Hltnp | grep -E "pid=($(daemons | paste -sd'|'))," | awk '{ sub(/:[0-9]+$/, "", $4); print $4 }' |
        sort -u
}

@test "sandbox: runs jobs with accounting, and listens on loopback only" {
    start_cluster --accounting
    job=$(submit --wrap=true)
    wait_for COMPLETED "$job"
    recorded() { [[ $(sacct -nXP -j "$job" -o State) == COMPLETED ]]; }
    wait_until recorded
    [[ $(listening_addresses | xargs) =~ ^(127\.[0-9.]+\ ?)+$ ]]
}

@test "sandbox: stays on loopback where the host's name does not resolve to it" {
    unshare --uts true || skip "changing the host's name takes root"
    folder=$(mktemp -d /tmp/snug-test.XXXXXX)
    echo "$folder" >>"$BATS_TEST_TMPDIR/sandboxes"
    # shellcheck disable=SC2016 # for the inner shell
    run -0 unshare --uts bash -c 'hostname snug.invalid && "$0" --dir="$1" start 2>/dev/null &&
        "$0" --dir="$1" run srun --quiet printenv SLURMD_NODENAME' "$SNUG_ROOT/tools/sandbox" "$folder"
    assert_equal "$output" n1
    assert_equal "$(SNUG_SANDBOX=$folder listening_addresses)" 127.0.0.1
}

@test "sandbox: stop ends its own daemons and jobs, and nothing else" {
    start_cluster
    other=$SNUG_SANDBOX
    start_cluster
    # shellcheck disable=SC2016 # for the job's shell
    submit --wrap='echo $$ >pid; exec sleep 3600'
    wait_until test -s pid
    mapfile -t ours < <(daemons && cat pid)
    ((${#ours[@]} >= 8))
    # A reader of our log, whose id a stale pid file holds, is still not ours.
    tail -f ../log/slurmctld.log >/dev/null 3>&- &
    bystander=$!
    echo "$bystander" >../run/slurmd-n1.pid
    run -1 sandbox stop-daemon n1

    sandbox stop
    for pid in "${ours[@]}"; do
        wait_until have_ended "$pid"
    done
    [[ ! -e $SNUG_SANDBOX ]]
    run ! have_ended "$bystander"
    kill "$bystander"
    use_cluster "$other"
    srun true
}

@test "sandbox: refuses a folder that holds something else, and leaves it" {
    folder=$(mktemp -d /tmp/snug-test.XXXXXX)
    touch "$folder/precious"
    run -1 sandbox --dir="$folder" start
    assert_contains "$output" "is not an empty folder"
    run -1 sandbox --dir="$folder" stop
    rm "$folder/precious"
    rmdir "$folder"
}

@test "sandbox: an ordinary user gets a shell and types sbatch" {
    # The project may lie where that user cannot read it.
    copy=$(mktemp -d /tmp/snug-test.XXXXXX)
    mkdir "$copy/build"
    cp -r "$SNUG_ROOT/tools" "$copy"
    cp -r "$SNUG_BUILD"/{stage,Makefile} "$copy/build"
    chmod -R a+rwX "$copy"
    cd "$copy"
    run as_user env -u SNUG_BUILD SLURM_CONF=/nonexistent SBATCH_PARTITION=theirs \
        tools/sandbox --dir="$copy/box" shell --accounting \
        <<<"sbatch --quiet --wait -o out -n 8 --wrap 'id -un' && echo ran as \$(cat out)"
    left=$(ls "$copy")
    rm -rf "$copy"
    assert_contains "$output" "ran as $(as_user id -un)"
    refute_contains "$left" box
}
