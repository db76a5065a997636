/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/preempt/choose.h"

#include "common/minmax.h"
#include "plugins/controller/report.h"
#include "plugins/select/books.h"
#include "plugins/select/capping.h"
#include "plugins/select/preempt/as_if.h"
#include "plugins/select/preempt/limits.h"
#include "plugins/select/preempt/protect.h"

struct question {
    struct attempt *attempt;
    const struct prospects *prospects;
    struct job_set displaceable;
    struct snug_site *sites; /* by node index */
    struct snug_candidate *candidates;
    struct snug_holding *holdings;
    uint32_t holding_count;
    uint32_t holding_capacity;
};

static void describe_sites(struct question *question, bitstr_t *nodes)
{
    struct attempt *const attempt = question->attempt;
    bitstr_t *const required = attempt->job->details->req_node_bitmap;
    struct suspended_load *loads = suspended_loads();

    question->sites = xcalloc(node_record_count + 1, sizeof(*question->sites));
    lend_memory(attempt, true);
    for (int i = 0; i < node_record_count; i++) {
        const node_record_t *const node = node_record_table_ptr[i];
        struct snug_site *const site = &question->sites[i];

        if (!node)
            continue;
        site->memory_budget = snug_left(limits_of(node)->memory_budget, loads[i].memory);
        site->suspensions_left = (uint32_t)snug_left(limits_of(node)->max_suspended, loads[i].jobs);
        site->least_room = required && bit_test(required, i);
        site->is_usable = bit_test(nodes, i) &&
                          !(attempt->call.mode == SELECT_MODE_RUN_NOW && IS_NODE_COMPLETING(node));
        site->cap = SNUG_UNLIMITED;
        if (site->is_usable)
            site->supply = free_supply(attempt, node);
        /* The prospects count as jobs until they are taken, and their caps go with them. */
        if (site->is_usable && attempt->cluster->has_caps) {
            site->jobs = occupancy_of(attempt, node, NULL).jobs;
            site->cap = occupancy_of(attempt, node, &question->displaceable).cap;
        }
    }
    lend_memory(attempt, false);
    xfree(loads);
}

static uint32_t cores_freed_by(const struct attempt *attempt, const struct seat *seat,
                               uint32_t cores)
{
    bitstr_t *const excluded = attempt->excluded ? attempt->excluded[seat->node->index] : NULL;

    if (!IS_JOB_RUNNING(seat->job))
        return 0;
    if (excluded) {
        bitstr_t *held = seat_core_map(seat);

        cores -= (uint32_t)bit_overlap(held, excluded);
        FREE_NULL_BITMAP(held);
    }
    return cores;
}

static struct snug_holding describe_seat(struct attempt *attempt, const struct prospect *prospect,
                                         const struct seat *seat)
{
    struct snug_holding holding = {
        .site = seat->node->index,
        .cap = SNUG_UNLIMITED,
        .has_yielded = true,
        .cores = seat_cores(seat),
        .memory = seat_memory_held(seat),
    };

    /* Where the job may not preempt, the victim stops with the rest of it and gives up nothing. */
    if (!may_preempt_on(attempt, seat->node))
        return holding;

    const bool has_yielded = job_set_has(&attempt->yielding, seat->job->job_id);
    const bool is_lent = limits_of(seat->node)->lends_memory;

    if (attempt->cluster->has_caps) {
        const struct resident *const resident = find_resident(seat->node, seat->job->job_id);

        holding.has_yielded = has_yielded;
        holding.cap = resident ? residents_cap(attempt, resident) : SNUG_UNLIMITED;
    }
    holding.cores_freed = cores_freed_by(attempt, seat, holding.cores);
    if (prospect->is_suspended_in_place ? is_lent : !(has_yielded && is_lent))
        holding.memory_freed = seat_memory_booked(seat);
    if (!prospect->is_suspended_in_place)
        holding.gres_freed = seat_gres(seat, attempt->gres);
    return holding;
}

static void describe_component(struct question *question, uint32_t index, job_record_t *job)
{
    for (struct seat seat = {.job = job}; next_seat(&seat);) {
        if (question->holding_count == question->holding_capacity) {
            question->holding_capacity = 2 * question->holding_capacity + 64;
            question->holdings = xrecalloc(question->holdings, question->holding_capacity,
                                           sizeof(*question->holdings));
        }
        question->holdings[question->holding_count++] =
            describe_seat(question->attempt, &question->prospects->items[index], &seat);
        question->candidates[index].holding_count++;
    }
}

static void describe_candidates(struct question *question)
{
    const struct prospects *const prospects = question->prospects;

    question->candidates = xcalloc(prospects->count + 1, sizeof(*question->candidates));
    for (uint32_t i = 0; i < prospects->count; i++) {
        job_record_t **components = components_of(prospects->items[i].job);

        question->candidates[i].rank = prospects->items[i].rank;
        question->candidates[i].is_suspended_in_place = prospects->items[i].is_suspended_in_place;
        for (job_record_t **component = components; *component; component++) {
            job_set_add_id(&question->displaceable, (*component)->job_id);
            describe_component(question, i, *component);
        }
        xfree(components);
    }
    job_set_sort(&question->displaceable);
    /* Only now has the array stopped moving. */
    for (uint32_t i = 0, first = 0; question->holdings && i < prospects->count; i++) {
        question->candidates[i].holdings = question->holdings + first;
        first += question->candidates[i].holding_count;
    }
}

static void collect(const struct prospects *prospects, const bool *marked,
                    struct prospects *victims)
{
    prospects_clear(victims);
    for (uint32_t i = 0; i < prospects->count; i++) {
        if (marked[i])
            prospects_add(victims, prospects->items[i]);
    }
}

static bool confirm(void *context, const bool *displaced)
{
    const struct question *const question = context;
    struct prospects victims = {0};

    collect(question->prospects, displaced, &victims);

    const bool fits = fits_without(question->attempt, &victims);

    prospects_clear(&victims);
    return fits;
}

enum snug_verdict choose_victims(struct attempt *attempt, bitstr_t *nodes,
                                 const struct prospects *prospects, bool confirms,
                                 struct prospects *victims)
{
    struct question question = {.attempt = attempt, .prospects = prospects};
    bool *chosen = xcalloc(prospects->count + 1, sizeof(*chosen));

    describe_candidates(&question);
    describe_sites(&question, nodes);

    struct snug_preemption preemption = {
        .demand = attempt->shape.demand,
        .request = attempt->shape.request,
        .sites = question.sites,
        .site_count = (uint32_t)node_record_count,
        .candidates = question.candidates,
        .candidate_count = prospects->count,
        .confirm = confirms ? confirm : NULL,
        .context = &question,
    };

    if (attempt->left_alone)
        preemption.request.style = SNUG_STYLE_OFF;

    const enum snug_verdict verdict = snug_choose_victims(&preemption, chosen);

    if (verdict == SNUG_VICTIMS_OUT_OF_MEMORY)
        log_internal_error(attempt->job, "out of memory for the choice of victims");
    collect(prospects, chosen, victims);
    xfree(chosen);
    xfree(question.sites);
    xfree(question.candidates);
    xfree(question.holdings);
    job_set_clear(&question.displaceable);
    return verdict;
}
