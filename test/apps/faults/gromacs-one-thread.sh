#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --cpus-per-task=@CPUS@
# Finding: idle-cores
simulate gmx mdrun -nt 1
