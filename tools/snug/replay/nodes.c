/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The model's books: what each node has free, and how much of that a job may have. */
#include <string.h>

#include "common/cap.h"
#include "common/minmax.h"
#include "tools/snug/replay/model.h"

/* Mode=advise counts as enforce: a site that only advises replays to learn what that would do. */
static bool is_under_snug(const struct model *model, const struct job *job)
{
    return model->policy == POLICY_SNUG && job->is->kind->settings.mode != SNUG_MODE_OFF;
}

struct claim claim_of(const struct model *model, const struct job *job)
{
    const struct snug_trace_job *const record = job->is->record;
    const struct snug_settings *const settings = &job->is->kind->settings;
    struct claim claim = {
        .job = job,
        .demand = {.cpus_per_task = 1, .whole_node = model->policy == POLICY_WHOLE},
        .cpus = record->cpus,
        .duration = (int32_t)record->limit,
        .is_snug = is_under_snug(model, job) && settings->layout != SNUG_STYLE_OFF,
    };

    if (model->scenario->schedules_memory)
        claim.demand.memory_per_cpu = record->memory_per_cpu;
    if (model->policy == POLICY_FIXED && job->is->ppn) {
        claim.demand.tasks_per_node = job->is->ppn;
        claim.cpus = snug_divide_up(record->cpus, job->is->ppn) * job->is->ppn;
    }
    if (claim.is_snug && model->now - record->submit < settings->spread_after) {
        const uint32_t limit = snug_spread_limit(settings->max_spread, job->is->fewest);

        claim.max_nodes = limit < record->cpus ? limit : 0;
    }
    return claim;
}

uint32_t cap_on(const struct model *model, const struct job *job, uint32_t node)
{
    if (!model->has_caps || !is_under_snug(model, job))
        return SNUG_UNLIMITED;
    return snug_cap_for(&job->is->kind->settings, &model->scenario->node_settings[node],
                        SNUG_UNLIMITED);
}

/* A node with RealMemory=0 is taken for one whose memory is not known. */
static bool memory_counts_on(const struct model *model, uint32_t node)
{
    return model->scenario->schedules_memory && model->scenario->cluster->nodes[node].memory;
}

uint64_t scheduled_memory(const struct model *model, const struct stay *stay)
{
    if (!memory_counts_on(model, stay->node))
        return 0;
    return (uint64_t)stay->tasks * stay->job->is->record->memory_per_cpu;
}

/* The model counts cores and does not name them, so it takes a preemptor to sit on its victims'. */
uint32_t cores_kept_from(const struct model *model, const struct job *job, uint32_t node)
{
    uint32_t kept = 0;
    uint32_t lent = 0;
    int64_t first_suspension = NEVER;

    for (const struct stay *stay = model->residents[node]; stay; stay = stay->next) {
        if (stay->job->state == JOB_IS_SUSPENDED && !(job && may_displace(model, job, stay))) {
            kept += stay->cores;
            if (stay->job->since < first_suspension)
                first_suspension = stay->job->since;
        }
    }
    for (const struct stay *stay = model->residents[node]; kept && stay; stay = stay->next) {
        bool borrows = false;

        if (stay->job->state != JOB_RUNS || stay->job->started < first_suspension)
            continue;
        for (const struct stay *other = model->residents[node]; other; other = other->next)
            borrows |=
                other->job->state == JOB_IS_SUSPENDED &&
                qos_preempts(model->scenario, stay->job->is->kind->qos, other->job->is->kind->qos);
        lent += borrows ? stay->cores : 0;
    }
    return snug_min((uint32_t)snug_left(kept, lent), model->free_cores[node]);
}

struct snug_supply supply_on(const struct model *model, const struct job *job, uint32_t node)
{
    const struct site_node *const whole = &model->scenario->cluster->nodes[node];
    struct snug_supply supply = {.cores = model->free_cores[node],
                                 .all_cores = whole->cpus,
                                 .threads = 1,
                                 .memory = model->free_memory[node],
                                 .all_memory = whole->memory};

    if (model->preempts) {
        supply.cores -= cores_kept_from(model, job, node);
        for (const struct stay *stay = model->residents[node]; stay; stay = stay->next) {
            if (stay->job->state == JOB_IS_SUSPENDED && lends_memory(model, stay) &&
                !may_displace(model, job, stay))
                supply.memory = snug_left(supply.memory, scheduled_memory(model, stay));
        }
    }
    if (!memory_counts_on(model, node))
        supply.memory = SNUG_MEMORY_NOT_SCHEDULED;
    return supply;
}

static bool is_at_cap(const struct model *model, const struct job *job, uint32_t node)
{
    uint32_t cap = cap_on(model, job, node);
    uint32_t jobs = 0;

    for (const struct stay *stay = model->residents[node]; stay; stay = stay->next) {
        if (counts_against(model, job, stay)) {
            cap = snug_min(cap, cap_on(model, stay->job, node));
            jobs++;
        }
    }
    return jobs >= cap;
}

bool counts_against(const struct model *model, const struct job *job, const struct stay *stay)
{
    return stay->job->state == JOB_RUNS ||
           (stay->job->state == JOB_IS_SUSPENDED && !may_displace(model, job, stay));
}

