/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What mpirun finds in a script, a task or salloc's command: its defaults and the host file. */
#ifndef SNUG_SPANK_MPIRUN_H
#define SNUG_SPANK_MPIRUN_H

#include "plugins/spank/step.h"

/* Fails if the host file cannot be written. */
bool prepare_for_mpirun(const struct step *step, const struct snug_env *env,
                        struct snug_error *error);

#endif
