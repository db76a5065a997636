/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/gres.h"

#include "common/minmax.h"
#include "common/place/supply.h"
#include "plugins/select/shared_gpus.h"

static uint64_t per_node(const job_record_t *job, const gres_job_state_t *wanted)
{
    const multi_core_data_t *const cores = job->details->mc_ptr;
    const uint16_t sockets = cores && cores->sockets_per_node != NO_VAL16
                                 ? (uint16_t)snug_max(cores->sockets_per_node, 1)
                                 : 1;

    return wanted->gres_per_node ? wanted->gres_per_node : wanted->gres_per_socket * sockets;
}

static int is_of_type(void *setting, void *type)
{
    return ((const job_defaults_t *)setting)->type == *(const uint16_t *)type;
}

/* DefCpuPerGPU or DefMemPerGPU, or 0. cons_tres puts them into a job only when it is asked. */
static uint64_t default_per_gpu(const job_record_t *job, uint16_t type)
{
    list_t *const levels[] = {job->part_ptr->job_defaults_list, slurm_conf.job_defaults_list};

    for (size_t i = 0; i < sizeof(levels) / sizeof(levels[0]); i++) {
        const job_defaults_t *const setting =
            levels[i] ? list_find_first(levels[i], is_of_type, &type) : NULL;

        if (setting)
            return setting->value;
    }
    return 0;
}

static void read_first_kind(struct job_test *test, const gres_state_t *gres)
{
    gres_job_state_t *const wanted = gres->gres_data;
    struct snug_job_shape *const shape = &test->query.job.shape;
    struct snug_demand *const demand = &shape->demand;
    const bool is_gpu = gres->plugin_id == any_gpu().id;
    const uint64_t memory = wanted->mem_per_gres || !is_gpu
                                ? wanted->mem_per_gres
                                : default_per_gpu(test->job, JOB_DEF_MEM_PER_GPU);

    test->first_gres = wanted;
    demand->gres_is_gpu = is_gpu;
    demand->gres_is_share = gres_id_shared(gres->config_flags);
    demand->gres_per_job = wanted->gres_per_task ? 0 : wanted->gres_per_job;
    demand->gres_per_node = per_node(test->job, wanted);
    demand->gres_per_task = wanted->gres_per_task;
    if (!demand->gres_per_node && shape->request.max_nodes == 1)
        demand->gres_per_node = demand->gres_per_job;
    demand->cpus_per_gres = wanted->cpus_per_gres;
    /* Slurm takes the default only for a job that gives no CPUs for its tasks. */
    if (is_gpu && !demand->cpus_per_gres && !(test->job->bit_flags & JOB_CPUS_SET))
        demand->cpus_per_gres = (uint16_t)default_per_gpu(test->job, JOB_DEF_CPU_PER_GPU);
    /* Memory that is asked for by the GPU replaces the default. */
    if (memory && !(test->job->bit_flags & JOB_MEM_SET)) {
        demand->all_memory = false;
        demand->memory_per_node = demand->memory_per_cpu = 0;
        demand->memory_per_gres = test->query.job.has_memory_scheduled ? memory : 0;
    }
}

static bool is_of_gpus(const gres_state_t *gres)
{
    return gres->plugin_id == any_gpu().id || gres_id_shared(gres->config_flags);
}

static void read_kind(struct job_test *test, const gres_state_t *gres)
{
    const gres_job_state_t *const wanted = gres->gres_data;
    struct snug_pending_job *const job = &test->query.job;

    job->wants_gpus |= is_of_gpus(gres);
    /* cons_tres finds the cores beside the GPU that snug leaves it. */
    if (gres_id_shared(gres->config_flags)) {
        job->shape.chose[SNUG_CHOSE_SHARED_GPUS] = job->shape.chose_cores = true;
        job->shape.option = job->shape.option ? job->shape.option : "--gres";
    }
    if (job->gres_kinds == SNUG_MOST_GRES_KINDS)
        return;
    if (job->gres_kinds == 0)
        read_first_kind(test, gres);
    else
        job->other_gres[job->gres_kinds - 1] =
            (struct snug_gres_demand){wanted->gres_per_job ? MAX(per_node(test->job, wanted), 1)
                                                           : per_node(test->job, wanted),
                                      wanted->gres_per_task};
    test->gres[job->gres_kinds++] =
        (struct gres_kind){gres->plugin_id, wanted->type_name ? wanted->type_id : 0};
}

