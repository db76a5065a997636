/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/assume.h"

#include "common/place/locality.h"
#include "common/place/supply.h"
#include "common/rules/owners.h"
#include "plugins/controller/report.h"
#include "plugins/select/bitmaps.h"
#include "plugins/select/state.h"

struct moved_end {
    job_record_t *job;
    time_t end;
};

struct exclusion {
    const struct snug_query *query;
    bitstr_t **cores; /* NULL until the first is excluded */
};

static bitstr_t *excluded_on(struct exclusion *exclusion, uint32_t node)
{
    const struct job_test *const test = exclusion->query->context;

    if (!exclusion->cores)
        exclusion->cores = test->reserved ? copy_core_array(test->reserved) : build_core_array();
    if (!exclusion->cores[node])
        exclusion->cores[node] = bit_alloc(node_record_table_ptr[node]->tot_cores);
    return exclusion->cores[node];
}

static void exclude(struct exclusion *exclusion, uint32_t node, const snug_bits *cores)
{
    add_to_bitmap(excluded_on(exclusion, node), cores, state.cluster->nodes[node].facts.core_count);
}

static void exclude_all_but(struct exclusion *exclusion, uint32_t node, const snug_bits *cores)
{
    bitstr_t *const excluded = excluded_on(exclusion, node);

    bitmap_from_bits(excluded, cores, state.cluster->nodes[node].facts.core_count);
    bit_not(excluded);
}

/* cons_tres counts the cores of suspended jobs, and of victims that are to be, as free. */
static void exclude_cores_of_stopped_jobs(struct exclusion *exclusion, struct snug_what_if what_if,
                                          uint32_t node)
{
    for (const struct snug_alloc *alloc = state.cluster->nodes[node].allocs; alloc;
         alloc = alloc->next) {
        if ((alloc->job->state == SNUG_JOB_SUSPENDED || snug_find_victim(what_if, alloc->job)) &&
            snug_use_of(exclusion->query, what_if, alloc).cores)
            exclude(exclusion, node, alloc->core_map);
    }
}

bitstr_t **cores_to_exclude(const struct snug_query *query, struct snug_what_if what_if,
                            const struct snug_offer *offer)
{
    const snug_bits *const with_victims = snug_nodes_of_victims(what_if);
    const bool rules_keep_cores = snug_rules_limit_room(query, what_if);
    const bool may_exclude = with_victims || rules_keep_cores || offer->only_cores ||
                             state.cluster->jobs[SNUG_JOB_SUSPENDED].count;
    struct exclusion exclusion = {query, NULL};
    snug_core_map cores;

    for (uint32_t node = 0, place = 0;
         may_exclude && snug_bits_next(offer->nodes, state.cluster->node_count, &node); node++) {
        if (offer->only_cores) {
            exclude_all_but(&exclusion, node, offer->only_cores[place++].cores);
            continue;
        }
        if (state.cluster->usage.nodes[node].jobs_needing_core_maps ||
            (with_victims && snug_bits_has(with_victims, node)))
            exclude_cores_of_stopped_jobs(&exclusion, what_if, node);
        if (rules_keep_cores && snug_find_kept_cores(query, what_if, node, cores))
            exclude(&exclusion, node, cores);
    }
    for (uint32_t i = 0; offer->limits_exact_shares && i < offer->plan->count; i++) {
        const struct snug_share *const share = &offer->plan->shares[i];

        if (share->is_exact) {
            snug_choose_cores_for(query, what_if, share, cores);
            exclude_all_but(&exclusion, share->id, cores);
        }
    }
    return exclusion.cores;
}

static void count_lent_memory(const struct snug_query *query, struct snug_what_if what_if,
                              const struct snug_job *job, int sign)
{
    const struct snug_victim *const victim = snug_find_victim(what_if, job);

    /* cons_tres itself takes away the memory of a victim that is removed. */
    for (uint32_t i = 0; !(victim && victim->is_removed) && i < job->alloc_count; i++) {
        const struct snug_alloc *const alloc = &job->allocs[i];

        if (query->cluster->limits[alloc->node].lends_memory &&
            !snug_use_of(query, what_if, alloc).memory)
            select_node_usage[alloc->node].alloc_memory += (uint64_t)sign * alloc->memory;
    }
}

