#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Usage findings. The jobs of a test run side by side on the same two cores, and so load each other.
# shellcheck disable=SC2016 # quoted variables are for the job's shell

load node

declare -gA ids=()

start_nodes() {
    start_real_nodes "$@"
    chmod 777 .
    cc -pthread -o spin "$BATS_TEST_DIRNAME/spin.c"
}

# launch NAME SBATCH-OPTION... SCRIPT: on a node of its own. It prints "started" when it is at work.
launch() {
    printf '%s\n' '#!/bin/bash' "echo \$PPID >>$1.stepd" "${@: -1}" >"$1.sh"
    ids[$1]=$("${submit_as[@]}" sbatch --parsable --output="$1.out" --nodelist="n$((${#ids[@]} + 1))" \
        "${@:2:$#-2}" "$1.sh")
}

# sampler_of PID: that slurmstepd's thread in /proc.
sampler_of() {
    dirname "$(grep -lx snug-usage /proc/"$1"/task/*/comm)"
}

# count_reads THREAD: sets `reads`, which each sample raises.
count_reads() {
    [[ $(<"$1/io") =~ syscr:\ ([0-9]+) ]] && reads=${BASH_REMATCH[1]}
}

# await_samples COUNT NAME...: of each slurmstepd in NAME.stepd, and until it has run for a second.
await_samples() {
    local name pid thread since
    local -A known=() samples=()
    for name in "${@:2}"; do
        wait_until grep -qs started "$name.out"
        while read -r pid; do
            samples[$(sampler_of "$pid")]=0
        done <"$name.stepd"
    done
    since=$SECONDS
    have_sampled() {
        local status=0
        for thread in "${!samples[@]}"; do
            count_reads "$thread"
            ((reads == ${known[$thread]:-$reads})) || samples[$thread]=$((${samples[$thread]} + 1))
            known[$thread]=$reads
            ((${samples[$thread]} >= $1)) || status=1
        done
        ((status == 0 && SECONDS > since + 1))
    }
    wait_until have_sampled "$1"
}

end_jobs() {
    scancel "${ids[@]}"
    wait_until queue_is_empty
}

# logged_for NAME: the job's findings in slurmd's logs.
logged_for() {
    grep -h "JobId=${ids[$1]} .*action=usage" "$SNUG_SANDBOX"/log/slurmd-*.log || true
}

@test "usage: each fault is named with its cure, others' load is none, and snug report adds them up" {
    site usage_seconds=1
    start_nodes 'n[1-6]'
    name=$'a) T "\\\n\e[1m'
    cp spin "$name"
    launch threads -c1 --snug-report './spin 4'
    launch processes -c1 --snug-report './spin 1 >/dev/null & ./spin 1 >/dev/null & ./spin 1 >/dev/null & ./spin 1'
    launch pinned -c2 --snug-report 'hwloc-bind pu:0 ./spin 3'
    launch healthy -c2 --snug-report './spin 2 4'
    launch orphan -c2 --snug-report '(./spin 2 & echo $! >orphan.pid); sleep infinity'
    submit_as=(as_user)
    launch serial -c2 --snug-report "./${name@Q} 1 & echo \$! >serial.pid; wait; sleep infinity"
    # Without cgroups, Slurm ends neither an orphan nor a process whose name it cannot parse.
    await_samples 4 "${!ids[@]}" || failed=1
    kill "$(<orphan.pid)" "$(<serial.pid)"
    [[ -z ${failed:-} ]]
    end_jobs

    assert_contains "$(<threads.out)" "finding=oversubscribed: 4 threads in 1 process were busy on 1 core, and waited"
    assert_contains "$(<threads.out)" "Give --snug-threads=1"
    assert_contains "$(<processes.out)" "finding=oversubscribed: 4 threads in 4 processes"
    assert_contains "$(<processes.out)" "Run at most"
    assert_contains "$(<pinned.out)" "finding=shared-cores: 3 threads in 1 process were pinned to 1 CPU"
    assert_equal "$(tail -n 1 serial.out)" "snug: host=n6 JobId=${ids[serial]} StepId=batch finding=idle-cores: \
1 of 2 cores was used. Ask for -c 1, or start the tasks with srun."
    for job in healthy orphan; do
        [[ $(tail -n 1 "$job.out") == *" action=usage seconds="*" cores=2 used="*" waited="* ]]
        assert_equal "$(logged_for "$job")" ''
    done
    assert_contains "$(logged_for serial)" 'program="a) T \"\\\x0a\x1b[1m" uid='"$(as_user id -u) reason="

    run -0 snug report --json "$SNUG_SANDBOX"/log/slurmd-*.log
    assert_equal "$(jq -c '[.unreadable, (.usage | .oversubscribed, ."shared-cores", ."idle-cores" | .findings)]' \
        <<<"$output")" '[0,2,1,1]'
    run -0 snug report "$SNUG_SANDBOX"/log/slurmd-*.log
    assert_contains "$output" "  $(as_user id -un) "
    assert_contains "$output" '  a) T \"\\\x0a\x1b[1m '
}

