/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/books.h"

#include "common/minmax.h"

/* The maps of busy cores: cons_tres keeps one for each partition, and more if it oversubscribes. */
struct usage {
    uint32_t maps;
    uint32_t cores;
    uint32_t partitions_cores;
};

/* Clears the busy cores in `free_cores`, if that is given. */
static struct usage read_usage(const part_record_t *partition, uint32_t node, bitstr_t *free_cores)
{
    struct usage usage = {0};

    /* Here and not once a decision, which may take victims out of the books and put them back. */
    update_core_books();
    for (const part_res_record_t *books = select_part_record; books; books = books->next) {
        for (uint16_t row = 0; books->row && row < books->num_rows; row++) {
            bitstr_t *const busy =
                books->row[row].row_bitmap ? books->row[row].row_bitmap[node] : NULL;
            const uint32_t cores = busy ? (uint32_t)bit_set_count(busy) : 0;

            if (!cores)
                continue;
            usage.maps++;
            usage.cores += cores;
            usage.partitions_cores += books->part_ptr == partition ? cores : 0;
            if (free_cores)
                bit_and_not(free_cores, busy);
        }
    }
    return usage;
}

static void keep_whole_sockets(const node_record_t *node, bitstr_t *cores)
{
    for (int first = 0; first < node->tot_cores; first += node->cores) {
        if (bit_set_count_range(cores, first, first + node->cores) < node->cores)
            bit_nclear(cores, first, first + node->cores - 1);
    }
}

bitstr_t *free_core_map(const struct attempt *attempt, const node_record_t *node)
{
    bitstr_t *const cores = bit_alloc(node->tot_cores);

    bit_set_all(cores);
    read_usage(attempt->job->part_ptr, node->index, cores);
    if (attempt->excluded && attempt->excluded[node->index])
        bit_and_not(cores, attempt->excluded[node->index]);
    if (node->node_spec_bitmap)
        bit_and(cores, node->node_spec_bitmap);
    if (!attempt->wants_gpus && cores_open_to_cpu_jobs(node))
        bit_and(cores, cores_open_to_cpu_jobs(node));
    if (attempt->consumables & CR_SOCKET)
        keep_whole_sockets(node, cores);
    return cores;
}

static bool needs_a_map(const struct attempt *attempt, const node_record_t *node,
                        const struct usage *usage)
{
    return usage->maps > 1 || (attempt->excluded && attempt->excluded[node->index]) ||
           node->node_spec_bitmap || cores_open_to_cpu_jobs(node) ||
           (attempt->consumables & CR_SOCKET);
}

struct snug_supply free_supply(const struct attempt *attempt, const node_record_t *node)
{
    const struct usage usage = read_usage(attempt->job->part_ptr, node->index, NULL);
    struct snug_supply supply =
        idle_supply(node, attempt->job->part_ptr, attempt->consumables, (struct gres_kind){0});

    if (needs_a_map(attempt, node, &usage)) {
        bitstr_t *cores = free_core_map(attempt, node);

        supply.cores = (uint32_t)bit_set_count(cores);
        FREE_NULL_BITMAP(cores);
    } else {
        supply.cores = (uint32_t)snug_left(supply.cores, usage.cores);
    }
    if (supply.most_cpus) {
        const uint64_t used = (uint64_t)usage.partitions_cores * supply.threads;

        supply.cores =
            snug_min(supply.cores,
                     snug_divide_up((uint32_t)snug_left(supply.most_cpus, used), supply.threads));
    }
    if (supply.memory != SNUG_MEMORY_NOT_SCHEDULED)
        supply.memory = snug_left(supply.memory, select_node_usage[node->index].alloc_memory);
    supply.gres = count_gres(node, attempt->gres, true);
    return supply;
}

static bool is_all_busy(const node_record_t *node)
{
    bitstr_t *busy = busy_core_map(node);
    const bool is_full = bit_set_count(busy) == node->tot_cores;

    FREE_NULL_BITMAP(busy);
    return is_full;
}

void drop_full_nodes(bitstr_t *nodes)
{
    const node_record_t *node;

    for (int i = 0; (node = next_node_in(nodes, &i)); i++) {
        const struct usage usage = read_usage(NULL, node->index, NULL);

        /* Several maps may overlap, so their sum proves nothing. */
        if (usage.cores >= node->tot_cores && (usage.maps == 1 || is_all_busy(node)))
            bit_clear(nodes, i);
    }
}

bitstr_t *busy_core_map(const node_record_t *node)
{
    bitstr_t *const busy = bit_alloc(node->tot_cores);
    bitstr_t *idle = bit_alloc(node->tot_cores);

    bit_set_all(busy);
    bit_set_all(idle);
    read_usage(NULL, node->index, idle);
    /* Not bit_not(): it sets bits past the end, which some releases' comparisons then see. */
    bit_and_not(busy, idle);
    FREE_NULL_BITMAP(idle);
    return busy;
}

/* Slurm's own count tests each core in turn, and this runs for every candidate victim. */
uint32_t job_core_count(job_resources_t *resources, uint32_t place)
{
    uint16_t sockets = 0;
    uint16_t cores = 0;
    const int first = get_job_resources_offset(resources, place, 0, 0);

    if (first < 0 || get_job_resources_cnt(resources, place, &sockets, &cores) != SLURM_SUCCESS)
        return 0;
    return (uint32_t)bit_set_count_range(resources->core_bitmap, first, first + sockets * cores);
}

bitstr_t *job_core_map(job_resources_t *resources, uint32_t place, const node_record_t *node)
{
    bitstr_t *cores = resources->core_bitmap ? copy_job_resources_node(resources, place) : NULL;

    /* The node may have been configured anew since the job started. */
    if (cores && bit_size(cores) == node->tot_cores)
        return cores;
    FREE_NULL_BITMAP(cores);
    cores = bit_alloc(node->tot_cores);
    bit_set_all(cores);
    return cores;
}
