#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --cpus-per-task=@CPUS@
# Finding: oversubscribed
OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK /usr/bin/python3 "$INPUTS/grid_search.py"
