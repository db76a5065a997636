/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reaching the running controller, and finding the policy that it has in force. */
#ifndef SNUG_SITE_CONTROLLER_H
#define SNUG_SITE_CONTROLLER_H

#include "common/conf/conf.h"
#include "plugins/compat/client.h"
#include "tools/snug/output.h"

struct controller {
    slurm_conf_t *slurm;
    struct snug_conf *policy; /* never NULL: the defaults, if no file can be read */
    bool lacks_wrapper;
    bool is_file_valid; /* this host's snug.conf, which may be absent */
    bool is_file_in_force;
    const char *doubt; /* why `policy` may not be what is enforced, or NULL */
};

/* libslurm ends the process if it cannot read slurm.conf. */
bool controller_open(struct controller *controller, struct snug_error *error);
void controller_close(struct controller *controller);

bool controller_has_snug_preemption(const struct controller *controller);

/* "12", "12_3", "12_[4-9]" or "12+1" */
struct shown name_of_job(const job_info_t *job);

/* Fails with the cause of libslurm's last error. */
bool controller_failed(struct snug_error *error);

#endif
