/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/controller/job_view.h"

#include <string.h>

#include "common/minmax.h"
#include "plugins/controller/node_view.h"
#include "plugins/controller/policy.h"

static bool take16(uint32_t *field, uint16_t value)
{
    if (value != NO_VAL16)
        *field = value == INFINITE16 ? 0 : value;
    return value != NO_VAL16;
}

static bool take32(uint32_t *field, uint32_t value)
{
    if (value != NO_VAL)
        *field = value == INFINITE ? 0 : value;
    return value != NO_VAL;
}

static bool take_text(const char **field, const char *value)
{
    if (value)
        *field = *value ? value : NULL;
    return value != NULL;
}

struct job_view view_of_record(const job_record_t *job)
{
    const job_details_t *const details = job->details;
    const multi_core_data_t *const cores = details->mc_ptr;
    struct job_view view = {
        .overcommit = details->overcommit,
        .whole_nodes = takes_whole_nodes(details) || details->core_spec != NO_VAL16,
        .spreads = job->bit_flags & SPREAD_JOB,
        .uses_min_nodes = job->bit_flags & USE_MIN_NODES,
        .lists_node_counts = lists_node_counts(details),
        .lacks_task_count = !(job->bit_flags & JOB_NTASKS_SET),
        .has_memory = true,
        .memory = details->pn_min_memory,
    };

    /* Not num_tasks: cons_tres allocates by the CPU count, and an update can change just one. */
    take32(&view.cpus, details->min_cpus);
    take32(&view.recorded_tasks, details->num_tasks);
    take32(&view.min_nodes, details->min_nodes);
    take32(&view.max_nodes, requested_max_nodes(job));
    take16(&view.cpus_per_task, details->cpus_per_task);
    take32(&view.cpus_per_node, details->pn_min_cpus);
    take16(&view.tasks_per_node, details->ntasks_per_node);
    take16(&view.tasks_per_gpu, details->ntasks_per_tres);
    take32(&view.distribution, details->task_dist);
    take32(&view.switches, job->req_switch);
    take16(&view.contiguous, details->contiguous);
    take_text(&view.required_nodes, details->req_nodes);
    take_text(&view.features, details->features_use ? details->features_use : details->features);
    take_text(&view.gres_per_node, job->tres_per_node);
    take_text(&view.gres_per_socket, job->tres_per_socket);
    if (cores) {
        take16(&view.tasks_per_socket, cores->ntasks_per_socket);
        take16(&view.tasks_per_core, cores->ntasks_per_core);
        take16(&view.sockets_per_node, cores->sockets_per_node);
        take16(&view.cores_per_socket, cores->cores_per_socket);
        take16(&view.threads_per_core, cores->threads_per_core);
        view.any_tasks_per_core = cores->ntasks_per_core == INFINITE16;
    }
    return view;
}

bool view_apply(struct job_view *view, const job_desc_msg_t *request)
{
    bool given = request->shared != NO_VAL16 || request->pn_min_memory != NO_VAL64;

    /* Either count sets the job's size anew. */
    if (request->num_tasks != NO_VAL || request->min_cpus != NO_VAL)
        view->tasks = view->cpus = view->recorded_tasks = 0;
    given |= take32(&view->tasks, request->num_tasks);
    given |= take32(&view->cpus, request->min_cpus);
    given |= take32(&view->min_nodes, request->min_nodes);
    given |= take32(&view->max_nodes, request->max_nodes);
    given |= take16(&view->cpus_per_task, request->cpus_per_task);
    given |= take16(&view->cpus_per_node, request->pn_min_cpus);
    given |= take16(&view->tasks_per_node, request->ntasks_per_node);
    given |= take16(&view->tasks_per_socket, request->ntasks_per_socket);
    given |= take16(&view->tasks_per_core, request->ntasks_per_core);
    given |= take16(&view->tasks_per_gpu, request->ntasks_per_tres);
    given |= take16(&view->sockets_per_node, request->sockets_per_node);
    given |= take16(&view->cores_per_socket, request->cores_per_socket);
    given |= take16(&view->threads_per_core, request->threads_per_core);
    given |= take32(&view->distribution, request->task_dist);
    given |= take32(&view->switches, request->req_switch);
    given |= take16(&view->contiguous, request->contiguous);
    given |= take_text(&view->required_nodes, request->req_nodes);
    given |= take_text(&view->features, request->features);
    given |= take_text(&view->gres_per_node, request->tres_per_node);
    given |= take_text(&view->gres_per_socket, request->tres_per_socket);
    if (request->ntasks_per_core != NO_VAL16)
        view->any_tasks_per_core = request->ntasks_per_core == INFINITE16;
    if (request->overcommit != NO_VAL8)
        view->overcommit = request->overcommit;
    if (request->shared != NO_VAL16)
        view->whole_nodes = request->shared == JOB_SHARED_NONE;
    view->whole_nodes |= request->core_spec != NO_VAL16;
    view->spreads |= (request->bitflags & SPREAD_JOB) != 0;
    view->uses_min_nodes |= (request->bitflags & USE_MIN_NODES) != 0;
    if (request->pn_min_memory != NO_VAL64) {
        view->has_memory = true;
        view->memory = request->pn_min_memory;
    }
    return given;
}

