/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that one decision starts from. Nothing in it changes once the rules are bound. */
#ifndef SNUG_QUERY_H
#define SNUG_QUERY_H

#include "common/place/backend.h"
#include "common/place/pending_job.h"
#include "common/place/rule.h"

struct snug_query {
    /* The caller fills in these. */
    const struct snug_cluster *cluster;
    const struct snug_backend *backend;
    void *context;            /* the backend's */
    struct snug_arena *arena; /* holds every result, until the caller clears it */
    struct snug_pending_job job;
    struct snug_question question;

    const char *skip_layout_reason; /* NULL unless Slurm lays the job out */
    struct snug_bound_rule {
        const struct snug_rule *rule;
        void *state;
    } * rules; /* those that bind the job, in the table's order */
    uint32_t rule_count;
    struct snug_memo *memo;
};

/* Answers that are costly and do not depend on a what-if. Each is worked out when first needed. */
struct snug_memo {
    snug_bits *eligible;
    bool knows_idle_grant;
    const struct snug_grant *idle_grant;
    bool knows_fewest_nodes;
    uint32_t fewest_nodes;
};

/* A copy of `asked` with those of the `table`, which ends in NULL, that bind the job. */
struct snug_query *snug_open_query(const struct snug_query *asked,
                                   const struct snug_rule *const *table);

struct snug_what_if snug_as_things_are(const struct snug_query *query);

/* If no job were running, and the node count had no limit but the job's own. */
struct snug_what_if snug_if_idle(struct snug_what_if what_if);
struct snug_what_if snug_on_idle_cluster(const struct snug_query *query);

struct snug_what_if snug_without(const struct snug_query *query, struct snug_what_if what_if,
                                 const struct snug_rule *rule);

bool snug_is_in_force(const struct snug_query *query, struct snug_what_if what_if,
                      const struct snug_rule *rule);

/* NULL if the rule does not bind the job. */
void *snug_rule_state(const struct snug_query *query, const struct snug_rule *rule);

/* Steps through the rules in force, to NULL. `*cursor` starts at 0. */
static inline const struct snug_rule *snug_next_rule(const struct snug_query *query,
                                                     struct snug_what_if what_if, uint32_t *cursor)
{
    while (*cursor < query->rule_count) {
        if (!(what_if.rules_lifted >> (*cursor)++ & 1))
            return query->rules[*cursor - 1].rule;
    }
    return NULL;
}

/* The job's request, with the most nodes that it and the rules allow. */
struct snug_request snug_request_under(const struct snug_query *query, struct snug_what_if what_if);

bool snug_is_closed(const struct snug_query *query, struct snug_what_if what_if, uint32_t node);
bool snug_rules_close_nodes(const struct snug_query *query);

/* Those of `nodes` that no rule closes. */
const snug_bits *snug_open_among(const struct snug_query *query, struct snug_what_if what_if,
                                 const snug_bits *nodes);

const snug_bits *snug_eligible_nodes(const struct snug_query *query);

/* The nodes that it names if it can have no others; else all that are eligible. */
const snug_bits *snug_possible_nodes(const struct snug_query *query);

static inline uint64_t snug_cpus_needed(const struct snug_query *query)
{
    return (uint64_t)query->job.shape.request.tasks * query->job.shape.demand.cpus_per_task;
}

/* Whether the job's QOS may preempt the other's. */
static inline bool snug_job_outranks(const struct snug_query *query, const struct snug_job *job)
{
    return query->cluster->outranks(query->cluster->owner, query->job.id, job->id);
}

static inline bool snug_is_advice(const struct snug_query *query)
{
    return query->job.settings.mode == SNUG_MODE_ADVISE;
}

#endif
