/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The last stage. The nodes with the most room allow the most even split, so the split is worked
 * out on them. Then each share moves to the tightest node that can hold it.
 */
#include "common/minmax.h"
#include "common/place/planner.h"

/* The shares on avoided nodes, or those on the others. */
struct group {
    const struct planner *planner;
    struct snug_share *shares;
    uint32_t count;
    bool on_avoided_nodes;
};

/* 0 for a share outside the group. */
static uint32_t room_of(const struct group *group, uint32_t share)
{
    const struct snug_node *const node = &group->planner->nodes[group->shares[share].id];

    return node->is_avoided == group->on_avoided_nodes ? node->room : 0;
}

static uint64_t tasks_with_limit(const struct group *group, uint32_t level)
{
    uint64_t tasks = 0;

    for (uint32_t i = 0; i < group->count; i++)
        tasks += snug_min(room_of(group, i), level);
    return tasks;
}

static uint32_t most_tasks_for_each(const struct group *group, uint32_t tasks)
{
    uint32_t low = 1;

    /* The first node has the most room. */
    for (uint32_t high = snug_min(tasks, group->planner->nodes[0].room); low < high;) {
        const uint32_t middle = high - (high - low) / 2;

        if (tasks_with_limit(group, middle) <= tasks)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* Gives each node the same number of tasks as far as it has room, then the rest in rank order. */
static void distribute(const struct group *group, uint32_t tasks)
{
    const bool packs = planner_packs(group->planner);
    const uint32_t level = packs ? 1 : most_tasks_for_each(group, tasks);
    uint32_t rest = tasks - (uint32_t)tasks_with_limit(group, level);

    for (uint32_t i = 0; i < group->count; i++) {
        const uint32_t room = room_of(group, i);
        const uint32_t even = snug_min(room, level);
        const uint32_t extra = snug_min(room - even, packs ? rest : snug_min(rest, 1));

        group->shares[i].tasks += even + extra;
        rest -= extra;
    }
}

/* Returns whether the job lies both on avoided nodes and on others. */
static bool distribute_tasks(const struct planner *planner, struct snug_share *shares,
                             uint32_t count)
{
    const struct group on_others = {planner, shares, count, false};
    const struct group on_avoided = {planner, shares, count, true};
    const uint32_t avoided_nodes = (uint32_t)tasks_with_limit(&on_avoided, 1);
    const uint32_t tasks = planner->request.tasks;
    const uint32_t tasks_on_others =
        (uint32_t)snug_min64(tasks - avoided_nodes, tasks_with_limit(&on_others, SNUG_MOST_ROOM));

    distribute(&on_others, tasks_on_others);
    distribute(&on_avoided, tasks - tasks_on_others);
    return avoided_nodes > 0 && avoided_nodes < count;
}

static bool is_tighter(const struct planner *planner, uint32_t first, uint32_t second)
{
    const struct snug_node *const a = &planner->nodes[first];
    const struct snug_node *const b = &planner->nodes[second];
    const int order = snug_compare_fit(a, b);

    return order ? order < 0 : a->id < b->id;
}

/* A stretch of the pool in which each node is tighter than the next. */
struct run {
    uint32_t next;
    uint32_t end;
};

/* The runs that may be drawn from, the one with the tightest next node on top. */
struct heap {
    const struct planner *planner;
    const uint32_t *ranks; /* the pool's */
    uint32_t *nexts;
    uint32_t *ends;
    uint32_t count;
};

static bool comes_first(const struct heap *heap, uint32_t first, uint32_t second)
{
    return is_tighter(heap->planner, heap->ranks[first], heap->ranks[second]);
}

static struct run run_at(const struct heap *heap, uint32_t place)
{
    return (struct run){heap->nexts[place], heap->ends[place]};
}

static void put(struct heap *heap, uint32_t place, struct run run)
{
    heap->nexts[place] = run.next;
    heap->ends[place] = run.end;
}

static void heap_push(struct heap *heap, struct run run)
{
    uint32_t hole = heap->count++;

    for (; hole > 0 && comes_first(heap, run.next, heap->nexts[(hole - 1) / 2]);
         hole = (hole - 1) / 2)
        put(heap, hole, run_at(heap, (hole - 1) / 2));
    put(heap, hole, run);
}

static uint32_t take_tightest(struct heap *heap)
{
    struct run run = run_at(heap, 0);
    const uint32_t tightest = heap->ranks[run.next++];
    uint32_t hole = 0;

    if (run.next == run.end)
        run = run_at(heap, --heap->count);
    for (uint32_t child = 1; child < heap->count; hole = child, child = 2 * hole + 1) {
        if (child + 1 < heap->count &&
            comes_first(heap, heap->nexts[child + 1], heap->nexts[child]))
            child++;
        if (!comes_first(heap, heap->nexts[child], run.next))
            break;
        put(heap, hole, run_at(heap, child));
    }
    put(heap, hole, run);
    return tightest;
}

/*
 * Shares come largest first, so a node that suits one suits all later ones, and taking the
 * tightest each time is optimal. Identical nodes form one run, which keeps the heap small for a job
 * of thousands of nodes.
 */
static void move_to_tightest(const struct planner *planner, struct rank_list pool,
                             struct snug_share *shares, uint32_t count)
{
    struct heap suitable = {planner, pool.ranks, planner->scratch[0], planner->scratch[1], 0};
    uint32_t next = 0;

    for (uint32_t i = 0; i < count; i++) {
        while (next < pool.count && planner->nodes[pool.ranks[next]].room >= shares[i].tasks) {
            const uint32_t first = next++;

            while (next < pool.count && planner->nodes[pool.ranks[next]].room >= shares[i].tasks &&
                   comes_first(&suitable, next - 1, next))
                next++;
            heap_push(&suitable, (struct run){first, next});
        }
        shares[i].id = take_tightest(&suitable);
    }
}

uint32_t planner_split(const struct planner *planner, const struct choice *choice,
                       struct snug_share *shares)
{
    const uint32_t settled = choice->settled.count;
    const uint32_t count = settled + planner_nodes_needed(planner, choice, choice->pool);

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t rank =
            i < settled ? choice->settled.ranks[i] : choice->pool.ranks[i - settled];

        shares[i] = (struct snug_share){.id = rank};
    }

    const bool is_mixed = distribute_tasks(planner, shares, count);
    const bool packs = planner_packs(planner) && count > 1;

    move_to_tightest(planner, choice->pool, shares + settled, count - settled);

    const bool is_exact = planner_fill_cores(planner, shares, count) || packs;

    for (uint32_t i = 0; i < count; i++) {
        const struct snug_node *const node = &planner->nodes[shares[i].id];

        shares[i].is_exact =
            shares[i].tasks < node->room && (is_exact || (is_mixed && node->is_avoided));
    }
    return count;
}