void lend_memory(const struct snug_query *query, struct snug_what_if what_if, bool lends)
{
    const struct snug_jobs *const suspended = &query->cluster->jobs[SNUG_JOB_SUSPENDED];

    if (!snug_is_preemptor(query))
        return;
    for (size_t i = 0; i < suspended->count; i++)
        count_lent_memory(query, what_if, suspended->items[i], lends ? -1 : 1);
    for (size_t i = 0; i < what_if.victims.count; i++) {
        const struct snug_job *const leader = what_if.victims.items[i].job;

        for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job)) {
            if (job->state == SNUG_JOB_RUNNING)
                count_lent_memory(query, what_if, job, lends ? -1 : 1);
        }
    }
}

static bool release_cores_of_victims(struct assumption *assumption)
{
    for (size_t i = 0; i < assumption->what_if.victims.count; i++) {
        const struct snug_victim *const victim = &assumption->what_if.victims.items[i];

        for (const struct snug_job *job = victim->job; job && !victim->is_removed;
             job = snug_next_component(victim->job, job)) {
            job_record_t *const record = find_job_record(job->id);

            if (state.cons_tres.job_suspend(record, true) != SLURM_SUCCESS) {
                log_internal_error(record, "cons_tres does not release its cores for a test");
                return false;
            }
            SNUG_APPEND(assumption->released, record);
        }
    }
    return true;
}

/*
 * cons_tres ends jobs in ever longer batches and tests after each, which is slow and overshoots.
 * So the jobs that the plan counts on are made to end together, before any other.
 */
static void end_at_once(struct assumption *assumption, const struct snug_layout *plan)
{
    const time_t soon = assumption->query->question.now + 1;

    for (uint32_t i = 0; i < plan->count; i++) {
        for (const struct snug_alloc *alloc = state.cluster->nodes[plan->shares[i].id].allocs;
             alloc; alloc = alloc->next) {
            const bool has_ended = alloc->job->state != SNUG_JOB_COMPLETING &&
                                   alloc->job->facts.end <= assumption->what_if.at &&
                                   !snug_use_of(assumption->query, assumption->what_if, alloc).gres;
            job_record_t *const job = has_ended ? find_job_record(alloc->job->id) : NULL;

            /* A time limit that was raised within this second is not in the model yet. */
            if (job && job->end_time > soon && job->end_time == alloc->job->facts.end) {
                SNUG_APPEND(assumption->moved_ends, (struct moved_end){job, job->end_time});
                job->end_time = soon;
            }
        }
    }
}

bool assume(const struct snug_query *query, struct snug_what_if what_if,
            const struct snug_offer *offer, struct assumption *assumption)
{
    *assumption = (struct assumption){.query = query,
                                      .what_if = what_if,
                                      .hidden_shares = hide_other_gpus(query, offer),
                                      .hidden_lenders = loan_counts_hide_lenders()};
    if (offer->is_for_later && offer->plan)
        end_at_once(assumption, offer->plan);
    if (offer->is_for_later || snug_is_idle(what_if))
        return true;
    assumption->is_for_now = true;
    assumption->loans = loan_counts_assume(query, what_if);
    lend_memory(query, what_if, true);
    return release_cores_of_victims(assumption);
}

void take_back(struct assumption *assumption)
{
    while (assumption->released.count) {
        job_record_t *const record = assumption->released.items[--assumption->released.count];

        if (state.cons_tres.job_resume(record, true) != SLURM_SUCCESS)
            log_internal_error(record, "cons_tres does not take its cores back after a test");
    }
    if (assumption->is_for_now) {
        lend_memory(assumption->query, assumption->what_if, false);
        loan_counts_take_back(assumption->loans);
    }
    loan_counts_show_lenders(assumption->hidden_lenders);
    for (size_t i = 0; i < assumption->moved_ends.count; i++)
        assumption->moved_ends.items[i].job->end_time = assumption->moved_ends.items[i].end;
    show_hidden_shares(assumption->hidden_shares);
    free(assumption->released.items);
    free(assumption->moved_ends.items);
}
