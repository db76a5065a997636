/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/site/shape.h"

#include <string.h>
#include <strings.h>

#include "common/array.h"
#include "common/names.h"
#include "common/text.h"
#include "tools/snug/output.h"
#include "tools/snug/site/hosts.h"

const char *const power_time_keys[POWER_TIMES] = {
    [SUSPEND_TIME] = "SuspendTime",
    [SUSPEND_TIMEOUT] = "SuspendTimeout",
    [RESUME_TIMEOUT] = "ResumeTimeout",
};

static bool is_named(const struct site_setting *pair, const char *keys)
{
    return snug_names_have(keys, pair->key);
}

struct shape shape_start(void)
{
    return (struct shape){
        .partition = {.nodes = "", .oversubscribe = "NO", .preempt_mode = ""},
    };
}

bool shape_takes(const char *key)
{
    return snug_names_have("NodeName,NodeSet,PartitionName,DownNodes,FrontendName", key);
}

static bool add_nodes(struct shape *shape, struct slurm_conf *conf,
                      const struct site_setting *pairs, size_t count, struct snug_error *error)
{
    struct node_line line = shape->node;
    struct hosts names;
    struct hosts hosts;

    for (size_t i = 1; i < count; i++) {
        if (!node_line_read(&line, &pairs[i], error))
            return false;
    }
    if (strcasecmp(pairs->value, "DEFAULT") == 0) {
        shape->node = line;
        return !line.hosts || snug_fail(error, "NodeName=DEFAULT cannot have a NodeHostname");
    }

    struct site_node node;

    if (!node_line_describe(&line, &node, error) || !hosts_expand(line.hosts, &hosts, error))
        return false;
    if (!hosts_expand(pairs->value, &names, error)) {
        hosts_release(&hosts);
        return false;
    }
    node.line_id = (uint32_t)conf->node_count;
    for (size_t i = 0; i < names.count; i++) {
        node.name = snug_duplicate(names.names[i]);
        node.host = snug_duplicate(hosts.count ? hosts.names[i % hosts.count] : names.names[i]);
        node.host[strcspn(node.host, ".")] = '\0';
        conf->nodes = snug_grow(conf->nodes, conf->node_count, sizeof(*conf->nodes));
        conf->nodes[conf->node_count++] = node;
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
        for (enum power_time time = 0; time < POWER_TIMES; time++) {
            if (is_named(&pairs[i], power_time_keys[time]))
                partition.power_times[time] = pairs[i];
        }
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

static void add_set(struct slurm_conf *conf, const struct site_setting *pairs, size_t count)
{
    struct node_set set = {.name = pairs->value};

    if (is_named(pairs, "DownNodes"))
        set = (struct node_set){"", pairs->value, NULL, true};

    for (size_t i = 1; i < count; i++) {
        if (is_named(&pairs[i], "Nodes"))
            set.nodes = pairs[i].value;
        else if (is_named(&pairs[i], "Feature"))
            set.feature = pairs[i].value;
        else if (is_named(&pairs[i], "State"))
            set.is_down &= !state_takes_jobs(pairs[i].value);
    }
    conf->sets = snug_grow(conf->sets, conf->set_count, sizeof(set));
    conf->sets[conf->set_count++] = set;
}

bool shape_add(struct shape *shape, struct slurm_conf *conf, const struct site_setting *pairs,
               size_t count, struct snug_error *error)
{
    if (is_named(pairs, "NodeName"))
        return add_nodes(shape, conf, pairs, count, error);
    if (is_named(pairs, "PartitionName"))
        return add_partition(shape, conf, pairs, count, error);
    if (is_named(pairs, "NodeSet,DownNodes"))
        add_set(conf, pairs, count);
    return true;
}

/* The nodes of a set cannot name another. */
/* NOLINTNEXTLINE(misc-no-recursion): so it is one level deep. */
static bool mark_nodes(const struct slurm_conf *conf, bool is_in_set,
                       const struct name_index *index, const char *list, bool *has_node,
                       struct snug_error *error)
{
    struct hosts hosts;
    bool is_valid = hosts_expand(list && list[strspn(list, " ")] ? list : NULL, &hosts, error);

    for (size_t i = 0; is_valid && i < hosts.count; i++) {
        const struct site_node *const node = name_index_find(index, hosts.names[i]);

        bool is_defined = node && strcmp(node->name, hosts.names[i]) == 0;

        if (is_defined) {
            has_node[node - conf->nodes] = true;
            continue;
        }
        is_defined = hosts.count == 1 && strcasecmp(hosts.names[i], "ALL") == 0;
        if (is_defined)
            memset(has_node, true, conf->node_count);
        for (size_t j = 0; !is_in_set && is_valid && j < conf->set_count; j++) {
            const struct node_set *const set = &conf->sets[j];

            if (strcmp(set->name, hosts.names[i]) != 0)
                continue;
            is_defined = true;
            for (size_t k = 0; set->feature && k < conf->node_count; k++)
                has_node[k] |= snug_names_have(conf->nodes[k].features, set->feature);
            is_valid = mark_nodes(conf, true, index, set->nodes, has_node, error);
        }
        is_valid = is_valid && (is_defined || snug_fail(error, "no NodeName= line defines node %s",
                                                        shown(hosts.names[i]).text));
    }
    hosts_release(&hosts);
    return is_valid;
}

bool shape_mark_nodes(const struct slurm_conf *conf, const char *list, bool *has_node,
                      struct snug_error *error)
{
    struct name_index index =
        name_index_create(conf->nodes, conf->node_count, sizeof(*conf->nodes));
    const bool is_valid = mark_nodes(conf, false, &index, list, has_node, error);

    name_index_release(&index);
    return is_valid;
}

/* Slurm numbers its nodes in this order, and plain cons_tres looks for consecutive ones. */
static int in_natural_order(const void *first, const void *second)
{
    return strverscmp(((const struct site_node *)first)->name,
                      ((const struct site_node *)second)->name);
}

/* slurmctld passes over a node there that it does not know. */
static void take_out_down_nodes(struct slurm_conf *conf)
{
    struct snug_error ignored;

    for (size_t i = 0; i < conf->set_count; i++) {
        const struct node_set *const set = &conf->sets[i];

        if (!set->is_down || !set->nodes || !snug_hosts_check(set->nodes, &ignored))
            continue;
        for (size_t j = 0; j < conf->node_count; j++)
            conf->nodes[j].is_out_of_service |= snug_hosts_have(set->nodes, conf->nodes[j].name);
    }
}

bool shape_finish(struct slurm_conf *conf, struct snug_error *error)
{
    if (conf->node_count > 1)
        qsort(conf->nodes, conf->node_count, sizeof(*conf->nodes), in_natural_order);
    for (size_t i = 1; i < conf->node_count; i++) {
        if (strcmp(conf->nodes[i - 1].name, conf->nodes[i].name) == 0)
            return snug_fail(error, "%s: node %s is defined twice", shown(conf->path).text,
                             shown(conf->nodes[i].name).text);
    }
    take_out_down_nodes(conf);

    struct name_index index =
        name_index_create(conf->nodes, conf->node_count, sizeof(*conf->nodes));
    bool is_valid = true;

    for (size_t i = 0; is_valid && i < conf->partition_count; i++) {
        struct site_partition *const partition = &conf->partitions[i];

        partition->has_node = snug_allocate(conf->node_count, sizeof(bool));
        is_valid = mark_nodes(conf, false, &index, partition->nodes, partition->has_node, error) ||
                   snug_fail_within(error, "%s:%zu", shown(partition->place.file).text,
                                    partition->place.line);
    }
    name_index_release(&index);
    return is_valid;
}
