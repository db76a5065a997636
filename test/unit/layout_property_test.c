/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The planner against trying every subset of nodes, on seeded random clusters. */
#include "common/minmax.h"
#include "common/place/job_shape.h"
#include "test/unit/unit.h"

enum { MOST_NODES = 9, LEAVES = 4, CASES = 20000 };

struct cluster {
    struct snug_node nodes[MOST_NODES];
    uint32_t count;
    struct snug_request request;
};

/* What a placement costs. Each test says which of these must be least, and in which order. */
enum measure { HEAVIEST, LEAVES_USED, GPU_TASKS, NODES, SQUARES, FREE_CPUS, EMPTY_NODES, MEASURES };

struct costs {
    uint64_t of[MEASURES];
};

static struct cluster random_cluster(uint64_t *seed)
{
    struct cluster cluster = {.count = random_between(seed, 1, MOST_NODES)};

    for (uint32_t i = 0; i < cluster.count; i++) {
        const uint32_t room = random_between(seed, 0, 8);

        cluster.nodes[i] = (struct snug_node){.id = i, .room = room};
        cluster.nodes[i].free_cpus = room + random_between(seed, 0, 2);
        cluster.nodes[i].is_empty = random_between(seed, 0, 1);
    }
    cluster.request.tasks = random_between(seed, 1, 4 * cluster.count + 2);
    return cluster;
}

static void limit_node_count(struct cluster *cluster, uint64_t *seed)
{
    cluster->request.min_nodes = random_between(seed, 0, 4);
    cluster->request.max_nodes = cluster->request.min_nodes + random_between(seed, 0, 3);
}

static struct costs costs_of(const struct cluster *cluster, const uint32_t *tasks)
{
    struct costs costs = {{0}};
    unsigned leaves = 0;

    for (uint32_t i = 0; i < cluster->count; i++) {
        const struct snug_node *const node = &cluster->nodes[i];

        if (!tasks[i])
            continue;
        if (node->weight > costs.of[HEAVIEST])
            costs.of[HEAVIEST] = node->weight;
        leaves |= 1U << node->leaf;
        costs.of[GPU_TASKS] += node->is_avoided ? tasks[i] : 0;
        costs.of[NODES]++;
        costs.of[SQUARES] += (uint64_t)tasks[i] * tasks[i];
        costs.of[FREE_CPUS] += node->free_cpus;
        costs.of[EMPTY_NODES] += node->is_empty;
    }
    costs.of[LEAVES_USED] = (uint64_t)__builtin_popcount(leaves);
    return costs;
}

/* One task at a time, to the node of the subset that has fewest; GPU nodes last. */
static bool deal_over(const struct cluster *cluster, unsigned subset, uint32_t *tasks)
{
    const struct snug_request *const request = &cluster->request;
    const uint32_t size = (uint32_t)__builtin_popcount(subset);

    for (uint32_t dealt = 0; dealt < request->tasks; dealt++) {
        uint32_t best = UINT32_MAX;
        uint32_t best_load = UINT32_MAX;

        for (uint32_t i = 0; i < cluster->count; i++) {
            const uint32_t load = tasks[i] + (tasks[i] && cluster->nodes[i].is_avoided) * 100;

            if ((subset >> i & 1U) && tasks[i] < cluster->nodes[i].room && load < best_load) {
                best = i;
                best_load = load;
            }
        }
        if (best == UINT32_MAX)
            return false;
        tasks[best]++;
    }
    return costs_of(cluster, tasks).of[NODES] == size && size >= request->min_nodes &&
           (!request->max_nodes || size <= request->max_nodes);
}

static int compare(const struct costs *a, const struct costs *b, const enum measure *order)
{
    for (; *order != MEASURES; order++) {
        if (a->of[*order] != b->of[*order])
            return a->of[*order] < b->of[*order] ? -1 : 1;
    }
    return 0;
}

static bool brute_force(const struct cluster *cluster, const enum measure *order,
                        struct costs *best)
{
    bool found = false;

    for (unsigned subset = 1; subset < 1U << cluster->count; subset++) {
        uint32_t tasks[MOST_NODES] = {0};

        if (!deal_over(cluster, subset, tasks))
            continue;

        const struct costs costs = costs_of(cluster, tasks);

        if (!found || compare(&costs, best, order) < 0)
            *best = costs;
        found = true;
    }
    return found;
}

static bool is_valid(const struct cluster *cluster, const struct snug_layout *layout,
                     uint32_t *tasks)
{
    const struct snug_request *const request = &cluster->request;
    uint32_t total = 0;

    for (uint32_t i = 0; i < layout->count; i++) {
        const struct snug_share *const share = &layout->shares[i];

        if (tasks[share->id] || !share->tasks || share->tasks > cluster->nodes[share->id].room)
            return false;
        total += tasks[share->id] = share->tasks;
    }
    return total == request->tasks && layout->count >= request->min_nodes &&
           (!request->max_nodes || layout->count <= request->max_nodes);
}

