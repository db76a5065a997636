#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Core binding in the SPANK plugin. What takes sockets, SMT, NUMA or cgroups is in test/vm.
# shellcheck disable=SC2016 # quoted variables are for the job's shell

load node

@test "bind: tasks and the script get their own cores, with and without task/affinity" {
    for plugin in task/none task/affinity; do
        start_real_nodes n1 --conf=TaskPlugin=$plugin
        assert_equal "$(masks -n2)" "$(cores 0 1)"
        assert_equal "$(masks -n1 -c2)" "$(cores 0-1)"
        assert_equal "$(masks -n2 --snug-bind=explicit:0,1:0,0)" "$(cores 1 0)"
        assert_equal "$(masks -n1 -c2 --snug-bind=linear:1)" "$(cores 0)"
        assert_equal "$(batch -n2 <<<'hwloc-bind --get')" "$(cores 0-1)"
        occupy n1=1
        assert_equal "$(masks -n1)" "$(cores 1)"
        assert_equal "$(batch <<<'hwloc-bind --get')" "$(cores 1)"
        assert_equal "$(masks -n2 --overcommit --threads-per-core=1 | tr ' ' '\n' | uniq)" \
            "$(hwloc-calc core:1.pu:0)"
    done
}

@test "bind: salloc's shell on a node is treated like a script" {
    config_file shell 'hwloc-bind --get' 'echo $OMP_NUM_THREADS' 'cat $SNUG_HOSTFILE'
    start_real_nodes n1 --conf=LaunchParameters=use_interactive_step \
        --conf='InteractiveStepOptions="--interactive --preserve-env sh ../etc/shell"'
    assert_equal "$(salloc --quiet -n2 --snug-threads=3 --snug-hostfile=mpich </dev/null | xargs)" "$(cores 0-1) 3 n1:2"
}

@test "bind: concurrent steps keep to their own cores" {
    start_real_nodes n1
    run -0 batch -n2 <<'END'
for step in a b; do
    srun --exact -n1 sh -c "hwloc-bind --get; touch $step; until [ -e a -a -e b ]; do sleep 0.05; done" &
done
wait
END
    assert_equal "$(sort <<<"$output" | xargs)" "$(cores 0 1)"
}

@test "bind: each host plans from its own topology and its own free cores" {
    HWLOC_SYNTHETIC='pack:2 [numa] core:6 pu:1' start_cluster --plugins=spank \
        --nodes='n1 Sockets=2 CoresPerSocket=6' --nodes='n2 Sockets=2 CoresPerSocket=2 ThreadsPerCore=2'
    sandbox stop-daemon n2
    HWLOC_SYNTHETIC='pack:2 [numa] core:2 pu:2(indexes=2*4:1*2)' sandbox start-daemon n2
    scontrol update NodeName=n2 State=resume 2>/dev/null || true
    assert_equal "$(reported planned -w n1 --exclusive -c3 -n4)" "0-2 3-5 6-8 9-11"
    assert_contains "$(node_log)" 'reason="only planned'
    occupy n1=8 --distribution=block:block
    assert_equal "$(reported planned -N2 --ntasks-per-node=2 -c2 --distribution=block:block)" \
        "8-9 10-11 0,4 1,5"
}

@test "bind: a script's srun shares out the whole node, or what --cpus-per-task promised" {
    start_made_up_nodes n1 2 6 1
    run -0 batch --exclusive <<<'srun --label --snug-report -n4 true 2>&1 | sort'
    assert_equal "$(grep -o 'planned=.*' <<<"$output" | xargs)" \
        "planned=0-2 planned=3-5 planned=6-8 planned=9-11"
    run -0 batch -n3 -c4 <<<'srun --label --snug-report true 2>&1 | sort'
    assert_equal "$(grep -o 'planned=.*' <<<"$output" | xargs)" "planned=0-3 planned=4-7 planned=8-11"
}

@test "bind: a task gets less than an even share only if it is known to need no more" {
    start_made_up_nodes n1 2 6 1
    planned() { batch --exclusive "${@:2}" <<<"$1 srun --snug-report -n3 true 2>&1 | sort" | grep -oP 'planned=\K.*' | xargs; }
    assert_equal "$(planned OMP_NUM_THREADS=4)" "0-3 4-7 8-11"
    assert_equal "$(planned '' -n3 -c4 --export=PATH)" "0-3 4-7 8-11"
    assert_equal "$(planned '')" "0-3 4-7 8-11"
    assert_equal "$(planned OMP_NUM_THREADS=1)" "0-5 6-8 9-11"
    start_made_up_nodes n1 1 6 2
    assert_equal "$(reported planned -n4 -c3)" "0-2 3-5 6-8 9-11"
}

