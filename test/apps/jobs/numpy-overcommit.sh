#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --exclusive
# Even on two cores, task/affinity lets these tasks share one mask.
srun --overcommit --ntasks=$((2 * SLURM_CPUS_ON_NODE)) /usr/bin/python3 "$INPUTS/products.py"