@test "usage: a step is idle, but not the script that waits for it, a GPU job, a shell or an overlap" {
    site usage_seconds=1 usage=show
    config_file gres.conf 'Name=gpu File=/dev/null'
    start_nodes 'n[1-5] Gres=gpu:1' --conf=GresTypes=gpu
    # One process, since a busy start would outweigh a second of idling.
    rest='echo $PPID >>$0.stepd; export -p >$0.env; echo started; read _ <$0.end'
    mkfifo {waiting,overlap,shell,gpu}.end
    launch waiting -c2 "srun -c2 sh -c '$rest' waiting"
    launch overlap -c2 "srun -c2 --overlap sh -c '$rest' overlap"
    launch shell -c2 "sleep infinity | script -qfc \"srun -c2 --pty sh -c '${rest//$/\\$}' shell\" /dev/null"
    launch gpu -c2 --gres=gpu:1 "srun -c2 sh -c '$rest' gpu"
    launch gpu_script -c2 --gres=gpu:1 'echo started; sleep infinity'
    await_samples 4 "${!ids[@]}"
    # If a signal ended the task, srun could quit before the last output has reached it.
    echo >waiting.end
    wait_until grep -q 'StepId=0 finding=idle-cores: 1 of 2 cores was used. Ask for -c 1, or run more' waiting.out
    end_jobs
    assert_equal "$(grep -h action=usage "$SNUG_SANDBOX"/log/slurmd-*.log | grep -o 'JobId=.* action')" \
        "JobId=${ids[waiting]} StepId=0 action"
    refute_contains "$(cat ./*.env)" USAGE
    refute_contains "$(cat ./*.out)" action=usage
}

@test "usage: findings are only logged by default, also under mode=advise, and can be switched off" {
    start_nodes 'n[1-4]'
    # plug NAME ARGUMENT...: each step reads plugstack.conf anew.
    plug() {
        echo "optional $SNUG_SANDBOX/snug/lib/spank_snug.so ${*:2}" >"$SNUG_SANDBOX/etc/plugstack.conf"
        launch "$1" -c2 'echo started; exec sleep infinity'
        wait_until grep -qs started "$1.out"
    }
    assert_contains "$(srun -n2 --snug-report true 2>&1 | tail -n 1)" " StepId=0 action=usage seconds="
    plug quiet usage_seconds=1
    plug advised usage_seconds=1 mode=advise
    plug young usage_seconds=3600
    plug off usage_seconds=1 usage=off
    await_samples 4 quiet advised
    refute_contains "$(cat /proc/"$(<off.stepd)"/task/*/comm)" snug-usage
    end_jobs
    assert_contains "$(logged_for quiet)" finding=idle-cores
    assert_contains "$(logged_for advised)" finding=idle-cores
    assert_equal "$(logged_for young)$(logged_for off)" ''
    refute_contains "$(cat ./*.out)" snug
}

@test "usage: time spent suspended does not count" {
    site usage_seconds=1
    start_nodes n1
    began=$EPOCHSECONDS
    launch victim -c2 --snug-report 'echo started; exec sleep infinity'
    wait_until grep -qs started victim.out
    thread=$(sampler_of "$(<victim.stepd)")
    naps() { awk '$1 == "voluntary_ctxt_switches:" { print $2 }' "$thread/status"; }
    has_napped() { (($(naps) >= $1)); }
    scontrol suspend "${ids[victim]}"
    wait_until pgrep --parent "$(<victim.stepd)" --runstates T
    wait_until has_napped $(($(naps) + 1))
    stopped=$SECONDS
    wait_until has_napped $(($(naps) + 3))
    lost=$((SECONDS - stopped))
    scontrol resume "${ids[victim]}"
    wait_until has_napped $(($(naps) + 1))
    end_jobs
    ran=$(($(stat --format=%Y victim.out) - began))
    seconds=$(grep -oP 'action=usage seconds=\K\d+' victim.out)
    ((lost >= 3 && seconds <= ran - lost + 2))
}

@test "usage: a sample of 10,000 threads beside a storm of forks is bounded" {
    site usage_seconds=30
    start_nodes n1
    # proctrack/linuxproc ends no orphan, and three such would use up a system's 32,768 ids.
    launch crowd -c2 --snug-report './spin 0 10000 >threads & spin=$!; until [ -s threads ]; do sleep 0.1; done
        echo started; until [ -e end ]; do : & : & wait $!; done; kill $spin; wait'
    wait_until grep -qs started crowd.out
    thread=$(sampler_of "$(<crowd.stepd)")
    has_sampled_them() {
        local before=${reads:-0}
        count_reads "$thread"
        ((reads > 1000 && reads == before))
    }
    wait_until has_sampled_them
    touch end
    wait_for COMPLETED "${ids[crowd]}"
    # Each thread has three files.
    ((reads < 10000))
    assert_contains "$(tail -n 1 crowd.out)" action=usage
}
