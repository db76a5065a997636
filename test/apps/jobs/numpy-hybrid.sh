#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --ntasks=@TWO@ --cpus-per-task=@HALF@
srun /usr/bin/python3 "$INPUTS/products.py"
