#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --cpus-per-task=@CPUS@
# Finding: oversubscribed
workers=$((3 * SLURM_CPUS_PER_TASK))
seq "$workers" | OMP_NUM_THREADS=1 xargs -P "$workers" -n 1 /usr/bin/python3 "$INPUTS/products.py"
