#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --cpus-per-task=@CPUS@
/usr/bin/python3 "$INPUTS/local_cluster.py" "$SLURM_CPUS_PER_TASK"
