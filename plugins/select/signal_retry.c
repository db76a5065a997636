/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/signal_retry.h"

#include "common/cluster/node_delays.h"
#include "plugins/compat/select_signals.h"
#include "plugins/controller/node_view.h"
#include "plugins/controller/preemption.h"
#include "plugins/select/signal_log.h"
#include "plugins/select/state.h"
#include "plugins/select/timer.h"

/* Seconds from one message to the next, beyond those that a node takes to stop a job. */
static const time_t pauses[] = {1, 3, SNUG_LONGEST_HOLD_SECONDS};

enum {
    REPEATS = sizeof(pauses) / sizeof(*pauses),
    MOST_MESSAGES_AT_ONCE = 100,
    SPARE_LINES = 1000
};

/*
 * A node on which a job has not launched holds its suspension back for nine seconds, and applies it
 * to the job's next run if that launches there meanwhile. This leaves time for a slow delivery.
 */
enum { SECONDS_AFTER_REQUEUE = 30, SECONDS_BETWEEN_LOOKS = 3 };

struct signal_retry {
    uint32_t job_id;
    uint32_t repeats_made;
    time_t due;
    uint64_t nodes_seen; /* changes when one of the nodes falls silent, answers or restarts */
    uint32_t restart_cnt;
    time_t pending_since; /* or 0 */
};

static time_t pause_before(uint32_t repeat)
{
    return snug_seconds_to_stop(preempt_parameters(&slurm_conf)) + pauses[repeat];
}

static uint64_t look_at_nodes(const job_record_t *job, bool *all_respond)
{
    uint64_t seen = 0;

    *all_respond = true;
    for (int i = 0; next_node_in(job->node_bitmap, &i); i++) {
        const node_record_t *const node = node_record_table_ptr[i];
        const bool is_silent = IS_NODE_NO_RESPOND(node) || IS_NODE_UNKNOWN(node);

        seen = seen * 31 + 2 * (uint64_t)node->slurmd_start_time + is_silent;
        *all_respond &= !is_silent;
    }
    return seen;
}

static void append(const job_record_t *job, uint32_t repeats_made)
{
    bool ignored;
    const time_t due = time(NULL) + pause_before(0);

    SNUG_APPEND(state.signal_retries,
                (struct signal_retry){job->job_id, repeats_made, due, look_at_nodes(job, &ignored),
                                      job->restart_cnt, 0});
    timer_wake_at(due);
}

void signal_retry_start(const job_record_t *job)
{
    struct signal_retry *const retries = state.signal_retries.items;

    for (size_t i = 0; i < state.signal_retries.count; i++) {
        if (retries[i].job_id == job->job_id)
            retries[i] = retries[--state.signal_retries.count];
    }
    append(job, 0);
}

static int add_victims_qos(void *item, void *preempted)
{
    bitstr_t *const listed = ((const slurmdb_qos_rec_t *)item)->preempt_bitstr;

    for (bitoff_t id = 0; listed && id < MIN(bit_size(listed), bit_size(preempted)); id++) {
        if (bit_test(listed, id))
            bit_set(preempted, id);
    }
    return 0;
}

/* Nothing is in flight now that one message could overtake, so one is enough. */
static void repeat_once(const job_record_t *job)
{
    if (job && (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)) && job->node_bitmap)
        append(job, REPEATS - 1);
}

static void repeat_to_all_possible_victims(void)
{
    assoc_mgr_lock_t locks = {.qos = READ_LOCK};
    list_itr_t *const jobs = list_iterator_create(job_list);

    assoc_mgr_lock(&locks);

    bitstr_t *preempted = bit_alloc(g_qos_count + 1);

    if (assoc_mgr_qos_list && snug_preempts())
        list_for_each(assoc_mgr_qos_list, add_victims_qos, preempted);
    assoc_mgr_unlock(&locks);
    for (const job_record_t *job; (job = list_next(jobs));) {
        if ((job->qos_id < bit_size(preempted) && bit_test(preempted, job->qos_id)) ||
            suspension_state(job).suspensions)
            repeat_once(job);
    }
    list_iterator_destroy(jobs);
    FREE_NULL_BITMAP(preempted);
}

