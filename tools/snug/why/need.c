/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/why/need.h"

#include <string.h>
#include <sys/param.h>

#include "common/minmax.h"

static uint32_t given16(uint16_t value)
{
    return value < NO_VAL16 ? value : 0;
}

static uint32_t given32(uint32_t value)
{
    return value < NO_VAL ? value : 0;
}

/* A job that asks for several types is taken to accept any. */
static void read_gpu_type(const job_info_t *job, struct need *need)
{
    const char *lists[] = {job->tres_per_job, job->tres_per_node, job->tres_per_socket,
                           job->tres_per_task};
    bool has_several = false;

    for (size_t i = 0; i < sizeof(lists) / sizeof(lists[0]); i++) {
        for (struct gres_item item; gres_next(&lists[i], &item);) {
            if (strcmp(item.name, "gpu") != 0 || !item.count)
                continue;
            has_several |= need->gpu.count && strcmp(item.type, need->gpu.type) != 0;
            need->gpu = item;
        }
    }
    if (has_several)
        *need->gpu.type = '\0';
}

static void read_gpus(const job_info_t *job, struct need *need)
{
    struct snug_demand *const demand = &need->demand;
    const uint64_t per_job = gres_count(job->tres_per_job, "gpu", "");

    demand->gres_per_task = gres_count(job->tres_per_task, "gpu", "");
    demand->gres_per_node =
        MAX(gres_count(job->tres_per_node, "gpu", ""), gres_count(job->tres_per_socket, "gpu", ""));
    need->total[RESOURCE_GPUS] = MAX(
        per_job, MAX(demand->gres_per_task * need->tasks, demand->gres_per_node * need->min_nodes));
    if (!need->total[RESOURCE_GPUS])
        return;
    read_gpu_type(job, need);
    demand->gres_is_gpu = true;
    /* A default of the site's shows here too, and yields to the job's own -c or --mem. */
    if (!(job->bitflags & JOB_CPUS_SET))
        demand->cpus_per_gres = (uint32_t)gres_count(job->cpus_per_tres, "gpu", "");
    if (!(job->bitflags & JOB_MEM_SET))
        demand->memory_per_gres = gres_count(job->mem_per_tres, "gpu", "");
}

static void read_memory(const slurm_conf_t *slurm, const job_info_t *job, struct need *need)
{
    struct snug_demand *const demand = &need->demand;
    const uint64_t megabytes = job->pn_min_memory & ~MEM_PER_CPU;
    /* A default can differ by partition, and one for each GPU shows only once Slurm has used it. */
    const bool is_in_doubt =
        !(job->bitflags & JOB_MEM_SET) &&
        (strchr(job->partition, ',') || (job->mem_per_tres && !demand->memory_per_gres));

    if (!client_schedules_memory(slurm) || is_in_doubt)
        demand->memory_per_gres = 0;
    else if (demand->memory_per_gres)
        need->total[RESOURCE_MEMORY] = demand->memory_per_gres * need->total[RESOURCE_GPUS];
    else if (!megabytes)
        demand->all_memory = true;
    else if (job->pn_min_memory & MEM_PER_CPU)
        need->total[RESOURCE_MEMORY] =
            (demand->memory_per_cpu = megabytes) * need->tasks * demand->cpus_per_task;
    else
        need->total[RESOURCE_MEMORY] = (demand->memory_per_node = megabytes) * need->min_nodes;
}

static void read_counts(const job_info_t *job, struct need *need)
{
    const struct snug_demand *const demand = &need->demand;
    const bool has_task_count = job->bitflags & JOB_NTASKS_SET;

    /* While a job waits, `num_nodes` is Slurm's guess. */
    need->min_nodes = snug_max(
        (uint32_t)snug_min64(gres_count(job->tres_req_str, "node", ""), job->num_nodes), 1);
    need->tasks = snug_max(has_task_count ? given32(job->num_tasks)
                                          : need->min_nodes * demand->tasks_per_node,
                           need->min_nodes);
    need->max_nodes = given32(job->max_nodes) ? job->max_nodes : UINT32_MAX;
    /* Without -n, GPUs or a CPU count for the whole job may add nodes. */
    if (!job->tres_per_job && (has_task_count || !given32(job->max_nodes)))
        need->max_nodes =
            snug_min(need->max_nodes,
                     snug_max(need->tasks, snug_divide_up(job->num_cpus, demand->cpus_per_task)));
    need->max_nodes = snug_max(need->max_nodes, need->min_nodes);
}

bool need_read(const slurm_conf_t *slurm, const job_info_t *job, struct need *need)
{
    struct snug_demand *const demand = &need->demand;

    *need = (struct need){
        .demand = {.cpus_per_task = snug_max(given16(job->cpus_per_task), 1),
                   .threads_per_core = given16(job->threads_per_core),
                   .tasks_per_node = given16(job->ntasks_per_node),
                   .cpus_per_node = given16(job->pn_min_cpus),
                   .whole_node = job->shared == JOB_SHARED_NONE,
                   .is_billed_by_thread = true},
    };
    read_counts(job, need);
    read_gpus(job, need);
    read_memory(slurm, job, need);

    const uint64_t for_tasks = (uint64_t)need->tasks * demand->cpus_per_task;
    /* Without a task count, `num_cpus` may be that of one node. */
    const bool is_overcommitted =
        job->num_cpus < (need->tasks > need->min_nodes ? for_tasks : demand->cpus_per_task);

    need->total[RESOURCE_CPUS] =
        MAX(for_tasks, MAX((uint64_t)demand->cpus_per_node * need->min_nodes,
                           demand->cpus_per_gres * need->total[RESOURCE_GPUS]));
    return !is_overcommitted && job->core_spec == NO_VAL16;
}