/* Returns whether the job fits. */
static bool check(const struct cluster *cluster, const struct snug_tree *tree,
                  const enum measure *order, int number)
{
    struct snug_arena arena = {0};
    const struct snug_layout layout =
        snug_layout_plan(&cluster->request, cluster->nodes, cluster->count, tree, &arena);
    struct costs best = {{0}};
    uint32_t tasks[MOST_NODES] = {0};
    const bool can_fit = brute_force(cluster, order, &best);
    const bool fits = layout.count > 0;

    if (fits != can_fit || (fits && !is_valid(cluster, &layout, tasks)))
        ck_abort_msg("case %d: wrong or missing layout", number);

    const struct costs planned = costs_of(cluster, tasks);

    if (compare(&planned, &best, order) != 0)
        ck_abort_msg("case %d: brute force found a better layout", number);
    snug_arena_clear(&arena);
    return fits;
}

static const uint32_t parents[] = {LEAVES, LEAVES, LEAVES, LEAVES, SNUG_NO_SWITCH};
static const struct snug_tree two_levels = {LEAVES + 1, parents};

enum variety { LIMITS = 1, PACKS = 2, WEIGHTS = 4, SWITCHES = 8, GPUS = 16 };

static const struct property {
    unsigned variety;
    enum measure order[MEASURES + 1];
} properties[] = {
    {0, {NODES, SQUARES, FREE_CPUS, EMPTY_NODES, MEASURES}},
    {LIMITS, {NODES, SQUARES, FREE_CPUS, EMPTY_NODES, MEASURES}},
    {LIMITS | PACKS, {NODES, MEASURES}},
    {GPUS, {GPU_TASKS, NODES, SQUARES, FREE_CPUS, MEASURES}},
    {SWITCHES, {LEAVES_USED, MEASURES}},
    {SWITCHES | GPUS, {LEAVES_USED, MEASURES}},
    {LIMITS | WEIGHTS | SWITCHES | GPUS, {HEAVIEST, MEASURES}},
    {LIMITS | PACKS | WEIGHTS | SWITCHES | GPUS, {HEAVIEST, MEASURES}},
};

START_TEST(the_plan_equals_brute_force)
{
    const unsigned variety = properties[_i].variety;
    uint64_t seed = 13;
    int fitted = 0;

    for (int number = 0; number < CASES; number++) {
        struct cluster cluster = random_cluster(&seed);

        if (variety & LIMITS)
            limit_node_count(&cluster, &seed);
        cluster.request.style = variety & PACKS ? SNUG_STYLE_PACK : SNUG_STYLE_BALANCED;
        for (uint32_t i = 0; i < cluster.count; i++) {
            cluster.nodes[i].weight = variety & WEIGHTS ? random_between(&seed, 0, 3) : 1;
            cluster.nodes[i].leaf = random_between(&seed, 0, LEAVES - 1);
            cluster.nodes[i].is_avoided = (variety & GPUS) && !random_between(&seed, 0, 2);
        }
        fitted +=
            check(&cluster, variety & SWITCHES ? &two_levels : NULL, properties[_i].order, number);
    }
    ck_assert_int_gt(fitted, CASES / 4);
    ck_assert_int_lt(fitted, CASES);
}
END_TEST

enum { KINDS = 3, MOST_OF_A_KIND = 12 };

static struct snug_layout plan_for_kinds(const struct snug_job_shape *job, uint64_t seed,
                                         bool trims, struct snug_arena *arena)
{
    struct snug_node nodes[KINDS * MOST_OF_A_KIND];
    size_t count = 0;

    for (uint32_t kind = 0; kind < KINDS; kind++) {
        struct snug_node node = {.id = kind * MOST_OF_A_KIND};
        uint32_t alike = random_between(&seed, 1, MOST_OF_A_KIND);

        node.free_cpus = node.room = random_between(&seed, 1, 8);
        node.weight = random_between(&seed, 0, 1);
        node.is_avoided = random_between(&seed, 0, 1);
        if (trims)
            alike = snug_min(alike, snug_most_nodes_of_a_kind(job, node.room));
        for (; alike > 0; alike--, node.id++)
            nodes[count++] = node;
    }

    const struct snug_request request = snug_request_among(job, nodes, count);

    return snug_layout_plan(&request, nodes, count, NULL, arena);
}

START_TEST(surplus_nodes_of_a_kind_change_no_plan)
{
    uint64_t seed = 7;
    int fitted = 0;

    for (int number = 0; number < CASES; number++) {
        struct cluster cluster = random_cluster(&seed);

        if (number % 2)
            limit_node_count(&cluster, &seed);
        cluster.request.style = number % 3 ? SNUG_STYLE_BALANCED : SNUG_STYLE_PACK;

        const struct snug_job_shape job = {.request = cluster.request,
                                           .prefers_most_nodes = number % 4 == 1};
        struct snug_arena arena = {0};
        struct snug_layout whole = plan_for_kinds(&job, seed, false, &arena);
        struct snug_layout trimmed = plan_for_kinds(&job, seed, true, &arena);
        bool is_same = whole.count == trimmed.count && whole.reason == trimmed.reason;

        for (uint32_t i = 0; is_same && i < whole.count; i++)
            is_same = whole.shares[i].id == trimmed.shares[i].id &&
                      whole.shares[i].tasks == trimmed.shares[i].tasks;
        if (!is_same)
            ck_abort_msg("case %d: the plans differ", number);
        fitted += whole.count > 0;
        snug_arena_clear(&arena);
    }
    ck_assert_int_gt(fitted, CASES / 2);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_plan_equals_brute_force, 0, COUNT_OF(properties));
    tcase_add_test(tests, surplus_nodes_of_a_kind_change_no_plan);
}
