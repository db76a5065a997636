/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/style.h"

enum snug_style snug_style_in(const struct snug_job_shape *shape, struct snug_surroundings around)
{
    const struct snug_demand *const demand = &shape->demand;
    /* Packing would leave some of its CPUs or GPUs without a task. */
    const bool counts_by_node =
        snug_sets_cpus_per_node(demand) ||
        (demand->gres_is_gpu && (demand->gres_per_node || demand->gres_per_job));
    const bool counts_nodes = shape->request.min_nodes > 1 || shape->prefers_most_nodes;

    if (shape->request.style != SNUG_STYLE_AUTO)
        return shape->request.style;
    if (counts_by_node || around.has_nodes_to_itself)
        return SNUG_STYLE_BALANCED;
    /* What an even split leaves free would not spare a later job the boot of a further node. */
    if (around.nodes_power_down)
        return SNUG_STYLE_PACK;
    return counts_nodes || around.is_idle ? SNUG_STYLE_BALANCED : SNUG_STYLE_AUTO;
}
