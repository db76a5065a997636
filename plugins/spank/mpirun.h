/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What mpirun finds in a script, a task or salloc's command: its defaults and the job's CPUs. */
#ifndef SNUG_SPANK_MPIRUN_H
#define SNUG_SPANK_MPIRUN_H

#include "plugins/spank/step.h"

/*
 * `command` is the text of what will run. Returns false, with the reason, if that starts an mpirun
 * which may bind its ranks to other jobs' cores.
 */
bool prepare_for_mpirun(const struct step *step, const struct snug_env *env, const char *command,
                        struct snug_error *reason);

/* In srun, which may be starting the daemons of an mpirun. */
void pass_on_mpirun_options(void);

#endif
