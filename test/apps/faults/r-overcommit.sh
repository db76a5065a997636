#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --ntasks=@CPUS@
# Finding: oversubscribed
tasks=$((3 * SLURM_NTASKS))
srun --overcommit --ntasks="$tasks" Rscript "$INPUTS/products.R"
