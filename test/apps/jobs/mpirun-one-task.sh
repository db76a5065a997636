#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --cpus-per-task=@CPUS@
# Modules: openmpi4 openmpi5 mpich
OMP_NUM_THREADS=1 mpirun -np "$SLURM_CPUS_PER_TASK" hybrid
