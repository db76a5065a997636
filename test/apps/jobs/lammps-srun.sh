#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --ntasks=@CPUS@
srun --mpi=pmix lmp -in "$INPUTS/melt.lammps" -var work "$WORK" -log none
