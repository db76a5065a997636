/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The simulated cluster under one policy, and the events in its jobs' lives. */
#ifndef SNUG_REPLAY_MODEL_H
#define SNUG_REPLAY_MODEL_H

#include <stdio.h>

#include "common/sched/decide.h"
#include "tools/snug/replay/figures.h"
#include "tools/snug/replay/power.h"

struct job {
    const struct scenario_job *is;
    struct job *next;           /* in its queue */
    struct snug_job *allocated; /* NULL unless it has nodes */
    uint16_t *tasks;            /* by alloc */
    uint32_t split_tasks;       /* over sockets */
    int64_t ready;              /* when its nodes have booted, and it begins to run */
    int64_t end;                /* the real one, which the scheduler does not know */
    int64_t seconds_stalled;    /* by loans in this run, apart from its suspensions */
    int64_t patience_since;     /* by Patience, or SNUG_NEVER */
    int64_t patience_until;
    bool is_pending;
    bool has_removed_victims; /* since it last started */
};

struct model {
    const struct scenario *scenario;
    enum policy policy;
    FILE *log; /* or NULL */
    struct snug_cluster *cluster;
    struct job *jobs;     /* in the order of submission; ids count from 1 */
    snug_bits *busy_gpus; /* by node */
    struct power power;
    int64_t now;
    int64_t wake; /* when a rule that holds a job back runs out */
    struct {
        struct job **items; /* the earliest last */
        size_t count;
    } running; /* and working */
    struct {
        struct job **items;
        size_t count;
    } stalled; /* not suspended, while their GPUs are emptied, empty or being restored */
    uint64_t suspensions;
    uint64_t requeues;
    uint64_t loans;
    uint64_t peak_suspended_memory;
    uint64_t lost_gpu_seconds;
    uint64_t stalled_gpu_seconds;
};

/* Whether a job could lend its GPU under snug's policy. */
bool lends_gpus_in(const struct scenario *scenario);

/* The caller has set the first three members. */
void model_open(struct model *model);
void model_close(struct model *model);

/* What a job's snug.conf settings are under the model's policy. */
struct snug_settings settings_in(const struct model *model, const struct job *job);

/* `preemptor` may be NULL. */
void log_event(const struct model *model, const struct job *job, const char *action,
               const struct job *preemptor);

/* Whether a job that has nodes gets closer to its end. */
void let_work(struct model *model, struct job *job);
void stop_work(struct model *model, const struct job *job);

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

static inline bool keeps_room_for_gpus(const struct model *model)
{
    return model->cluster->keeps_cores_for_gpus || model->cluster->keeps_memory_for_gpus;
}

static inline void wake_at(struct model *model, int64_t time)
{
    if (time < model->wake)
        model->wake = time;
}

#endif
