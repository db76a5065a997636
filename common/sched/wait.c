/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sched/wait.h"

#include <inttypes.h>

#include "common/cluster/job.h"
#include "common/decision.h"

static void say_until(struct snug_text *text, time_t until)
{
    char when[32] = "";
    struct tm local;

    if (localtime_r(&until, &local))
        strftime(when, sizeof(when), "%FT%T", &local);
    snug_text_add(text, " until %s", when);
}

static void say_spread(struct snug_text *text, const struct snug_wait *wait)
{
    snug_text_add(text, "it needs %u node%s when they are idle and may have %u", wait->needed,
                  snug_plural(wait->needed), wait->allowed);
    if (wait->until != SNUG_NEVER)
        say_until(text, wait->until);
    snug_text_add(text, ", but the free cores are more scattered");
}

/* The words are logged once, so for a wide job they hold no count that changes as nodes drain. */
static void say_cap(struct snug_text *text, const struct snug_wait *wait)
{
    if (wait->needed > 1)
        snug_text_add(text, "it needs %u nodes, and too many are at their cap", wait->needed);
    else if (wait->nodes == 1)
        snug_text_add(text, "its only node is at its cap");
    else if (wait->closed == wait->nodes)
        snug_text_add(text, "all %u nodes are at their cap", wait->nodes);
    else
        snug_text_add(text, "every node is full or at its cap");
    if (wait->cap)
        snug_text_add(text, " of %u", wait->cap);
}

static void say_memory(struct snug_text *text, const struct snug_wait *wait, const char *node)
{
    if (!wait->job) {
        snug_text_add(text, "the jobs in its way hold more memory than suspended jobs may");
        return;
    }
    snug_text_add(text, "job %u on %s holds %" PRIu64 "M", wait->job, node, wait->own);
    if (wait->in_all > wait->own)
        snug_text_add(text, ", which makes %" PRIu64 "M with other suspended jobs", wait->in_all);
    snug_text_add(text, ", and the budget is %" PRIu64 "M", wait->limit);
}

static void say_collateral(struct snug_text *text, const struct snug_wait *wait)
{
    snug_text_add(text, "it may stop %u core%s, and ", wait->allowed, snug_plural(wait->allowed));
    if (!wait->job)
        snug_text_add(text, "the jobs in its way have more");
    else
        snug_text_add(text, "job %u %s %" PRIu64, wait->job,
                      wait->in_all > wait->own ? "and the others in its way have" : "has",
                      wait->in_all);
}

static void say_cause(struct snug_text *text, const struct snug_wait *wait, const char *node)
{
    switch (wait->cause) {
    case SNUG_WAIT_AS_UNDER_SLURM:
        break;
    case SNUG_WAIT_SPREAD:
        say_spread(text, wait);
        break;
    case SNUG_WAIT_CORES_FOR_GPUS:
        snug_text_add(text, "the free cores that it needs are kept for free GPUs");
        break;
    case SNUG_WAIT_CAP:
        say_cap(text, wait);
        break;
    case SNUG_WAIT_SUSPEND_MEMORY:
        say_memory(text, wait, node);
        break;
    case SNUG_WAIT_MAX_SUSPENDED:
        if (wait->job)
            snug_text_add(
                text, "job %u would make %" PRIu64 " suspended on %s, and the limit is %" PRIu64,
                wait->job, wait->in_all, node, wait->limit);
        else
            snug_text_add(text, "more jobs are in its way than may be suspended on a node");
        break;
    case SNUG_WAIT_COLLATERAL:
        say_collateral(text, wait);
        break;
    case SNUG_WAIT_GUARD:
        snug_text_add(text, "job %u is in its way and may not be preempted", wait->job);
        if (wait->until == SNUG_NEVER)
            snug_text_add(text, " again");
        else
            say_until(text, wait->until);
        break;
    case SNUG_WAIT_PREEMPTOR_QOS:
        snug_text_add(text, "QOS %s may not preempt on the nodes that it needs", wait->qos);
        break;
    case SNUG_WAIT_VICTIM_KEEPS_RESOURCES:
    case SNUG_WAIT_VICTIM_REFUSES_REQUEUE:
        snug_text_add(text, "job %u is in its way and would keep its memory or GPUs if suspended",
                      wait->job);
        if (wait->cause == SNUG_WAIT_VICTIM_REFUSES_REQUEUE)
            snug_text_add(text, ", and it does not allow requeueing");
        break;
    case SNUG_WAIT_CORES_KEPT:
        snug_text_add(text, "the free cores are kept for suspended jobs, such as job %u",
                      wait->job);
        break;
    }
}

void snug_say_wait_reason(struct snug_text *text, const struct snug_wait *wait, const char *node)
{
    char words[SNUG_DECISION_SIZE / 2];
    struct snug_text cause = snug_text_over(words, sizeof(words));

    say_cause(&cause, wait, node);
    snug_say_reason(text, "%s", words);
}
