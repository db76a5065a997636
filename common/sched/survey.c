/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts the job's room on many nodes, and describes them to the planner. */
#include "common/sched/rules.h"

#include "common/minmax.h"

/* Kinds of node may share a place in the shortlist's memory, at no harm. */
enum { KINDS_REMEMBERED = 64 };

const snug_bits *eligible_to_job(struct snug_sched *sched)
{
    if (!sched->knows_eligible)
        sched->backend.eligible_nodes(sched, sched->eligible);
    sched->knows_eligible = true;
    return sched->eligible;
}

static uint16_t room_on(const struct snug_sched *sched, uint32_t node,
                        const struct snug_supply *supply, bool is_idle)
{
    uint32_t room = snug_min(snug_room(&sched->job.shape.demand, supply), sched->tally.most_room);

    if (room && sched->job.gres_kinds > 1)
        room = snug_min(room, room_by_other_gres(sched, node, is_idle));
    if (sched->preference.strands_no_gpu || sched->preference.is_local)
        room = preferred_room(sched, node, *supply, snug_min(room, sched->job.shape.request.tasks));
    return (uint16_t)room;
}

static void enter(struct snug_sched *sched, struct snug_like_nodes run,
                  const struct snug_supply *supply, bool is_idle)
{
    const uint16_t room = room_on(sched, run.first, supply, is_idle);
    const uint32_t gres = (uint32_t)snug_min64(supply->gres, UINT32_MAX);
    const uint16_t cores = (uint16_t)supply->cores;
    const uint32_t count = run.end - run.first;
    uint16_t *const rooms = sched->room + run.first;
    uint16_t *const free_cores = sched->free_cores + run.first;

    for (uint32_t i = 0; i < count; i++) {
        rooms[i] = room;
        free_cores[i] = cores;
    }
    sched->free_cpus += (uint64_t)count * cores * supply->threads;
    /* For a job with GRES, a run is one node. */
    sched->free_gres[run.first] = gres;
    snug_tally_add(&sched->tally, room, gres, (int)count);
}

static uint32_t end_of_like_safety(const struct snug_sched *sched, struct snug_like_nodes run)
{
    const snug_bits *const nodes = sched->job.displaceable_on;
    uint32_t end = nodes ? run.first + 1 : run.end;

    while (end < run.end && snug_bits_has(nodes, end) == snug_bits_has(nodes, run.first))
        end++;
    return end;
}

bool snug_survey(struct snug_sched *sched, const snug_bits *nodes, enum snug_survey kind)
{
    const struct snug_cluster *const cluster = sched->cluster;
    const uint32_t count = cluster->node_count;
    const bool has_runs = counts_tell_all(sched);
    struct snug_tally *const tally = &sched->tally;

    memset(sched->room, 0, count * sizeof(*sched->room));
    memset(sched->free_cores, 0, count * sizeof(*sched->free_cores));
    memset(tally->nodes_with_room, 0, (tally->most_room + 1) * sizeof(*tally->nodes_with_room));
    *tally = (struct snug_tally){tally->nodes_with_room, tally->most_room, 0, 0, 0};
    sched->free_cpus = 0;
    sched->room_on_empty_nodes = 0;
    sched->run_count = sched->empty_nodes = sched->partly_used_nodes = 0;
    snug_bits_copy(sched->surveyed, nodes, count);
    if (kind != SNUG_SURVEY_IDLE && !sched->assumed.count)
        snug_bits_and(sched->surveyed, cluster->nodes_not_full, count);
    for (struct snug_like_nodes run = {0}; snug_bits_next(sched->surveyed, count, &run.first);
         run.first = run.end) {
        const struct snug_supply supply = kind == SNUG_SURVEY_IDLE
                                              ? supply_if_idle(sched, run.first)
                                              : snug_free_supply(sched, run.first);
        const bool cores_matter = sched->preference.is_local && supply.cores < supply.all_cores;

        /* On a large cluster most nodes are like the one before. */
        run.end = has_runs && !cores_matter
                      ? snug_cluster_end_of_like_nodes(cluster, sched->surveyed, run.first,
                                                       sched->job.has_memory_scheduled)
                      : run.first + 1;
        run.end = end_of_like_safety(sched, run);
        enter(sched, run, &supply, kind == SNUG_SURVEY_IDLE);

        const uint32_t length = run.end - run.first;

        if (supply.cores == supply.all_cores) {
            sched->empty_nodes += length;
            sched->room_on_empty_nodes += (uint64_t)length * sched->room[run.first];
        } else if (supply.cores) {
            sched->partly_used_nodes += length;
        }
        if (sched->room[run.first])
            sched->runs[sched->run_count++] = run;
    }
    return survey_suffices(sched);
}

void survey_again(struct snug_sched *sched, uint32_t node)
{
    const struct snug_supply supply = snug_free_supply(sched, node);

    snug_tally_add(&sched->tally, sched->room[node],
                   sched->job.gres_kinds ? sched->free_gres[node] : 0, -1);
    sched->free_cpus -= (uint64_t)sched->free_cores[node] * supply.threads;
    enter(sched, (struct snug_like_nodes){node, node + 1}, &supply, false);
}

