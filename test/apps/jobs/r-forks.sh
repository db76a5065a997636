#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --cpus-per-task=@CPUS@
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-1}
Rscript "$INPUTS/bootstrap.R"
