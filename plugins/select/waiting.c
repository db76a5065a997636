/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/waiting.h"

#include "common/conf/keys.h"
#include "plugins/controller/report.h"
#include "plugins/select/capping.h"
#include "plugins/select/clock.h"
#include "plugins/select/preempt/obstacles.h"

const char *rule_that_holds_back(struct attempt *attempt, const struct spread *spread,
                                 struct snug_text *reason)
{
    if (spread->limit) {
        bitstr_t *open = open_nodes(attempt, NULL);
        const bool is_held = spread_holds_back(attempt, spread, open, reason);

        FREE_NULL_BITMAP(open);
        if (is_held)
            return snug_key_name(SNUG_KEY_MAX_SPREAD);
    }
    return caps_hold_back(attempt, reason) ? snug_key_name(SNUG_KEY_JOBS_PER_NODE) : NULL;
}

/* Backfill asks about a job for one moment after another, and the explanation is the same. */
static bool was_just_examined(const struct attempt *attempt)
{
    static uint32_t job_id;
    static const part_record_t *partition;
    static time_t when;
    const bool is_repeat = job_id == attempt->job->job_id && partition == attempt->job->part_ptr &&
                           when == attempt->now;

    job_id = attempt->job->job_id;
    partition = attempt->job->part_ptr;
    when = attempt->now;
    return is_repeat;
}

void explain_wait(struct attempt *attempt, const struct spread *spread)
{
    char words[SNUG_DECISION_SIZE];
    struct snug_text reason = snug_text_over(words, sizeof(words));

    if (!attempt_is_for_real(attempt))
        return;
    if (spread->limit && spread->ends)
        clock_wake_scheduler_at(spread->ends);
    /* Backfill comes here for every waiting job on every pass, and has nothing new to tell. */
    if (attempt->call.mode != SELECT_MODE_RUN_NOW &&
        (has_reported_wait(attempt->job) || was_just_examined(attempt)))
        return;

    const char *rule = suspension_rule_in_the_way(attempt, &reason);

    rule = rule ? rule : rule_that_holds_back(attempt, spread, &reason);
    if (rule)
        report_wait(attempt->job, rule, words);
}

static int forget_one_wait(void *job, void *unused)
{
    (void)unused;
    forget_wait(job);
    return 0;
}

void forget_all_waits(void)
{
    if (job_list)
        list_for_each(job_list, forget_one_wait, NULL);
}
