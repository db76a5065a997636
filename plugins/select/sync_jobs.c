/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The jobs of the model, and when all of it is read. */
#include "plugins/select/sync.h"

#include <search.h>

#include "plugins/controller/preemption.h"
#include "plugins/select/allocs.h"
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

    if (!job && state_of(record) != SNUG_JOB_STATES)
        job = add_job(record);
    if (job && read_again(job, record)) {
        const struct snug_suspension_state saved = suspension_state(record);

        job->suspensions = saved.suspensions;
        job->preemptor = IS_JOB_SUSPENDED(record) ? saved.preemptor : 0;
    }
}

static void read_jobs_again(enum snug_job_state job_state)
{
    const struct snug_jobs *const jobs = &state.cluster->jobs[job_state];
    const size_t count = jobs->count;

    if (!count)
        return;

    /* Reading a job may move it in its list. */
    struct snug_job **const copy = snug_allocate(count, sizeof(struct snug_job *));

    memcpy(copy, jobs->items, count * sizeof(struct snug_job *));
    for (size_t i = 0; i < count; i++)
        read_again(copy[i], find_job_record(copy[i]->id));
    free(copy);
}

static int note_job_with_nodes(void *record, void *unused)
{
    (void)unused;
    if (state_of(record) != SNUG_JOB_STATES)
        sync_job_changes(record);
    return 0;
}

static void leave_to_cluster(void *job)
{
    (void)job;
}

void sync_drop_model(void)
{
    job_test_close(&state.test);
    if (!state.cluster)
        return;
    tdestroy(state.jobs_by_id, leave_to_cluster);
    state.jobs_by_id = NULL;
    free(state.changed_jobs.items);
    state.changed_jobs.items = NULL;
    state.changed_jobs.count = 0;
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
    if (state.cluster && state.cluster->node_count != (uint32_t)node_record_count)
        sync_drop_model();
    if (!state.cluster) {
        build_model_of_nodes();
        list_for_each(job_list, note_job_with_nodes, NULL);
    }
    sync_changed_jobs();
    /* No event tells that a node has finished with a job, or that a person holds one. */
    read_jobs_again(SNUG_JOB_COMPLETING);
    read_jobs_again(SNUG_JOB_SUSPENDED);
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

void sync_model_for_decision(const struct job_test_call *call)
{
    const time_t now = time(NULL);

    sync_model();
    if (state.all_read_at != now) {
        state.all_read_at = now;
        for (uint32_t i = 0; state.cluster && i < state.cluster->node_count; i++) {
            if (!read_node_again(i))
                sync_drop_model();
        }
        if (state.cluster)
            read_jobs_again(SNUG_JOB_RUNNING);
        else
            sync_model();
        waits_drop_ended();
    }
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
