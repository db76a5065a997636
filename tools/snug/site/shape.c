/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/site/shape.h"

#include <string.h>
#include <strings.h>

#include "common/array.h"
#include "common/layout/layout.h"
#include "common/minmax.h"
#include "common/names.h"
#include "common/text.h"
#include "common/value.h"
#include "tools/snug/output.h"
#include "tools/snug/site/hosts.h"

static bool is_named(const struct site_setting *pair, const char *keys)
{
    return snug_names_have(keys, pair->key);
}

struct shape shape_start(void)
{
    return (struct shape){
        .node = {{[BOARDS] = 1,
                  [SOCKETS_PER_BOARD] = 1,
                  [CORES] = 1,
                  [THREADS] = 1,
                  [MEMORY] = 1,
                  [WEIGHT] = 1},
                 "",
                 "",
                 ""},
        .partition = {.nodes = "", .oversubscribe = "NO", .preempt_mode = ""},
    };
}

void shape_release(struct shape *shape)
{
    free(shape->sets);
}

bool shape_takes(const char *key)
{
    return snug_names_have("NodeName,NodeSet,PartitionName,DownNodes,FrontendName", key);
}

static bool read_node_pair(struct node_line *node, const struct site_setting *pair,
                           struct snug_error *error)
{
    static const char *const keys[NUMBERS] = {"CPUs,Procs",      "Boards",         "Sockets",
                                              "SocketsPerBoard", "CoresPerSocket", "ThreadsPerCore",
                                              "RealMemory",      "Weight"};

    if (is_named(pair, "Feature,Features"))
        node->features = pair->value;
    if (is_named(pair, "NodeHostname"))
        node->hosts = pair->value;
    if (is_named(pair, "Gres"))
        node->gres = pair->value;
    for (enum node_number i = 0; i < NUMBERS; i++) {
        if (is_named(pair, keys[i]) &&
            !snug_parse_count(pair->value, 0, i < MEMORY ? SNUG_MOST_ROOM : UINT32_MAX,
                              &node->numbers[i], error))
            return snug_fail_within(error, "%s", pair->key);
    }
    return true;
}

static uint64_t sockets_of(const uint32_t numbers[NUMBERS])
{
    return numbers[SOCKETS] ? numbers[SOCKETS] : numbers[BOARDS] * numbers[SOCKETS_PER_BOARD];
}

static uint64_t cpus_of(const uint32_t numbers[NUMBERS])
{
    return numbers[CPUS] ? numbers[CPUS] : sockets_of(numbers) * numbers[CORES] * numbers[THREADS];
}

/* Slurm makes up for sockets that are not given. CPUs may count cores or threads. */
static uint32_t cores_of(const uint32_t numbers[NUMBERS])
{
    const uint64_t given = sockets_of(numbers) * numbers[CORES];
    const uint64_t by_cpus = cpus_of(numbers) / snug_max(numbers[THREADS], 1);

    return (uint32_t)snug_min64(given > by_cpus ? given : by_cpus, SNUG_MOST_ROOM);
}

static bool add_nodes(struct shape *shape, struct slurm_conf *conf,
                      const struct site_setting *pairs, size_t count, struct snug_error *error)
{
    struct node_line line = shape->node;
    struct hosts names;
    struct hosts hosts;

    for (size_t i = 1; i < count; i++) {
        if (!read_node_pair(&line, &pairs[i], error))
            return false;
    }
    if (strcasecmp(pairs->value, "DEFAULT") == 0) {
        shape->node = line;
        return true;
    }

    const uint64_t cpus = cpus_of(line.numbers);

    if (cpus == 0 || cpus > SNUG_MOST_ROOM)
        return snug_fail(error, "a node must have from 1 to %d CPUs", SNUG_MOST_ROOM);
    if (!hosts_expand(line.hosts, &hosts, error))
        return false;
    if (!hosts_expand(pairs->value, &names, error)) {
        hosts_release(&hosts);
        return false;
    }
    for (size_t i = 0; i < names.count; i++) {
        char *const host =
            snug_duplicate(hosts.count ? hosts.names[i % hosts.count] : names.names[i]);

        host[strcspn(host, ".")] = '\0';
        conf->nodes = snug_grow(conf->nodes, conf->node_count, sizeof(*conf->nodes));
        conf->nodes[conf->node_count++] =
            (struct site_node){.name = snug_duplicate(names.names[i]),
                               .cpus = (uint32_t)cpus,
                               .sockets = (uint32_t)sockets_of(line.numbers),
                               .cores = cores_of(line.numbers),
                               .weight = line.numbers[WEIGHT],
                               .memory = line.numbers[MEMORY],
                               .features = line.features,
                               .gres = line.gres,
                               .host = host};
    }
    hosts_release(&names);
    hosts_release(&hosts);
    return conf->node_count <= SITE_MOST_NODES ||
           snug_fail(error, "more than the limit of %d nodes", SITE_MOST_NODES);
}

