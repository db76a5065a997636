/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/layout/preview.h"

#include "common/minmax.h"
#include "common/place/supply.h"
#include "common/sched/prefer.h"

static uint64_t node_gres(const struct snug_query *query, uint32_t kind, uint32_t node,
                          bool only_free)
{
    const struct preview *const preview = query->context;

    (void)kind;
    return only_free ? preview->nodes[node].free.gpus : preview->nodes[node].size.gpus;
}

/* One job has all that is not free. */
static struct snug_cluster *create_cluster(const struct preview *preview,
                                           const struct snug_conf *conf)
{
    struct snug_cluster *const cluster = snug_cluster_create(conf, preview->node_count);
    struct snug_job *const others = snug_job_create(1, preview->node_count, 0);
    uint32_t used = 0;

    for (uint32_t i = 0; i < preview->node_count; i++) {
        const struct free_on_node size = preview->nodes[i].size;
        const struct snug_node_facts facts = {
            .idle = {.cores = size.cores, .all_cores = size.cores, .threads = 1, .gpus = size.gpus},
            .core_count = size.cores,
            .cores_per_socket = size.cores,
            .weight = preview->nodes[i].weight,
            .power = preview->nodes[i].power,
        };
        const uint32_t cores = size.cores - preview->nodes[i].free.cores;
        const uint32_t gpus = size.gpus - preview->nodes[i].free.gpus;

        snug_cluster_add_node(cluster, i, NULL, 0, &facts);
        if (cores || gpus) {
            others->allocs[used].node = i;
            others->allocs[used].cores = cores;
            others->allocs[used++].gpus = gpus;
        }
    }
    others->alloc_count = used;
    snug_cluster_add_job(cluster, others, NULL);
    return cluster;
}

/* Of a total that does not divide evenly, cons_tres takes all that it can from the first nodes. */
static void deal_gpus(struct preview *preview, const struct snug_query *query)
{
    const struct snug_demand *const demand = &preview->shape.demand;
    struct snug_layout *const layout = &preview->layout;
    struct snug_node *const nodes = snug_arena_reserve(query->arena, layout->count, sizeof(*nodes));
    uint64_t left = demand->gres_per_job;

    preview->gpus = snug_arena_reserve(query->arena, layout->count, sizeof(*preview->gpus));
    for (uint32_t i = 0; i < layout->count; i++) {
        const struct snug_share *const share = &layout->shares[i];
        const struct snug_supply supply =
            snug_free_supply(query, snug_as_things_are(query), share->id);

        if (!demand->gres_per_job)
            preview->gpus[i] = snug_gpus_on_node(demand, &supply, share->tasks);
        else if (layout->gres_per_node)
            preview->gpus[i] = layout->gres_per_node;
        else
            preview->gpus[i] = (uint32_t)snug_min64(supply.gpus, left - (layout->count - 1 - i));
        left = snug_left(left, preview->gpus[i]);
        nodes[i] =
            (struct snug_node){.room = snug_room(demand, &supply), .free_gres = preview->gpus[i]};
    }
    if (left)
        *layout = (struct snug_layout){0};
    else if (demand->gres_per_job)
        snug_layout_follow_gpus(layout, nodes);
}

bool preview_plan(struct preview *preview)
{
    const struct snug_conf conf = {.cluster = snug_default_settings};
    struct snug_cluster *const cluster = create_cluster(preview, &conf);
    snug_bits *const nodes = snug_bits_in(&preview->arena, preview->node_count);
    const bool wants_gpus = preview->shape.demand.gres_is_gpu;
    const struct snug_query asked = {
        .cluster = cluster,
        .backend = &(struct snug_backend){.node_gres = node_gres},
        .context = preview,
        .arena = &preview->arena,
        .job = {.shape = preview->shape,
                .wants_gpus = wants_gpus,
                .gres_kinds = wants_gpus,
                .nodes_power_down = preview->nodes->power != SNUG_NEVER_POWERS_DOWN,
                .knows_only_counts = true},
    };
    const struct snug_query *const query =
        snug_open_query(&asked, (const struct snug_rule *[]){NULL});

    snug_bits_fill(nodes, preview->node_count, true);

    const struct snug_survey survey = snug_survey(query, snug_as_things_are(query), nodes);

    preview->layout = snug_plan_start(query, &survey).layout;
    if (preview->layout.count && wants_gpus)
        deal_gpus(preview, query);
    preview->room = survey.tally.room;
    snug_cluster_free(cluster);
    return preview->layout.count > 0;
}

void preview_release(struct preview *preview)
{
    snug_arena_clear(&preview->arena);
    for (uint32_t i = 0; preview->nodes && i < preview->node_count; i++)
        free(preview->nodes[i].name);
    free(preview->nodes);
}
