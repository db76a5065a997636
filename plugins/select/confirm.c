/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/confirm.h"

#include "common/place/locality.h"
#include "common/place/supply.h"
#include "plugins/select/allocs.h"
#include "plugins/select/assume.h"
#include "plugins/select/bitmaps.h"
#include "plugins/select/gres.h"
#include "plugins/select/state.h"

/* NULL if there is none. */
static list_t *list_records(struct snug_victims victims, bool only_removed)
{
    list_t *list = NULL;

    for (size_t i = 0; i < victims.count; i++) {
        if (only_removed && !victims.items[i].is_removed)
            continue;
        list = list ? list : list_create(NULL);
        list_append(list, find_job_record(victims.items[i].job->id));
    }
    return list;
}

static struct job_test_call call_for(const struct snug_query *query, struct snug_what_if what_if,
                                     const struct snug_offer *offer)
{
    const struct job_test *const test = query->context;
    struct job_test_call call = test->call;

    call.max_nodes = snug_request_under(query, what_if).max_nodes;
    call.wanted_nodes = MIN(call.wanted_nodes, call.max_nodes);
    if (offer->node_count)
        call.min_nodes = call.max_nodes = call.wanted_nodes = offer->node_count;
    if (snug_is_idle(what_if))
        call.mode = SELECT_MODE_TEST_ONLY;
    call.candidates = NULL;
    if (call.preemptees)
        FREE_NULL_LIST(*call.preemptees);
    return call;
}

/*
 * cons_tres leaves its rating of a node's GPUs in the last byte of sched_weight. In Slurm 26.05 it
 * sorts by that before it rates anew, and so would favour the nodes of an earlier call of ours.
 */
static void forget_gpu_ratings(const struct job_test *test, const snug_bits *nodes)
{
    if (!test->job->gres_list_req || test->call.mode != SELECT_MODE_RUN_NOW)
        return;
    for (uint32_t i = 0; snug_bits_next(nodes, state.cluster->node_count, &i); i++)
        node_record_table_ptr[i]->sched_weight |= UINT8_MAX;
}

/* Returns Slurm's status. What cons_tres has no parameter for is written into the job meanwhile. */
static int call_cons_tres(const struct snug_query *query, struct snug_what_if what_if,
                          const struct snug_offer *offer, const struct job_test_call *call)
{
    struct job_test *const test = query->context;
    job_record_t *const job = test->job;
    const uint32_t max_cpus = job->details->max_cpus;
    const uint64_t only_now = job->bit_flags & TEST_NOW_ONLY;
    gres_job_state_t *const gres = test->first_gres;
    const bool divides_gres = offer->gres_per_node && gres && gres->gres_per_job &&
                              !gres->gres_per_node && !gres->gres_per_socket &&
                              !gres->gres_per_task;
    bitstr_t **excluded = snug_is_idle(what_if) ? NULL : cores_to_exclude(query, what_if, offer);

    /*
     * cons_tres deals tasks to the nodes in turn, but first trims the last nodes to what is left
     * of max_cpus. The task count alone decides how many CPUs the job gets.
     */
    if (offer->deals_evenly)
        job->details->max_cpus = INT32_MAX;
    if (!offer->is_for_later && !snug_is_idle(what_if))
        job->bit_flags |= TEST_NOW_ONLY;
    /* Otherwise cons_tres takes all that it can from the first nodes. */
    if (divides_gres)
        gres->gres_per_node = offer->gres_per_node;
    forget_gpu_ratings(test, offer->nodes);
    bitmap_from_bits(call->nodes, offer->nodes, query->cluster->node_count);
    test->in_record = NULL;

    const int result = make_job_test_call(state.cons_tres.job_test, call, excluded);

    if (divides_gres)
        gres->gres_per_node = 0;
    job->details->max_cpus = max_cpus;
    job->bit_flags = (job->bit_flags & ~(uint64_t)TEST_NOW_ONLY) | only_now;
    free_core_array(&excluded);
    return result;
}

/* Only a real start has its memory worked out. */
static struct snug_bill read_bill(const struct job_test *test)
{
    const job_resources_t *const resources = test->job->job_resrcs;
    struct snug_bill bill = {.cpus = test->job->total_cpus,
                             .gres = test->first_gres ? test->first_gres->total_gres : 0};

