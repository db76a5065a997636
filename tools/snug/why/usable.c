/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/why/usable.h"

#include <string.h>

#include "common/array.h"
#include "common/request_text.h"

enum verdict { CLOSED, OPEN, IN_DOUBT };

bool snapshot_load(struct snapshot *snapshot, const struct controller *controller)
{
    const char *const gres = controller->slurm->gres_plugins;
    /* Only the jobs tell which cores are kept for suspended ones, and all the GPUs that are shared.
     */
    const bool needs_jobs = controller_has_snug_preemption(controller) ||
                            (gres && (strstr(gres, "shard") || strstr(gres, "mps")));
    struct snug_error ignored;

    if (!snapshot->has_asked)
        snapshot->is_known = (needs_jobs ? loads_measure : loads_measure_nodes)(
                                 controller, &snapshot->loads, &ignored) &&
                             slurm_load_reservations(0, &snapshot->reservations) == SLURM_SUCCESS;
    snapshot->has_asked = true;
    return snapshot->is_known;
}

void snapshot_release(struct snapshot *snapshot)
{
    loads_release(&snapshot->loads);
    slurm_free_reservation_info_msg(snapshot->reservations);
}

/* Gives those of the nodes that are not closed this verdict. Returns how many the ranges have. */
static uint32_t mark(enum verdict *nodes, size_t count, const int32_t *ranges, enum verdict verdict)
{
    uint32_t named = 0;

    for (const int32_t *range = ranges; client_is_range(range); range += 2) {
        for (size_t node = (size_t)range[0]; node <= (size_t)range[1] && node < count; node++) {
            nodes[node] = nodes[node] == CLOSED ? CLOSED : verdict;
            named++;
        }
    }
    return named;
}

static bool is_among(const int32_t *ranges, size_t node)
{
    for (const int32_t *range = ranges; client_is_range(range); range += 2) {
        if ((size_t)range[0] <= node && node <= (size_t)range[1])
            return true;
    }
    return false;
}

static void close_all_but(enum verdict *nodes, size_t count, const int32_t *ranges)
{
    for (size_t node = 0; node < count; node++)
        nodes[node] = nodes[node] != CLOSED && is_among(ranges, node) ? nodes[node] : CLOSED;
}

static bool is_of_some_cores(const struct loads *loads, const reserve_info_t *reservation)
{
    uint64_t cores = 0;

    for (size_t i = 0; i < loads->count; i++) {
        const node_info_t *const node = loads->nodes[i].node;

        cores += is_among(reservation->node_inx, i) ? node->cpus_efctv / cpus_of_core(node) : 0;
    }
    return reservation->core_spec_cnt || reservation->core_cnt < cores;
}

/* A reservation of cores, or one that jobs may leave or be drawn into, leaves its nodes in doubt.
 */
static void heed_reservations(const struct snapshot *snapshot, const job_info_t *job,
                              enum verdict *nodes)
{
    const size_t count = snapshot->loads.count;
    const time_t now = time(NULL);
    bool knows_own = !job->resv_name;

    for (size_t node = 0; node < count; node++) {
        /* Under PrivateData the list lacks those of other users. */
        if (nodes[node] == OPEN && (snapshot->loads.nodes[node].node->node_state & NODE_STATE_RES))
            nodes[node] = IN_DOUBT;
    }
    for (uint32_t i = 0; i < snapshot->reservations->record_count; i++) {
        const reserve_info_t *const reservation = &snapshot->reservations->reservation_array[i];
        const bool is_own = job->resv_name && strcmp(job->resv_name, reservation->name) == 0;
        const uint64_t loose =
            is_own ? RESERVE_FLAG_FLEX | RESERVE_FLAG_ANY_NODES : RESERVE_FLAG_MAGNETIC;

        if (reservation->start_time > now || reservation->end_time <= now)
            continue;
        if (is_of_some_cores(&snapshot->loads, reservation) || (reservation->flags & loose)) {
            mark(nodes, count, reservation->node_inx, IN_DOUBT);
            continue;
        }
        if (is_own)
            close_all_but(nodes, count, reservation->node_inx);
        if (is_own || !job->resv_name)
            mark(nodes, count, reservation->node_inx, is_own ? OPEN : CLOSED);
        knows_own |= is_own;
    }
    if (!knows_own)
        close_all_but(nodes, count, NULL);
}

static bool has_each_gres(const node_info_t *node, const char *wanted)
{
    for (struct gres_item item; gres_next(&wanted, &item);) {
        if (item.count && !gres_count(node->gres, item.name, item.type))
            return false;
    }
    return true;
}

static bool is_at_least(uint32_t count, uint16_t wanted)
{
    return wanted >= NO_VAL16 || count >= wanted;
}

static bool suits(const struct node_load *load, const job_info_t *job)
{
    const node_info_t *const node = load->node;

    return load->name && takes_jobs(load) &&
           (node->owner == NO_VAL || node->owner == job->user_id) &&
           (!node->mcs_label || (job->mcs_label && strcmp(node->mcs_label, job->mcs_label) == 0)) &&
           node->tmp_disk >= job->pn_min_tmp_disk &&
           is_at_least(node->sockets, job->sockets_per_node) &&
           is_at_least(node->cores, job->cores_per_socket) &&
           is_at_least(node->threads, job->threads_per_core) &&
           snug_meets_constraint(node->features, job->features) &&
           has_each_gres(node, job->tres_per_node);
}

static bool is_plain_constraint(const char *constraint)
{
    return !constraint ||
           (!strpbrk(constraint, "[(*") && strlen(constraint) <= SNUG_LONGEST_CONSTRAINT);
}

struct node_list usable_nodes(const struct snapshot *snapshot, const job_info_t *job,
                              const struct need *need, const partition_info_t *partition)
{
    const struct loads *const loads = &snapshot->loads;
    enum verdict *const nodes = snug_allocate(loads->count, sizeof(*nodes));
    bool is_in_doubt = !is_plain_constraint(job->features);
    struct node_list usable = {0};

    for (size_t i = 0; i < loads->count; i++) {
        if (is_in_partition(loads, &loads->nodes[i], partition) && suits(&loads->nodes[i], job))
            nodes[i] = OPEN;
    }
    mark(nodes, loads->count, job->exc_node_inx, CLOSED);
    if (mark(nodes, loads->count, job->req_node_inx, OPEN) >= need->max_nodes)
        close_all_but(nodes, loads->count, job->req_node_inx);
    heed_reservations(snapshot, job, nodes);
    for (size_t i = 0; i < loads->count; i++) {
        if (nodes[i] == OPEN)
            SNUG_APPEND(usable, &loads->nodes[i]);
        is_in_doubt |= nodes[i] == IN_DOUBT;
    }
    free(nodes);
    usable.count = is_in_doubt ? 0 : usable.count;
    return usable;
}
