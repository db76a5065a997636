#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --ntasks=@TWO@ --cpus-per-task=@HALF@
# Modules: openmpi4 openmpi5
# Plain Slurm may fail: PE counts cores, and Slurm hardware threads.
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK OMP_PLACES=cores
mpirun -np "$SLURM_NTASKS" --map-by "socket:PE=$SLURM_CPUS_PER_TASK" --bind-to core hybrid
