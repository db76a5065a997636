/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --snug-layout and --snug-jobs-per-node. Slurm carries their values to the controller. */
#ifndef SNUG_SPANK_PLACEMENT_OPTIONS_H
#define SNUG_SPANK_PLACEMENT_OPTIONS_H

#include <slurm/spank.h>

void register_placement_options(spank_t spank);

#endif