bool shares_cores(const part_record_t *partition)
{
    return (partition->max_share & ~SHARED_FORCE) > 1;
}

bool may_share_cores(const job_record_t *job)
{
    return (job->part_ptr && shares_cores(job->part_ptr)) ||
           (slurm_conf.preempt_mode & PREEMPT_MODE_GANG);
}

uint16_t consumables_in(const part_record_t *partition)
{
    const uint16_t cluster = slurm_conf.select_type_param;

    if (!partition->cr_type || !(cluster & (CR_SOCKET | CR_CORE)))
        return cluster;
    return (cluster & ~(CR_SOCKET | CR_CORE | CR_MEMORY)) | partition->cr_type;
}

static struct snug_demand demand_of(const struct job_view *view, const part_record_t *partition)
{
    const uint64_t by_default =
        partition->def_mem_per_cpu ? partition->def_mem_per_cpu : slurm_conf.def_mem_per_cpu;
    const uint64_t memory = view->has_memory ? view->memory : by_default;
    struct snug_demand demand = {
        .cpus_per_task = snug_max(view->cpus_per_task, 1),
        .threads_per_core = view->threads_per_core,
        .cpus_per_node = view->cpus_per_node,
        .tasks_per_socket = view->tasks_per_socket,
        .whole_node = view->whole_nodes || partition->max_share == 0,
        .is_billed_by_thread = !(consumables_in(partition) & (CR_CORE | CR_SOCKET)),
        .all_memory = (memory & ~MEM_PER_CPU) == 0,
        .memory_per_cpu = memory & MEM_PER_CPU ? memory & ~MEM_PER_CPU : 0,
        .memory_per_node = memory & MEM_PER_CPU ? 0 : memory,
    };
    const bool one_a_core =
        (consumables_in(partition) & CR_ONE_TASK_PER_CORE) && !view->any_tasks_per_core;
    const uint32_t for_tasks =
        view->tasks_per_core ? view->tasks_per_core * demand.cpus_per_task : one_a_core;

    if (for_tasks && (!demand.threads_per_core || for_tasks < demand.threads_per_core))
        demand.threads_per_core = for_tasks;
    if (!view->overcommit)
        demand.tasks_per_node = view->tasks_per_node;
    return demand;
}

/* As in "[a*2&b*1]", for which Slurm asks the select plugin several times over. */
static bool counts_nodes_by_feature(const char *features)
{
    return features && (strchr(features, '*') || (strchr(features, '[') && strchr(features, '&')));
}

/* block and cyclic only order the ranks. */
static bool distribution_sets_counts(uint32_t distribution)
{
    const uint32_t base = distribution & SLURM_DIST_STATE_BASE;

    return base == SLURM_DIST_PLANE || base == SLURM_DIST_ARBITRARY ||
           (distribution & SLURM_DIST_STATE_FLAGS);
}

/* --hint=memory_bound asks for a core on each socket. */
static bool places_cores(const struct job_view *view)
{
    const uint32_t within_node = SLURM_DIST_STATE_BASE & ~(uint32_t)SLURM_DIST_NODEMASK;

    return view->tasks_per_socket || view->sockets_per_node || view->cores_per_socket ||
           view->gres_per_socket || view->overcommit || (view->distribution & within_node) ||
           (view->distribution & SLURM_DIST_STATE_BASE) == SLURM_DIST_PLANE;
}

/* An update can leave too few CPUs for whole tasks, or too few tasks for the nodes. */
static bool has_conflicting_counts(const struct job_view *view, const struct snug_job_shape *shape)
{
    const uint32_t tasks = view->recorded_tasks;

    return (view->cpus &&
            view->cpus < (uint64_t)snug_max(tasks, 1) * shape->demand.cpus_per_task) ||
           (view->lacks_task_count && !view->tasks && view->cpus % shape->demand.cpus_per_task) ||
           (tasks && tasks < shape->request.tasks && shape->prefers_most_nodes &&
            tasks < view->max_nodes);
}

/* After `scontrol update NumCPUs=` on a job without -n, srun starts one task on each node. */
static bool has_task_for_each_node(const struct job_view *view, const struct snug_job_shape *shape)
{
    return view->lacks_task_count && !view->tasks && !view->tasks_per_node &&
           view->cpus_per_node <= shape->demand.cpus_per_task &&
           view->min_nodes != view->max_nodes &&
           shape->request.tasks > snug_max(view->recorded_tasks, snug_max(view->min_nodes, 1));
}

