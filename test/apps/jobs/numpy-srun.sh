#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --exclusive
srun --ntasks=@FEW@ /usr/bin/python3 "$INPUTS/products.py"
