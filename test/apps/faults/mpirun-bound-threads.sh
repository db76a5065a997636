#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --ntasks=1 --cpus-per-task=@CPUS@
# Finding: shared-cores
OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK mpirun -np 1 --bind-to core hybrid
