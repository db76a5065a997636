/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/survey.h"

#include "common/names.h"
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
            .cpus_per_core = (uint16_t)snug_cpus_per_core(&attempt->shape.demand, supply.threads),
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

struct snug_node_kind kind_of_nodes(const struct attempt *attempt, bitstr_t *nodes)
{
    struct snug_node_kind kind = {0};
    const node_record_t *node;
    bool is_first = true;

    for (int i = 0; (node = next_node_in(nodes, &i)); i++) {
        const struct snug_node_kind own = {
            .threads = attempt->consumables & CR_CPU ? 1 : node->tpc,
            .cores_per_unit = attempt->consumables & CR_SOCKET ? node->cores : 1,
            .memory = node->real_memory - node->mem_spec_limit,
        };

        if (is_first)
            kind = own;
        is_first = false;
        snug_node_kind_narrow(&kind, own);
    }
    return kind;
}

/*
 * Backfill adds the nodes that it keeps for other jobs to exc_node_bitmap, so the text is better.
 * But Slurm sets it no limit, and it would be expanded on every pass.
 */
static void clear_excluded_nodes(const job_details_t *details, bitstr_t *nodes)
{
    const uint32_t most_names = 2 * (uint32_t)node_record_count;
    const size_t most_bytes = 64 * (size_t)most_names;
    bitstr_t *named = NULL;

    if (!details->exc_nodes || !*details->exc_nodes)
        return;
    if (strnlen(details->exc_nodes, most_bytes) < most_bytes &&
        snug_hosts_within(details->exc_nodes, most_names))
        names_to_nodes(details->exc_nodes, &named);
    if (named || details->exc_node_bitmap)
        bit_and_not(nodes, named ? named : details->exc_node_bitmap);
    FREE_NULL_BITMAP(named);
}

bitstr_t *eligible_nodes(const struct attempt *attempt)
{
    job_record_t *const job = attempt->job;
    const slurmctld_resv_t *const reservation = job->resv_ptr;
    bitstr_t *const nodes = bit_copy(job->part_ptr->node_bitmap);
    const node_record_t *node;

    bit_and(nodes, up_node_bitmap);
    if (reservation && reservation->node_bitmap && reservation->node_cnt &&
        !(reservation->flags & RESERVE_FLAG_FLEX))
        bit_and(nodes, reservation->node_bitmap);
    clear_excluded_nodes(job->details, nodes);
    job_req_node_filter(job, nodes, true);
    for (int i = 0; (node = next_node_in(nodes, &i)); i++) {
        if (IS_NODE_DRAIN(node))
            bit_clear(nodes, i);
    }
    return nodes;
}