@test "bind: --distribution deals tasks and their cores out to the sockets" {
    start_made_up_nodes n1 2 6 1
    for order in block:cyclic cyclic:cyclic '*:cyclic' block:cyclic:block,NoPack; do
        assert_equal "$order $(reported planned -n4 -c3 -m "$order")" "$order 0-2 6-8 3-5 9-11"
    done
    for order in block cyclic block:block; do
        assert_equal "$order $(reported planned -n4 -c3 -m "$order")" "$order 0-2 3-5 6-8 9-11"
    done
    assert_equal "$(reported planned -n3 -c4 -m block:fcyclic)" "0-1,6-7 2-3,8-9 4-5,10-11"
    run -0 batch --exclusive -m cyclic:fcyclic <<<'srun --snug-report -n2 true 2>&1 | sort'
    assert_equal "$(grep -oP 'planned=\K.*' <<<"$output" | xargs)" "0-2,6-8 3-5,9-11"
}

@test "bind: tasks that are not alike, or do not divide the CPUs, keep the step's whole mask" {
    config_file programs '0-1 hwloc-bind --get'
    start_real_nodes n1
    assert_equal "$(srun --label -n2 --multi-prog ../etc/programs | by_task)" "$(cores 0-1 0-1)"
    assert_contains "$(script --quiet --command='srun -n2 --pty hwloc-bind --get' /dev/null </dev/null)" "$(cores 0-1)"
    cpus=$(hwloc-calc --number-of pu core:0-1)
    assert_equal "$(salloc --quiet --exclusive srun --overcommit -n$((cpus + 1)) hwloc-bind --get | uniq)" "$(cores 0-1)"
    start_real_nodes n1 --conf=TaskPlugin=task/affinity
    assert_equal "$(srun --label -n2 --multi-prog ../etc/programs | by_task)" "$(masks -n2 --snug-bind=none)"
}

@test "bind: on pretend cores a task runs unbound, and only slurmd's log says so" {
    start_cluster --plugins=spank --nodes="n1 CPUs=$(($(nproc --all) + 1))"
    run -0 srun --quiet hwloc-bind --get
    assert_equal "$output" "$(hwloc-bind --get)"
    assert_contains "$(node_log)" 'action=unbound strategy=auto tasks=1 reason="slurm.conf gives this node more CPUs'
    run -1 srun --snug-bind=linear true
    assert_contains "$output" "--snug-bind=linear cannot be met: slurm.conf gives this node more CPUs"
}

@test "bind: a malformed request is refused at submission" {
    start_real_nodes n1
    for command in "sbatch --wrap=true" "srun" "salloc"; do
        for option in bind=linear:0 threads=many hostfile=xml; do
            # shellcheck disable=SC2046,SC2086 # words
            run ! $command --snug-$option $([[ $command == sbatch* ]] || echo true)
            assert_contains "$output" "snug: --snug-${option%=*}: "
        done
    done
    run ! batch <<<'#SBATCH --snug-bind=striding:2'
    assert_contains "$output" "expected striding:N:STEP"
    queue_is_empty --states=all
}

@test "bind: a request for another job's core fails the step with the reason, and drains nothing" {
    for strictness in optional required; do
        config_file plugstack.conf "$strictness @SANDBOX@/snug/lib/spank_snug.so"
        start_real_nodes n1
        occupy n1=1
        run -1 as_user srun --snug-bind=explicit:0,0 touch ran
        assert_contains "$output" "n1: --snug-bind=explicit cannot be met: core 0,0 is not the step's; it has 1 here: 0,1"
        run -1 batch --snug-bind=linear:2 <<<'touch ran'
        assert_contains "$output" "the step does not have 2 cores"
        [[ ! -e ran ]]
        assert_equal "$(sinfo --noheader --format=%T)" mixed
        assert_equal "$(masks)" "$(cores 1)"
    done
}

