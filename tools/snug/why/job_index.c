/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/why/job_index.h"

#include "common/array.h"
#include "common/cluster/suspension.h"
#include "plugins/compat/job_hosts.h"
#include "tools/snug/site/hosts.h"

struct entry {
    uint32_t key;
    const job_info_t *job;
};

/* Sorted by key, and then as the jobs are in the controller's answer. */
struct table {
    struct entry *items;
    size_t count;
};

struct job_cores {
    struct snug_allocation *allocation; /* NULL until it is needed */
    struct name_index hosts;
};

struct job_index {
    const job_info_msg_t *jobs;
    struct table by_id;        /* running and suspended jobs */
    struct table by_preemptor; /* suspended jobs */
    struct table by_node;      /* running jobs, once for each of their nodes */
    struct job_cores *cores;   /* parallel to `jobs` */
};

static int by_key_and_job(const void *first, const void *second)
{
    const struct entry *const a = first;
    const struct entry *const b = second;

    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->job > b->job) - (a->job < b->job);
}

static void sort_table(struct table *table)
{
    if (table->count)
        qsort(table->items, table->count, sizeof(*table->items), by_key_and_job);
}

/* The place of the first entry whose key is `key` or greater. bsearch() finds only equal ones. */
static size_t lower_bound(const struct table *table, uint32_t key)
{
    size_t low = 0;

    for (size_t high = table->count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (table->items[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* NULL unless it runs or is suspended. */
static const job_info_t *job_with_id(const struct job_index *index, uint32_t id)
{
    const struct table *const table = &index->by_id;
    const size_t place = lower_bound(table, id);

    return place < table->count && table->items[place].key == id ? table->items[place].job : NULL;
}

static void add_job(struct job_index *index, const job_info_t *job)
{
    const uint32_t state = job->job_state & JOB_STATE_BASE;

    if (state == JOB_RUNNING || state == JOB_SUSPENDED)
        SNUG_APPEND(index->by_id, (struct entry){client_job_id(job), job});
    if (state == JOB_SUSPENDED)
        SNUG_APPEND(
            index->by_preemptor,
            (struct entry){snug_state_read(job->system_comment, job->restart_cnt).preemptor, job});
    if (state != JOB_RUNNING)
        return;
    for (const int32_t *range = job->node_inx; client_is_range(range); range += 2) {
        for (int32_t node = range[0]; node <= range[1]; node++)
            SNUG_APPEND(index->by_node, (struct entry){(uint32_t)node, job});
    }
}

struct job_index *job_index_create(const job_info_msg_t *jobs)
{
    struct job_index *const index = snug_allocate(1, sizeof(*index));

    index->jobs = jobs;
    index->cores = snug_allocate(jobs->record_count, sizeof(*index->cores));
    for (uint32_t i = 0; i < jobs->record_count; i++)
        add_job(index, &jobs->job_array[i]);
    sort_table(&index->by_id);
    sort_table(&index->by_preemptor);
    sort_table(&index->by_node);
    return index;
}

void job_index_destroy(struct job_index *index)
{
    if (!index)
        return;
    for (uint32_t i = 0; i < index->jobs->record_count; i++) {
        snug_allocation_destroy(index->cores[i].allocation);
        name_index_release(&index->cores[i].hosts);
    }
    free(index->cores);
    free(index->by_id.items);
    free(index->by_preemptor.items);
    free(index->by_node.items);
    free(index);
}

struct job_list jobs_suspended_for(const struct job_index *index, uint32_t preemptor)
{
    const struct table *const table = &index->by_preemptor;
    struct job_list victims = {0};

    for (size_t i = lower_bound(table, preemptor);
         i < table->count && table->items[i].key == preemptor; i++)
        SNUG_APPEND(victims, table->items[i].job);
    return victims;
}

/* Kept, since one wide job may be compared with thousands of narrow ones. NULL if unknown. */
static const struct job_cores *cores_of(struct job_index *index, const job_info_t *job)
{
    struct job_cores *const cores = &index->cores[job - index->jobs->job_array];
    struct snug_error ignored;

    if (!cores->allocation && (cores->allocation = read_job_hosts(job, &ignored)))
        cores->hosts = name_index_create(cores->allocation->hosts, cores->allocation->host_count,
                                         sizeof(struct snug_host));
    return cores->allocation ? cores : NULL;
}

static bool share_a_core(const struct job_cores *first, const struct job_cores *second)
{
    if (!first || !second)
        return false;

    const bool is_first_narrower = first->hosts.count < second->hosts.count;
    const struct snug_allocation *const narrow = (is_first_narrower ? first : second)->allocation;
    const struct name_index *const wide = &(is_first_narrower ? second : first)->hosts;

    for (uint32_t i = 0; i < narrow->host_count; i++) {
        const struct snug_host *const host = name_index_find(wide, narrow->hosts[i].name);

        if (host && hwloc_bitmap_intersects(host->cores, narrow->hosts[i].cores))
            return true;
    }
    return false;
}

/* Times are whole seconds. In the second of the suspension, a job on the same core came later. */
static bool has_started_since(struct job_index *index, const job_info_t *job,
                              const job_info_t *victim)
{
    if (job->start_time != victim->suspend_time)
        return job->start_time > victim->suspend_time;

    /* The caller's record may be from another answer, which has no cores. */
    const job_info_t *const detailed = job_with_id(index, client_job_id(victim));

    return detailed && share_a_core(cores_of(index, job), cores_of(index, detailed));
}

struct job_list jobs_in_the_way(struct job_index *index, const job_info_t *victim,
                                uint32_t preemptor)
{
    const job_info_t *const preempting = job_with_id(index, preemptor);
    const struct table *const running = &index->by_node;
    struct table candidates = {0};
    struct job_list found = {0};

    if (preempting)
        SNUG_APPEND(candidates, (struct entry){.job = preempting});
    for (const int32_t *range = victim->node_inx; client_is_range(range); range += 2) {
        for (size_t i = lower_bound(running, (uint32_t)range[0]);
             i < running->count && running->items[i].key <= (uint32_t)range[1]; i++)
            SNUG_APPEND(candidates, (struct entry){.job = running->items[i].job});
    }
    sort_table(&candidates);
    for (size_t i = 0; i < candidates.count; i++) {
        const job_info_t *const job = candidates.items[i].job;
        const bool is_repeat = i > 0 && job == candidates.items[i - 1].job;

        if (!is_repeat && (job == preempting || has_started_since(index, job, victim)))
            SNUG_APPEND(found, job);
    }
    free(candidates.items);
    return found;
}
