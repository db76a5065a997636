/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/bill.h"

#include "common/minmax.h"

bool snug_bill_exceeds(struct snug_bill bill, struct snug_bill other)
{
    return bill.cpus > other.cpus || bill.memory > other.memory || bill.gres > other.gres;
}

void snug_node_kind_narrow(struct snug_node_kind *kind, struct snug_node_kind node)
{
    if (kind->threads != node.threads)
        kind->threads = 0;
    if (kind->cores_per_unit != node.cores_per_unit)
        kind->cores_per_unit = 0;
    if (kind->memory != node.memory)
        kind->memory = 0;
}

struct snug_bill snug_least_bill(const struct snug_job_shape *shape, struct snug_node_kind kind,
                                 uint32_t fewest_nodes)
{
    const struct snug_demand *const demand = &shape->demand;
    const uint32_t threads = snug_max(kind.threads, 1);
    const uint32_t unit = snug_max(kind.cores_per_unit, 1);
    const uint32_t units =
        snug_divide_up(snug_cores_for(demand, shape->request.tasks, threads), unit);
    const uint64_t cores = (uint64_t)snug_max(units, fewest_nodes) * unit;
    const uint64_t per_node = demand->all_memory ? kind.memory : demand->memory_per_node;
    const uint64_t gres = demand->gres_per_job    ? demand->gres_per_job
                          : demand->gres_per_node ? demand->gres_per_node * fewest_nodes
                                                  : demand->gres_per_task * shape->request.tasks;

    return (struct snug_bill){
        .cpus = cores * threads,
        .gres = gres,
        .memory = per_node * fewest_nodes + demand->memory_per_gres * gres +
                  demand->memory_per_cpu * cores * snug_cpus_per_core(demand, threads),
    };
}
