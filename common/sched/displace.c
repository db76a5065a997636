/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes room for a job that does not fit as things are. */
#include "common/sched/rules.h"

#include "common/minmax.h"

/* Each is one more search for victims, and one more question to the backend. */
enum { MOST_SPARED_FROM_REQUEUE = 16 };

/* Adds the nodes that a job is completing on, unless it is overdue. Returns when the last will be.
 */
static time_t add_nodes_about_to_clear(const struct snug_sched *sched, snug_bits *nodes)
{
    const struct snug_jobs *const completing = &sched->cluster->jobs[SNUG_JOB_COMPLETING];

    for (size_t i = 0; i < completing->count; i++) {
        const struct snug_job *const job = completing->items[i];

        for (uint32_t j = 0; job->facts.end > sched->question.now && j < job->alloc_count; j++) {
            if (!job->allocs[j].is_released)
                snug_bits_put(nodes, job->allocs[j].node, true);
        }
    }
    return completing->items[0]->facts.end;
}

/* Slurm hides a node for as long as a job is completing on it. That is no reason for a victim. */
static bool room_is_on_its_way(struct snug_sched *sched)
{
    struct snug_question *const question = &sched->question;
    const uint32_t count = sched->cluster->node_count;

    if (question->purpose != SNUG_TO_START || !sched->cluster->jobs[SNUG_JOB_COMPLETING].count)
        return false;

    snug_bits *const nodes = snug_bits_create(count);
    const time_t overdue_at = add_nodes_about_to_clear(sched, nodes);

    snug_bits_and(nodes, eligible_to_job(sched), count);

    bool is_coming = snug_bits_count(nodes, count) > 0;

    /* If it has just had jobs removed, it first takes their place. */
    if (is_coming && sched->job.victims_overdue_at < question->now) {
        snug_bits_or(nodes, question->offered, count);
        question->purpose = SNUG_TO_TEST_NOW;
        is_coming = snug_nodes_needed(sched, open_among(sched, nodes), SNUG_SURVEY_FREE) > 0;
        question->purpose = SNUG_TO_START;
    }
    if (is_coming)
        retry_by(sched, overdue_at);
    free(nodes);
    return is_coming;
}

static bool choose_among(struct snug_sched *sched, const struct snug_victims *candidates,
                         struct snug_victims *victims)
{
    return choose_victims(sched, sched->question.offered, candidates, !is_advice(sched), victims) ==
           SNUG_VICTIMS_CHOSEN;
}

static bool choose(struct snug_sched *sched, bool prefers_requeue)
{
    const struct snug_victims candidates = list_candidates(sched, prefers_requeue);
    const bool found = choose_among(sched, &candidates, &sched->decision.victims);

    free(candidates.items);
    return found;
}

/* Of victims that are to be requeued, suspends those for which that is enough. */
static void suspend_instead(struct snug_sched *sched, const struct snug_victims *victims)
{
    struct snug_victims needed = {0};

    for (size_t i = 0; victims->count > 1 && i < victims->count && i < MOST_SPARED_FROM_REQUEUE;
         i++) {
        struct snug_victim *const victim = &victims->items[i];

        if (!victim->is_removed || !could_be_suspended(sched, victim->job))
            continue;
        victim->is_removed = false;
        victim->is_removed = !choose_among(sched, victims, &needed);
    }
    free(needed.items);
}

/* Slurm's own preempt plugins need help only where a cap hides nodes from cons_tres. */
static bool is_snugs_affair(struct snug_sched *sched)
{
    const snug_bits *const offered = sched->question.offered;
    const uint32_t count = sched->cluster->node_count;

    return sched->cluster->snug_preempts ||
           (sched->question.purpose == SNUG_TO_START &&
            snug_bits_count(open_among(sched, offered), count) < snug_bits_count(offered, count));
}

bool choose_mildest_victims(struct snug_sched *sched)
{
    if (choose(sched, false))
        return true;
    if (!sched->may_preempt_on || sched->job.settings.when_blocked != SNUG_BLOCKED_REQUEUE ||
        !choose(sched, true))
        return false;
    suspend_instead(sched, &sched->decision.victims);
    return true;
}

bool displace(struct snug_sched *sched)
{
    struct snug_victims *const victims = &sched->decision.victims;

    if (!sched->question.has_candidates || !is_snugs_affair(sched) || room_is_on_its_way(sched))
        return false;
    /* The search's last question to the backend need not have been about its answer. */
    if (choose_mildest_victims(sched) && fits_without(sched, victims))
        return true;
    victims->count = 0;
    return false;
}

struct snug_budget_use snug_fullest_budget(const struct snug_sched *sched,
                                           const struct snug_job *victim)
{
    const struct snug_cluster *const cluster = sched->cluster;
    struct snug_budget_use fullest = {0};

    for (uint32_t i = 0; i < victim->alloc_count; i++) {
        const uint32_t node = victim->allocs[i].node;
        struct snug_budget_use use = {node, 0, cluster->limits[node].memory_budget};

        for (const struct snug_alloc *alloc = cluster->nodes[node].allocs; alloc;
             alloc = alloc->next) {
            if (alloc->job->state == SNUG_JOB_SUSPENDED || snug_is_victim(sched, alloc->job))
                use.held += alloc->memory_held;
        }
        if (i == 0 || snug_left(use.budget, use.held) < snug_left(fullest.budget, fullest.held))
            fullest = use;
    }
    return fullest;
}
