/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/check/cluster.h"

#include <inttypes.h>
#include <string.h>

#include "plugins/compat/conf_rules.h"
#include "tools/snug/output.h"

void check_cluster(struct audit *audit)
{
    const struct slurm_conf *const conf = &audit->slurm;
    const struct site_setting select = slurm_conf_get(conf, "SelectType");

    if (!is_strict_on_nodes_and_partitions())
        return;
    if (conf->node_count && !conf->partition_count)
        add_finding(audit, SEVERITY_ERROR, (struct place){conf->path, 0},
                    "Add a PartitionName= line.", "slurmctld does not start without a partition");
    for (size_t i = 0; strstr(select.value, "cons_") && i < conf->node_count; i++) {
        if (conf->nodes[i].cpus >= conf->nodes[i].cores)
            continue;
        add_finding(audit, SEVERITY_ERROR, select.place, "Take CPUs= off that node's line.",
                    "slurmctld does not start, as node %s has fewer CPUs than cores",
                    shown(conf->nodes[i].name).text);
        return;
    }
}

json_t *describe_cluster(const struct slurm_conf *conf)
{
    json_t *const lines = json_array();

    for (size_t i = 0; i < conf->node_count; i++) {
        const struct site_node *const node = &conf->nodes[i];

        json_array_append_new(
            lines,
            json_sprintf("NodeName=%s CPUTot=%u CPUEfctv=%u Sockets=%u CoresPerSocket=%u "
                         "RealMemory=%" PRIu64 " MemSpecLimit=%" PRIu64 " Weight=%u InService=%s",
                         shown(node->name).text, node->cpus, cpus_for_jobs(node), node->sockets,
                         node->cores / node->sockets, node->memory, node->special_memory,
                         node->weight, node->is_out_of_service ? "no" : "yes"));
    }
    for (size_t i = 0; i < conf->partition_count; i++) {
        size_t nodes = 0;

        for (size_t j = 0; j < conf->node_count; j++)
            nodes += conf->partitions[i].has_node[j];
        json_array_append_new(lines, json_sprintf("PartitionName=%s TotalNodes=%zu",
                                                  shown(conf->partitions[i].name).text, nodes));
    }
    return lines;
}
