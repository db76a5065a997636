#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
#SBATCH --exclusive
printf '0 /usr/bin/python3 %s\n* true\n' "$INPUTS/products.py" >programs
srun --ntasks=@FEW@ --multi-prog programs
