/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/loan_counts.h"

#include "common/place/supply.h"
#include "plugins/select/state.h"
#include "plugins/select/sync.h"

static void add(uint64_t *count, bool is_taken)
{
    /* Slurm 22.05 starts a node's counts by line at 0 when it registers after a restart. */
    *count = is_taken ? *count + 1 : *count - (*count > 0);
}

static void count_by_line(gres_node_state_t *gpus, uint32_t gpu, bool is_taken)
{
    const int line = line_of_gpu(gpus, gpu);

    if (line < 0)
        return;
    add(&gpus->topo_gres_cnt_alloc[line], is_taken);
    for (int type = 0; gpus->topo_type_name[line] && type < gpus->type_cnt; type++) {
        if (gpus->type_id[type] == gpus->topo_type_id[line])
            add(&gpus->type_cnt_alloc[type], is_taken);
    }
}

/* False if it is so already. */
static bool mark(uint32_t node, uint32_t gpu, bool is_taken)
{
    gres_node_state_t *const gpus = gres_of_node(node_record_table_ptr[node], any_gpu());

    if (!gpus || !gpus->gres_cnt_avail)
        return false;
    if (!gpus->gres_bit_alloc)
        gpus->gres_bit_alloc = bit_alloc((bitoff_t)gpus->gres_cnt_avail);
    if (gpu >= bit_size(gpus->gres_bit_alloc) ||
        (bool)bit_test(gpus->gres_bit_alloc, gpu) == is_taken)
        return false;
    if (is_taken)
        bit_set(gpus->gres_bit_alloc, gpu);
    else
        bit_clear(gpus->gres_bit_alloc, gpu);
    add(&gpus->gres_cnt_alloc, is_taken);
    count_by_line(gpus, gpu, is_taken);
    /* Slurm makes this text again when it is missing. */
    xfree(gpus->gres_used);
    return true;
}

static void count_copies(int sign)
{
    for (size_t i = 0; i < state.loans.count; i++) {
        const struct snug_job *const job = model_job(state.loans.items[i].job_id);

        if (job && job->state != SNUG_JOB_COMPLETING && job->alloc_count && job->allocs->memory)
            select_node_usage[job->allocs->node].alloc_memory +=
                (uint64_t)sign * snug_loan_memory(&job->loan);
    }
}

static void free_if_lent(const struct snug_query *query, struct snug_what_if what_if,
                         struct freed_gpu lent, struct assumed_loans *assumed)
{
    if (!(snug_gpus_in_use(query, what_if, lent.node).any >> lent.gpu & 1) &&
        mark(lent.node, lent.gpu, false))
        SNUG_APPEND(*assumed, lent);
}

struct assumed_loans loan_counts_assume(const struct snug_query *query, struct snug_what_if what_if)
{
    struct assumed_loans assumed = {0};

    for (size_t i = 0; i < what_if.victims.count; i++) {
        const struct snug_job *const job = what_if.victims.items[i].job;

        if (what_if.victims.items[i].lends_gpu)
            free_if_lent(query, what_if,
                         (struct freed_gpu){job->allocs->node,
                                            (uint32_t)__builtin_ctzll(job->allocs->gpu_map)},
                         &assumed);
    }
    for (const struct open_loan *loan = state.loans.items;
         loan < state.loans.items + state.loans.count; loan++) {
        const struct snug_job *const job = model_job(loan->job_id);
        const struct snug_victim *const victim = job ? snug_find_victim(what_if, job) : NULL;

        /* cons_tres itself frees the GPU of a victim that is removed. */
        if (loan->is_lent && loan->is_counted && !(victim && victim->is_removed))
            free_if_lent(query, what_if, (struct freed_gpu){loan->node, loan->gpu}, &assumed);
    }
    count_copies(1);
    return assumed;
}

void loan_counts_take_back(struct assumed_loans assumed)
{
    count_copies(-1);
    for (size_t i = 0; i < assumed.count; i++)
        mark(assumed.items[i].node, assumed.items[i].gpu, true);
    free(assumed.items);
}

void loan_counts_free_lent_gpus(void)
{
    for (struct open_loan *loan = state.loans.items; loan < state.loans.items + state.loans.count;
         loan++) {
        if (loan->is_lent && loan->is_counted)
            mark(loan->node, loan->gpu, false);
        loan->is_counted &= !loan->is_lent;
    }
}

void loan_counts_reclaim(void)
{
    for (struct open_loan *loan = state.loans.items; loan < state.loans.items + state.loans.count;
         loan++)
        loan->is_counted = loan->is_counted || mark(loan->node, loan->gpu, true);
}

struct hidden_gres loan_counts_hide_lenders(void)
{
    struct hidden_gres hidden = {0};

    for (size_t i = 0; i < state.loans.count; i++) {
        job_record_t *const job =
            state.loans.items[i].is_counted ? NULL : find_job_record(state.loans.items[i].job_id);

        if (!job)
            continue;
        SNUG_APPEND(hidden, (struct hidden_lists){job, job->gres_list_req, job->gres_list_alloc,
                                                  job->gres_detail_cnt, job->gres_detail_str,
                                                  job->gres_used});
        job->gres_list_req = job->gres_list_alloc = NULL;
        job->gres_detail_cnt = 0;
        job->gres_detail_str = NULL;
        job->gres_used = NULL;
    }
    return hidden;
}

void loan_counts_show_lenders(struct hidden_gres hidden)
{
    for (size_t i = 0; i < hidden.count; i++) {
        const struct hidden_lists lists = hidden.items[i];

        lists.job->gres_list_req = lists.requested;
        lists.job->gres_list_alloc = lists.allocated;
        lists.job->gres_detail_cnt = lists.detail_count;
        lists.job->gres_detail_str = lists.details;
        lists.job->gres_used = lists.used;
    }
    free(hidden.items);
}
