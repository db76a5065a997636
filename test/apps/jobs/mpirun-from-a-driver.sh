#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --ntasks=@CPUS@
# Modules: openmpi4 openmpi5
# Plain Slurm may fail: Open MPI 5 binds no more ranks than there are cores.
# As in quantum chemistry packages, the program starts its own ranks.
OMP_NUM_THREADS=1 driver "$SLURM_NTASKS"
