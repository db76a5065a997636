/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/rules/suspended.h"

#include "common/conf/keys.h"
#include "common/minmax.h"
#include "common/place/plan.h"
#include "common/rules/collateral.h"
#include "common/rules/owners.h"

extern const struct snug_rule snug_suspended_rule;

/* Both lists go with the cluster's suspended jobs, and are made when first needed. */
struct state {
    time_t *ends;
    enum yielding { STAYS, YIELDS_WITH_IDLE_CORES, YIELDS } * yielding;
    bool some_may_yield;
    uint64_t cores_kept_idle;
};

static const struct snug_jobs *suspended_jobs(const struct snug_query *query)
{
    return &query->cluster->jobs[SNUG_JOB_SUSPENDED];
}

static bool binds(const struct snug_query *query)
{
    return suspended_jobs(query)->count > 0;
}

/* When its preemptor and the jobs on its cores will have ended. */
static time_t last_end_in_its_way(const struct snug_query *query, const struct snug_job *suspended,
                                  bool counts_lower_jobs)
{
    time_t resumes = query->question.now;

    for (uint32_t i = 0; snug_awaits_resume(suspended) && i < suspended->alloc_count; i++) {
        const struct snug_alloc *const own = &suspended->allocs[i];
        const struct snug_cluster_node *const node = &query->cluster->nodes[own->node];

        for (const struct snug_alloc *alloc = node->allocs; alloc; alloc = alloc->next) {
            const struct snug_job *const job = alloc->job;

            if (job->state == SNUG_JOB_RUNNING && job->facts.end > resumes &&
                (job->id == suspended->preemptor || (alloc->gpu_map & own->gpu_map) ||
                 snug_bits_overlap(alloc->core_map, own->core_map, node->facts.core_count)) &&
                (counts_lower_jobs || !snug_job_outranks(query, job)))
                resumes = job->facts.end;
        }
    }
    return resumes;
}

/* A job's time limit is paused until it resumes. */
static const time_t *expected_ends(const struct snug_query *query)
{
    const struct snug_jobs *const suspended = suspended_jobs(query);
    struct state *const state = snug_rule_state(query, &snug_suspended_rule);

    if (state->ends)
        return state->ends;
    state->ends = snug_arena_reserve(query->arena, suspended->count, sizeof(*state->ends));
    for (size_t i = 0; i < suspended->count; i++) {
        const struct snug_job *const job = suspended->items[i];
        const time_t time_left = job->facts.end - job->facts.since;

        state->ends[i] = last_end_in_its_way(query, job, true) + (time_left > 1 ? time_left : 1);
    }
    return state->ends;
}

/* A job that it outranks may become its victim, so the end of that one does not count. */
static bool prolongs(const struct snug_query *query, const struct snug_job *suspended)
{
    return !query->job.time_limit || query->question.now + query->job.time_limit >=
                                         last_end_in_its_way(query, suspended, false);
}

/* If the rest of the job's run began the preemptor's time limit after `from`. */
static bool ends_too_late(const struct snug_query *query, const struct snug_job *job, time_t from)
{
    const time_t deadline = query->backend->must_end_by(query, job);
    const time_t time_left =
        job->facts.end - (job->state == SNUG_JOB_RUNNING ? query->question.now : job->facts.since);

    return deadline != SNUG_NEVER &&
           (!query->job.time_limit || from + query->job.time_limit + time_left > deadline);
}

bool snug_pushes_into_reservation(const struct snug_query *query, const struct snug_job *leader)
{
    const struct snug_jobs *const suspended = suspended_jobs(query);

    if (!query->backend->must_end_by)
        return false;
    for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job)) {
        if (ends_too_late(query, job, query->question.now))
            return true;
        for (size_t i = 0; job->state == SNUG_JOB_RUNNING && i < suspended->count; i++) {
            if (suspended->items[i]->preemptor == job->id &&
                ends_too_late(query, suspended->items[i], job->facts.end))
                return true;
        }
    }
    return false;
}

static bool could_yield(const struct snug_query *query, const struct snug_job *job)
{
    return snug_is_preemptor(query) && snug_awaits_resume(job) &&
           query->question.now < snug_cores_kept_from(&job->facts.settings, job->facts.since) &&
           snug_job_outranks(query, job);
}

static bool is_pushed_later(const struct snug_query *query, const struct snug_job *job)
{
    return snug_pushes_into_reservation(query, job) && prolongs(query, job);
}

/* What counts against MaxCollateral if the job takes one of this one's cores. */
static uint64_t cores_prolonged(const struct snug_query *query, const struct snug_job *leader)
{
    uint64_t cores = 0;

    if (!snug_is_in_force(query, snug_as_things_are(query), &snug_collateral_rule) ||
        snug_is_on_owned_node(query, leader) || !prolongs(query, leader))
        return 0;
    for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job))
        cores += job->cores;
    return cores;
}

/*
 * It is not known yet whose cores the job will get. So jobs may yield for as long as MaxCollateral
 * would hold if it took all of their cores, or if it took only one of each.
 */