static void choose_if(bool is_chosen, enum snug_choice choice, const char *option,
                      struct snug_job_shape *shape)
{
    shape->chose[choice] |= is_chosen;
    if (is_chosen && !shape->option)
        shape->option = option;
}

/* In the order of enum snug_choice. */
static void find_choices(const struct job_view *view, const part_record_t *partition,
                         bool is_serial, struct snug_job_shape *shape)
{
    const char *const unmodelled = unmodelled_setting();

    choose_if(view->tasks_per_socket, SNUG_CHOSE_PER_SOCKET_COUNT, "--ntasks-per-socket", shape);
    choose_if(view->tasks_per_gpu, SNUG_CHOSE_PER_SOCKET_COUNT, "--ntasks-per-gpu", shape);
    choose_if(view->cores_per_socket > 1, SNUG_CHOSE_PER_SOCKET_COUNT, "--cores-per-socket", shape);
    choose_if(view->sockets_per_node > 1 && !view->gres_per_socket, SNUG_CHOSE_PER_SOCKET_COUNT,
              "--sockets-per-node", shape);
    choose_if(view->required_nodes, SNUG_CHOSE_NODES, "--nodelist", shape);
    choose_if(view->lists_node_counts, SNUG_CHOSE_NODES, "--nodes", shape);
    choose_if(counts_nodes_by_feature(view->features), SNUG_CHOSE_NODES, "--constraint", shape);
    choose_if(distribution_sets_counts(view->distribution), SNUG_CHOSE_DISTRIBUTION,
              "--distribution", shape);
    choose_if(view->overcommit, SNUG_CHOSE_OVERCOMMIT, "--overcommit", shape);
    choose_if(view->spreads, SNUG_CHOSE_SPREAD, "--spread-job", shape);
    choose_if(shape->demand.whole_node, SNUG_CHOSE_WHOLE_NODES,
              partition->max_share == 0 ? "OverSubscribe=EXCLUSIVE" : "--exclusive", shape);
    choose_if(view->contiguous, SNUG_CHOSE_NEIGHBOURS, "--contiguous", shape);
    choose_if(view->switches, SNUG_CHOSE_NEIGHBOURS, "--switches", shape);
    choose_if((partition->flags & PART_FLAG_LLN) || (consumables_in(partition) & CR_LLN),
              SNUG_CHOSE_LEAST_LOADED, "LLN", shape);
    choose_if(is_serial && xstrcasestr(slurm_conf.sched_params, "pack_serial_at_end"),
              SNUG_CHOSE_SERIAL_AT_END, "pack_serial_at_end", shape);
    choose_if(most_cpus_on_a_socket(partition), SNUG_CHOSE_CPU_LIMIT, "MaxCPUsPerSocket", shape);

    /* Slurm then counts some of the threads that the job leaves idle against the limit, and some
     * not. */
    choose_if(most_cpus_on_a_node(partition) && shape->demand.threads_per_core,
              SNUG_CHOSE_CPU_LIMIT, "MaxCPUsPerNode", shape);
    choose_if(unmodelled, SNUG_CHOSE_UNMODELLED_SETTING, unmodelled, shape);
    choose_if(has_conflicting_counts(view, shape) || has_task_for_each_node(view, shape),
              SNUG_CHOSE_CONFLICTING_COUNTS, "--ntasks", shape);
}

struct snug_job_shape shape_of(const struct job_view *view, const part_record_t *partition,
                               enum snug_style style)
{
    struct snug_job_shape shape = {.demand = demand_of(view, partition)};
    const uint32_t per_task = shape.demand.cpus_per_task;
    const uint32_t tasks = snug_max(view->tasks, snug_divide_up(view->cpus, per_task));

    shape.request = (struct snug_request){
        .tasks = snug_max(view->overcommit ? 1 : tasks, snug_max(view->min_nodes, 1)),
        .min_nodes = view->min_nodes,
        .max_nodes = view->max_nodes,
        .style = style,
    };
    shape.prefers_most_nodes = view->max_nodes > view->min_nodes && !view->uses_min_nodes;
    /* More CPUs than its tasks need, as after an update, give a job no more nodes than tasks. */
    if (!view->lacks_task_count && view->recorded_tasks && view->recorded_tasks < tasks &&
        (!view->max_nodes || view->max_nodes > view->recorded_tasks))
        shape.request.max_nodes = snug_max(view->recorded_tasks, view->min_nodes);
    find_choices(view, partition, tasks <= 1 && per_task == 1, &shape);
    shape.chose_cores = places_cores(view) || shape.chose[SNUG_CHOSE_CPU_LIMIT] ||
                        shape.chose[SNUG_CHOSE_UNMODELLED_SETTING];
    return shape;
}
