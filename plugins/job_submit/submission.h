/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job as it will be once Slurm has taken a submission or an update. */
#ifndef SNUG_JOB_SUBMIT_SUBMISSION_H
#define SNUG_JOB_SUBMIT_SUBMISSION_H

#include "plugins/controller/job_view.h"
#include "plugins/controller/user_options.h"

struct submission {
    job_desc_msg_t *request;
    job_record_t *job;     /* NULL unless this is an update */
    bool is_from_operator; /* known only for an update */
    struct job_view view;
    struct user_options options;
    part_record_t **partitions;
    uint32_t partition_count; /* 0 if Slurm is going to refuse them */
    char *qos;                /* NULL if there is none, or if no setting depends on it */
    struct snug_error notice; /* for the user, though the request is taken; or empty */
};

/* Fills in the view and the partitions. */
void submission_open(struct submission *submission, job_desc_msg_t *request, job_record_t *job);
/* Call it once DefaultQOS is applied. Fails on a malformed option, but fills in all the rest. */
bool submission_read_qos_and_options(struct submission *submission, struct snug_error *fault);
void submission_close(struct submission *submission);

struct snug_settings submission_settings(const struct submission *submission, uint32_t partition);

/* Logs a decision, naming the user and the job where there is no id yet. */
void submission_log(const struct submission *submission, const char *action, enum snug_mode mode,
                    const char *details);

#endif
