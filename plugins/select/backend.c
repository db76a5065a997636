/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/backend.h"

#include "common/names.h"
#include "common/sched/candidates.h"
#include "plugins/controller/preemption.h"
#include "plugins/select/allocs.h"
#include "plugins/select/bitmaps.h"
#include "plugins/select/confirm.h"
#include "plugins/select/gres.h"
#include "plugins/select/reservations.h"
#include "plugins/select/shared_gpus.h"
#include "plugins/select/sync.h"

/*
 * Backfill adds the nodes that it keeps for other jobs to exc_node_bitmap, so the text is better.
 * But Slurm sets it no limit, and it would be expanded on every pass.
 */
static void clear_excluded_nodes(const job_details_t *details, bitstr_t *nodes)
{
    const uint32_t most_names = 2 * (uint32_t)node_record_count;
    const size_t most_bytes = 64 * (size_t)most_names;
    bitstr_t *named = NULL;

    if (!details->exc_nodes || !*details->exc_nodes)
        return;
    if (strnlen(details->exc_nodes, most_bytes) < most_bytes &&
        snug_hosts_within(details->exc_nodes, most_names))
        names_to_nodes(details->exc_nodes, &named);
    if (named || details->exc_node_bitmap)
        bit_and_not(nodes, named ? named : details->exc_node_bitmap);
    FREE_NULL_BITMAP(named);
}

static void eligible_nodes(const struct snug_query *query, snug_bits *eligible)
{
    const struct job_test *const test = query->context;
    const slurmctld_resv_t *const reservation = test->job->resv_ptr;
    bitstr_t *nodes = bit_copy(test->job->part_ptr->node_bitmap);
    const node_record_t *node;

    bit_and(nodes, up_node_bitmap);
    if (reservation && reservation->node_bitmap && reservation->node_cnt &&
        !(reservation->flags & RESERVE_FLAG_FLEX))
        bit_and(nodes, reservation->node_bitmap);
    clear_reserved_nodes(test, nodes);
    clear_excluded_nodes(test->job->details, nodes);
    job_req_node_filter(test->job, nodes, true);
    for (int i = 0; (node = next_node_in(nodes, &i)); i++) {
        if (IS_NODE_DRAIN(node))
            bit_clear(nodes, i);
    }
    bits_from_bitmap(eligible, query->cluster->node_count, nodes);
    FREE_NULL_BITMAP(nodes);
}

static void list_candidates(const struct snug_query *query, struct snug_victims *candidates)
{
    const struct job_test *const test = query->context;
    const bool by_slurms_rules = !query->cluster->snug_preempts;

    if (!test->call.candidates)
        return;

    list_itr_t *const records = list_iterator_create(test->call.candidates);

    for (job_record_t *record; (record = list_next(records));) {
        struct snug_job *const job = model_job(record->job_id);
        const uint16_t mode = slurm_job_preempt_mode(record);

        if (!job || job->state == SNUG_JOB_COMPLETING ||
            (mode != PREEMPT_MODE_REQUEUE && mode != PREEMPT_MODE_CANCEL))
            continue;
        /* Slurm also lists jobs on borrowed time in the job's reservation, whatever their QOS. */
        snug_add_candidate(candidates, job,
                           by_slurms_rules ? slurms_preempt_level(record) : job->facts.qos_priority,
                           by_slurms_rules || job_borrow_from_resv_check(record, test->job));
    }
    list_iterator_destroy(records);
}

static time_t exempt_until(const struct snug_query *query, const struct snug_job *job)
{
    assoc_mgr_lock_t locks = {.qos = READ_LOCK};

    (void)query;
    assoc_mgr_lock(&locks);

    const time_t until = acct_policy_get_preemptable_time(find_job_record(job->id));

    assoc_mgr_unlock(&locks);
    return until;
}

static uint64_t weight(const struct snug_query *query, uint32_t index)
{
    const struct job_test *const test = query->context;

    /*
     * Only for a real start has Slurm just set sched_weight, which also knows of reboots and of
     * flexible reservations. Its lowest byte is cons_tres's scratch. Slurm 22.05 gives all nodes
     * that are powered down the same.
     */
    return test->call.mode == SELECT_MODE_RUN_NOW && !must_boot(node_record_table_ptr[index])
               ? node_record_table_ptr[index]->sched_weight >> 8
               : query->cluster->nodes[index].facts.weight;
}

static void clear_where(snug_bits *cores, uint32_t count, bitstr_t *map, bool value)
{
    for (uint32_t core = 0; map && core < count && core < bit_size(map); core++) {
        if ((bool)bit_test(map, core) == value)
            snug_bits_put(cores, core, false);
    }
}

static void deny_cores(const struct snug_query *query, uint32_t index, snug_bits *cores)
{
    const struct job_test *const test = query->context;
    const node_record_t *const node = node_record_table_ptr[index];
    const uint32_t count = query->cluster->nodes[index].facts.core_count;

    if (!node)
        return;
    clear_where(cores, count, test->reserved ? test->reserved[index] : NULL, true);
    clear_where(cores, count, node->node_spec_bitmap, false);
    clear_where(cores, count, query->job.wants_gpus ? NULL : cores_open_to_cpu_jobs(node), false);
}

static uint64_t node_gres(const struct snug_query *query, uint32_t kind, uint32_t index,
                          bool only_free)
{
    const struct job_test *const test = query->context;

    return count_gres(node_record_table_ptr[index], test->gres[kind], only_free);
}

static uint64_t alloc_gres(const struct snug_query *query, uint32_t kind,
                           const struct snug_alloc *alloc)
{
    const struct job_test *const test = query->context;

    return gres_of_alloc(alloc, test->gres[kind]);
}

struct snug_backend backend_for(const struct job_test *test)
{
    return (struct snug_backend){
        .confirm = confirm,
        .eligible_nodes = eligible_nodes,
        .list_candidates = list_candidates,
        .exempt_until = exempt_until,
        .name_victims = name_slurms_victims,
        .must_end_by = has_reservations() ? reservation_deadline : NULL,
        .weight = weight,
        .deny_cores = test->reserved || state.has_specialised_cores ? deny_cores : NULL,
        .node_gres = node_gres,
        .alloc_gres = alloc_gres,
        .list_gpus = list_gpus,
        .gpus_of_kind = gpus_of_kind,
        .list_sharable_gpus = list_sharable_gpus,
    };
}