bool survey_suffices(const struct snug_sched *sched)
{
    return snug_tally_suffices(&sched->tally, &sched->job.shape.request,
                               sched->job.shape.demand.gres_per_job);
}

static struct snug_node describe(const struct snug_sched *sched, uint32_t index, bool is_ordered)
{
    const struct snug_cluster_node *const node = &sched->cluster->nodes[index];
    const struct snug_supply *const idle = &node->facts.idle;
    struct snug_node described = {
        .room = sched->room[index],
        .free_cpus = sched->free_cores[index] * idle->threads,
        .free_gres = sched->free_gres[index],
        .is_empty = sched->free_cores[index] == idle->all_cores,
        .cpus_per_core = (uint16_t)snug_cpus_per_core(&sched->job.shape.demand, idle->threads),
    };

    if (is_ordered) {
        described.weight = node->facts.weight;
        described.is_avoided = snug_avoids(sched, index);
        described.free_gpus = (uint16_t)snug_left(idle->gpus, node->busy_gpus);
        if (sched->job.wants_gpus && sched->job.has_memory_scheduled)
            described.free_memory =
                (uint32_t)snug_min64(snug_left(idle->memory, node->allocated_memory), UINT32_MAX);
    }
    return described;
}

static bool are_alike(const struct snug_node *a, const struct snug_node *b)
{
    return a->room == b->room && a->free_cpus == b->free_cpus && a->weight == b->weight &&
           a->free_gpus == b->free_gpus && a->free_gres == b->free_gres &&
           a->free_memory == b->free_memory && a->is_empty == b->is_empty &&
           a->is_free_sooner == b->is_free_sooner && a->is_avoided == b->is_avoided &&
           a->cpus_per_core == b->cpus_per_core;
}

/*
 * Appends to the `count` nodes of the shortlist, and returns their new number. Of nodes that are
 * alike the planner takes the first, and only so many can matter.
 */
static size_t add_to_shortlist(struct snug_sched *sched, size_t count, bool is_ordered,
                               bool are_free_sooner)
{
    const bool needs_all = is_ordered && sched->cluster->tree;
    const bool asks_weight = is_ordered && sched->backend.weight;
    struct {
        const struct snug_node *first;
        uint32_t wanted;
    } kinds[KINDS_REMEMBERED] = {0};

    for (const struct snug_like_nodes *run = sched->runs; run < sched->runs + sched->run_count;
         run++) {
        struct snug_node node = describe(sched, run->first, is_ordered);
        const uint32_t kind = (node.room + 13U * node.free_gpus) % KINDS_REMEMBERED;

        node.is_free_sooner = are_free_sooner;
        for (node.id = run->first; node.id < run->end; node.id++) {
            if (sched->free_sooner && snug_bits_has(sched->free_sooner, node.id) != are_free_sooner)
                continue;
            if (asks_weight)
                node.weight = sched->backend.weight(sched, node.id);
            if (!kinds[kind].first || !are_alike(kinds[kind].first, &node)) {
                kinds[kind].first = &sched->shortlist[count];
                kinds[kind].wanted = snug_most_nodes_of_a_kind(&sched->job.shape, node.room);
            }
            if (kinds[kind].wanted || needs_all) {
                kinds[kind].wanted -= kinds[kind].wanted > 0;
                node.leaf = sched->cluster->nodes[node.id].leaf;
                sched->shortlist[count++] = node;
            } else if (!asks_weight) {
                break;
            }
        }
    }
    return count;
}

bool snug_plan(struct snug_sched *sched, const snug_bits *nodes, enum snug_survey kind,
               struct snug_layout *layout)
{
    const bool is_ordered = kind == SNUG_SURVEY_IN_ORDER;

    *layout = (struct snug_layout){0};
    if (!snug_survey(sched, nodes, kind))
        return false;

    size_t count = add_to_shortlist(sched, 0, is_ordered, false);

    if (sched->free_sooner)
        count = add_to_shortlist(sched, count, is_ordered, true);

    struct snug_job_shape shape = sched->job.shape;

    if (sched->job.displaceable_on)
        shape.request.avoidance = "safe from preemption";
    /* Only the count matters then, and it must be the fewest. */
    if (!is_ordered)
        shape.request.style = SNUG_STYLE_PACK;

    const enum snug_outcome outcome = snug_plan_among(
        &shape, sched->shortlist, count, is_ordered ? sched->cluster->tree : NULL, layout);

    if (outcome == SNUG_OUT_OF_MEMORY)
        snug_out_of_memory();
    return outcome == SNUG_FITS;
}

uint32_t snug_nodes_needed(struct snug_sched *sched, const snug_bits *nodes, enum snug_survey kind)
{
    struct snug_layout layout;

    snug_plan(sched, nodes, kind, &layout);

    const uint32_t count = layout.count;

    snug_layout_release(&layout);
    return count;
}
