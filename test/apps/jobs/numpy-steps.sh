#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --ntasks=@TWO@ --cpus-per-task=@HALF@
for _ in $(seq "$SLURM_NTASKS"); do
    srun --exact --ntasks=1 --cpus-per-task="$SLURM_CPUS_PER_TASK" /usr/bin/python3 "$INPUTS/products.py" &
done
wait
