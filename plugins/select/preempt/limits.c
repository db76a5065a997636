/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/preempt/limits.h"

#include "plugins/controller/policy.h"
#include "plugins/select/cluster.h"
#include "plugins/select/preempt/paused.h"

struct partition {
    bitstr_t *nodes;
    struct snug_settings settings;
};

struct open_nodes {
    struct open_nodes *next;
    char *qos;
    bitstr_t *nodes;
};

static struct partition *partitions;
static size_t partition_count;
static const struct snug_settings **nodes_partitions; /* room for one node's */
static struct snug_node_limits *limits;
static struct open_nodes *open_by_qos;

/* Valid until the next call. */
static struct snug_node_settings settings_on(int node)
{
    size_t count = 0;

    for (size_t i = 0; i < partition_count; i++) {
        if (bit_test(partitions[i].nodes, node))
            nodes_partitions[count++] = &partitions[i].settings;
    }
    return (struct snug_node_settings){&cluster_get()->settings[node], nodes_partitions, count};
}

static void add_partition(const part_record_t *partition)
{
    const struct snug_settings settings =
        snug_conf_for_job(policy_in_force(), partition->name, NULL);

    if (partition->node_bitmap && settings.scoped)
        partitions[partition_count++] =
            (struct partition){bit_copy(partition->node_bitmap), settings};
}

static void read_limits(void)
{
    if (limits)
        return;
    partitions = xcalloc(list_count(part_list) + 1, sizeof(*partitions));
    nodes_partitions = xcalloc(list_count(part_list) + 1, sizeof(struct snug_settings *));
    limits = xcalloc(node_record_count + 1, sizeof(*limits));

    list_itr_t *const all = list_iterator_create(part_list);

    for (const part_record_t *partition; (partition = list_next(all));)
        add_partition(partition);
    list_iterator_destroy(all);
    for (int i = 0; i < node_record_count; i++) {
        const node_record_t *const node = node_record_table_ptr[i];
        const struct snug_node_settings settings = settings_on(i);

        limits[i] = snug_node_limits(&settings, node ? node->real_memory : 0);
    }
}

const struct snug_node_limits *limits_of(const node_record_t *node)
{
    read_limits();
    return &limits[node->index];
}

bitstr_t *nodes_open_to_preemptor(const slurmdb_qos_rec_t *qos)
{
    const char *const name = qos && qos->name ? qos->name : "";
    struct open_nodes *open = open_by_qos;

    while (open && xstrcmp(open->qos, name) != 0)
        open = open->next;
    if (open)
        return open->nodes;

    read_limits();
    open = xmalloc(sizeof(*open));
    *open = (struct open_nodes){open_by_qos, xstrdup(name), bit_alloc(node_record_count)};
    open_by_qos = open;
    for (int i = 0; i < node_record_count; i++) {
        const struct snug_node_settings settings = settings_on(i);

        if (snug_may_preempt_on(&settings, name))
            bit_set(open->nodes, i);
    }
    return open->nodes;
}

void add_to_load(struct suspended_load *loads, const struct seat *seat)
{
    loads[seat->node->index].jobs++;
    loads[seat->node->index].memory += seat_memory_held(seat);
}

struct suspended_load *suspended_loads(void)
{
    struct suspended_load *const loads = xcalloc(node_record_count + 1, sizeof(*loads));
    const struct paused_list list = paused_jobs();

    for (uint32_t i = 0; i < list.count; i++) {
        for (struct seat seat = {.job = list.jobs[i].job}; next_seat(&seat);)
            add_to_load(loads, &seat);
    }
    return loads;
}

void limits_forget(void)
{
    while (open_by_qos) {
        struct open_nodes *open = open_by_qos;

        open_by_qos = open->next;
        xfree(open->qos);
        FREE_NULL_BITMAP(open->nodes);
        xfree(open);
    }
    while (partition_count > 0) {
        partition_count--;
        FREE_NULL_BITMAP(partitions[partition_count].nodes);
    }
    xfree(partitions);
    xfree(nodes_partitions);
    xfree(limits);
}
