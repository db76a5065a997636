/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The choice of nodes: by snug's planner, or as cons_tres makes it without a topology. */
#include <string.h>

#include "common/array.h"
#include "common/cap.h"
#include "common/minmax.h"
#include "tools/snug/command.h"
#include "tools/snug/replay/model.h"

/* Consecutive nodes of one weight that all have room. */
struct stretch {
    uint32_t first;
    uint32_t end;
    uint32_t weight;
    uint64_t room;
};

/* The shortlisted nodes of one room that are like the first of them. */
struct bucket {
    struct snug_node first;
    uint64_t room;
};

void place_open(struct model *model)
{
    model->placement = snug_allocate(model->node_count, sizeof(*model->placement));
    model->shortlist = snug_allocate(model->node_count, sizeof(*model->shortlist));
    model->stretches = snug_allocate(model->node_count, sizeof(*model->stretches));
    model->buckets = snug_allocate(model->scenario->most_cores + 1, sizeof(*model->buckets));
}

void place_close(struct model *model)
{
    free(model->placement);
    free(model->shortlist);
    free(model->stretches);
    free(model->buckets);
}

static void take(struct model *model, uint32_t node, uint32_t tasks)
{
    model->placement[model->placement_count++] =
        (struct stay){.node = node, .tasks = (uint16_t)tasks, .cores = (uint16_t)tasks};
}

/* Of nodes that are alike the planner takes the first, and no more than hold the whole job. */
static uint32_t make_shortlist(struct model *model, uint32_t tasks)
{
    const struct site_node *const nodes = model->scenario->cluster->nodes;
    uint32_t count = 0;

    memset(model->buckets, 0, (model->scenario->most_cores + 1) * sizeof(*model->buckets));
    for (uint32_t id = 0, end; id < model->node_count; id = end) {
        end = end_of_run(model->room, id, model->scenario->alike_until[id]);
        if (!model->room[id])
            continue;
        end = end_of_run(model->free_cores, id, end);

        struct snug_node node = {.id = id,
                                 .room = model->room[id],
                                 .free_cpus = model->free_cores[id],
                                 .weight = nodes[id].weight,
                                 .is_empty = model->free_cores[id] == nodes[id].cpus};
        struct bucket *const bucket = &model->buckets[node.room];

        if (!bucket->room)
            bucket->first = node;

        const bool is_alike = bucket->first.free_cpus == node.free_cpus &&
                              bucket->first.weight == node.weight &&
                              bucket->first.is_empty == node.is_empty;

        for (; node.id < end && (!is_alike || bucket->room < tasks); node.id++) {
            bucket->room += is_alike ? node.room : 0;
            model->shortlist[count++] = node;
        }
    }
    return count;
}

static void place_as_snug(struct model *model, const struct claim *claim)
{
    const struct snug_request request = {.tasks = claim->cpus,
                                         .max_nodes = claim->max_nodes,
                                         .style = claim->job->is->kind->settings.layout};
    const uint32_t count = make_shortlist(model, request.tasks);
    struct snug_layout layout;
    const enum snug_outcome outcome =
        snug_layout_plan(&request, model->shortlist, count, NULL, &layout);

    if (outcome != SNUG_FITS)
        exit(command_failed(outcome == SNUG_OUT_OF_MEMORY ? "out of memory"
                                                          : "internal error: no layout was found"));
    for (uint32_t i = 0; i < layout.count; i++)
        take(model, layout.shares[i].id, layout.shares[i].tasks);
    snug_layout_release(&layout);
}

static uint32_t find_stretches(struct model *model)
{
    const struct site_node *const nodes = model->scenario->cluster->nodes;
    struct stretch *const stretches = model->stretches;
    uint32_t count = 0;

    for (uint32_t node = 0, end; node < model->node_count; node = end) {
        end = end_of_run(model->room, node, model->scenario->alike_until[node]);
        if (!model->room[node])
            continue;
        if (!count || stretches[count - 1].end != node ||
            stretches[count - 1].weight != nodes[node].weight)
            stretches[count++] = (struct stretch){.first = node, .weight = nodes[node].weight};
        stretches[count - 1].end = end;
        stretches[count - 1].room += (uint64_t)(end - node) * model->room[node];
    }
    return count;
}

/* The lightest; then the smallest that holds the rest of the job, or else the largest. */
static bool is_better(const struct stretch *stretch, const struct stretch *best, uint32_t rest)
{
    if (!stretch->room || !best->room)
        return stretch->room > 0;
    if (stretch->weight != best->weight)
        return stretch->weight < best->weight;
    if (stretch->room >= rest)
        return best->room < rest || stretch->room < best->room;
    return stretch->room > best->room;
}

/* Takes the tightest node that holds the rest, or else node after node. Returns what is left. */
static uint32_t take_from(struct model *model, const struct stretch *stretch, uint32_t rest)
{
    const uint16_t *const room = model->room;
    uint32_t tightest = stretch->end;

    for (uint32_t node = stretch->first; rest <= model->scenario->most_cores && node < stretch->end;
         node = end_of_run(room, node, stretch->end)) {
        if (room[node] >= rest && (tightest == stretch->end || room[node] < room[tightest]))
            tightest = node;
    }
    for (uint32_t node = tightest < stretch->end ? tightest : stretch->first;
         node < stretch->end && rest > 0; node++) {
        take(model, node, snug_min(room[node], rest));
        rest -= snug_min(room[node], rest);
    }
    return rest;
}

static void place_as_slurm(struct model *model, const struct claim *claim)
{
    const uint32_t count = find_stretches(model);

    for (uint32_t rest = claim->cpus; rest > 0;) {
        struct stretch *best = model->stretches;

        for (uint32_t i = 1; i < count; i++) {
            if (is_better(&model->stretches[i], best, rest))
                best = &model->stretches[i];
        }
        rest = take_from(model, best, rest);
        best->room = 0;
    }
}

/* A job that holds more cores than it has tasks gets them dealt out in turn. */
static void deal_tasks(struct model *model, uint32_t tasks)
{
    for (uint32_t i = 0; i < model->placement_count; i++)
        model->placement[i].tasks = 0;
    while (tasks > 0 && model->placement_count > 0) {
        const uint32_t portion = snug_max(tasks / model->placement_count, 1);

        for (uint32_t i = 0; i < model->placement_count; i++) {
            struct stay *const stay = &model->placement[i];
            const uint32_t dealt =
                snug_min(snug_min(portion, tasks), model->room[stay->node] - stay->tasks);

            stay->tasks += dealt;
            tasks -= dealt;
        }
    }
}

static bool gets_whole_node(const struct model *model, const struct claim *claim, uint32_t node)
{
    return claim->demand.whole_node ||
           (cap_on(model, claim->job, node) == 1 &&
            snug_cap_fills(&claim->job->is->kind->settings, &model->scenario->node_settings[node]));
}

void place(struct model *model, const struct claim *claim)
{
    model->placement_count = 0;
    if (claim->is_snug)
        place_as_snug(model, claim);
    else
        place_as_slurm(model, claim);
    if (claim->demand.whole_node || claim->demand.tasks_per_node)
        deal_tasks(model, claim->job->is->record->cpus);
    for (uint32_t i = 0; i < model->placement_count; i++) {
        struct stay *const stay = &model->placement[i];

        if (gets_whole_node(model, claim, stay->node))
            stay->cores = model->free_cores[stay->node];
    }
}
