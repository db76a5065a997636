/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The simulated cluster under one policy, and the events in its jobs' lives. */
#ifndef SNUG_REPLAY_MODEL_H
#define SNUG_REPLAY_MODEL_H

#include <stdio.h>

#include "common/sched/sched.h"
#include "tools/snug/replay/figures.h"

struct job {
    const struct scenario_job *is;
    struct job *next;           /* in its queue */
    struct snug_job *allocated; /* NULL unless it has nodes */
    uint16_t *tasks;            /* by alloc */
    snug_bits *gpus;            /* by alloc; NULL in a cluster without any */
    uint32_t split_tasks;       /* over sockets */
    int64_t end;                /* the real one, which the scheduler does not know */
    int64_t held_since;         /* by Patience, or SNUG_NEVER */
    int64_t held_until;
    bool has_removed_victims; /* since it last started */
};

struct model {
    const struct scenario *scenario;
    enum policy policy;
    FILE *log; /* or NULL */
    struct snug_cluster *cluster;
    struct job *jobs;     /* in the order of submission; ids count from 1 */
    snug_bits *busy_gpus; /* by node */
    int64_t now;
    int64_t wake; /* when a rule that holds a job back runs out */
    struct {
        struct job **items; /* the earliest last */
        size_t count;
    } running;
    uint64_t suspensions;
    uint64_t requeues;
    uint64_t peak_suspended_memory;
};

/* The caller has set the first three members. */
void model_open(struct model *model);
void model_close(struct model *model);

/* What a job's snug.conf settings are under the model's policy. */
struct snug_settings settings_in(const struct model *model, const struct job *job);

/* The job's `allocated` and `tasks` are filled in. */
void start_job(struct model *model, struct job *job);
void suspend_job(struct model *model, struct job *job, const struct job *preemptor);
void resume_due_jobs(struct model *model);
/* Takes it off its nodes: at its end if `preemptor` is NULL, and else to be requeued. */
void remove_job(struct model *model, struct job *job, const struct job *preemptor);

static inline uint32_t id_of(const struct model *model, const struct job *job)
{
    return (uint32_t)(job - model->jobs) + 1;
}

static inline struct job *job_with_id(const struct model *model, uint32_t id)
{
    return &model->jobs[id - 1];
}

static inline void wake_at(struct model *model, int64_t time)
{
    if (time < model->wake)
        model->wake = time;
}

#endif