@test "bind: nothing in the user's environment moves a task out of its job" {
    start_real_nodes n1
    occupy n1=1
    own=$(reported cpus)
    forged=HWLOC_SYNTHETIC=pu:1,HWLOC_THISSYSTEM=1,SLURM_CPUS_PER_TASK=4294967295,SLURM_STEP_GPUS=99
    forged+=,SLURM_THREADS_PER_CORE=99,SLURM_TASKS_PER_NODE=0,SLURM_JOB_NODELIST=[
    [[ $own == [1-9]* ]]
    assert_equal "$(reported cpus --export="ALL,$forged")" "$own"
    assert_contains "$(batch --snug-report --export="ALL,$forged" <<<true)" "task=script cpus=$own "
}

@test "bind: a value that bypasses the client's check is refused on the node, and stays text" {
    start_real_nodes n1
    value=$'x\n[2026-01-01T00:00:00.000] snug: forged %n%s'
    run -1 batch --export="ALL,_SLURM_SPANK_OPTION_snug_snug_bind=$value" <<<'touch ran'
    assert_contains "$output" '--snug-bind: "x\x0a[2026-01-01T00" is not one of'
    [[ ! -e ran ]]
    assert_contains "$(node_log)" "action=refuse"
    run ! grep '^\[2026-01-01T00:00:00.000' "$SNUG_SANDBOX/log/slurmd-n1.log"
    assert_equal "$(sinfo --noheader --format=%T)" idle
}

@test "bind: options reach the steps whatever --export says, and srun can override them" {
    start_real_nodes n1
    run -0 batch -n2 --export=NONE <<END
#SBATCH --snug-bind=explicit:0,1:0,0 --snug-threads=5
echo \$OMP_NUM_THREADS
$(type -P srun) --label $(command -v hwloc-bind) --get | sort
$(type -P srun) --label --snug-bind=auto $(command -v hwloc-bind) --get | sort
END
    assert_equal "$(cut -d' ' -f2 <<<"$output" | xargs)" "5 $(cores 1 0 0 1)"
    assert_equal "$(salloc --quiet -n2 --snug-bind=explicit:0,1:0,0 srun --label hwloc-bind --get | by_task)" \
        "$(cores 1 0)"
}

@test "bind: stands aside for --cpu-bind and --mem-bind, and for nothing that only resembles them" {
    site bind=explicit:0,1:0,0
    start_real_nodes n1 --conf=TaskPlugin=task/affinity
    for option in --cpu-bind={cores,threads,none,verbose\,cores,sockets} --mem-bind=local; do
        assert_equal "$(reported unbound -n2 "$option")" "\"${option%=*} \"${option%=*}"
    done
    assert_equal "$(reported unbound --threads-per-core=1 --cpu-bind threads)" '"--cpu-bind'
    assert_equal "$(SLURM_CPU_BIND=cores reported unbound --threads-per-core=1)" '"--cpu-bind'
    assert_equal "$(reported unbound -n2 --threads-per-core=1 --cpu-bind=verbose)" ''
    assert_equal "$(masks -n2 --cpu-bind=none)" "$(masks -n2 --cpu-bind=none --snug-bind=none)"
    assert_equal "$(reported membind --mem-bind=local)" strict
    assert_equal "$(reported membind -c2 --mem-bind=none)" default
    for option in --cpu-bind=verbose --mem-bind=none --hint={nomultithread,compute_bound,multithread} \
        --threads-per-core=1 --ntasks-per-core=1; do
        run -0 srun -n2 "$option" --snug-report true
        assert_contains "$output" "task=1 cpus=0"
        refute_contains "$output" unbound
    done
}

@test "bind: honours --hint" {
    site threads=per-task
    start_made_up_nodes n1 2 2 2
    assert_equal "$(reported planned -n2 -c2 --hint=nomultithread)" "0,2 4,6"
    assert_equal "$(reported planned -n2 -c4)" "0-3 4-7"
    assert_equal "$(reported threads -n2 -c4)" "2 2"
    assert_equal "$(reported threads -n2 -c4 --hint=multithread)" "4 4"
    run -0 batch -c4 --hint=nomultithread --snug-report <<<'srun true'
    assert_equal "$(grep -c 'threads=4 .*planned=0,2,4,6$' <<<"$output")" 2
    assert_equal "$(batch -c8 --hint=multithread <<<'echo $OMP_NUM_THREADS')" 8
}

@test "bind: the report agrees with the kernel, under each memory policy" {
    for policy in prefer:prefer strict:bind off:default; do
        site "membind=${policy%:*}"
        start_real_nodes n1
        occupy n1=1
        run -0 --separate-stderr srun --quiet --snug-report \
            awk '/Cpus_allowed_list/ || / stack/ { print $2 }' /proc/self/status /proc/self/numa_maps
        name=${policy%:*}
        # shellcheck disable=SC2154 # run sets it
        [[ $stderr == "snug: host=n1 task=0 cpus=${lines[0]} mems="*" threads=unset membind=${name/off/default}"$'\n'*action=usage* ]]
        assert_equal "${lines[1]%:*}" "${policy#*:}"
    done
}

@test "bind: a task runs near the GPU that Slurm gave it" {
    xml=$BATS_TEST_TMPDIR/gpus.xml
    hardware_with_gpus >"$xml"
    config_file gres.conf 'Name=gpu File=/dev/null' 'Name=gpu File=/dev/zero'
    HWLOC_XMLFILE=$xml start_cluster --plugins=spank --conf=GresTypes=gpu \
        --nodes='n1 Sockets=2 CoresPerSocket=2 Gres=gpu:2'
    assert_equal "$(reported planned -n2 -c2)" "0-1 2-3"
    assert_equal "$(reported planned -n2 -c2 --gpus-per-task=1)" "2-3 0-1"
    assert_equal "$(reported planned -n2 -c2 --gres=gpu:2)" "2-3 0-1"
    assert_equal "$(reported planned -n4 --gres=gpu:2 --gpu-bind=map_gpu:1,0,0,1)" "0 2 3 1"
    assert_equal "$(reported planned -n2 -c2 --gres=gpu:2 --snug-bind=linear)" "0-1 2-3"
    assert_equal "$(reported gpus -n4 --gres=gpu:2)" "0 0 1 1"
    assert_equal "$(reported gpus -n4 --gres=gpu:2 --gpu-bind=map_gpu:1,0,0,1)" "1 0 0 1"
    assert_equal "$(reported gpus -n1 --gres=gpu:2)" 0-1
}

# Everything about its tasks that a job can see, without what differs from run to run.
fingerprint() {
    local look='env | sort; hwloc-bind --get; hwloc-bind --get --membind'
    {
        batch -n2 "$@" <<<"$look; srun -n1 sh -c '$look'"
        srun --quiet "$@" sh -c "$look"
        salloc --quiet "$@" sh -c "$look"
    } | grep -v '^[A-Z_]*\(SPANK\|PORT\|PID\|SLUID\|_TIME\|OLDPWD\|WORKING_CLUSTER\)' | sed "s|${SNUG_SANDBOX}[^:]*||g; /^PATH=/d"
}

@test "bind: advise and off change nothing for any job, and advise logs the plan" {
    start_real_nodes n1 --plain
    plain=$(fingerprint)
    assert_contains "$plain" SLURM_STEP_ID=0
    for mode in off advise; do
        site "mode=$mode" hostfile=pe
        start_real_nodes n1
        diff <(echo "$plain") <(fingerprint --snug-bind=linear:9 --snug-threads=3 --snug-hostfile=pbs)
    done
    srun -n2 true
    assert_contains "$(node_log)" "StepId=batch action=refuse mode=advise strategy=linear"
    assert_contains "$(node_log)" "StepId=0 action=bind mode=advise strategy=auto tasks=2 cpus=0"
    assert_contains "$(srun --snug-report true 2>&1)" "threads=unset membind=default planned=0"
}

@test "bind: a typo in plugstack.conf is logged, and jobs run as on plain Slurm" {
    site mode=advize
    start_real_nodes n1
    run -0 srun --quiet sh -c 'hwloc-bind --get; printenv OMP_NUM_THREADS || true'
    assert_equal "$output" "$(hwloc-bind --get)"
    assert_contains "$(node_log)" 'error: snug: plugstack.conf: mode: "advize" is not one of'
    assert_contains "$(srun --snug-bind=linear true 2>&1)" "--snug-bind has no effect: plugstack.conf"
}

@test "bind: etc/plugstack.conf loads, and the defaults that it lists are the real ones" {
    fragment=$SNUG_ROOT/etc/plugstack.conf
    config_file plugstack.conf "$(sed 's|/usr/local/lib/snug/|@SANDBOX@/snug/lib/|' "$fragment")"
    start_real_nodes n1
    assert_equal "$(masks -n2)" "$(cores 0 1)"
    usual=$(fingerprint)
    defaults=$(sed -n 's/^#   \([a-z_]*=[^| ]*\).*/\1/p' "$fragment" | xargs)
    assert_equal "$(wc -w <<<"$defaults")" 8
    site "$defaults"
    start_real_nodes n1
    srun true
    diff <(echo "$usual") <(fingerprint)
}

@test "bind: the demo shows masks and a host file beside plain Slurm" {
    SNUG_IS_BUILT=1 run -0 "$SNUG_ROOT/tools/demo" binding hostfile
    [[ $output =~ task\ 3\ +CPUs\ 0-11\ +CPUs\ 9-11 ]]
    [[ $output =~ CPUs\ of\ a\ task\ +([0-9]+)\ +([0-9]+).*in\ each\ +[0-9.]+\ s\ +[0-9.]+\ s ]]
    ((BASH_REMATCH[2] < BASH_REMATCH[1]))
    [[ $output =~ no\ file\ +n1\ 6\ all@n1\ 1,0:1,1 ]]
}
