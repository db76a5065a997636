/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a job's GPUs are dealt unevenly, an even split would crowd its tasks onto a few of them. */
#include "common/place/layout.h"

#include "common/minmax.h"

static uint64_t tasks_within(const struct snug_node *nodes, uint32_t count, uint32_t per_gpu)
{
    uint64_t tasks = 0;

    for (uint32_t i = 0; i < count; i++)
        tasks += snug_min64(nodes[i].room, (uint64_t)nodes[i].free_gres * per_gpu);
    return tasks;
}

bool snug_layout_follow_gpus(struct snug_layout *layout, const struct snug_node *nodes)
{
    uint32_t tasks = 0;
    uint32_t gpus = 0;
    uint32_t most_on_a_gpu = 0;

    for (uint32_t i = 0; i < layout->count; i++) {
        if (!nodes[i].free_gres || !nodes[i].room)
            return false;
        tasks += layout->shares[i].tasks;
        gpus += nodes[i].free_gres;
        most_on_a_gpu =
            snug_max(most_on_a_gpu, snug_divide_up(layout->shares[i].tasks, nodes[i].free_gres));
    }

    uint32_t per_gpu = 1;

    while (per_gpu < most_on_a_gpu && tasks_within(nodes, layout->count, per_gpu) < tasks)
        per_gpu++;
    /* Unless the job has as many tasks for each GPU, it takes a large gain to give up evenness. */
    if (per_gpu >= most_on_a_gpu || (tasks % gpus && 2 * per_gpu > most_on_a_gpu))
        return false;
    for (uint32_t i = 0; i < layout->count; i++) {
        layout->shares[i].tasks = snug_max((uint32_t)tasks_within(&nodes[i], 1, per_gpu - 1), 1);
        layout->shares[i].is_exact = true;
        tasks -= layout->shares[i].tasks;
    }
    for (uint32_t i = 0; i < layout->count; i++) {
        const uint32_t more = snug_min(
            (uint32_t)tasks_within(&nodes[i], 1, per_gpu) - layout->shares[i].tasks, tasks);

        layout->shares[i].tasks += more;
        tasks -= more;
    }
    return true;
}