static const struct state *find_yielding_jobs(const struct snug_query *query)
{
    const struct snug_jobs *const suspended = suspended_jobs(query);
    struct state *const state = snug_rule_state(query, &snug_suspended_rule);
    uint64_t most_stopped = 0;
    uint64_t most_idle = 0;
    uint64_t stopped = 0;

    if (state->yielding)
        return state;
    state->yielding = snug_arena_allocate(query->arena, suspended->count, sizeof(*state->yielding));
    for (size_t i = 0; i < suspended->count; i++) {
        const struct snug_job *const job = suspended->items[i];

        if (!could_yield(query, job) || is_pushed_later(query, job))
            continue;

        const uint64_t cores = cores_prolonged(query, job);

        if (cores && !most_stopped) {
            most_stopped = snug_most_cores_stopped(query, snug_as_things_are(query));
            most_idle = most_stopped - snug_cores_taken(query);
        }
        if (cores > 1 && stopped + cores > most_stopped &&
            state->cores_kept_idle + cores - 1 > most_idle)
            continue;
        stopped += cores;
        state->cores_kept_idle += snug_left(cores, 1);
        state->yielding[i] = cores > 1 ? YIELDS_WITH_IDLE_CORES : YIELDS;
        state->some_may_yield = true;
    }
    return state;
}

bool snug_some_may_yield(const struct snug_query *query)
{
    return binds(query) && snug_is_preemptor(query) && find_yielding_jobs(query)->some_may_yield;
}

uint64_t snug_cores_kept_idle(const struct snug_query *query, struct snug_what_if what_if)
{
    return !what_if.spares_wide_jobs && snug_some_may_yield(query)
               ? find_yielding_jobs(query)->cores_kept_idle
               : 0;
}

static bool may_yield(const struct snug_query *query, struct snug_what_if what_if,
                      const struct snug_job *job)
{
    return snug_some_may_yield(query) &&
           find_yielding_jobs(query)->yielding[snug_place_among(suspended_jobs(query), job)] >=
               (what_if.spares_wide_jobs ? YIELDS : YIELDS_WITH_IDLE_CORES);
}

static void keep(const struct snug_query *query, struct snug_what_if what_if,
                 const struct snug_alloc *alloc, struct snug_use *use)
{
    const struct snug_job *const job = alloc->job;

    if (job->state != SNUG_JOB_SUSPENDED)
        return;
    if (what_if.at > query->question.now &&
        what_if.at >= expected_ends(query)[snug_place_among(suspended_jobs(query), job)]) {
        *use = (struct snug_use){0};
        return;
    }

    const bool yields = what_if.protection != SNUG_PROTECT_ALL && may_yield(query, what_if, job) &&
                        snug_preempts_on(query, what_if, alloc->node);

    use->cores =
        snug_awaits_resume(job) && !(yields && what_if.protection == SNUG_PROTECT_FROM_LOWER);
    use->memory &= !(yields && query->cluster->limits[alloc->node].lends_memory);
    use->gres &= !(yields && what_if.protection == SNUG_PROTECT_FROM_LOWER &&
                   snug_has_lent_gpu(job) && job->facts.since >= query->cluster->in_charge_since);
    use->counts_toward_cap &= !yields;
}

static void list_changes(const struct snug_query *query, struct snug_changes *changes)
{
    const struct snug_jobs *const suspended = suspended_jobs(query);
    const time_t *const ends = expected_ends(query);

    for (size_t i = 0; i < suspended->count; i++)
        SNUG_APPEND(*changes, (struct snug_change){ends[i], suspended->items[i]});
}

/* The oldest job whose cores are kept on one of the eligible nodes, or NULL. */
static const struct snug_job *first_protected(const struct snug_query *query,
                                              struct snug_what_if what_if)
{
    const struct snug_jobs *const suspended = suspended_jobs(query);
    const struct snug_job *first = NULL;

    for (size_t i = 0; i < suspended->count; i++) {
        const struct snug_job *const job = suspended->items[i];

        if ((!first || job->id < first->id) && snug_awaits_resume(job) &&
            !may_yield(query, what_if, job) && snug_job_is_on(job, snug_eligible_nodes(query)))
            first = job;
    }
    return first;
}

static bool could_have_suspended(const struct snug_query *query, struct snug_what_if what_if,
                                 const struct snug_job *job)
{
    bool could = snug_is_preemptor(query) && snug_job_outranks(query, job);

    for (uint32_t i = 0; could && i < job->alloc_count; i++)
        could = snug_preempts_on(query, what_if, job->allocs[i].node);
    return could;
}

static struct snug_wait explain(const struct snug_query *query, struct snug_what_if what_if)
{
    const struct snug_job *const job = first_protected(query, what_if);

    if (!job || !snug_is_in_the_way(query, what_if, &snug_suspended_rule))
        return snug_as_under_slurm;

    const bool is_lower = could_have_suspended(query, what_if, job);

    if (!is_lower || !could_yield(query, job))
        return snug_wait_for(
            is_lower ? snug_key_name(SNUG_KEY_MAX_SUSPEND_TIME) : snug_suspended_rule.name, job->id,
            "the free cores are kept for suspended jobs, such as job %u", job->id);
    if (is_pushed_later(query, job))
        return snug_wait_for_reservation(job->id);

    struct snug_wait wait = snug_wait_for_collateral(query, job->id);

    snug_wait_add(&wait, "would keep job %u of %u suspended for longer", job->id, job->cores);
    return wait;
}

const struct snug_rule snug_suspended_rule = {
    .name = "Suspended",
    .state_size = sizeof(struct state),
    .binds = binds,
    .keep = keep,
    .list_changes = list_changes,
    .explain = explain,
};
