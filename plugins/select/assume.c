/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/assume.h"

#include "plugins/controller/report.h"
#include "plugins/select/bitmaps.h"
#include "plugins/select/cores.h"
#include "plugins/select/fit.h"
#include "plugins/select/state.h"

/* Calls `visit` for the allocs of the suspended jobs and of the running ones that are victims. */
static void for_each_stopped_alloc(const struct snug_sched *sched,
                                   void (*visit)(const struct snug_sched *sched,
                                                 const struct snug_alloc *alloc, int sign),
                                   int sign)
{
    const struct snug_jobs *const suspended = &sched->cluster->jobs[SNUG_JOB_SUSPENDED];

    for (size_t i = 0; i < suspended->count; i++) {
        for (uint32_t j = 0; j < suspended->items[i]->alloc_count; j++)
            visit(sched, &suspended->items[i]->allocs[j], sign);
    }
    for (size_t i = 0; i < sched->assumed.count; i++) {
        const struct snug_job *const leader = sched->assumed.items[i].job;

        for (const struct snug_job *job = leader; job; job = snug_next_component(leader, job)) {
            for (uint32_t j = 0; job->state == SNUG_JOB_RUNNING && j < job->alloc_count; j++)
                visit(sched, &job->allocs[j], sign);
        }
    }
}

static void exclude(struct job_test *test, uint32_t node, const snug_bits *cores)
{
    if (!test->excluded)
        test->excluded = build_core_array();
    if (!test->excluded[node])
        test->excluded[node] = bit_alloc(node_record_table_ptr[node]->tot_cores);
    add_to_bitmap(test->excluded[node], cores, test->sched->cluster->nodes[node].facts.core_count);
}

static void exclude_if_kept(const struct snug_sched *sched, const struct snug_alloc *alloc,
                            int unused)
{
    (void)unused;
    if (snug_use_of(sched, alloc).cores)
        exclude(sched->context, alloc->node, alloc->core_map);
}

static void exclude_cores_kept_for_gpus(struct job_test *test, const struct snug_test *asked)
{
    const struct snug_cluster *const cluster = test->sched->cluster;
    snug_bits *const planned = asked->plan ? nodes_in_plan(test, asked->plan) : NULL;
    snug_bits *const kept = snug_bits_create(cluster->most_cores);

    for (uint32_t node = 0;
         snug_bits_next(planned ? planned : asked->nodes, cluster->node_count, &node); node++) {
        if (snug_find_kept_cores(test->sched, node, kept))
            exclude(test, node, kept);
    }
    free(kept);
    free(planned);
}

static void count_if_lent(const struct snug_sched *sched, const struct snug_alloc *alloc, int sign)
{
    /* cons_tres itself takes away the memory of a victim that is removed. */
    const bool is_removed = snug_is_victim(sched, alloc->job) && alloc->job->is_removed;

    if (!is_removed && !snug_use_of(sched, alloc).memory)
        select_node_usage[alloc->node].alloc_memory += (uint64_t)sign * alloc->memory;
}

void lend_memory(const struct snug_sched *sched, bool lends)
{
    if (sched->may_preempt_on)
        for_each_stopped_alloc(sched, count_if_lent, lends ? -1 : 1);
}

struct records {
    job_record_t **items;
    size_t count;
};

/* Takes the cores of the victims to be suspended out of cons_tres's rows, as far as it lets us. */
static bool release_cores(const struct snug_sched *sched, struct records *released)
{
    for (size_t i = 0; i < sched->assumed.count; i++) {
        const struct snug_job *const leader = sched->assumed.items[i].job;

        for (const struct snug_job *job = leader; job && !job->is_removed;
             job = snug_next_component(leader, job)) {
            job_record_t *const record = find_job_record(job->id);

            if (state.cons_tres.job_suspend(record, true) != SLURM_SUCCESS) {
                log_internal_error(record, "cons_tres does not release its cores for a test");
                return false;
            }
            SNUG_APPEND(*released, record);
        }
    }
    return true;
}

static void restore_cores(struct records *released)
{
    while (released->count) {
        job_record_t *const record = released->items[--released->count];

        if (state.cons_tres.job_resume(record, true) != SLURM_SUCCESS)
            log_internal_error(record, "cons_tres does not take its cores back after a test");
    }
    free(released->items);
}

