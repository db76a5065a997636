#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --ntasks=@CPUS@
# Finding: shared-cores
srun --mpi=pmix --cpu-bind=map_cpu:0 lmp -in "$INPUTS/melt.lammps" -var work "$WORK" -log none
