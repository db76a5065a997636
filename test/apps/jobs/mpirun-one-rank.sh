#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --ntasks=1 --cpus-per-task=@CPUS@
# Modules: openmpi4 openmpi5
OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK mpirun --bind-to none hybrid