/* NULL if there is none. */
static list_t *list_victims(const struct snug_sched *sched, bool only_removed)
{
    list_t *list = NULL;

    for (size_t i = 0; i < sched->assumed.count; i++) {
        if (only_removed && !sched->assumed.items[i].is_removed)
            continue;
        list = list ? list : list_create(NULL);
        list_append(list, find_job_record(sched->assumed.items[i].job->id));
    }
    return list;
}

static bool fits(struct job_test *test, const struct snug_test *asked)
{
    if (asked->plan)
        return fit_planned(test, asked->nodes, asked->plan);

    list_t *removed = list_victims(test->sched, true);
    const int result = fit_searched(test, asked->nodes,
                                    asked->lets_slurm_preempt ? test->call.candidates : removed);

    FREE_NULL_LIST(removed);
    return result == SLURM_SUCCESS &&
           (test->call.mode == SELECT_MODE_RUN_NOW || test->job->start_time <= time(NULL));
}

static bool starts_now(struct job_test *test, const struct snug_test *asked)
{
    if (!fits(test, asked))
        return false;
    /* A job that has others removed does not start yet. */
    if (test->call.mode != SELECT_MODE_RUN_NOW || (test->call.preemptees && *test->call.preemptees))
        return true;
    return (fit_tasks_to_gpus(test) || fits(test, asked)) &&
           (improve_cores(test) || fits(test, asked));
}

static time_t test_for_now(struct job_test *test, const struct snug_test *asked)
{
    struct records released = {0};

    lend_memory(test->sched, true);

    const bool starts = release_cores(test->sched, &released) && starts_now(test, asked);

    restore_cores(&released);
    lend_memory(test->sched, false);
    return starts ? asked->at : SNUG_NEVER;
}

struct moved_ends {
    struct moved_end {
        job_record_t *job;
        time_t end;
    } * items;
    size_t count;
};

/*
 * cons_tres ends jobs in ever longer batches and tests after each, which is slow and overshoots.
 * So the jobs that the plan counts on are made to end together, before any other.
 */
static struct moved_ends end_at_once(const struct snug_sched *sched, const struct snug_layout *plan)
{
    const time_t soon = sched->question.now + 1;
    struct moved_ends moved = {0};

    for (uint32_t i = 0; i < plan->count; i++) {
        for (const struct snug_alloc *alloc = sched->cluster->nodes[plan->shares[i].id].allocs;
             alloc; alloc = alloc->next) {
            job_record_t *const job =
                alloc->job->is_assumed_ended ? find_job_record(alloc->job->id) : NULL;

            /* A time limit that was raised within this second is not in the model yet. */
            if (job && job->end_time > soon && job->end_time == alloc->job->facts.end) {
                SNUG_APPEND(moved, (struct moved_end){job, job->end_time});
                job->end_time = soon;
            }
        }
    }
    return moved;
}

static time_t test_for_later(struct job_test *test, const struct snug_test *asked,
                             snug_bits *chosen)
{
    const struct snug_sched *const sched = test->sched;
    const struct snug_layout *const plan = asked->plan;
    list_t *victims = asked->lets_slurm_preempt ? NULL : list_victims(sched, false);
    snug_bits *const planned = plan ? nodes_in_plan(test, plan) : NULL;
    const struct moved_ends moved = plan ? end_at_once(sched, plan) : (struct moved_ends){0};
    const struct cons_tres_call call = {
        .nodes = plan ? planned : asked->nodes,
        .node_count = plan ? plan->count : 0,
        .candidates = asked->lets_slurm_preempt ? test->call.candidates : victims,
    };
    const bool fits = call_cons_tres(test, &call) == SLURM_SUCCESS;

    for (size_t i = 0; i < moved.count; i++)
        moved.items[i].job->end_time = moved.items[i].end;
    free(moved.items);
    free(planned);
    FREE_NULL_LIST(victims);
    if (fits)
        bits_from_bitmap(chosen, sched->cluster->node_count, test->call.nodes);
    return fits ? test->job->start_time : SNUG_NEVER;
}

time_t test_under_assumptions(struct snug_sched *sched, const struct snug_test *asked,
                              snug_bits *chosen)
{
    struct job_test *const test = sched->context;

    test->excluded = copy_core_array(test->reserved);
    for_each_stopped_alloc(sched, exclude_if_kept, 0);
    if (sched->keeps_cores_for_gpus)
        exclude_cores_kept_for_gpus(test, asked);

    const time_t start =
        asked->is_for_later ? test_for_later(test, asked, chosen) : test_for_now(test, asked);

    free_core_array(&test->excluded);
    return start;
}
