/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The --snug-* options that steer placement, which Slurm carries to slurmctld. */
#ifndef SNUG_SPANK_PLACEMENT_OPTIONS_H
#define SNUG_SPANK_PLACEMENT_OPTIONS_H

#include <slurm/spank.h>

void register_placement_options(spank_t spank);

#endif
