/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/plan.h"

#include "common/minmax.h"
#include "common/place/locality.h"

/* Two kinds of node may share an entry. The shortlist is then longer than it need be. */
enum { KINDS_REMEMBERED = 64 };

bool snug_is_planned(const struct snug_query *query)
{
    /* Slurm's node count within a range depends on weights and switches, and on the job's GRES. */
    const bool slurm_counts_nodes =
        query->job.shape.prefers_most_nodes && (query->cluster->tree || query->job.gres_kinds);

    return !query->skip_layout_reason && !query->job.has_foreign_topology && !slurm_counts_nodes;
}

static struct snug_node describe(const struct snug_query *query, const struct snug_like_nodes *run,
                                 bool is_ordered)
{
    const struct snug_pending_job *const job = &query->job;
    const struct snug_cluster_node *const node = &query->cluster->nodes[run->first];
    const struct snug_supply *const idle = &node->facts.idle;
    struct snug_node described = {
        .id = run->first,
        .room = run->room,
        .free_cpus = run->cores * idle->threads,
        .leaf = node->leaf,
        .free_gres = run->gres,
        .is_empty = run->cores == idle->all_cores,
        .cpus_per_core = (uint16_t)snug_cpus_per_core(&job->shape.demand, idle->threads),
    };

    if (is_ordered) {
        described.weight = node->facts.weight;
        described.is_avoided =
            (idle->gpus && !job->wants_gpus) ||
            (job->displaceable_on && snug_bits_has(job->displaceable_on, run->first));
        described.free_gpus =
            job->shape.demand.gres_is_gpu ? (uint16_t)snug_min(run->gres, run->gpus) : run->gpus;
        described.free_memory = job->has_memory_scheduled ? run->memory : 0;
    }
    return described;
}

static bool is_for_later(const struct snug_query *query, struct snug_what_if what_if)
{
    return what_if.at > query->question.now && !snug_is_idle(what_if);
}

/* Backfill keeps other jobs off the nodes of a later start, which costs least on busy ones. */
static void describe_present(const struct snug_query *query, struct snug_node *node)
{
    const struct snug_node_usage *const now = &query->cluster->usage.nodes[node->id];

    node->cores_free_sooner = (uint16_t)snug_left(now->core_count, now->busy_cores);
    if (query->question.prefers_busy_nodes)
        node->is_empty = !now->running_jobs;
}

/* A job without a time limit counts as one of a year, as it does for backfill. */
static uint32_t seconds_kept_up(const struct snug_query *query, struct snug_what_if what_if,
                                uint32_t node)
{
    enum { YEAR = 365 * 24 * 3600 };
    time_t empty_at = what_if.at;

    for (const struct snug_alloc *alloc = query->cluster->nodes[node].allocs; alloc;
         alloc = alloc->next)
        empty_at = alloc->job->facts.end > empty_at ? alloc->job->facts.end : empty_at;
    return (uint32_t)snug_left(query->job.time_limit ? query->job.time_limit : YEAR,
                               (uint64_t)(empty_at - what_if.at));
}

static void describe_power(const struct snug_query *query, struct snug_what_if what_if,
                           struct snug_node *node)
{
    node->power = (uint8_t)snug_power_of(query->cluster, node->id);
    /* It costs the same whether it works or not. */
    if (node->power == SNUG_NEVER_POWERS_DOWN)
        node->is_empty = false;
    else
        node->seconds_kept_up = seconds_kept_up(query, what_if, node->id);
}

static bool has_suspended_job(const struct snug_cluster *cluster, uint32_t node)
{
    return cluster->usage.nodes[node].jobs_needing_core_maps &&
           snug_suspended_load(cluster, node).jobs;
}

/* Whether a run's nodes can differ in what describe_singly() adds. */
static bool differ_within_runs(const struct snug_query *query, struct snug_what_if what_if,
                               bool is_ordered)
{
    return is_for_later(query, what_if) ||
           (is_ordered && (query->backend->weight || query->job.nodes_power_down));
}

