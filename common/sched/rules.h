/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The steps of a decision, each in its own file. Only common/sched includes this. */
#ifndef SNUG_RULES_H
#define SNUG_RULES_H

#include "common/minmax.h"
#include "common/sched/sched.h"
#include "common/victims/victims.h"

static inline void retry_by(struct snug_sched *sched, time_t when)
{
    if (when < sched->decision.retry_at)
        sched->decision.retry_at = when;
}

static inline uint64_t cpus_needed(const struct snug_sched *sched)
{
    return (uint64_t)sched->job.shape.request.tasks * sched->job.shape.demand.cpus_per_task;
}

static inline bool names_all_its_nodes(const struct snug_sched *sched)
{
    const snug_bits *const required = sched->job.required_nodes;

    /* Slurm gives each node a task. */
    return required && (snug_bits_count(required, sched->cluster->node_count) >=
                        snug_min(sched->job.shape.request.tasks,
                                 sched->own_max_nodes ? sched->own_max_nodes : UINT32_MAX));
}

static inline bool is_planned(const struct snug_sched *sched)
{
    /* Slurm's node count within a range depends on weights and switches, and on the job's GRES. */
    const bool slurm_counts_nodes =
        sched->job.shape.prefers_most_nodes && (sched->cluster->tree || sched->job.gres_kinds);

    return !sched->left_alone && !sched->cluster->has_foreign_topology && !slurm_counts_nodes;
}

/* Whether the model tells well enough when cores come free for the job. */
static inline bool follows_timeline(const struct snug_sched *sched)
{
    return is_planned(sched) && !sched->job.may_share_cores &&
           (sched->cluster->snug_preempts || !sched->question.has_candidates);
}

static inline bool patience_has_begun(const struct snug_sched *sched)
{
    return sched->spread.patience.nodes &&
           (sched->job.held_since != SNUG_NEVER || sched->decision.is_held_by_patience);
}

static inline bool outranks(const struct snug_sched *sched, const struct snug_job *job)
{
    return sched->cluster->outranks(sched->cluster->owner, sched->job.id, job->id);
}

static inline bool is_advice(const struct snug_sched *sched)
{
    return sched->job.settings.mode == SNUG_MODE_ADVISE;
}

/* Under Slurm's own preempt plugins, everywhere. */
static inline bool may_preempt_on(const struct snug_sched *sched, uint32_t node)
{
    return !sched->may_preempt_on || snug_bits_has(sched->may_preempt_on, node);
}

/* supply.c */
struct snug_supply supply_if_idle(const struct snug_sched *sched, uint32_t node);
/* Whether the node's counts give its free supply, so that its jobs need no look. */
bool counts_tell_all(const struct snug_sched *sched);
/* Those of a running job's cores that the job could be given if that one were displaced. */
uint32_t cores_freed_by(const struct snug_sched *sched, const struct snug_alloc *alloc);

/* The most tasks that the job's other kinds of GRES allow. */
uint32_t room_by_other_gres(const struct snug_sched *sched, uint32_t node, bool is_idle);

/* locality.c */
/* How many of `tasks` can have local cores on the node. */
uint32_t local_room(const struct snug_sched *sched, uint32_t node, const struct snug_supply *supply,
                    uint32_t level, uint32_t tasks);

/* prefer.c. How many of `tasks` meet the present preference on the node. */
uint32_t preferred_room(const struct snug_sched *sched, uint32_t node, struct snug_supply supply,
                        uint32_t tasks);

/* gpu_cores.c */
void find_whether_cores_are_kept(struct snug_sched *sched);
bool has_all_nodes_to_itself(struct snug_sched *sched);
void hold_back_from_kept_cores(const struct snug_sched *sched, struct snug_layout *plan);

/* survey.c */
const snug_bits *eligible_to_job(struct snug_sched *sched);
/* Brings one node of the last survey up to date. */
void survey_again(struct snug_sched *sched, uint32_t node);
bool survey_suffices(const struct snug_sched *sched);

/* occupancy.c */
struct occupancy {
    uint32_t jobs;
    uint32_t cap; /* the tightest of the job's own and those jobs' */
};

uint32_t cap_of_alloc(const struct snug_sched *sched, const struct snug_alloc *alloc);
struct occupancy occupancy_of(const struct snug_sched *sched, uint32_t node);
bool is_at_cap(const struct snug_sched *sched, uint32_t node);
/* Those of `nodes` that the caps let the job join. Valid until the next call. */
snug_bits *open_among(struct snug_sched *sched, const snug_bits *nodes);

/* spread.c */
void find_spread_limits(struct snug_sched *sched);
/* Those that have not ended by then; none for SNUG_NEVER. */
void impose_spread_limits(struct snug_sched *sched, time_t at);
/* Returns the one that it replaces, and imposes the limits that hold now. */
struct snug_node_limit replace_patience(struct snug_sched *sched, struct snug_node_limit patience);

/* style.c. What Layout=auto means for the job now. */
enum snug_style choose_style(struct snug_sched *sched);

/* By the last survey. */
bool empty_nodes_are_short(const struct snug_sched *sched);

/* protect.c */
/* Marks the suspended jobs that may yield to the job, and returns whether there is one. */
bool mark_yielding_jobs(struct snug_sched *sched);
void assume_displaced(struct snug_sched *sched, struct snug_victim victim);
void assume_no_victims(struct snug_sched *sched);
/* One of the jobs whose cores are kept on `nodes`, or NULL. */
const struct snug_job *protected_job_on(const struct snug_sched *sched, const snug_bits *nodes);

/* candidates.c. Free the lists' items. */
struct snug_victims list_candidates(struct snug_sched *sched, bool prefers_requeue);
/* Adds the running jobs on `nodes` that the job outranks, but that a guard shields for now. */
void add_guarded_candidates(struct snug_sched *sched, const snug_bits *nodes,
                            struct snug_victims *candidates);
bool could_be_suspended(const struct snug_sched *sched, const struct snug_job *job);
/* Whom the job can count on displacing later: as many as the budgets allow, guarded ones too. */
struct snug_victims future_victims(struct snug_sched *sched);

/* collateral.c */
/* UINT64_MAX without a bound. It may overwrite the last survey. */
uint64_t most_cores_stopped(struct snug_sched *sched);
/* For each of the victim's cores; 0 where only the cores count. */
uint32_t seconds_lost(const struct snug_sched *sched, const struct snug_victim *victim);

/* choose.c. Replaces `victims`. With `confirms` the backend must agree. */
enum snug_verdict choose_victims(struct snug_sched *sched, const snug_bits *nodes,
                                 const struct snug_victims *candidates, bool confirms,
                                 struct snug_victims *victims);

/* fit.c */
/* Whether the job starts now on the open nodes, by snug's plan or else by the backend's search. */
bool fits_now(struct snug_sched *sched);
/* The same with the victims out of the way. They stay assumed if it does. */
bool fits_without(struct snug_sched *sched, const struct snug_victims *victims);

/* displace.c. Both fill in the decision's victims. */
bool choose_mildest_victims(struct snug_sched *sched);
bool displace(struct snug_sched *sched);

/* estimate.c. Fills in the decision's start and nodes. */
void estimate_start(struct snug_sched *sched);

/* explain.c */
struct snug_wait preemption_in_the_way(struct snug_sched *sched);
struct snug_wait setting_in_the_way(struct snug_sched *sched);

/* blocker.c: fills in the job and the figures of a wait for a budget or for MaxCollateral. */
void find_blocker(struct snug_sched *sched, const struct snug_victims *victims,
                  struct snug_wait *wait);

#endif
