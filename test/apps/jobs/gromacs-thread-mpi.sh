#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --cpus-per-task=@CPUS@
# A thread-MPI rank on each CPU.
simulate gmx mdrun -ntmpi "$SLURM_CPUS_PER_TASK" -ntomp 1