static inline void describe_singly(const struct snug_query *query, struct snug_what_if what_if,
                                   bool is_ordered, struct snug_node *node)
{
    if (is_for_later(query, what_if))
        describe_present(query, node);
    if (!is_ordered)
        return;
    if (query->backend->weight)
        node->weight = query->backend->weight(query, node->id);
    /* The memory that a suspended job keeps must not draw jobs to the cores that it waits for. */
    if (node->free_memory && !snug_is_idle(what_if) && has_suspended_job(query->cluster, node->id))
        node->free_memory = UINT32_MAX;
    if (query->job.nodes_power_down && !snug_is_idle(what_if))
        describe_power(query, what_if, node);
    if (query->job.shape.demand.gres_is_gpu && node->free_gpus > 1 &&
        what_if.at == query->question.now)
        node->free_gpu_pairs = (uint16_t)snug_free_gpu_pairs(query, node->id);
}

/* Nodes that are alike in all but the tightness of their fit. Only the tightest few can matter. */
struct kind {
    struct snug_node loosest; /* of the batch that is being listed */
    struct snug_node bar;     /* the loosest of the last full batch */
    uint32_t listed;          /* of the batch */
    uint32_t batch_size;
    bool has_bar;
};

static inline bool is_of_kind(const struct snug_node *a, const struct snug_node *b)
{
    return a->room == b->room && a->weight == b->weight && a->is_avoided == b->is_avoided &&
           a->free_gres == b->free_gres && a->cpus_per_core == b->cpus_per_core &&
           a->power == b->power && a->is_empty == b->is_empty && a->free_cpus == b->free_cpus &&
           a->cores_free_sooner == b->cores_free_sooner;
}

static inline bool can_matter(const struct snug_query *query, struct kind *kinds,
                              const struct snug_node *node)
{
    struct kind *const kind = &kinds[(node->room + 13U * node->free_gres +
                                      29U * node->cores_free_sooner + 17U * node->power) %
                                     KINDS_REMEMBERED];

    if (!kind->batch_size || !is_of_kind(&kind->loosest, node))
        *kind =
            (struct kind){.batch_size = snug_most_nodes_of_a_kind(&query->job.shape, node->room)};
    if (kind->has_bar && snug_compare_fit(node, &kind->bar) >= 0)
        return false;
    if (!kind->listed++ || snug_compare_fit(node, &kind->loosest) > 0)
        kind->loosest = *node;
    if (kind->listed == kind->batch_size) {
        kind->bar = kind->loosest;
        kind->has_bar = true;
        kind->listed = 0;
    }
    return true;
}

static size_t make_shortlist(const struct snug_query *query, const struct snug_survey *survey,
                             bool is_ordered, struct snug_node *shortlist)
{
    const bool needs_all = is_ordered && query->cluster->tree;
    const bool may_differ = differ_within_runs(query, survey->what_if, is_ordered);
    struct kind kinds[KINDS_REMEMBERED];
    size_t count = 0;

    for (size_t i = 0; i < KINDS_REMEMBERED; i++)
        kinds[i].batch_size = 0;
    for (const struct snug_like_nodes *run = survey->runs; run < survey->runs + survey->run_count;
         run++) {
        if (!run->room)
            continue;
        for (struct snug_node node = describe(query, run, is_ordered); node.id < run->end;
             node.id++) {
            describe_singly(query, survey->what_if, is_ordered, &node);
            if (needs_all || can_matter(query, kinds, &node)) {
                node.leaf = query->cluster->nodes[node.id].leaf;
                shortlist[count++] = node;
            } else if (!may_differ) {
                break;
            }
        }
    }
    return count;
}

/* The planner spares the empty nodes that come last. A counting sort, as the list may be long. */
static struct snug_node *busiest_first(const struct snug_query *query,
                                       const struct snug_node *nodes, size_t count,
                                       struct snug_arena *arena)
{
    size_t *const next = snug_arena_allocate(arena, query->cluster->most_cores + 2, sizeof(*next));
    struct snug_node *const sorted = snug_arena_reserve(arena, count, sizeof(*sorted));

    for (size_t i = 0; i < count; i++)
        next[nodes[i].cores_free_sooner + 1]++;
    for (uint32_t cores = 1; cores <= query->cluster->most_cores; cores++)
        next[cores] += next[cores - 1];
    for (size_t i = 0; i < count; i++)
        sorted[next[nodes[i].cores_free_sooner]++] = nodes[i];
    return sorted;
}

