/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Layout=auto. An even split leaves a few cores on each node where packing leaves one gap, and
 * later jobs are spread over those. That costs nothing only while empty nodes suffice for all.
 */
#include "common/sched/rules.h"

#include "common/sched/cap.h"

/* Load comes back with the working week, so a quiet night says little. */
enum { SHORTAGE_REMEMBERED_SECONDS = 7 * 24 * 3600 };

/*
 * A job that starts on the scraps of even splits leaves the same scraps when it ends, so they
 * outlast the light load that made them. They must stay few.
 */
enum { HARMLESS_PARTLY_USED_NODES = 8, EMPTY_NODES_FOR_EACH_PARTLY_USED = 16 };

bool empty_nodes_are_short(const struct snug_sched *sched)
{
    return sched->room_on_empty_nodes < sched->job.shape.request.tasks ||
           (sched->partly_used_nodes > HARMLESS_PARTLY_USED_NODES &&
            sched->partly_used_nodes * EMPTY_NODES_FOR_EACH_PARTLY_USED > sched->empty_nodes);
}

static bool has_a_job(const struct snug_cluster *cluster, const snug_bits *nodes)
{
    for (uint32_t node = 0; snug_bits_next(nodes, cluster->node_count, &node); node++) {
        if (cluster->nodes[node].running_jobs)
            return true;
    }
    return false;
}

/* A busy partition is empty for a moment too, whenever a job of its full size ends. */
static bool is_idle(struct snug_sched *sched)
{
    return !has_a_job(sched->cluster, sched->question.offered) &&
           !has_a_job(sched->cluster, eligible_to_job(sched)) && !sched->backend.others_wait(sched);
}

static bool leaves_nothing_to_others(const struct snug_sched *sched)
{
    const struct snug_pending_job *const job = &sched->job;

    return snug_cap_for(&job->settings, &sched->cluster->conf->cluster, job->asked_cap) == 1 ||
           (job->has_memory_scheduled && job->shape.demand.all_memory);
}

enum snug_style choose_style(struct snug_sched *sched)
{
    const struct snug_pending_job *const job = &sched->job;
    const bool is_under_load =
        job->nodes_ran_short_at != SNUG_NEVER &&
        sched->question.now < job->nodes_ran_short_at + SHORTAGE_REMEMBERED_SECONDS;

    if (!is_under_load || snug_stays_even_under_load(&job->shape) ||
        leaves_nothing_to_others(sched))
        return SNUG_STYLE_BALANCED;
    return is_idle(sched) ? SNUG_STYLE_BALANCED : SNUG_STYLE_AUTO;
}