void signal_retry_take_over(void)
{
    struct job_ids ids;
    const bool is_known = signal_log_read(&ids);

    state.signal_retries.count = 0;
    state.signal_log_lines = is_known ? ids.count : SIZE_MAX;
    for (size_t i = 0; is_known && i < ids.count; i++)
        repeat_once(find_job_record(ids.items[i]));
    if (!is_known)
        repeat_to_all_possible_victims();
    free(ids.items);
}

void signal_retry_expect(const struct snug_victims *victims)
{
    struct job_ids ids = {0};

    for (size_t i = 0; i < victims->count; i++) {
        const struct snug_job *const leader = victims->items[i].job;

        for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job))
            SNUG_APPEND(ids, job->id);
    }
    if (ids.count)
        signal_log_append(ids);
    if (state.signal_log_lines != SIZE_MAX)
        state.signal_log_lines += ids.count;
    free(ids.items);
}

/* The file keeps the jobs that are still being signalled, and those that are suspended. */
static void shorten_log(void)
{
    const size_t needed = state.signal_retries.count + state.victims.count;
    struct job_ids ids = {0};

    if (state.signal_log_lines <=
            (state.signal_retries.count ? 2 * needed + SPARE_LINES : needed) ||
        (state.signal_log_lines == SIZE_MAX && !snug_preempts()))
        return;
    for (size_t i = 0; i < state.signal_retries.count; i++)
        SNUG_APPEND(ids, state.signal_retries.items[i].job_id);
    for (size_t i = 0; i < state.victims.count; i++)
        SNUG_APPEND(ids, state.victims.items[i].job_id);
    signal_log_replace(ids);
    state.signal_log_lines = ids.count;
    free(ids.items);
}

/* A job may launch long after it was suspended, as after a Prolog, and must then be stopped. */
static bool may_launch_yet(const job_record_t *job, time_t now)
{
    return IS_JOB_SUSPENDED(job) &&
           (slurm_conf.prolog || now < job->start_time + slurm_conf.batch_start_timeout);
}

/* Returns whether the job may need more. */
static bool send_if_due(struct signal_retry *retry, time_t now, uint32_t *messages)
{
    const job_record_t *const job = find_job_record(retry->job_id);
    bool all_respond;

    if (!job || !job->details)
        return false;
    if (job->restart_cnt != retry->restart_cnt) {
        retry->restart_cnt = job->restart_cnt;
        retry->repeats_made = 0;
    }
    if (IS_JOB_PENDING(job)) {
        retry->pending_since = retry->pending_since ? retry->pending_since : now;
        retry->due = now + SECONDS_BETWEEN_LOOKS;
        return now < retry->pending_since + SECONDS_AFTER_REQUEUE;
    }
    retry->pending_since = 0;
    if (!(IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)) || !job->node_bitmap)
        return false;

    const uint64_t seen = look_at_nodes(job, &all_respond);

    if (seen != retry->nodes_seen) {
        retry->nodes_seen = seen;
        retry->repeats_made = MIN(retry->repeats_made, REPEATS - 1);
        retry->due = MIN(retry->due, now + 1);
    }
    if (now < retry->due || *messages == MOST_MESSAGES_AT_ONCE)
        return true;
    if (retry->repeats_made == REPEATS && may_launch_yet(job, now))
        retry->repeats_made--;
    /* A failed message shows only a little later, as a node that does not respond. */
    if (retry->repeats_made == REPEATS) {
        retry->due = now + 1;
        return !all_respond;
    }
    repeat_to_nodes(job, IS_JOB_SUSPENDED(job) ? SUSPEND_JOB : RESUME_JOB);
    ++*messages;
    retry->repeats_made++;
    if (retry->repeats_made < REPEATS)
        retry->due = now + pause_before(retry->repeats_made);
    else if (may_launch_yet(job, now))
        retry->due = now + MAX(pause_before(REPEATS - 1), (now - job->suspend_time) / 4);
    else
        retry->due = now + 3 * (time_t)slurm_conf.msg_timeout;
    return true;
}

time_t signal_retry_send_due(time_t now)
{
    struct signal_retry *const retries = state.signal_retries.items;
    time_t next = SNUG_NEVER;
    uint32_t messages = 0;
    size_t kept = 0;

    for (size_t i = 0; i < state.signal_retries.count; i++) {
        if (send_if_due(&retries[i], now, &messages)) {
            next = MIN(next, retries[i].due);
            retries[kept++] = retries[i];
        }
    }
    state.signal_retries.count = kept;
    shorten_log();
    return next;
}
