/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/attempt.h"

#include "plugins/controller/job_view.h"
#include "plugins/controller/preemption.h"
#include "plugins/select/preempt/limits.h"
#include "plugins/select/stock.h"

static int note_gres(void *item, void *argument)
{
    const gres_state_t *const gres = item;
    const gres_job_state_t *const wanted = gres->gres_data;
    struct attempt *const attempt = argument;
    struct snug_demand *const demand = &attempt->shape.demand;

    attempt->wants_gpus |= gres->plugin_id == any_gpu().id || gres_id_shared(gres->config_flags);
    /* Memory that is asked for by the GPU replaces the default, and is for cons_tres to count. */
    if ((wanted->mem_per_gres || wanted->def_mem_per_gres) &&
        !(attempt->job->bit_flags & JOB_MEM_SET)) {
        demand->all_memory = false;
        demand->memory_per_node = demand->memory_per_cpu = 0;
    }
    if (!attempt->gres.id) {
        attempt->gres =
            (struct gres_kind){gres->plugin_id, wanted->type_name ? wanted->type_id : 0};
        demand->gres_per_job = wanted->gres_per_task ? 0 : wanted->gres_per_job;
        demand->gres_per_node = wanted->gres_per_node;
        demand->gres_per_task = wanted->gres_per_task;
    }
    return 0;
}

void attempt_open(struct attempt *attempt, const struct job_test_call *call)
{
    job_record_t *const job = call->job;
    struct job_view view = view_of_record(job);

    *attempt = (struct attempt){
        .call = *call,
        .job = job,
        .cluster = cluster_get(),
        .now = time(NULL),
        .refusal = SLURM_ERROR,
        .consumables = consumables_in(job->part_ptr),
        .offered = bit_copy(call->nodes),
        .excluded = reserved_cores(call),
    };
    attempt->settings = settings_of_job(job, &attempt->options);

    /* These have the partition's and the accounting limits in them. */
    view.min_nodes = call->min_nodes;
    view.max_nodes = call->max_nodes;
    view.uses_min_nodes |= call->wanted_nodes <= call->min_nodes || !requested_max_nodes(job);
    attempt->shape = shape_of(&view, job->part_ptr, attempt->settings.layout);
    attempt->shape.chose[SNUG_CHOSE_NODES] |= job->details->req_node_bitmap != NULL;
    attempt->left_alone = snug_left_alone_because(&attempt->shape);
    if (job->gres_list_req)
        list_for_each(job->gres_list_req, note_gres, attempt);
    if (attempt->settings.mode == SNUG_MODE_ENFORCE && job->qos_ptr &&
        job->qos_ptr->preempt_bitstr && bit_ffs(job->qos_ptr->preempt_bitstr) >= 0 &&
        snug_preempts())
        attempt->may_preempt_on = nodes_open_to_preemptor(job->qos_ptr);
}

void attempt_close(struct attempt *attempt)
{
    FREE_NULL_BITMAP(attempt->offered);
    free_core_array(&attempt->excluded);
    job_set_clear(&attempt->yielding);
}

bool may_preempt_on(const struct attempt *attempt, const node_record_t *node)
{
    return !attempt->may_preempt_on || bit_test(attempt->may_preempt_on, node->index);
}

bool may_share_cores(const struct attempt *attempt)
{
    return shares_cores(attempt->job->part_ptr) || (slurm_conf.preempt_mode & PREEMPT_MODE_GANG);
}

static struct job_test_call call_for(const struct attempt *attempt, const struct trial *trial)
{
    struct job_test_call call = attempt->call;

    call.max_nodes = attempt->shape.request.max_nodes;
    call.wanted_nodes = MIN(call.wanted_nodes, call.max_nodes);
    if (trial->node_count)
        call.min_nodes = call.max_nodes = call.wanted_nodes = trial->node_count;
    if (trial->ignores_usage)
        call.mode = SELECT_MODE_TEST_ONLY;
    call.candidates = trial->candidates;
    bit_copybits(call.nodes, trial->nodes);
    if (call.preemptees)
        FREE_NULL_LIST(*call.preemptees);
    return call;
}

/* cons_tres 22.05 counts CPUs that are too few for one more task, and may then allocate too few. */
static bool is_short_of_cpus(const struct attempt *attempt, const struct job_test_call *call)
{
    return call->mode != SELECT_MODE_TEST_ONLY && attempt->shape.demand.cpus_per_task > 1 &&
           attempt->job->total_cpus < attempt->job->details->min_cpus;
}

int run_trial(const struct attempt *attempt, const struct trial *trial)
{
    const struct job_test_call call = call_for(attempt, trial);
    job_record_t *const job = attempt->job;
    const uint32_t max_cpus = job->details->max_cpus;
    const uint64_t only_now = job->bit_flags & TEST_NOW_ONLY;

    /*
     * cons_tres deals tasks to the nodes in turn, but first trims the last nodes to what is left
     * of max_cpus. The task count alone decides how many CPUs the job gets.
     */
    if (trial->deals_evenly)
        job->details->max_cpus = INT32_MAX;
    if (trial->only_now)
        job->bit_flags |= TEST_NOW_ONLY;

    const int result = make_job_test_call(stock.job_test, &call,
                                          trial->excluded ? trial->excluded : attempt->excluded);

    job->details->max_cpus = max_cpus;
    job->bit_flags = (job->bit_flags & ~(uint64_t)TEST_NOW_ONLY) | only_now;
    if (result == SLURM_SUCCESS && trial->node_count && is_short_of_cpus(attempt, &call)) {
        free_job_resources(&job->job_resrcs);
        return SLURM_ERROR;
    }
    return result;
}

uint32_t least_node_count(const struct attempt *attempt, struct trial trial, uint32_t least,
                          uint32_t most)
{
    uint32_t found = 0;

    /* The estimate that gave `least` is usually right, so that comes first. */
    for (trial.node_count = least; least <= most; trial.node_count = least + (most - least) / 2) {
        if (run_trial(attempt, &trial) == SLURM_SUCCESS) {
            found = trial.node_count;
            most = found - 1;
        } else {
            least = trial.node_count + 1;
        }
    }
    return found;
}

bool attempt_is_for_real(const struct attempt *attempt)
{
    return attempt->call.mode == SELECT_MODE_RUN_NOW || (attempt->job->bit_flags & BACKFILL_TEST);
}