static bool takes_any_gaps(const struct snug_query *query, struct snug_what_if what_if)
{
    const struct snug_job_shape *const shape = &query->job.shape;
    const bool pays_by_node = shape->demand.memory_per_node || query->job.gres_kinds;

    return is_for_later(query, what_if) &&
           (query->question.prefers_busy_nodes ||
            (shape->request.style == SNUG_STYLE_AUTO && !pays_by_node));
}

static struct snug_layout plan(const struct snug_query *query, const struct snug_survey *survey,
                               bool is_ordered)
{
    if (!survey->suffices)
        return (struct snug_layout){0};

    struct snug_job_shape shape = query->job.shape;
    struct snug_arena scratch = {0};
    struct snug_node *shortlist =
        snug_arena_reserve(&scratch, survey->tally.nodes, sizeof(*shortlist));
    const size_t count = make_shortlist(query, survey, is_ordered, shortlist);

    if (is_for_later(query, survey->what_if))
        shortlist = busiest_first(query, shortlist, count, &scratch);
    shape.request = snug_request_under(query, survey->what_if);
    shape.request.takes_any_gaps = is_ordered && takes_any_gaps(query, survey->what_if);
    if (query->job.displaceable_on)
        shape.request.avoidance = "safe from preemption";
    if (!is_ordered)
        shape.request.style = SNUG_STYLE_PACK;

    const struct snug_layout layout = snug_plan_among(
        &shape, shortlist, count, is_ordered ? query->cluster->tree : NULL, query->arena);

    snug_arena_clear(&scratch);
    return layout;
}

struct snug_layout snug_plan(const struct snug_query *query, const struct snug_survey *survey)
{
    return plan(query, survey, true);
}

struct snug_layout snug_plan_fewest(const struct snug_query *query,
                                    const struct snug_survey *survey)
{
    return plan(query, survey, false);
}

uint32_t snug_nodes_needed(const struct snug_query *query, struct snug_what_if what_if,
                           const snug_bits *nodes)
{
    const struct snug_survey survey = snug_survey(query, what_if, nodes);

    return snug_plan_fewest(query, &survey).count;
}

static bool fits(const struct snug_query *query, struct snug_what_if what_if)
{
    return snug_nodes_needed(query, what_if,
                             snug_open_among(query, what_if, snug_possible_nodes(query))) > 0;
}

bool snug_is_in_the_way(const struct snug_query *query, struct snug_what_if what_if,
                        const struct snug_rule *rule)
{
    return fits(query, snug_without(query, what_if, rule)) && !fits(query, what_if);
}

struct snug_node snug_describe_run(const struct snug_query *query, struct snug_what_if what_if,
                                   const struct snug_like_nodes *run)
{
    struct snug_node described = describe(query, run, true);

    describe_singly(query, what_if, true, &described);
    return described;
}

struct snug_node snug_describe_node(const struct snug_query *query, struct snug_what_if what_if,
                                    uint32_t node)
{
    const struct snug_like_nodes run = snug_survey_node(query, what_if, node);

    return snug_describe_run(query, what_if, &run);
}

struct snug_cost snug_cost_of_layout(const struct snug_query *query, struct snug_what_if what_if,
                                     const struct snug_layout *layout)
{
    struct snug_node *const nodes = snug_arena_reserve(query->arena, layout->count, sizeof(*nodes));
    struct snug_share *const shares =
        snug_arena_copy(query->arena, layout->shares, layout->count, sizeof(*shares));

    for (uint32_t i = 0; i < layout->count; i++) {
        nodes[i] = snug_describe_node(query, what_if, shares[i].id);
        shares[i].id = i;
    }
    return snug_cost_of(nodes, shares, layout->count, query->cluster->tree,
                        query->job.shape.request.style == SNUG_STYLE_BALANCED);
}

struct snug_offer snug_offer_of(const struct snug_query *query, const struct snug_layout *plan)
{
    snug_bits *const nodes = snug_bits_in(query->arena, query->cluster->node_count);

    for (uint32_t i = 0; i < plan->count; i++)
        snug_bits_put(nodes, plan->shares[i].id, true);
    return (struct snug_offer){.nodes = nodes,
                               .plan = snug_arena_copy(query->arena, plan, 1, sizeof(*plan)),
                               .node_count = plan->count};
}