    for (uint32_t i = 0; resources && resources->memory_allocated && i < resources->nhosts; i++)
        bill.memory += resources->memory_allocated[i];
    return bill;
}

static void read_shares(struct job_test *test, struct snug_grant *grant)
{
    job_resources_t *const resources = test->job->job_resrcs;
    const uint32_t count = grant->node_count;
    struct snug_share *const shares = snug_arena_reserve(&test->arena, count, sizeof(*shares));
    struct snug_node_grant *const on_nodes =
        snug_arena_reserve(&test->arena, count, sizeof(*on_nodes));
    bool needs_cores = false;

    for (uint32_t i = 0, node = 0; snug_bits_next(grant->nodes, state.cluster->node_count, &node);
         i++, node++) {
        shares[i] = (struct snug_share){
            .id = node, .tasks = resources->tasks_per_node ? resources->tasks_per_node[i] : 0};
        on_nodes[i] = (struct snug_node_grant){
            .cpus = resources->cpus[i],
            .memory = resources->memory_allocated ? resources->memory_allocated[i] : 0,
            .gres = gres_chosen_on(test, node),
            .cores_follow_gres = wants_other_gres_beside_cores(test, node),
        };
        needs_cores |= snug_may_improve_cores(grant->query, &shares[i], on_nodes[i].cpus);
    }
    for (uint32_t i = 0; needs_cores && i < count; i++) {
        const uint32_t core_count = state.cluster->nodes[shares[i].id].facts.core_count;

        on_nodes[i].cores = snug_bits_in(&test->arena, core_count);
        read_core_map(resources, i, core_count, on_nodes[i].cores);
    }
    grant->layout = (struct snug_layout){.shares = shares, .count = count};
    grant->on_nodes = on_nodes;
}

static const struct snug_grant *read_grant(const struct snug_query *query,
                                           struct snug_what_if what_if,
                                           const struct snug_offer *offer,
                                           const struct job_test_call *call)
{
    struct job_test *const test = query->context;
    const job_resources_t *const resources = test->job->job_resrcs;
    const snug_bits *const nodes =
        bits_of_bitmap(&test->arena, query->cluster->node_count, call->nodes);
    struct snug_grant *const grant = snug_arena_reserve(&test->arena, 1, sizeof(*grant));

    *grant = (struct snug_grant){
        .query = query,
        .what_if = what_if,
        .offer = *offer,
        .start = offer->is_for_later ? test->job->start_time : query->question.now,
        .nodes = nodes,
        .node_count = snug_bits_count(nodes, query->cluster->node_count),
        .bill = read_bill(test),
        .preempts = call->preemptees && *call->preemptees,
    };
    if (call->mode == SELECT_MODE_RUN_NOW && !grant->preempts && resources &&
        resources->core_bitmap && resources->nhosts == grant->node_count &&
        !query->job.shape.demand.whole_node)
        read_shares(test, grant);
    return test->in_record = grant;
}

static bool is_start_now(const struct job_test_call *call)
{
    return call->mode != SELECT_MODE_WILL_RUN || call->job->start_time <= time(NULL);
}

/* cons_tres 22.05 counts CPUs that are too few for one more task, and may then allocate too few. */
static bool is_short_of_cpus(const struct snug_query *query, const struct job_test_call *call)
{
    return call->mode != SELECT_MODE_TEST_ONLY && query->job.shape.demand.cpus_per_task > 1 &&
           call->job->total_cpus < query->job.min_cpus;
}

static bool has_only_nodes_like(const snug_bits *nodes, const config_record_t *config)
{
    for (uint32_t i = 0; snug_bits_next(nodes, state.cluster->node_count, &i); i++) {
        if (!is_same_config(node_record_table_ptr[i]->config_ptr, config))
            return false;
    }
    return true;
}

