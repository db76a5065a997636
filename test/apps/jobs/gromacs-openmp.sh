#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --exclusive --cpus-per-task=@HALF@
simulate gmx mdrun -ntmpi 1 -ntomp "$SLURM_CPUS_PER_TASK"
