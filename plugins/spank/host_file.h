/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file that --snug-hostfile asks for, from the request for the hosts to its removal. */
#ifndef SNUG_SPANK_HOST_FILE_H
#define SNUG_SPANK_HOST_FILE_H

#include <stdbool.h>
#include <stdint.h>

#include "common/bind/settings.h"
#include "common/bind/user_bind_options.h"
#include "plugins/spank/step_file.h"

struct host_file {
    struct snug_allocation *allocation; /* NULL where the step gets no file */
    enum snug_hostfile_format format;
    struct step_file file;
};

/* In slurmstepd or salloc. Asks the controller, but only if this step needs a file of its own. */
bool host_file_prepare(struct host_file *hosts, const struct snug_env *env, uint32_t job_id,
                       enum snug_step_kind kind, const struct snug_spank_settings *settings,
                       struct snug_error *error);

/* In salloc, or in each task, which by then is the user's and sees the job's own /tmp. */
bool host_file_write(const struct host_file *hosts, const struct snug_env *env, bool only_own_cores,
                     struct snug_error *error);

/* When the tasks, or salloc's command, have ended. */
void host_file_remove(struct host_file *hosts);

#endif
