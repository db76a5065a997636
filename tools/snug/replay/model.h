/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of the simulated cluster under one policy, and the steps that change it. */
#ifndef SNUG_MODEL_H
#define SNUG_MODEL_H

#include "common/layout/layout.h"
#include "common/room.h"
#include "tools/snug/replay/agenda.h"
#include "tools/snug/replay/figures.h"

#define NEVER INT64_MAX
#define NOT_RESERVED INT32_MAX

/* What a job has on one node. */
struct stay {
    struct stay *next; /* on that node, if the model tracks residents */
    struct job *job;
    uint32_t node;
    uint16_t tasks;
    uint16_t cores;
};

enum job_state { JOB_AWAY, JOB_RUNS, JOB_IS_SUSPENDED };

struct job {
    const struct scenario_job *is;
    struct job *next; /* in its queue, or among the suspended */
    struct stay *stays;
    uint32_t stay_count;
    enum job_state state;
    int64_t started;
    int64_t since;        /* its last start, suspension or resumption */
    int64_t end;          /* NEVER while it is suspended */
    int64_t expected_end; /* by its time limit, which is all that the scheduler knows */
    uint32_t run_left;    /* at `since` */
    uint32_t suspensions;
};

/* A job's claim on the nodes at one moment, under the model's policy. */
struct claim {
    const struct job *job;
    struct snug_demand demand;
    uint32_t cpus;      /* its tasks, or more for a fixed request */
    uint32_t max_nodes; /* 0 for any */
    int32_t duration;   /* it cannot use a node that is reserved sooner */
    bool is_snug;
};

/* The room that the nodes have for one claim. */
struct offer {
    uint64_t total;
    uint32_t *nodes_with_room; /* by room; kept only for a claim with max_nodes */
};

struct model {
    const struct scenario *scenario;
    enum policy policy;
    uint32_t node_count;
    bool has_caps;
    bool preempts;
    int64_t now;
    int64_t wake; /* when a setting that holds a job back runs out */

    /* By node, and padded. */
    uint16_t *free_cores;
    uint64_t *free_memory;
    int32_t *reserved_in;    /* seconds from now, during a pass of the scheduler */
    struct stay **residents; /* NULL unless there are caps or preemption */
    uint16_t *room;          /* for the claim last surveyed */
    uint64_t all_free_cores;

    struct agenda ends;          /* of running jobs */
    struct agenda expected_ends; /* of those and of suspended ones */
    struct job *suspended;       /* the highest QOS first */
    struct job **queues;         /* by rank, each in the order of submission */
    struct job **queue_tails;

    struct stay *placement; /* the last that place() made */
    uint32_t placement_count;
    struct snug_node *shortlist;
    struct stretch *stretches;
    struct bucket *buckets;
    struct reservation *reservation;
    struct pass *pass;
    struct meter *meter;
};

/* nodes.c */
struct claim claim_of(const struct model *model, const struct job *job);
uint32_t cap_on(const struct model *model, const struct job *job, uint32_t node);
/* Whether a resident takes up a place under the cap, as `job` sees it. */
bool counts_against(const struct model *model, const struct job *job, const struct stay *stay);
/* Free cores that suspended jobs keep from `job`, or from any job if it is NULL. */
uint32_t cores_kept_from(const struct model *model, const struct job *job, uint32_t node);
struct snug_supply supply_on(const struct model *model, const struct job *job, uint32_t node);
bool is_open_to(const struct model *model, const struct claim *claim, uint32_t node);
uint32_t room_on(const struct model *model, const struct claim *claim, uint32_t node);
/* The first index after `first` with another value, or `end`. */
uint32_t end_of_run(const uint16_t *values, uint32_t first, uint32_t end);
/* Fills model->room and `*offer`. */
void survey(struct model *model, const struct claim *claim, struct offer *offer);
bool offer_suffices(const struct model *model, const struct claim *claim,
                    const struct offer *offer);
/* Takes or gives back a job's cores and memory, and does nothing else. */
void set_state(struct model *model, struct job *job, enum job_state state);
uint64_t scheduled_memory(const struct model *model, const struct stay *stay);

/* place.c: fills model->placement from model->room, which must suffice. */
void place_open(struct model *model);
void place_close(struct model *model);
void place(struct model *model, const struct claim *claim);

/* reserve.c */
void reserve_open(struct model *model);
void reserve_close(struct model *model);
int64_t spread_limit_ends(const struct job *job);
/* Lets jobs end at their limits until this one fits. Keeps its nodes from then, and returns when.
 */
int64_t reserve(struct model *model, const struct job *job);
/* Keeps all of its nodes from now on, and returns now. */
int64_t close_pool(struct model *model, const struct pool *pool);
void clear_reservations(struct model *model);

/* schedule.c: Slurm's main scheduler, or its backfill. Returns whether a job started. */
void schedule_open(struct model *model);
void schedule_close(struct model *model);
bool schedule(struct model *model, bool backfills);

/* suspend.c */
bool lends_memory(const struct model *model, const struct stay *stay);
bool may_displace(const struct model *model, const struct job *job, const struct stay *stay);
/* Suspends or requeues jobs so that the claim fits, or touches none and returns false. */
bool displace_for(struct model *model, const struct claim *claim);
void resume_jobs(struct model *model);

/* model.c */
void enqueue(struct model *model, struct job *job);
/* On the nodes in model->placement. */
void start_job(struct model *model, struct job *job);
/* Lets a job that has its nodes run from now on. */
void run_job(struct model *model, struct job *job);
/* Takes a running job off its nodes. */
void remove_job(struct model *model, struct job *job);

static inline void wake_at(struct model *model, int64_t time)
{
    if (time < model->wake)
        model->wake = time;
}

static inline uint32_t rank_of(const struct model *model, const struct job *job)
{
    return model->scenario->qos[job->is->kind->qos].rank;
}

/* Runs the whole scenario. `progress` is told the share of the jobs that have ended. */
void simulate(const struct scenario *scenario, enum policy policy,
              void (*progress)(enum policy policy, double share), struct result *result);

#endif
