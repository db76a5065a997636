/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/job_test.h"

#include "plugins/controller/job_view.h"
#include "plugins/controller/preemption.h"
#include "plugins/controller/user_options.h"
#include "plugins/select/bitmaps.h"
#include "plugins/select/gres.h"
#include "plugins/select/history.h"
#include "plugins/select/state.h"

static struct snug_job_shape shape_in_call(const struct job_test_call *call,
                                           const struct user_options *options,
                                           enum snug_style style)
{
    const job_record_t *const job = call->job;
    struct job_view view = view_of_record(job);

    /* These have the partition's and the accounting limits in them. */
    view.min_nodes = call->min_nodes;
    view.max_nodes = call->max_nodes;
    view.uses_min_nodes |= call->wanted_nodes <= call->min_nodes || !requested_max_nodes(job) ||
                           ((job->bit_flags & JOB_NTASKS_SET) && asks_for_layout(options));

    struct snug_job_shape shape = shape_of(&view, job->part_ptr, style);

    shape.chose[SNUG_CHOSE_NODES] |= job->details->req_node_bitmap != NULL;
    return shape;
}

/* In seconds, or 0. */
static uint32_t time_limit_of(const job_record_t *job)
{
    const uint32_t minutes = job->time_limit != NO_VAL ? job->time_limit : job->part_ptr->max_time;

    return minutes < UINT32_MAX / 60 ? minutes * 60 : 0;
}

static int add_if_preemptor(void *item, void *argument)
{
    const slurmdb_qos_rec_t *const qos = item;
    struct job_test *const test = argument;

    if (qos->name && qos_outranks(qos, test->job->qos_ptr))
        snug_cluster_add_preemptor(test->sched->cluster, qos->name, &test->displaceable_on);
    return 0;
}

static const snug_bits *find_displaceable_nodes(struct job_test *test)
{
    const struct snug_cluster *const cluster = test->sched->cluster;
    assoc_mgr_lock_t locks = {.qos = READ_LOCK};

    if (!cluster->has_owners || !cluster->snug_preempts || !test->job->qos_ptr)
        return NULL;
    assoc_mgr_lock(&locks);
    if (assoc_mgr_qos_list)
        list_for_each(assoc_mgr_qos_list, add_if_preemptor, test);
    assoc_mgr_unlock(&locks);
    return snug_if_some_of(cluster, test->displaceable_on, test->offered);
}

static void describe_job(struct job_test *test, time_t now)
{
    const job_record_t *const job = test->job;
    const slurmdb_qos_rec_t *const qos = job->qos_ptr;
    struct user_options options;
    const struct snug_settings settings = settings_of_job(job, &options);

    test->sched->job = (struct snug_pending_job){
        .id = job->job_id,
        .partition = job->part_ptr,
        .preemptor_qos =
            qos && qos->preempt_bitstr && bit_ffs(qos->preempt_bitstr) >= 0 ? qos->name : NULL,
        .settings = settings,
        .shape = shape_in_call(&test->call, &options, settings.layout),
        .asked_cap = options.jobs_per_node,
        .most_cpus_on_node = most_cpus_on_a_node(job->part_ptr),
        /* Slurm sets it when a job becomes eligible, so a hold or a dependency is not waiting. */
        .eligible_since = job->details->begin_time ? job->details->begin_time : now,
        .time_limit = time_limit_of(job),
        .held_since = held_since(job),
        .nodes_ran_short_at = nodes_ran_short_at(job->part_ptr),
        .victims_overdue_at =
            job->details->preempt_start_time + slurm_conf.kill_wait + slurm_conf.msg_timeout,
        .required_nodes = test->required,
        .displaceable_on = find_displaceable_nodes(test),
        .limits_its_nodes = requested_max_nodes(job),
        .has_memory_scheduled = test->consumables & CR_MEMORY,
        .takes_whole_sockets = test->consumables & CR_SOCKET,
        .may_share_cores = may_share_cores(job),
    };
    test->mode = settings.mode;
    read_wanted_gres(test);
}

static snug_bits *copy_nodes(const struct snug_cluster *cluster, bitstr_t *nodes)
{
    snug_bits *const bits = snug_bits_create(cluster->node_count);

    bits_from_bitmap(bits, cluster->node_count, nodes);
    return bits;
}

void job_test_open(struct job_test *test, struct snug_sched *sched,
                   const struct job_test_call *call)
{
    job_record_t *const job = call->job;
    bitstr_t *const required = job->details->req_node_bitmap;
    const struct window window = window_asked_about(call);

    *test = (struct job_test){
        .call = *call,
        .job = job,
        .sched = sched,
        .consumables = consumables_in(job->part_ptr),
        .offered = copy_nodes(sched->cluster, call->nodes),
        .required = required ? copy_nodes(sched->cluster, required) : NULL,
        .reserved = reserved_cores(call),
        .refusal = SLURM_ERROR,
    };
    sched->question = (struct snug_question){
        .purpose = call->mode == SELECT_MODE_RUN_NOW ? SNUG_TO_START
                   : job->bit_flags & TEST_NOW_ONLY  ? SNUG_TO_TEST_NOW
                                                     : SNUG_TO_ESTIMATE,
        .now = time(NULL),
        .earliest = window.start,
        .latest = window.end ? window.end : SNUG_NEVER,
        .offered = test->offered,
        .has_candidates = call->candidates,
        .leaves_future_to_slurm = state.backfill_prefers_busy_nodes,
    };
    describe_job(test, sched->question.now);
}