static int read_if_gpu(void *gres, void *test)
{
    if (is_of_gpus(gres))
        read_kind(test, gres);
    return 0;
}

static int read_unless_gpu(void *gres, void *test)
{
    if (!is_of_gpus(gres))
        read_kind(test, gres);
    return 0;
}

void read_wanted_gres(struct job_test *test)
{
    if (!test->job->gres_list_req)
        return;
    list_for_each(test->job->gres_list_req, read_if_gpu, test);
    list_for_each(test->job->gres_list_req, read_unless_gpu, test);
}

bool wants_other_gres_beside_cores(const struct job_test *test, uint32_t node)
{
    for (uint32_t kind = 0; kind < test->query.job.gres_kinds; kind++) {
        const gres_node_state_t *const gres =
            gres_of_node(node_record_table_ptr[node], test->gres[kind]);

        for (int line = 0; gres && test->gres[kind].id != any_gpu().id && gres->topo_core_bitmap &&
                           line < gres->topo_cnt;
             line++) {
            if (gres->topo_core_bitmap[line] && bit_ffc(gres->topo_core_bitmap[line]) >= 0)
                return true;
        }
    }
    return false;
}

uint32_t list_gpus(const struct snug_query *query, uint32_t index,
                   struct snug_gpu gpus[SNUG_MOST_GPUS])
{
    const struct job_test *const test = query->context;
    const gres_node_state_t *const state = gres_of_node(node_record_table_ptr[index], any_gpu());
    const uint32_t type = query->job.shape.demand.gres_is_gpu ? test->gres[0].type : 0;
    const uint32_t core_count = query->cluster->nodes[index].facts.core_count;
    const uint64_t shared = query->cluster->usage.nodes[index].jobs_needing_gpu_maps
                                ? snug_gpus_in_use(query, snug_as_things_are(query), index).shared
                                : 0;
    uint32_t count = 0;

    if (!state || !state->gres_bit_alloc || !state->topo_gres_bitmap || !state->topo_core_bitmap)
        return 0;
    for (uint32_t gpu = 0; gpu < bit_size(state->gres_bit_alloc) && count < SNUG_MOST_GPUS; gpu++) {
        const int line = line_of_gpu(state, gpu);
        bitstr_t *const cores = line < 0 ? NULL : state->topo_core_bitmap[line];

        if (!cores || bit_ffs(cores) < 0 || bit_fls(cores) >= core_count)
            return 0;
        if (!type || state->topo_type_id[line] == type)
            gpus[count++] =
                (struct snug_gpu){(uint32_t)bit_ffs(cores), (uint32_t)bit_fls(cores) + 1,
                                  !bit_test(state->gres_bit_alloc, gpu) &&
                                      !(gpu < SNUG_MOST_GPUS && shared >> gpu & 1)};
    }
    return count;
}

static bool shares_gpus(void)
{
    return xstrcasestr(slurm_conf.gres_plugins, "shard") ||
           xstrcasestr(slurm_conf.gres_plugins, "mps");
}

/* A node that is powered down registers only after it has been given a job. */
static bool has_unregistered_gpus(const node_record_t *node)
{
    const gres_node_state_t *const state = gres_of_node(node, any_gpu());

    return state && state->gres_cnt_found == NO_VAL64 && !state->topo_cnt &&
           !IS_NODE_POWERED_DOWN(node) && !IS_NODE_POWERING_UP(node);
}

bool withhold_unregistered_gpus(struct job_test *test)
{
    const bool is_bound = test->job->bit_flags & GRES_ENFORCE_BIND;
    bool withholds = false;

    if (!test->query.job.wants_gpus || test->query.job.settings.mode != SNUG_MODE_ENFORCE ||
        test->call.mode != SELECT_MODE_RUN_NOW || (!is_bound && !shares_gpus()))
        return false;
    for (uint32_t node = 0; snug_bits_next(test->offered, test->query.cluster->node_count, &node);
         node++) {
        if (has_unregistered_gpus(node_record_table_ptr[node]) &&
            (is_bound || shared_gres_of(node))) {
            snug_bits_put(test->offered, node, false);
            withholds = true;
        }
    }
    return withholds;
}

uint64_t gres_chosen_on(const struct job_test *test, uint32_t node)
{
    const gres_job_state_t *const wanted = test->first_gres;

    return wanted && wanted->gres_cnt_node_select && node < wanted->total_node_cnt
               ? wanted->gres_cnt_node_select[node]
               : 0;
}
