/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/query.h"

#include "common/minmax.h"

struct snug_query *snug_open_query(const struct snug_query *asked,
                                   const struct snug_rule *const *table)
{
    struct snug_query *const query = snug_arena_copy(asked->arena, asked, 1, sizeof(*query));

    query->skip_layout_reason = asked->job.settings.mode == SNUG_MODE_OFF
                                    ? "snug is not enforced"
                                    : snug_skip_layout_reason(&asked->job.shape);
    query->job.shape.demand.job_tasks = asked->job.shape.request.tasks;
    query->memo = snug_arena_allocate(query->arena, 1, sizeof(*query->memo));
    query->rules = snug_arena_reserve(query->arena, SNUG_MOST_RULES, sizeof(*query->rules));
    query->rule_count = 0;
    for (; *table; table++) {
        struct snug_bound_rule *const bound = &query->rules[query->rule_count++];

        *bound = (struct snug_bound_rule){*table, NULL};
        if (!(*table)->binds(query))
            query->rule_count--;
        else if ((*table)->state_size)
            bound->state = snug_arena_allocate(query->arena, 1, (*table)->state_size);
    }
    return query;
}

struct snug_what_if snug_as_things_are(const struct snug_query *query)
{
    return (struct snug_what_if){
        .at = query->question.now,
        .usage = &query->cluster->usage,
        .could_start_at = query->question.now,
        /* Backfill itself waits for them, and nobody knows when they end. */
        .ignores_completing_jobs = query->question.purpose != SNUG_TO_START,
    };
}

struct snug_what_if snug_if_idle(struct snug_what_if what_if)
{
    return (struct snug_what_if){.at = SNUG_NEVER, .rules_lifted = what_if.rules_lifted};
}

struct snug_what_if snug_on_idle_cluster(const struct snug_query *query)
{
    return snug_if_idle(snug_as_things_are(query));
}

/* The number of bound rules if it is none of them. */
static uint32_t place_of(const struct snug_query *query, const struct snug_rule *rule)
{
    uint32_t place = 0;

    while (place < query->rule_count && query->rules[place].rule != rule)
        place++;
    return place;
}

struct snug_what_if snug_without(const struct snug_query *query, struct snug_what_if what_if,
                                 const struct snug_rule *rule)
{
    const uint32_t place = place_of(query, rule);

    what_if.rules_lifted |= place < query->rule_count ? 1U << place : 0;
    return what_if;
}

bool snug_is_in_force(const struct snug_query *query, struct snug_what_if what_if,
                      const struct snug_rule *rule)
{
    return snug_without(query, what_if, rule).rules_lifted != what_if.rules_lifted;
}

void *snug_rule_state(const struct snug_query *query, const struct snug_rule *rule)
{
    const uint32_t place = place_of(query, rule);

    return place < query->rule_count ? query->rules[place].state : NULL;
}

static void lower_max_nodes(struct snug_request *request, uint64_t nodes)
{
    if (nodes && nodes < (request->max_nodes ? request->max_nodes : UINT32_MAX))
        request->max_nodes = (uint32_t)nodes;
}

struct snug_request snug_request_under(const struct snug_query *query, struct snug_what_if what_if)
{
    const struct snug_demand *const demand = &query->job.shape.demand;
    struct snug_request request = query->job.shape.request;
    const struct snug_rule *rule;

    for (uint32_t i = 0; (rule = snug_next_rule(query, what_if, &i));) {
        const struct snug_node_limit limit = rule->max_nodes && !snug_is_idle(what_if)
                                                 ? rule->max_nodes(query, what_if)
                                                 : (struct snug_node_limit){0};

        if (what_if.at < limit.ends)
            lower_max_nodes(&request, limit.nodes);
        if (rule->needs_gpu_on_each_node && demand->gres_is_gpu &&
            demand->gres_per_job >= request.min_nodes)
            lower_max_nodes(&request, demand->gres_per_job);
    }
    return request;
}

bool snug_is_closed(const struct snug_query *query, struct snug_what_if what_if, uint32_t node)
{
    const struct snug_rule *rule;

    for (uint32_t i = 0; (rule = snug_next_rule(query, what_if, &i));) {
        if (rule->closes && rule->closes(query, what_if, node))
            return true;
    }
    return false;
}

bool snug_rules_close_nodes(const struct snug_query *query)
{
    for (uint32_t i = 0; i < query->rule_count; i++) {
        if (query->rules[i].rule->closes)
            return true;
    }
    return false;
}

const snug_bits *snug_open_among(const struct snug_query *query, struct snug_what_if what_if,
                                 const snug_bits *nodes)
{
    const uint32_t count = query->cluster->node_count;

    if (!snug_rules_close_nodes(query))
        return nodes;

    snug_bits *const open = snug_bits_clone(query->arena, nodes, count);

    for (uint32_t node = 0; snug_bits_next(open, count, &node); node++)
        snug_bits_put(open, node, !snug_is_closed(query, what_if, node));
    return open;
}

const snug_bits *snug_eligible_nodes(const struct snug_query *query)
{
    if (!query->memo->eligible) {
        query->memo->eligible = snug_bits_in(query->arena, query->cluster->node_count);
        query->backend->eligible_nodes(query, query->memo->eligible);
    }
    return query->memo->eligible;
}

const snug_bits *snug_possible_nodes(const struct snug_query *query)
{
    const struct snug_request *const request = &query->job.shape.request;
    const snug_bits *const required = query->job.required_nodes;
    /* Slurm gives each node a task. */
    const uint32_t most =
        request->max_nodes ? snug_min(request->tasks, request->max_nodes) : request->tasks;

    return required && snug_bits_count(required, query->cluster->node_count) >= most
               ? required
               : snug_eligible_nodes(query);
}