/* For a plan of backfill's in which only counts of cores and memory matter. Else all zero. */
static struct reservation_asked reservation_asked(const struct snug_query *query,
                                                  struct snug_what_if what_if,
                                                  const struct snug_offer *offer)
{
    const struct job_test *const test = query->context;

    if (!offer->is_for_later || !offer->plan || !is_from_a_scheduler(test) ||
        what_if.victims.count || !snug_can_use_node_totals(query) || query->job.shape.chose_cores ||
        test->job->gres_list_req)
        return (struct reservation_asked){0};

    const config_record_t *const config =
        node_record_table_ptr[offer->plan->shares->id]->config_ptr;

    return has_only_nodes_like(offer->nodes, config)
               ? (struct reservation_asked){test->job, test->job->part_ptr, config,
                                            query->question.now}
               : (struct reservation_asked){0};
}

static const struct snug_grant *ask_cons_tres(const struct snug_query *query,
                                              struct snug_what_if what_if,
                                              const struct snug_offer *offer)
{
    struct job_test *const test = query->context;
    struct job_test_call call = call_for(query, what_if, offer);
    list_t *victims =
        offer->lets_slurm_preempt ? NULL : list_records(what_if.victims, !offer->is_for_later);
    struct assumption assumption;

    call.candidates = offer->lets_slurm_preempt ? test->call.candidates : victims;

    const int result = assume(query, what_if, offer, &assumption)
                           ? call_cons_tres(query, what_if, offer, &call)
                           : SLURM_ERROR;

    take_back(&assumption);
    FREE_NULL_LIST(victims);
    if (result != SLURM_SUCCESS && !offer->plan && !offer->node_count && !snug_is_idle(what_if))
        test->refusal = result;
    if (result != SLURM_SUCCESS || (offer->node_count && is_short_of_cpus(query, &call)))
        return NULL;
    return offer->is_for_later || offer->plan || is_start_now(&call)
               ? read_grant(query, what_if, offer, &call)
               : NULL;
}

/*
 * Backfill asks about a job again for each reservation in its way, and each answer would be a
 * simulation in cons_tres. Once that has agreed with the model for such nodes, the model answers.
 */
const struct snug_grant *confirm(const struct snug_query *query, struct snug_what_if what_if,
                                 const struct snug_offer *offer)
{
    const struct reservation_asked asked = reservation_asked(query, what_if, offer);

    if (asked.job && memcmp(&asked, &state.confirmed, sizeof(asked)) == 0)
        return snug_arena_copy(query->arena,
                               &(struct snug_grant){.query = query,
                                                    .what_if = what_if,
                                                    .offer = *offer,
                                                    .start = what_if.at,
                                                    .nodes = offer->nodes,
                                                    .node_count = offer->plan->count},
                               1, sizeof(struct snug_grant));

    const struct snug_grant *const grant = ask_cons_tres(query, what_if, offer);

    if (grant && asked.job && grant->start <= what_if.at)
        state.confirmed = asked;
    return grant;
}

bool put_into_record(const struct snug_grant *grant)
{
    const struct job_test *const test = grant->query->context;

    return test->in_record == grant || confirm(grant->query, grant->what_if, &grant->offer);
}

static int is_same(void *item, void *key)
{
    return item == key;
}

static void keep_named(struct snug_victims *candidates, list_t *named)
{
    size_t kept = 0;

    for (size_t i = 0; named && i < candidates->count; i++) {
        if (list_find_first(named, is_same, find_job_record(candidates->items[i].job->id)))
            candidates->items[kept++] = candidates->items[i];
    }
    candidates->count = kept;
}

const snug_bits *name_slurms_victims(const struct snug_query *query, struct snug_what_if what_if,
                                     const snug_bits *nodes, struct snug_victims *candidates)
{
    const struct snug_offer offer = {.nodes = nodes};
    struct job_test_call call = call_for(query, what_if, &offer);
    list_t *named = NULL;

    call.candidates = list_records(*candidates, false);
    call.preemptees = &named;

    struct assumption assumption;
    const bool fits = assume(query, what_if, &offer, &assumption) &&
                      call_cons_tres(query, what_if, &offer, &call) == SLURM_SUCCESS &&
                      is_start_now(&call);

    take_back(&assumption);
    keep_named(candidates, named);
    FREE_NULL_LIST(named);
    FREE_NULL_LIST(call.candidates);
    return fits ? bits_of_bitmap(query->arena, query->cluster->node_count, call.nodes) : NULL;
}
