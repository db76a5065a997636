/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the notes that the plugins keep in a job's record into plain words. */
#ifndef SNUG_EXPLAIN_H
#define SNUG_EXPLAIN_H

#include <jansson.h>

#include "tools/snug/site/controller.h"
#include "tools/snug/why/job_index.h"
#include "tools/snug/why/usable.h"

/* Starts as zero but for `controller`. */
struct inquiry {
    const struct controller *controller;
    job_info_msg_t *all_jobs; /* loaded when first needed, with their index */
    struct job_index *index;
    struct snapshot snapshot;
};

void inquiry_release(struct inquiry *inquiry);

/* NULL if the controller does not answer. */
const job_info_msg_t *all_jobs_of(struct inquiry *inquiry);

/* The facts, and under "explanation" the sentences, which are safe to print. */
json_t *explain_job(struct inquiry *inquiry, const job_info_t *job);

#endif
