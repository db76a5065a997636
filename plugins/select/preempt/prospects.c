/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/preempt/prospects.h"

#include "plugins/controller/job_view.h"
#include "plugins/controller/preemption.h"
#include "plugins/select/preempt/holdings.h"
#include "plugins/select/preempt/paused.h"
#include "plugins/select/residents.h"

void prospects_add(struct prospects *prospects, struct prospect prospect)
{
    if (prospects->count == prospects->capacity) {
        prospects->capacity = 2 * prospects->capacity + 16;
        prospects->items = xrecalloc(prospects->items, prospects->capacity, sizeof(prospect));
    }
    prospects->items[prospects->count++] = prospect;
}

void prospects_clear(struct prospects *prospects)
{
    xfree(prospects->items);
    *prospects = (struct prospects){0};
}

/* A job that is already being preempted comes first, so that no second one is chosen for it. */
static uint32_t rank_of(job_record_t *job)
{
    uint32_t priority = job->qos_ptr ? job->qos_ptr->priority : 0;

    if (!snug_preempts())
        priority = stock_preempt_level(job);
    return job->preempt_time ? 0 : MIN(priority, UINT32_MAX - 1) + 1;
}

bool allows_requeue(job_record_t *leader)
{
    job_record_t **components = components_of(leader);
    bool allowed = true;

    for (job_record_t **job = components; *job; job++)
        allowed &= (*job)->batch_flag && (*job)->details && (*job)->details->requeue;
    xfree(components);
    return allowed;
}

/* Where jobs share cores, cons_tres may not find a job's row again once it has been taken out. */
static bool can_be_stopped(job_record_t *leader)
{
    job_record_t **components = components_of(leader);
    bool can = true;

    for (size_t i = 0; components[i]; i++) {
        const job_record_t *const job = components[i];

        can &= IS_JOB_RUNNING(job) && !IS_JOB_CONFIGURING(job) && job->part_ptr &&
               !shares_cores(job->part_ptr);
    }
    xfree(components);
    return can;
}

bool could_be_suspended(const struct attempt *attempt, const struct prospect *prospect)
{
    job_record_t *const job = prospect->job;

    return attempt->may_preempt_on && IS_JOB_RUNNING(job) && !job->preempt_time &&
           !own_preempt_mode(job) && outranks(attempt->job, job) && can_be_stopped(job);
}

static void consider(const struct attempt *attempt, job_record_t *job, enum means means,
                     struct prospects *prospects)
{
    struct prospect prospect = {.job = job, .rank = rank_of(job)};
    const uint16_t mode = slurm_job_preempt_mode(job);

    if (!(IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)) ||
        (mode != PREEMPT_MODE_REQUEUE && mode != PREEMPT_MODE_CANCEL))
        return;

    /* Slurm also lists jobs on borrowed time in the job's reservation, whatever their QOS. */
    const bool is_slurms_affair = !snug_preempts() || own_preempt_mode(job) || job->preempt_time ||
                                  job_borrow_from_resv_check(job, attempt->job);
    /* What a person has suspended stays as it is. */
    const bool is_requeued =
        means == BY_REQUEUEING && allows_requeue(job) && !is_stopped_by_hand(job);

    prospect.is_suspended_in_place = !is_slurms_affair && !is_requeued;
    if (!prospect.is_suspended_in_place || could_be_suspended(attempt, &prospect))
        prospects_add(prospects, prospect);
}

struct prospects list_prospects(const struct attempt *attempt, enum means means)
{
    struct prospects prospects = {0};

    if (attempt->call.candidates) {
        list_itr_t *const candidates = list_iterator_create(attempt->call.candidates);

        for (job_record_t *job; (job = list_next(candidates));)
            consider(attempt, job, means, &prospects);
        list_iterator_destroy(candidates);
    }
    return prospects;
}

static struct snug_guard guard_or_exemption(job_record_t *job, time_t now)
{
    assoc_mgr_lock_t locks = {.qos = READ_LOCK};
    const struct snug_settings settings = site_settings_of(job);
    const struct snug_guard guard = guard_of(job, &settings, now);

    if (settings.mode != SNUG_MODE_ENFORCE)
        return (struct snug_guard){0};
    assoc_mgr_lock(&locks);

    const time_t exempt_until = acct_policy_get_preemptable_time(job);

    assoc_mgr_unlock(&locks);
    if (exempt_until > now && exempt_until > guard.until)
        return (struct snug_guard){"PreemptExemptTime", exempt_until};
    return guard;
}

void add_guarded_prospects(const struct attempt *attempt, bitstr_t *nodes,
                           struct prospects *prospects)
{
    struct job_set on_nodes = {0};
    const node_record_t *node;

    for (int i = 0; (node = next_node_in(nodes, &i)); i++) {
        uint32_t count;
        const struct resident *const residents = residents_on(node, &count);

        while (count-- > 0)
            job_set_add_id(&on_nodes, residents[count].job_id);
    }
    job_set_sort(&on_nodes);
    for (uint32_t i = 0; i < on_nodes.count; i++) {
        job_record_t *const job = find_job_record(on_nodes.ids[i]);

        if (!job || !IS_JOB_RUNNING(job) || !outranks(attempt->job, job) ||
            (job->het_job_id && !job->het_job_list))
            continue;

        const struct prospect prospect = {job, rank_of(job), !own_preempt_mode(job),
                                          guard_or_exemption(job, attempt->now)};

        if (prospect.guard.rule && (!prospect.is_suspended_in_place || can_be_stopped(job)))
            prospects_add(prospects, prospect);
    }
    job_set_clear(&on_nodes);
}
