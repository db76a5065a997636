/* SPDX-License-Identifier: GPL-2.0-or-later */
/* plugstack.conf's arguments, and the --snug-* options that take effect on the nodes. */
#ifndef SNUG_SPANK_NODE_OPTIONS_H
#define SNUG_SPANK_NODE_OPTIONS_H

#include <slurm/spank.h>
#include <stdbool.h>

#include "common/bind/settings.h"

void register_node_options(spank_t spank, int argc, char **argv);

/* In slurmstepd, once Slurm has delivered the options. Fails if a value is malformed. */
bool finish_remote_options(spank_t spank, struct snug_error *error);

/* The site's settings, with the user's options so far. */
const struct snug_spank_settings *spank_settings(void);

#endif
