/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the accounting database says about the QOS of a submission. */
#ifndef SNUG_JOB_SUBMIT_QOS_H
#define SNUG_JOB_SUBMIT_QOS_H

#include "plugins/compat/controller.h"

struct qos_user {
    uint32_t id;
    char *account; /* NULL for the user's default */
};

/* The QOS that Slurm gives this submission if it names none, for xfree(). NULL if there is none. */
char *usual_qos(struct qos_user user, const part_record_t *partition);

/* Whether the user's association and the partition both allow this QOS, which must exist. */
bool may_use_qos(struct qos_user user, const part_record_t *partition, const char *name);

#endif
