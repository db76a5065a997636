#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --exclusive --ntasks=@FEW@
# The thread count is only on the command line, where no plugin sees it.
simulate srun --mpi=pmix gmx_mpi mdrun -ntomp $((SLURM_CPUS_ON_NODE / SLURM_NTASKS))
