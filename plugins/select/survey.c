/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/survey.h"

#include "plugins/controller/report.h"
#include "plugins/select/books.h"

uint64_t scheduling_weight(const struct attempt *attempt, const node_record_t *node)
{
    /*
     * Only for a real start has Slurm just set sched_weight, which also knows of reboots and of
     * flexible reservations. Its lowest byte is cons_tres's scratch.
     */
    return attempt->call.mode == SELECT_MODE_RUN_NOW ? node->sched_weight >> 8
                                                     : configured_weight(node);
}

bool has_unwanted_gpus(const struct attempt *attempt, const node_record_t *node)
{
    return !attempt->wants_gpus && node->gres_list && count_gres(node, any_gpu(), false);
}

static struct snug_supply supply_of(const struct attempt *attempt, const node_record_t *node,
                                    enum survey survey)
{
    if (survey == SURVEY_IDLE_ROOM)
        return idle_supply(node, attempt->job->part_ptr, attempt->consumables, attempt->gres);
    /* cons_tres starts nothing on a node until its ending jobs are gone. */
    if (attempt->call.mode == SELECT_MODE_RUN_NOW && IS_NODE_COMPLETING(node))
        return (struct snug_supply){0};
    return free_supply(attempt, node);
}

bool plan_layout(const struct attempt *attempt, bitstr_t *nodes, enum survey survey,
                 struct snug_layout *layout)
{
    struct snug_node *described = xmalloc_nz((bit_set_count(nodes) + 1) * sizeof(*described));
    const bool is_ordered = survey == SURVEY_NOW;
    const node_record_t *node;
    size_t count = 0;

    for (int i = 0; (node = next_node_in(nodes, &i)); i++) {
        const struct snug_supply supply = supply_of(attempt, node, survey);
        const uint32_t room = snug_room(&attempt->shape.demand, &supply);

        if (!room)
            continue;
        described[count++] = (struct snug_node){
            .id = (uint32_t)i,
            .room = room,
            .free_cpus = supply.cores * supply.threads,
            .leaf = attempt->cluster->leaves[i],
            .weight = is_ordered ? scheduling_weight(attempt, node) : 0,
            .is_empty = supply.cores == supply.all_cores,
            .has_unwanted_gpus = is_ordered && has_unwanted_gpus(attempt, node),
        };
    }

    const struct snug_request request = snug_request_among(&attempt->shape, described, count);
    const enum snug_outcome outcome = snug_layout_plan(
        &request, described, count, is_ordered ? attempt->cluster->tree : NULL, layout);

    if (outcome == SNUG_OUT_OF_MEMORY)
        log_internal_error(attempt->job, "out of memory for a layout");
    xfree(described);
    return outcome == SNUG_FITS;
}

uint32_t nodes_needed(const struct attempt *attempt, bitstr_t *nodes, enum survey survey)
{
    struct snug_layout layout;

    plan_layout(attempt, nodes, survey, &layout);

    const uint32_t count = layout.count;

    snug_layout_release(&layout);
    return count;
}

bitstr_t *eligible_nodes(const struct attempt *attempt)
{
    job_record_t *const job = attempt->job;
    const slurmctld_resv_t *const reservation = job->resv_ptr;
    bitstr_t *const nodes = bit_copy(job->part_ptr->node_bitmap);
    bitstr_t *unwanted = NULL;
    const node_record_t *node;

    bit_and(nodes, up_node_bitmap);
    if (reservation && reservation->node_bitmap && reservation->node_cnt &&
        !(reservation->flags & RESERVE_FLAG_FLEX))
        bit_and(nodes, reservation->node_bitmap);
    /* Not exc_node_bitmap, to which backfill adds the nodes that it keeps for other jobs. */
    if (job->details->exc_nodes && *job->details->exc_nodes) {
        names_to_nodes(job->details->exc_nodes, &unwanted);
        if (unwanted)
            bit_and_not(nodes, unwanted);
        FREE_NULL_BITMAP(unwanted);
    }
    job_req_node_filter(job, nodes, true);
    for (int i = 0; (node = next_node_in(nodes, &i)); i++) {
        if (IS_NODE_DRAIN(node))
            bit_clear(nodes, i);
    }
    return nodes;
}
