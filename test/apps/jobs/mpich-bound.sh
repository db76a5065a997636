#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --ntasks=@CPUS@
# Modules: mpich
OMP_NUM_THREADS=1 mpirun -bind-to hwthread hybrid
