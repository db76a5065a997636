#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --ntasks=@CPUS@
# Modules: openmpi4 openmpi5
# Plain Slurm may fail: with hardware threads there are more ranks than cores.
OMP_NUM_THREADS=1 mpirun -np "$SLURM_NTASKS" --map-by core --bind-to core hybrid
