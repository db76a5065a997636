#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --cpus-per-task=@CPUS@
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-1}
seq "$SLURM_CPUS_PER_TASK" | xargs -P "$SLURM_CPUS_PER_TASK" -n 1 /usr/bin/python3 "$INPUTS/products.py"
