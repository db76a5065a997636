/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/preempt/delivery.h"

#include "plugins/compat/select_signals.h"
#include "plugins/controller/node_view.h"
#include "plugins/controller/preemption.h"

/* Seconds from one message to the next. The first lets a suspension, which takes two, finish. */
static const time_t pauses[] = {3, 5, 20};

enum { REPEATS = sizeof(pauses) / sizeof(*pauses), MOST_MESSAGES_A_TICK = 100 };

static struct watch {
    uint32_t job_id;
    uint32_t repeats_made;
    time_t due;
    uint64_t nodes_seen; /* changes when one of the nodes falls silent, answers or restarts */
} * watches;
static uint32_t count;
static uint32_t capacity;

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

    if (count == capacity) {
        capacity = 2 * capacity + 16;
        watches = xrecalloc(watches, capacity, sizeof(*watches));
    }
    watches[count++] = (struct watch){job->job_id, repeats_made, time(NULL) + pauses[0],
                                      look_at_nodes(job, &ignored)};
}

void delivery_watch(const job_record_t *job)
{
    for (uint32_t i = 0; i < count; i++) {
        if (watches[i].job_id == job->job_id)
            watches[i] = watches[--count];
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

void delivery_watch_all_possible_victims(void)
{
    assoc_mgr_lock_t locks = {.qos = READ_LOCK};
    list_itr_t *const jobs = list_iterator_create(job_list);

    assoc_mgr_lock(&locks);

    bitstr_t *preempted = bit_alloc(g_qos_count + 1);

    if (assoc_mgr_qos_list && snug_preempts())
        list_for_each(assoc_mgr_qos_list, add_victims_qos, preempted);
    assoc_mgr_unlock(&locks);
    delivery_forget();
    for (const job_record_t *job; (job = list_next(jobs));) {
        const bool is_preemptible =
            job->qos_id < bit_size(preempted) && bit_test(preempted, job->qos_id);

        /* Nothing is in flight now that one message could overtake, so one is enough. */
        if ((IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)) && job->node_bitmap &&
            (is_preemptible || suspension_state(job).suspensions))
            append(job, REPEATS - 1);
    }
    list_iterator_destroy(jobs);
    FREE_NULL_BITMAP(preempted);
}

/* Returns whether the job is still to be watched. */
static bool attend(struct watch *watch, time_t now, uint32_t *messages)
{
    const job_record_t *const job = find_job_record(watch->job_id);
    bool all_respond;

    if (!job || !(IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)) || !job->node_bitmap ||
        !job->details)
        return false;

    const uint64_t seen = look_at_nodes(job, &all_respond);

    if (seen != watch->nodes_seen) {
        watch->nodes_seen = seen;
        watch->repeats_made = MIN(watch->repeats_made, REPEATS - 1);
        watch->due = MIN(watch->due, now + 1);
    }
    if (now < watch->due || *messages == MOST_MESSAGES_A_TICK)
        return true;
    /* A job may launch long after it was suspended, as after a Prolog, and must then be stopped. */
    if (watch->repeats_made == REPEATS && IS_JOB_SUSPENDED(job))
        watch->repeats_made--;
    /* A failed message shows only a little later, as a node that does not respond. */
    if (watch->repeats_made == REPEATS)
        return !all_respond;
    repeat_to_nodes(job, IS_JOB_SUSPENDED(job) ? SUSPEND_JOB : RESUME_JOB);
    ++*messages;
    watch->repeats_made++;
    if (watch->repeats_made < REPEATS)
        watch->due = now + pauses[watch->repeats_made];
    else
        watch->due = now + (IS_JOB_SUSPENDED(job) ? pauses[REPEATS - 1]
                                                  : 3 * (time_t)slurm_conf.msg_timeout);
    return true;
}

bool delivery_repeat(void)
{
    const time_t now = time(NULL);
    uint32_t messages = 0;
    uint32_t kept = 0;

    for (uint32_t i = 0; i < count; i++) {
        if (attend(&watches[i], now, &messages))
            watches[kept++] = watches[i];
    }
    count = kept;
    return count > 0;
}

void delivery_forget(void)
{
    xfree(watches);
    count = capacity = 0;
}
