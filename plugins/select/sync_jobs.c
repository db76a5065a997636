/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The jobs of the model, and when all of it is read. */
#include "plugins/select/sync.h"

#include <search.h>

#include "plugins/controller/preemption.h"
#include "plugins/select/allocs.h"
#include "plugins/select/hwloc_files.h"
#include "plugins/select/waits.h"

/* A job's id is its first member. */
static int by_id(const void *first, const void *second)
{
    const uint32_t a = *(const uint32_t *)first;
    const uint32_t b = *(const uint32_t *)second;

    return (a > b) - (a < b);
}

struct snug_job *model_job(uint32_t id)
{
    struct snug_job *const *const found = tfind(&id, &state.jobs_by_id, by_id);

    return found ? *found : NULL;
}

static void remove_job(struct snug_job *job)
{
    tdelete(job, &state.jobs_by_id, by_id);
    snug_cluster_remove_job(state.cluster, job);
}

/* SNUG_JOB_STATES if the job has no nodes. */
static enum snug_job_state state_of(const job_record_t *record)
{
    if (!record)
        return SNUG_JOB_STATES;
    if (IS_JOB_RUNNING(record))
        return SNUG_JOB_RUNNING;
    if (!IS_JOB_SUSPENDED(record))
        return IS_JOB_COMPLETING(record) && record->node_bitmap_cg ? SNUG_JOB_COMPLETING
                                                                   : SNUG_JOB_STATES;
    return (slurm_conf.preempt_mode & PREEMPT_MODE_GANG) && record->priority ? SNUG_JOB_RUNNING
                                                                             : SNUG_JOB_SUSPENDED;
}

static struct snug_job *find_sibling(const job_record_t *record)
{
    const job_record_t *const leader =
        record->het_job_id ? find_job_record(record->het_job_id) : NULL;
    struct snug_job *sibling = NULL;

    if (!leader || !leader->het_job_list)
        return NULL;

    list_itr_t *const components = list_iterator_create(leader->het_job_list);

    for (const job_record_t *component; !sibling && (component = list_next(components));) {
        sibling = model_job(component->job_id);
        if (sibling && sibling->state == SNUG_JOB_COMPLETING)
            sibling = NULL;
    }
    list_iterator_destroy(components);
    return sibling;
}

static struct snug_job *add_job(const job_record_t *record)
{
    struct snug_job *const job = read_allocs(state.cluster, record);

    if (!job)
        return NULL;
    job->state = state_of(record);
    job->facts = facts_of(record);
    snug_cluster_add_job(state.cluster, job, find_sibling(record));
    if (!tsearch(job, &state.jobs_by_id, by_id))
        snug_out_of_memory();
    return job;
}

/* Returns the job, or NULL once it has left the model. */
static struct snug_job *read_again(struct snug_job *job, const job_record_t *record)
{
    const enum snug_job_state job_state = state_of(record);

    if (job_state == SNUG_JOB_STATES) {
        remove_job(job);
        return NULL;
    }

    const struct snug_job_facts facts = facts_of(record);

    job->partition = record->part_ptr;
    snug_cluster_update_job(state.cluster, job, job_state, &facts);
    for (uint32_t i = 0; job_state == SNUG_JOB_COMPLETING && i < job->alloc_count; i++) {
        if (!bit_test(record->node_bitmap_cg, job->allocs[i].node))
            snug_cluster_release(state.cluster, &job->allocs[i]);
    }
    return job;
}

static void read_changed_job(uint32_t id)
{
    const job_record_t *const record = find_job_record(id);
    struct snug_job *job = model_job(id);

    if (job)
        job = read_again(job, record);
    else if (state_of(record) != SNUG_JOB_STATES)
        job = add_job(record);
    if (job) {
        const struct snug_suspension_state saved = suspension_state(record);

        job->suspensions = saved.suspensions;
        job->preemptor = IS_JOB_SUSPENDED(record) ? saved.preemptor : 0;
        /* In these stages the memory is the same. For other changes the job is read anew. */
        if (job->loan.stage >= SNUG_LOAN_EMPTIED && loan_of(record).stage >= SNUG_LOAN_EMPTIED)
            job->loan = loan_of(record);
    }
}

static void read_jobs_again(enum snug_job_state job_state, bool only_new_ends)
{
    const struct snug_jobs *const jobs = &state.cluster->jobs[job_state];
    struct snug_jobs due = {0};

    /* Reading a job may move it in its list. */
    for (size_t i = 0; i < jobs->count; i++) {
        const job_record_t *const record =
            only_new_ends ? find_job_record(jobs->items[i]->id) : NULL;

        if (!record || record->end_time != jobs->items[i]->facts.end)
            SNUG_APPEND(due, jobs->items[i]);
    }
    for (size_t i = 0; i < due.count; i++)
        read_again(due.items[i], find_job_record(due.items[i]->id));
    free(due.items);
}