void job_test_close(struct job_test *test)
{
    if (!test->job)
        return;
    free(test->offered);
    free(test->required);
    free(test->displaceable_on);
    free_core_array(&test->reserved);
    *test = (struct job_test){0};
}

static struct job_test_call call_for(const struct job_test *test,
                                     const struct cons_tres_call *asked)
{
    struct job_test_call call = test->call;

    call.max_nodes = test->sched->job.shape.request.max_nodes;
    call.wanted_nodes = MIN(call.wanted_nodes, call.max_nodes);
    if (asked->node_count)
        call.min_nodes = call.max_nodes = call.wanted_nodes = asked->node_count;
    if (asked->ignores_usage)
        call.mode = SELECT_MODE_TEST_ONLY;
    call.candidates = asked->candidates;
    bitmap_from_bits(call.nodes, asked->nodes, test->sched->cluster->node_count);
    if (call.preemptees)
        FREE_NULL_LIST(*call.preemptees);
    return call;
}

/* cons_tres 22.05 counts CPUs that are too few for one more task, and may then allocate too few. */
static bool is_short_of_cpus(const struct job_test *test, const struct job_test_call *call)
{
    return call->mode != SELECT_MODE_TEST_ONLY && test->sched->job.shape.demand.cpus_per_task > 1 &&
           test->job->total_cpus < test->job->details->min_cpus;
}

/*
 * cons_tres leaves its rating of a node's GPUs in the last byte of sched_weight. That of
 * Slurm 26.05 sorts by it before it rates anew, and so would favour the nodes of an earlier call of
 * ours.
 */
static void forget_gpu_ratings(const struct job_test *test, const snug_bits *nodes)
{
    if (!test->job->gres_list_req || test->call.mode != SELECT_MODE_RUN_NOW)
        return;
    for (uint32_t i = 0; snug_bits_next(nodes, test->sched->cluster->node_count, &i); i++)
        node_record_table_ptr[i]->sched_weight |= UINT8_MAX;
}

int call_cons_tres(const struct job_test *test, const struct cons_tres_call *asked)
{
    const struct job_test_call call = call_for(test, asked);
    job_record_t *const job = test->job;
    const uint32_t max_cpus = job->details->max_cpus;
    const uint64_t only_now = job->bit_flags & TEST_NOW_ONLY;
    gres_job_state_t *const gres = test->first_gres;
    const bool divides_gres = asked->gres_per_node && gres && gres->gres_per_job &&
                              !gres->gres_per_node && !gres->gres_per_socket &&
                              !gres->gres_per_task;

    /*
     * cons_tres deals tasks to the nodes in turn, but first trims the last nodes to what is left
     * of max_cpus. The task count alone decides how many CPUs the job gets.
     */
    if (asked->deals_evenly)
        job->details->max_cpus = INT32_MAX;
    if (asked->only_now)
        job->bit_flags |= TEST_NOW_ONLY;
    /* Otherwise cons_tres takes all that it can from the first nodes. */
    if (divides_gres)
        gres->gres_per_node = asked->gres_per_node;
    forget_gpu_ratings(test, asked->nodes);

    const int result = make_job_test_call(state.cons_tres.job_test, &call,
                                          asked->excluded ? asked->excluded : test->excluded);

    if (divides_gres)
        gres->gres_per_node = 0;
    job->details->max_cpus = max_cpus;
    job->bit_flags = (job->bit_flags & ~(uint64_t)TEST_NOW_ONLY) | only_now;
    if (result == SLURM_SUCCESS && asked->node_count && is_short_of_cpus(test, &call)) {
        free_job_resources(&job->job_resrcs);
        return SLURM_ERROR;
    }
    return result;
}

uint32_t least_node_count(const struct job_test *test, struct cons_tres_call call, uint32_t least,
                          uint32_t most)
{
    uint32_t found = 0;

    /* The estimate that gave `least` is usually right, so that comes first. */
    for (call.node_count = least; least <= most; call.node_count = least + (most - least) / 2) {
        if (call_cons_tres(test, &call) == SLURM_SUCCESS) {
            found = call.node_count;
            most = found - 1;
        } else {
            least = call.node_count + 1;
        }
    }
    return found;
}

snug_bits *nodes_in_plan(const struct job_test *test, const struct snug_layout *plan)
{
    snug_bits *const nodes = snug_bits_create(test->sched->cluster->node_count);

    for (uint32_t i = 0; i < plan->count; i++)
        snug_bits_put(nodes, plan->shares[i].id, true);
    return nodes;
}
