# SPDX-License-Identifier: GPL-2.0-or-later
# A suspending cluster that lends GPUs, on the stand-in for NVIDIA's driver. Load suspension too.
# shellcheck disable=SC2154 # enqueue sets id

GPU_JOB=$SNUG_ROOT/test/gpu/job

# start_lending SANDBOX-OPTION...: n1 has four cores and two GPUs. DRIVER names the libraries' folder.
start_lending() {
    [[ -e $BATS_TEST_TMPDIR/etc/snug.conf ]] || config_file snug.conf LendGPUs=yes
    [[ -e $BATS_TEST_TMPDIR/etc/gres.conf ]] || config_file gres.conf 'NodeName=n1 Name=gpu File=/dev/'{null,zero}
    [[ $* == *--nodes=* ]] || set -- --nodes='n1 CPUs=4 RealMemory=8000 Gres=gpu:2' "$@"
    export SNUG_STAND_IN_GPUS=$BATS_TEST_TMPDIR/gpus LD_LIBRARY_PATH=${DRIVER:-$SNUG_BUILD/test/gpu}
    start_suspending --conf=GresTypes=gpu --conf=SelectTypeParameters=CR_Core_Memory --conf=DefMemPerCPU=500 "$@"
}

# enqueue_on_gpu NAME SBATCH-OPTION...: test/gpu/job on one GPU, with the options in GPU_JOB_OPTIONS.
enqueue_on_gpu() {
    enqueue "$1" --gres=gpu:1 --wrap="exec $GPU_JOB $1 ${GPU_JOB_OPTIONS:-}" "${@:2}"
}

launch_on_gpu() {
    enqueue_on_gpu "$@"
    wait_until test -s "$1.pid"
}

# lend_to NAME: L1 runs beside a job that keeps the other GPU, and is then suspended for that job.
lend_to() {
    launch_on_gpu L1
    launch N1 --gres=gpu:1
    launch_on_gpu "$1"
    expect "L1=S N1=R $1=R"
}

stage_of() {
    scontrol show job "${id[$1]}" | sed -n 's/.*SystemComment=.*snug-gpu: [^]]*stage=\([a-z]*\).*/\1/p'
}

is_on_gpu() {
    compgen -G "$SNUG_STAND_IN_GPUS/*/*/$(<"$1.pid")" >/dev/null
}

# assert_finishes NAME: in its first run, and with the result of a run that nothing has disturbed.
assert_finishes() {
    touch "$1.go"
    wait_for COMPLETED "${id[$1]}"
    assert_equal "$(job_field "${id[$1]}" RestartCnt)" 0
    assert_equal "$(<"$1.result")" "$(python3 -c '
import functools, hashlib
print(functools.reduce(lambda value, _: hashlib.sha256(value).digest(), range(200), bytes(32)).hex())')"
}

is_lending() {
    pgrep -f "^$SNUG_SANDBOX/snug/lib/snug-lend " >/dev/null || compgen -G "$SNUG_SANDBOX/spool/*/snug-gpu.*.journal" >/dev/null
}

is_done_lending() {
    ! is_lending
}

# Ends all jobs. Then the node must have all its memory and GPUs to give.
assert_nothing_is_left() {
    local job
    scancel --me
    wait_for_output '' squeue --noheader
    wait_until is_done_lending
    # A node that backfill has reserved while a job was completing reads "planned" until the next pass.
    wait_for_output "idle 0" sinfo --noheader '--Format=StateLong: ,AllocMem:'
    job=$(allocate --gres=gpu:2 --mem=8000)
    run ! allocate --gres=gpu:1
    cancel "$job"
    assert_no_miscounts
    assert_equal "$(grep -i 'error:.*\(gres\|overallocated\)' ../log/slurmctld.log)" ""
}