struct ends {
    struct end {
        time_t at;
        uint32_t job_id;
    } * items;
    size_t count;
};

static int add_if_it_has_nodes(void *item, void *argument)
{
    const job_record_t *const record = item;
    struct ends *const ends = argument;

    if (state_of(record) != SNUG_JOB_STATES)
        SNUG_APPEND(*ends, (struct end){record->end_time, record->job_id});
    return 0;
}

static int latest_first(const void *first, const void *second)
{
    const struct end *const a = first;
    const struct end *const b = second;

    return a->at != b->at ? (a->at < b->at) - (a->at > b->at) : by_id(&b->job_id, &a->job_id);
}

/* In the order of the model's lists, so that each job is appended. */
static void read_all_jobs(void)
{
    struct ends ends = {0};

    list_for_each(job_list, add_if_it_has_nodes, &ends);
    if (ends.count)
        qsort(ends.items, ends.count, sizeof(*ends.items), latest_first);
    for (size_t i = 0; i < ends.count; i++)
        read_changed_job(ends.items[i].job_id);
    free(ends.items);
}

static void leave_to_cluster(void *job)
{
    (void)job;
}

static void forget_jobs(void)
{
    tdestroy(state.jobs_by_id, leave_to_cluster);
    state.jobs_by_id = NULL;
    free(state.changed_jobs.items);
    state.changed_jobs.items = NULL;
    state.changed_jobs.count = 0;
}

void sync_nodes_change(void)
{
    job_test_close(&state.test);
    state.nodes_have_changed = true;
}

void sync_drop_model(void)
{
    job_test_close(&state.test);
    if (!state.cluster)
        return;
    forget_jobs();
    free_model_of_nodes();
}

void sync_changed_jobs(void)
{
    for (size_t i = 0; i < state.changed_jobs.count; i++)
        read_changed_job(state.changed_jobs.items[i]);
    state.changed_jobs.count = 0;
}

void sync_model(void)
{
    job_test_close(&state.test);
    if (!state.cluster) {
        build_model_of_nodes();
        read_all_jobs();
    } else if ((state.nodes_have_changed || hwloc_files_have_news() ||
                state.cluster->node_count != (uint32_t)node_record_count) &&
               !rebuild_model_of_nodes()) {
        forget_jobs();
        read_all_jobs();
    }
    sync_changed_jobs();
    /* No event tells that a node has finished with a job, or that a person holds one. */
    read_jobs_again(SNUG_JOB_COMPLETING, false);
    read_jobs_again(SNUG_JOB_SUSPENDED, false);
}

/* What makes a job a candidate may have changed within the second. */
static int read_candidate_again(void *record, void *unused)
{
    struct snug_job *const job = model_job(((const job_record_t *)record)->job_id);

    (void)unused;
    if (job)
        read_again(job, record);
    return 0;
}

static bool is_due(time_t *read_at, time_t now)
{
    const bool is_new_second = *read_at != now;

    *read_at = now;
    return is_new_second;
}

void sync_model_for_decision(const struct job_test_call *call)
{
    const time_t now = time(NULL);

    sync_model();
    if (is_due(&state.nodes_read_at, now)) {
        if (model_of_nodes_is_stale()) {
            sync_drop_model();
            sync_model();
        }
        waits_drop_ended();
    }
    /* To any other start, a running job is only its cores, and those change with an event. */
    if (qos_may_preempt(call->job->qos_ptr) && is_due(&state.facts_read_at, now))
        read_jobs_again(SNUG_JOB_RUNNING, false);
    else if (call->mode == SELECT_MODE_WILL_RUN && is_due(&state.ends_read_at, now))
        read_jobs_again(SNUG_JOB_RUNNING, true);
    if (call->candidates)
        list_for_each(call->candidates, read_candidate_again, NULL);
}

void sync_job_changes(const job_record_t *job)
{
    if (state.cluster)
        SNUG_APPEND(state.changed_jobs, job->job_id);
}

void sync_job_gets_nodes(const job_record_t *job)
{
    struct snug_job *const as_it_was = model_job(job->job_id);

    job_test_close(&state.test);
    if (as_it_was)
        remove_job(as_it_was);
    sync_job_changes(job);
}
