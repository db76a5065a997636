#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --cpus-per-task=@CPUS@
# Finding: oversubscribed
workers=$((3 * SLURM_CPUS_PER_TASK))
/usr/bin/python3 "$INPUTS/local_cluster.py" "$workers"