static bool add_partition(struct shape *shape, struct slurm_conf *conf,
                          const struct site_setting *pairs, size_t count, struct snug_error *error)
{
    struct site_partition partition = shape->partition;

    partition.name = pairs->value;
    partition.place = pairs->place;
    for (size_t i = 1; i < count; i++) {
        if (is_named(&pairs[i], "Nodes"))
            partition.nodes = pairs[i].value;
        else if (is_named(&pairs[i], "OverSubscribe,Shared"))
            partition.oversubscribe = pairs[i].value;
        else if (is_named(&pairs[i], "PreemptMode"))
            partition.preempt_mode = pairs[i].value;
        else if (is_named(&pairs[i], "Default"))
            partition.is_default = snug_names_have("yes,true,up,1", pairs[i].value);
    }
    if (strcasecmp(partition.name, "DEFAULT") == 0) {
        shape->partition = partition;
        return true;
    }
    if (conf->partition_count == SITE_MOST_PARTITIONS)
        return snug_fail(error, "more than the limit of %d partitions", SITE_MOST_PARTITIONS);
    conf->partitions = snug_grow(conf->partitions, conf->partition_count, sizeof(partition));
    conf->partitions[conf->partition_count++] = partition;
    return true;
}

static void add_set(struct shape *shape, const struct site_setting *pairs, size_t count)
{
    struct node_set set = {.name = pairs->value};

    for (size_t i = 1; i < count; i++) {
        if (is_named(&pairs[i], "Nodes"))
            set.nodes = pairs[i].value;
        else if (is_named(&pairs[i], "Feature"))
            set.feature = pairs[i].value;
    }
    shape->sets = snug_grow(shape->sets, shape->set_count, sizeof(set));
    shape->sets[shape->set_count++] = set;
}

bool shape_add(struct shape *shape, struct slurm_conf *conf, const struct site_setting *pairs,
               size_t count, struct snug_error *error)
{
    if (is_named(pairs, "NodeName"))
        return add_nodes(shape, conf, pairs, count, error);
    if (is_named(pairs, "PartitionName"))
        return add_partition(shape, conf, pairs, count, error);
    if (is_named(pairs, "NodeSet"))
        add_set(shape, pairs, count);
    return true;
}

/* `shape` is NULL for the nodes of a set, which cannot name another. */
/* NOLINTNEXTLINE(misc-no-recursion): so it is one level deep. */
static bool mark_nodes(const struct shape *shape, const struct slurm_conf *conf,
                       const struct name_index *index, const char *list, bool *has_node,
                       struct snug_error *error)
{
    struct hosts hosts;
    bool is_valid = hosts_expand(list && list[strspn(list, " ")] ? list : NULL, &hosts, error);

    for (size_t i = 0; is_valid && i < hosts.count; i++) {
        const struct site_node *const node = name_index_find(index, hosts.names[i]);

        if (node) {
            has_node[node - conf->nodes] = true;
            continue;
        }
        if (strcasecmp(hosts.names[i], "ALL") == 0)
            memset(has_node, true, conf->node_count);
        for (size_t j = 0; shape && is_valid && j < shape->set_count; j++) {
            const struct node_set *const set = &shape->sets[j];

            if (strcmp(set->name, hosts.names[i]) != 0)
                continue;
            for (size_t k = 0; set->feature && k < conf->node_count; k++)
                has_node[k] |= snug_names_have(conf->nodes[k].features, set->feature);
            is_valid = mark_nodes(NULL, conf, index, set->nodes, has_node, error);
        }
    }
    hosts_release(&hosts);
    return is_valid;
}

/* Slurm numbers its nodes in this order, and plain cons_tres looks for consecutive ones. */
static int in_natural_order(const void *first, const void *second)
{
    return strverscmp(((const struct site_node *)first)->name,
                      ((const struct site_node *)second)->name);
}

bool shape_finish(const struct shape *shape, struct slurm_conf *conf, struct snug_error *error)
{
    if (conf->node_count > 1)
        qsort(conf->nodes, conf->node_count, sizeof(*conf->nodes), in_natural_order);

    struct name_index index =
        name_index_create(conf->nodes, conf->node_count, sizeof(*conf->nodes));
    bool is_valid = true;

    for (size_t i = 0; is_valid && i < conf->partition_count; i++) {
        struct site_partition *const partition = &conf->partitions[i];

        partition->has_node = snug_allocate(conf->node_count, sizeof(bool));
        is_valid = mark_nodes(shape, conf, &index, partition->nodes, partition->has_node, error) ||
                   snug_fail_within(error, "%s:%zu", shown(partition->place.file).text,
                                    partition->place.line);
    }
    name_index_release(&index);
    return is_valid;
}
