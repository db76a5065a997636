#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --ntasks=@TWO@ --cpus-per-task=@HALF@
# Modules: openmpi4 openmpi5
export OMP_NUM_THREADS=1 OMP_PROC_BIND=true
mpirun hybrid
