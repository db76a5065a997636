/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/hardware.h"

#include "common/minmax.h"
#include "common/place/locality.h"
#include "common/place/supply.h"
#include "common/rules/cap.h"

uint32_t list_gpus_of(const struct model *model, uint32_t node,
                      struct snug_gpu gpus[SNUG_MOST_GPUS])
{
    const struct snug_node_facts *const facts = &model->cluster->nodes[node].facts;
    const uint32_t sockets = facts->core_count / facts->cores_per_socket;

    for (uint32_t gpu = 0; gpu < facts->idle.gpus; gpu++) {
        const uint32_t first = gpu * sockets / facts->idle.gpus * facts->cores_per_socket;

        gpus[gpu] = (struct snug_gpu){first, first + facts->cores_per_socket,
                                      !snug_bits_has(&model->busy_gpus[node], gpu)};
    }
    return facts->idle.gpus;
}

static uint32_t take_lowest(struct snug_core_supply *supply, uint32_t first, uint32_t count,
                            snug_bits *cores)
{
    const uint32_t end = first + supply->domain_cores[SNUG_SOCKET_LEVEL];
    uint32_t taken = 0;

    for (; taken < count && snug_bits_next(supply->free, supply->core_count, &first) && first < end;
         taken++) {
        snug_bits_put(supply->free, first, false);
        snug_bits_put(cores, first, true);
    }
    return taken;
}

/* Tasks of several cores fill the sockets in order. Single cores go round them. */
static void take_cores_as_slurm(struct snug_core_supply *supply, uint32_t count, uint32_t per_task,
                                snug_bits *cores)
{
    const uint32_t size = supply->domain_cores[SNUG_SOCKET_LEVEL];

    for (uint32_t first = 0; per_task > 1 && first < supply->core_count; first += size) {
        const uint32_t room = snug_bits_count_range(supply->free, first, first + size);

        count -= take_lowest(supply, first, snug_min(count, room - room % per_task), cores);
    }
    for (uint32_t first = 0; count; first = (first + size) % supply->core_count)
        count -= take_lowest(supply, first, size == supply->core_count ? count : 1, cores);
}

/* One on each socket where the job has cores, then more of those, then any. */
static snug_bits take_gpus(const struct snug_core_supply *supply, const struct snug_alloc *alloc)
{
    enum { ONE_A_SOCKET, BESIDE_CORES, ANY, ROUNDS };
    snug_bits taken = 0;

    for (int round = 0; round < ROUNDS; round++) {
        for (uint32_t i = 0, next_socket = 0; i < supply->gpu_count; i++) {
            const struct snug_gpu gpu = supply->gpus[i];

            if (!gpu.is_free || snug_bits_count(&taken, SNUG_MOST_GPUS) == alloc->gpus ||
                (round == ONE_A_SOCKET && gpu.first_core < next_socket) ||
                (round != ANY &&
                 !snug_bits_count_range(alloc->core_map, gpu.first_core, gpu.end_core)))
                continue;
            snug_bits_put(&taken, i, true);
            next_socket = gpu.end_core;
        }
    }
    return taken;
}

/* As the controller hides the lenders from cons_tres. */
static void free_lent_gpus(const struct snug_grant *grant, uint32_t node,
                           struct snug_core_supply *supply)
{
    const snug_bits in_use = snug_gpus_in_use(grant->query, grant->what_if, node).any;

    for (uint32_t gpu = 0; gpu < supply->gpu_count; gpu++)
        supply->gpus[gpu].is_free = !snug_bits_has(&in_use, gpu);
}

void take_cores_and_gpus(const struct snug_grant *grant, struct job *job, uint32_t place)
{
    struct snug_alloc *const alloc = &job->allocated->allocs[place];
    const uint32_t tasks = snug_max(job->tasks[place], 1);
    const struct snug_demand *const asked = &grant->query->job.shape.demand;
    const uint32_t threads = grant->query->cluster->nodes[alloc->node].facts.idle.threads;
    const struct snug_core_demand demand = {tasks, snug_cores_for(asked, tasks, threads),
                                            job->is->gpus_per_node};
    struct snug_core_supply supply;
    snug_core_map free_cores;

    snug_describe_cores(grant->query, grant->what_if, alloc->node, free_cores, &supply);
    if (grant->query->cluster->usage.nodes[alloc->node].jobs_needing_gpu_maps)
        free_lent_gpus(grant, alloc->node, &supply);
    /* cons_tres too looks for cores beside a job's GPUs first. */
    if (demand.gpus && demand.cores == alloc->cores)
        snug_choose_cores(&supply, demand, alloc->core_map);
    else
        take_cores_as_slurm(&supply, alloc->cores, snug_cores_for(asked, 1, threads),
                            alloc->core_map);
    if (!snug_fills_node(grant->query, alloc->node))
        snug_improve_cores(grant->query, grant->what_if,
                           &(struct snug_share){alloc->node, tasks, false}, demand.gpus,
                           alloc->core_map);
    job->split_tasks += snug_split_tasks(&supply, demand, alloc->core_map);
    if (alloc->gpus)
        alloc->gpu_map = take_gpus(&supply, alloc);
}
