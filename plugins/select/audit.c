/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/audit.h"

#include <stdio.h>

#include "plugins/controller/report.h"
#include "plugins/select/bitmaps.h"
#include "plugins/select/node_counts.h"
#include "plugins/select/state.h"

/* Adds to each node's sum of job ids. */
static int add_ids(void *item, void *argument)
{
    const job_record_t *const job = item;
    uint64_t *const sums = argument;
    const bool has_nodes = (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)) && job->node_bitmap;

    for (int i = 0; has_nodes && next_node_in(job->node_bitmap, &i); i++)
        sums[i] += job->job_id;
    return 0;
}

/* cons_tres keeps a row of busy cores for each partition, and more if it oversubscribes. */
static void add_busy_cores(uint32_t node, bitstr_t *busy)
{
    for (const part_res_record_t *part = select_part_record; part; part = part->next) {
        for (uint16_t row = 0; part->row && row < part->num_rows; row++) {
            if (part->row[row].row_bitmap && part->row[row].row_bitmap[node])
                bit_or(busy, part->row[row].row_bitmap[node]);
        }
    }
}

static const char *difference(uint32_t index, uint64_t sum_of_ids)
{
    const struct snug_cluster_node *const node = &state.cluster->nodes[index];
    const struct snug_node_usage *const usage = &state.cluster->usage.nodes[index];
    bitstr_t *in_model = bit_alloc(node->facts.core_count);
    bitstr_t *in_rows = bit_alloc(node->facts.core_count);
    uint32_t cores = 0;
    uint64_t gpu_map = 0;
    uint64_t copies = 0;
    uint32_t jobs = node_counts_victims_on(index);

    for (const struct snug_alloc *alloc = node->allocs; alloc; alloc = alloc->next) {
        sum_of_ids -= alloc->job->state == SNUG_JOB_COMPLETING ? 0 : alloc->job->id;
        if (alloc->job->state != SNUG_JOB_COMPLETING) {
            gpu_map |= alloc->gpu_map;
            copies += alloc->memory ? snug_loan_memory(&alloc->job->loan) : 0;
        }
        if (alloc->job->state == SNUG_JOB_RUNNING) {
            add_to_bitmap(in_model, alloc->core_map, node->facts.core_count);
            cores += alloc->cores;
            jobs++;
        }
    }
    add_busy_cores(index, in_rows);
    /* For a job that takes whole nodes, cons_tres marks the specialised cores too. */
    if (node_record_table_ptr[index]->node_spec_bitmap) {
        bit_and(in_rows, node_record_table_ptr[index]->node_spec_bitmap);
        bit_and(in_model, node_record_table_ptr[index]->node_spec_bitmap);
    }

    const bool has_same_cores = bit_equal(in_model, in_rows) && cores == usage->busy_cores;

    FREE_NULL_BITMAP(in_model);
    FREE_NULL_BITMAP(in_rows);
    if (sum_of_ids)
        return "jobs";
    if (jobs != node_record_table_ptr[index]->run_job_cnt &&
        !(slurm_conf.preempt_mode & PREEMPT_MODE_GANG))
        return "job counts";
    if (!has_same_cores)
        return "busy cores";

    const gres_node_state_t *const gpus = gres_of_node(node_record_table_ptr[index], any_gpu());

    if (gpus && !gpus->no_consume &&
        gpus->gres_cnt_alloc != (usage->jobs_needing_gpu_maps
                                     ? (uint32_t)__builtin_popcountll(gpu_map)
                                     : usage->busy_gpus))
        return "busy GPUs";
    return usage->allocated_memory == select_node_usage[index].alloc_memory + copies ? NULL
                                                                                     : "megabytes";
}

void audit_model(const job_record_t *deciding)
{
    uint64_t *const sums = snug_allocate(state.cluster->node_count, sizeof(*sums));

    update_core_usage();
    list_for_each(job_list, add_ids, sums);
    for (uint32_t i = 0; i < state.cluster->node_count; i++) {
        const char *const what = node_record_table_ptr[i] ? difference(i, sums[i]) : NULL;
        char cause[256];

        if (what) {
            snprintf(cause, sizeof(cause), "the %s of node %s differ from a recount", what,
                     node_record_table_ptr[i]->name);
            log_internal_error(deciding, cause);
        }
    }
    free(sums);
}
