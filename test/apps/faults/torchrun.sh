#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --cpus-per-task=@CPUS@
# Finding: oversubscribed
port=$((20000 + RANDOM % 10000))
OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK GLOO_SOCKET_IFNAME=lo torchrun --master_addr=127.0.0.1 \
    --master_port="$port" --nproc_per_node="$SLURM_CPUS_PER_TASK" --redirects=1 --tee=1 "$INPUTS/train.py"
