#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --ntasks=@CPUS@
# Modules: openmpi4 openmpi5 mpich
# Plain Slurm may fail: Open MPI 5 binds no more ranks than there are cores.
OMP_NUM_THREADS=1 mpirun hybrid