bool is_open_to(const struct model *model, const struct claim *claim, uint32_t node)
{
    return claim->job->is->kind->pool->has_node[node] &&
           model->reserved_in[node] >= claim->duration;
}

/* Under whole nodes too, since a node is then either full or empty. */
static bool only_cores_count(const struct model *model, const struct claim *claim)
{
    return !model->residents && !claim->demand.memory_per_cpu;
}

static uint16_t room_in_cores(uint16_t cores, uint16_t tasks_per_node)
{
    return cores < tasks_per_node ? 0 : tasks_per_node ? tasks_per_node : cores;
}

uint32_t room_on(const struct model *model, const struct claim *claim, uint32_t node)
{
    if (!model->free_cores[node] || !is_open_to(model, claim, node))
        return 0;
    if (only_cores_count(model, claim))
        return room_in_cores(model->free_cores[node], (uint16_t)claim->demand.tasks_per_node);
    if (model->has_caps && is_at_cap(model, claim->job, node))
        return 0;

    const struct snug_supply supply = supply_on(model, claim->job, node);
    const uint32_t room = snug_room(&claim->demand, &supply);

    return room < claim->demand.tasks_per_node ? 0 : room;
}

/* room_on() for a block of nodes where only cores count, without a branch. */
static uint32_t survey_block(const struct model *model, const struct claim *claim, size_t first)
{
    const uint8_t *const has_node = (const uint8_t *)claim->job->is->kind->pool->has_node + first;
    const int32_t *const reserved_in = model->reserved_in + first;
    const uint16_t *const cores = model->free_cores + first;
    const int32_t duration = claim->duration;
    const uint16_t least = (uint16_t)claim->demand.tasks_per_node;
    const uint16_t most = least ? least : SNUG_MOST_ROOM;
    uint16_t rooms[NODES_IN_BLOCK];
    uint32_t total = 0;

    for (size_t i = 0; i < NODES_IN_BLOCK; i++) {
        const uint16_t is_usable = has_node[i] & (reserved_in[i] >= duration) & (cores[i] >= least);

        rooms[i] = (uint16_t)((cores[i] < most ? cores[i] : most) * is_usable);
        total += rooms[i];
    }
    memcpy(model->room + first, rooms, sizeof(rooms));
    return total;
}

uint32_t end_of_run(const uint16_t *values, uint32_t first, uint32_t end)
{
    enum { STRIDE = 8 };
    uint32_t last = first;

    while (last + STRIDE < end &&
           !memcmp(values + last, values + last + 1, STRIDE * sizeof(*values)))
        last += STRIDE;
    while (last + 1 < end && values[last + 1] == values[first])
        last++;
    return last + 1;
}

void survey(struct model *model, const struct claim *claim, struct offer *offer)
{
    offer->total = 0;
    if (only_cores_count(model, claim)) {
        for (size_t first = 0; first < model->node_count; first += NODES_IN_BLOCK)
            offer->total += survey_block(model, claim, first);
    } else {
        for (uint32_t node = 0; node < model->node_count; node++) {
            model->room[node] = (uint16_t)room_on(model, claim, node);
            offer->total += model->room[node];
        }
    }
    if (!claim->max_nodes)
        return;
    memset(offer->nodes_with_room, 0, (model->scenario->most_cores + 1) * sizeof(uint32_t));
    for (uint32_t node = 0, end; node < model->node_count; node = end) {
        end = end_of_run(model->room, node, model->node_count);
        offer->nodes_with_room[model->room[node]] += end - node;
    }
}

bool offer_suffices(const struct model *model, const struct claim *claim, const struct offer *offer)
{
    uint32_t nodes = claim->max_nodes;
    uint64_t total = 0;

    if (offer->total < claim->cpus || !nodes)
        return offer->total >= claim->cpus;
    for (uint32_t room = model->scenario->most_cores; room > 0 && nodes > 0; room--) {
        const uint32_t used = snug_min(nodes, offer->nodes_with_room[room]);

        total += (uint64_t)used * room;
        nodes -= used;
    }
    return total >= claim->cpus;
}

static bool holds_memory(const struct model *model, const struct stay *stay, enum job_state state)
{
    return state == JOB_RUNS || (state == JOB_IS_SUSPENDED && !lends_memory(model, stay));
}

void set_state(struct model *model, struct job *job, enum job_state state)
{
    const int sign = (job->state == JOB_RUNS) - (state == JOB_RUNS);
    const struct stay *const end = job->stays + job->stay_count;
    uint16_t *const free_cores = model->free_cores;
    int64_t cores = 0;

    for (const struct stay *stay = job->stays; stay < end; stay++) {
        free_cores[stay->node] += (uint16_t)(sign * stay->cores);
        cores += stay->cores;
    }
    model->all_free_cores += (uint64_t)(sign * cores);
    for (const struct stay *stay = job->stays; model->scenario->schedules_memory && stay < end;
         stay++) {
        if (holds_memory(model, stay, job->state))
            model->free_memory[stay->node] += scheduled_memory(model, stay);
        if (holds_memory(model, stay, state))
            model->free_memory[stay->node] -= scheduled_memory(model, stay);
    }
    job->state = state;
}
