/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/preempt/obstacles.h"

#include "common/conf/keys.h"
#include "plugins/controller/preemption.h"
#include "plugins/select/capping.h"
#include "plugins/select/clock.h"
#include "plugins/select/preempt/choose.h"
#include "plugins/select/preempt/protect.h"
#include "plugins/select/survey.h"

struct inquiry {
    struct attempt *attempt;
    bitstr_t *nodes;
    struct prospects prospects;
    struct prospects victims;
    struct snug_text *reason;
};

/* By the estimate alone, which leaves cons_tres and the job's answer as they are. */
static enum snug_verdict ask(struct inquiry *inquiry)
{
    if (inquiry->prospects.count == 0)
        return SNUG_VICTIMS_TOO_FEW;
    return choose_victims(inquiry->attempt, inquiry->nodes, &inquiry->prospects, false,
                          &inquiry->victims);
}

static const char *budget_in_the_way(struct inquiry *inquiry, enum snug_verdict verdict)
{
    if (verdict == SNUG_VICTIMS_OVER_MEMORY_BUDGET) {
        snug_text_add(inquiry->reason,
                      "the jobs in its way hold more memory than suspended jobs may");
        return snug_key_name(SNUG_KEY_SUSPEND_MEMORY);
    }
    if (verdict == SNUG_VICTIMS_OVER_MAX_SUSPENDED) {
        snug_text_add(inquiry->reason, "more jobs are in its way than may be suspended on a node");
        return snug_key_name(SNUG_KEY_MAX_SUSPENDED);
    }
    return NULL;
}

static const char *guard_in_the_way(struct inquiry *inquiry)
{
    const uint32_t unguarded = inquiry->prospects.count;
    const struct prospect *last = NULL;
    time_t first_end = SNUG_NEVER;

    add_guarded_prospects(inquiry->attempt, inquiry->nodes, &inquiry->prospects);
    for (uint32_t i = unguarded; i < inquiry->prospects.count; i++)
        first_end = MIN(first_end, inquiry->prospects.items[i].guard.until);
    if (first_end != SNUG_NEVER)
        clock_wake_scheduler_at(first_end);
    if (inquiry->prospects.count == unguarded || ask(inquiry) != SNUG_VICTIMS_CHOSEN)
        return NULL;
    for (uint32_t i = 0; i < inquiry->victims.count; i++) {
        if (inquiry->victims.items[i].guard.until > (last ? last->guard.until : 0))
            last = &inquiry->victims.items[i];
    }
    if (!last)
        return NULL;
    snug_text_add(inquiry->reason, "job %u is in its way and may not be preempted ",
                  last->job->job_id);
    if (last->guard.until == SNUG_NEVER) {
        snug_text_add(inquiry->reason, "again");
    } else {
        char when[32];

        slurm_make_time_str(&(time_t){last->guard.until}, when, sizeof(when));
        snug_text_add(inquiry->reason, "until %s", when);
    }
    return last->guard.rule;
}

static const char *share_in_the_way(struct inquiry *inquiry)
{
    struct attempt *const attempt = inquiry->attempt;
    bitstr_t *const allowed = attempt->may_preempt_on;

    if (bit_super_set(inquiry->nodes, allowed))
        return NULL;
    attempt->may_preempt_on = inquiry->nodes;

    const bool would_fit = ask(inquiry) == SNUG_VICTIMS_CHOSEN;

    attempt->may_preempt_on = allowed;
    if (!would_fit)
        return NULL;
    snug_text_add(inquiry->reason, "QOS %s may not preempt on the nodes that it needs",
                  attempt->job->qos_ptr->name);
    return snug_key_name(SNUG_KEY_PREEMPTOR_QOS);
}

static const char *belongings_in_the_way(struct inquiry *inquiry)
{
    for (uint32_t i = 0; i < inquiry->prospects.count; i++)
        inquiry->prospects.items[i].is_suspended_in_place = false;
    if (ask(inquiry) != SNUG_VICTIMS_CHOSEN || inquiry->victims.count == 0)
        return NULL;
    snug_text_add(inquiry->reason,
                  "job %u is in its way and would keep its memory or GPUs if suspended%s",
                  inquiry->victims.items[0].job->job_id,
                  inquiry->attempt->settings.when_blocked == SNUG_BLOCKED_REQUEUE
                      ? ", and it does not allow requeueing"
                      : "");
    return snug_key_name(SNUG_KEY_WHEN_BLOCKED);
}

static const char *preemptors_obstacle(struct inquiry *inquiry)
{
    inquiry->prospects = list_prospects(inquiry->attempt, BY_SUSPENDING);

    const enum snug_verdict verdict = ask(inquiry);

    /* Then it waits for something else, such as a job that is ending. */
    if (verdict == SNUG_VICTIMS_CHOSEN)
        return NULL;

    const char *rule = guard_in_the_way(inquiry);

    rule = rule ? rule : budget_in_the_way(inquiry, verdict);
    rule = rule ? rule : share_in_the_way(inquiry);
    return rule ? rule : belongings_in_the_way(inquiry);
}

static bool has_room_on(struct attempt *attempt, bitstr_t *nodes, enum protection protection)
{
    bitstr_t *const offered = attempt->offered;

    protect_suspended(attempt, protection);
    attempt->offered = nodes;

    bitstr_t *open = open_nodes(attempt, NULL);
    const bool has_room = nodes_needed(attempt, open, SURVEY_FREE_ROOM) > 0;

    attempt->offered = offered;
    FREE_NULL_BITMAP(open);
    return has_room;
}

static const char *protection_in_the_way(struct inquiry *inquiry)
{
    struct attempt *const attempt = inquiry->attempt;
    const job_record_t *const kept_for = protected_job_on(inquiry->nodes);

    if (!kept_for)
        return NULL;

    const bool is_in_the_way = has_room_on(attempt, inquiry->nodes, PROTECT_NONE);

    if (has_room_on(attempt, inquiry->nodes, PROTECT_FROM_LOWER) || !is_in_the_way)
        return NULL;
    snug_text_add(inquiry->reason, "the free cores are kept for suspended jobs, such as job %u",
                  kept_for->job_id);
    return attempt->may_preempt_on && outranks(attempt->job, kept_for) &&
                   bit_super_set(kept_for->node_bitmap, attempt->may_preempt_on)
               ? snug_key_name(SNUG_KEY_MAX_SUSPEND_TIME)
               : "Suspended";
}

const char *suspension_rule_in_the_way(struct attempt *attempt, struct snug_text *reason)
{
    if (!attempt->may_preempt_on && !protected_job_on(attempt->job->part_ptr->node_bitmap))
        return NULL;

    struct inquiry inquiry = {
        .attempt = attempt, .nodes = eligible_nodes(attempt), .reason = reason};
    const char *rule = attempt->may_preempt_on ? preemptors_obstacle(&inquiry) : NULL;

    rule = rule ? rule : protection_in_the_way(&inquiry);
    FREE_NULL_BITMAP(inquiry.nodes);
    prospects_clear(&inquiry.prospects);
    prospects_clear(&inquiry.victims);
    return rule;
}
