/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/describe.h"

#include "plugins/compat/topology.h"
#include "plugins/controller/job_view.h"
#include "plugins/controller/partition_view.h"
#include "plugins/controller/preemption.h"
#include "plugins/controller/user_options.h"
#include "plugins/select/backend.h"
#include "plugins/select/bitmaps.h"
#include "plugins/select/gres.h"
#include "plugins/select/patience.h"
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

struct preemptors {
    const slurmdb_qos_rec_t *of;
    snug_bits *nodes; /* where they may preempt; NULL until one is found */
};

static int add_if_preemptor(void *item, void *argument)
{
    const slurmdb_qos_rec_t *const qos = item;
    struct preemptors *const preemptors = argument;

    if (qos->name && qos_outranks(qos, preemptors->of))
        snug_cluster_add_preemptor(state.cluster, qos->name, &preemptors->nodes);
    return 0;
}

static const snug_bits *find_displaceable_nodes(struct job_test *test)
{
    const struct snug_cluster *const cluster = state.cluster;
    struct preemptors preemptors = {test->job->qos_ptr, NULL};
    assoc_mgr_lock_t locks = {.qos = READ_LOCK};

    if (!cluster->has_owners || !cluster->snug_preempts || !preemptors.of)
        return NULL;
    assoc_mgr_lock(&locks);
    if (assoc_mgr_qos_list)
        list_for_each(assoc_mgr_qos_list, add_if_preemptor, &preemptors);
    assoc_mgr_unlock(&locks);

    const snug_bits *const nodes =
        snug_if_some_of(cluster, preemptors.nodes, test->offered)
            ? snug_bits_clone(&test->arena, preemptors.nodes, cluster->node_count)
            : NULL;

    free(preemptors.nodes);
    return nodes;
}

static snug_bits *copy_nodes(struct job_test *test, bitstr_t *nodes)
{
    return nodes ? bits_of_bitmap(&test->arena, state.cluster->node_count, nodes) : NULL;
}

static void describe_job(struct job_test *test, time_t now)
{
    const job_record_t *const job = test->job;
    const slurmdb_qos_rec_t *const qos = job->qos_ptr;
    const uint16_t consumables = consumables_in(job->part_ptr);
    struct user_options options;
    const struct snug_settings settings = settings_of_job(job, &options);

    test->query.job = (struct snug_pending_job){
        .id = job->job_id,
        .user = job->user_id,
        .partition = job->part_ptr,
        .preemptor = qos_may_preempt(qos)
                         ? snug_cluster_nodes_of_preemptor(state.cluster, qos->name)
                         : (struct snug_preemptor_nodes){0},
        .settings = settings,
        .shape = shape_in_call(&test->call, &options, settings.layout),
        .min_cpus = job->details->min_cpus,
        .asked_cap = options.jobs_per_node,
        .own_jobs_per_node = options.own_jobs_per_node,
        .most_cpus_on_node = most_cpus_on_a_node(job->part_ptr),
        /* Slurm sets it when a job becomes eligible, so a hold or a dependency is not waiting. */
        .eligible_since = job->details->begin_time ? job->details->begin_time : now,
        .time_limit = time_limit_of(job),
        .patience_since = patience_since(job),
        .victims_overdue_at =
            job->details->preempt_start_time + slurm_conf.kill_wait + slurm_conf.msg_timeout,
        .required_nodes = copy_nodes(test, job->details->req_node_bitmap),
        .displaceable_on = find_displaceable_nodes(test),
        .limits_its_nodes = requested_max_nodes(job),
        .has_memory_scheduled = consumables & CR_MEMORY,
        .takes_whole_sockets = consumables & CR_SOCKET,
        .may_share_cores = may_share_cores(job),
        .has_foreign_topology = state.has_foreign_topology || has_own_topology(job->part_ptr),
        .nodes_power_down = nodes_power_down(),
        .has_idle_partition = partition_is_idle(job->part_ptr, job),
        .fills_sockets_in_turn = slurm_conf.select_type_param & CR_CORE_DEFAULT_DIST_BLOCK,
    };
    read_wanted_gres(test);
}

void job_test_open(struct job_test *test, const struct job_test_call *call)
{
    job_record_t *const job = call->job;
    const struct window window = window_asked_about(call);

    *test = (struct job_test){
        .call = *call,
        .job = job,
        .reserved = reserved_cores(call),
        .refusal = SLURM_ERROR,
    };
    test->offered = copy_nodes(test, call->nodes);
    test->backend = backend_for(test);
    test->query = (struct snug_query){
        .cluster = state.cluster,
        .backend = &test->backend,
        .context = test,
        .arena = &test->arena,
        .question =
            {
                .purpose = call->mode == SELECT_MODE_RUN_NOW ? SNUG_TO_START
                           : job->bit_flags & TEST_NOW_ONLY  ? SNUG_TO_TEST_NOW
                                                             : SNUG_TO_ESTIMATE,
                .now = time(NULL),
                .earliest = window.start,
                .latest = window.end ? window.end : SNUG_NEVER,
                .offered = test->offered,
                .has_candidates = call->candidates,
                .prefers_busy_nodes = state.backfill_prefers_busy_nodes,
                .has_soft_time_limits = state.has_soft_time_limits,
            },
    };
    describe_job(test, test->query.question.now);
}
