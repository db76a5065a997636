#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# LendGPUs on a real GPU, with NVIDIA's driver and PyTorch.
# shellcheck disable=SC2154 # enqueue sets id

load cluster
load suspension
load lending

@test "real gpu: a training job lends its GPU, and ends with the same loss" {
    [[ -e /dev/nvidia0 ]] || skip "there is no GPU"
    python3 -c 'import torch; assert torch.cuda.is_available()' || skip "there is no PyTorch for this GPU"
    config_file gres.conf 'NodeName=n1 Name=gpu File=/dev/nvidia0'
    DRIVER=${LD_LIBRARY_PATH:-/usr/lib} start_lending --nodes='n1 CPUs=4 RealMemory=32000 Gres=gpu:1'
    train=$SNUG_ROOT/test/gpu/train
    touch N1.go H1.go
    launch N1 --gres=gpu:1 --wrap="exec $train N1"
    wait_for COMPLETED "${id[N1]}"
    launch L1 --gres=gpu:1 --wrap="exec $train L1"
    launch H1 --gres=gpu:1 --wrap="exec $train H1"
    assert_logged "JobId=${id[L1]} action=lend for=${id[H1]} "
    assert_logged "JobId=${id[L1]} action=restore for=${id[H1]} "
    touch L1.go
    wait_for COMPLETED "${id[L1]}"
    assert_equal "$(job_field "${id[L1]}" RestartCnt)" 0
    assert_equal "$(<L1.result) $(<H1.result)" "$(<N1.result) $(<N1.result)"
}
