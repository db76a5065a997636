/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Watches a replay of a random site, and fails the test when a promise of the manual is broken. */
#ifndef SNUG_TEST_REFEREE_H
#define SNUG_TEST_REFEREE_H

#include "test/unit/random_site.h"
#include "tools/snug/replay/model.h"

/* What it has seen of a job. */
struct sighting {
    enum { UNSUBMITTED, PENDING, RUNNING, SUSPENDED, ENDED } state;
    int64_t since;
    int64_t time_run; /* before `since`, in its present run */
    int64_t resumes_by;
    uint32_t suspensions;
    uint32_t cores_stopped; /* for its present start */
};

struct referee {
    uint32_t seed;
    const struct random_site *site;
    const struct model *model;
    struct sighting jobs[SITE_JOBS];
    const struct job *preemptor; /* that has had victims, and has yet to start */
    const struct job *first;     /* in the queue, while nothing that excuses a delay has happened */
    int64_t first_starts_by;
};

/* How often each promise was put to the test, over all seeds. */
struct occasions {
    uint32_t capped_starts;
    uint32_t gpu_starts;
    uint32_t starts_beside_kept_cores;
    uint32_t starts_after_patience;
    uint32_t starts_past_the_first;
    uint32_t starts_on_kept_cores;
    uint32_t bounded_preemptions;
    uint32_t resumptions;
    uint32_t requeues;
};

extern struct occasions occasions;

void see_submission(struct referee *referee, const struct job *job);
/* A line as `snug replay --events` prints it, while the model is as it was then. */
void see_event(struct referee *referee, const char *line);
/* The scheduler has done what it can for now, and will next act at `until`, if ever. */
void see_rest(struct referee *referee, int64_t until);

#endif
