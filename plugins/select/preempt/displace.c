/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/preempt/displace.h"

#include "plugins/select/capping.h"
#include "plugins/select/clock.h"
#include "plugins/select/preempt/as_if.h"
#include "plugins/select/preempt/choose.h"
#include "plugins/select/survey.h"

/* Each is one more question to the core and to cons_tres. */
enum { MOST_REPRIEVES = 16 };

/* The partition's nodes on which a job has just ended. One that is stuck there does not count. */
static bitstr_t *nodes_about_to_clear(const struct attempt *attempt, time_t *patience_ends)
{
    bitstr_t *const nodes = bit_alloc(node_record_count);
    list_itr_t *const jobs = list_iterator_create(job_list);

    for (const job_record_t *job; (job = list_next(jobs));) {
        /* A requeued job has lost its end time, and has a new submit time instead. */
        const time_t ended =
            IS_JOB_PENDING(job) && job->details ? job->details->submit_time : job->end_time;
        const time_t overdue = ended + slurm_conf.kill_wait + slurm_conf.msg_timeout;

        if (IS_JOB_COMPLETING(job) && job->node_bitmap_cg && overdue > attempt->now) {
            bit_or(nodes, job->node_bitmap_cg);
            *patience_ends = MAX(*patience_ends, overdue);
        }
    }
    list_iterator_destroy(jobs);
    return nodes;
}

/* Slurm hides a node for as long as a job is ending on it. That is no reason to take a victim. */
static bool room_is_on_its_way(const struct attempt *attempt)
{
    if (attempt->call.mode != SELECT_MODE_RUN_NOW ||
        !bit_overlap_any(cg_node_bitmap, attempt->job->part_ptr->node_bitmap))
        return false;

    time_t patience_ends = 0;
    bitstr_t *clearing = nodes_about_to_clear(attempt, &patience_ends);
    struct attempt later = *attempt;

    later.call.mode = SELECT_MODE_WILL_RUN;
    later.offered = eligible_nodes(attempt);
    bit_and(later.offered, clearing);

    bool is_coming = bit_ffs(later.offered) >= 0;
    const time_t preempted_at = attempt->job->details->preempt_start_time;

    /* If it has just had jobs removed, it first takes their place. */
    if (is_coming && preempted_at + slurm_conf.kill_wait + slurm_conf.msg_timeout < attempt->now) {
        bit_or(later.offered, attempt->offered);

        bitstr_t *open = open_nodes(&later, NULL);

        is_coming = nodes_needed(&later, open, SURVEY_FREE_ROOM) > 0;
        FREE_NULL_BITMAP(open);
    }
    if (is_coming)
        clock_wake_scheduler_at(patience_ends);
    FREE_NULL_BITMAP(later.offered);
    FREE_NULL_BITMAP(clearing);
    return is_coming;
}

static bool choose_by(struct attempt *attempt, enum means means, struct prospects *victims)
{
    struct prospects prospects = list_prospects(attempt, means);
    const bool found = prospects.count && choose_victims(attempt, attempt->offered, &prospects,
                                                         true, victims) == SNUG_VICTIMS_CHOSEN;

    prospects_clear(&prospects);
    return found;
}

/* Of victims that are to be requeued, suspends instead those for which that is enough. */
static void reprieve(struct attempt *attempt, struct prospects *victims)
{
    struct prospects needed = {0};

    for (uint32_t i = 0; victims->count > 1 && i < MIN(victims->count, MOST_REPRIEVES); i++) {
        struct prospect *const victim = &victims->items[i];

        if (victim->is_suspended_in_place || !could_be_suspended(attempt, victim))
            continue;
        victim->is_suspended_in_place = true;
        if (choose_victims(attempt, attempt->offered, victims, true, &needed) !=
            SNUG_VICTIMS_CHOSEN)
            victim->is_suspended_in_place = false;
    }
    prospects_clear(&needed);
}

bool displace(struct attempt *attempt, struct prospects *victims)
{
    if (!attempt->call.candidates || room_is_on_its_way(attempt))
        return false;

    bool found = choose_by(attempt, BY_SUSPENDING, victims);

    if (!found && attempt->may_preempt_on &&
        attempt->settings.when_blocked == SNUG_BLOCKED_REQUEUE) {
        found = choose_by(attempt, BY_REQUEUEING, victims);
        if (found)
            reprieve(attempt, victims);
    }
    /* The search's last question to cons_tres need not have been about its answer. */
    if (found && fits_without(attempt, victims))
        return true;
    prospects_clear(victims);
    return false;
}
