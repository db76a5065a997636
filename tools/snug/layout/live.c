/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/layout/live.h"

#include "common/minmax.h"
#include "common/rules/cap.h"
#include "common/text.h"
#include "tools/snug/site/loads.h"

/* Every node that is up counts as one that may power down. */
static enum snug_power power_of(const struct node_load *load)
{
    if (load->node->node_state & NODE_STATE_POWERING_UP)
        return SNUG_POWERING_UP;
    return load->node->node_state & NODE_STATE_POWERED_DOWN ? SNUG_POWERED_DOWN : SNUG_POWERED_UP;
}

static void add_node(struct preview *preview, const struct node_load *load, uint32_t cap,
                     bool nodes_power_down)
{
    const bool is_open = takes_jobs(load) && load->jobs < snug_min(cap, load->cap);

    preview->nodes[preview->node_count++] = (struct preview_node){
        .free = {is_open ? free_cpus(load) : 0, is_open ? free_gpus(load, "") : 0},
        .size = {snug_max(load->node->cpus_efctv, 1), gpus_of_node(load, "")},
        .weight = load->node->weight,
        .power = nodes_power_down ? power_of(load) : SNUG_NEVER_POWERS_DOWN,
        .name = snug_duplicate(load->name),
    };
}

static bool gets_all_memory(const slurm_conf_t *slurm, const partition_info_t *partition)
{
    const uint64_t by_default =
        partition->def_mem_per_cpu ? partition->def_mem_per_cpu : slurm->def_mem_per_cpu;

    return client_schedules_memory(slurm) && !(by_default & ~MEM_PER_CPU);
}

static bool add_nodes(const slurm_conf_t *slurm, const struct loads *loads, const char *name,
                      struct preview *preview, struct live_policy *policy, struct snug_error *error)
{
    const partition_info_t *const partition = partition_called(loads, name);

    if (!partition)
        return name ? snug_fail(error, "there is no partition %s", snug_quote(name).text)
                    : snug_fail(error, "there is no default partition; give --partition");

    const struct snug_settings settings = snug_conf_for_job(loads->policy, partition->name, NULL);

    policy->style = settings.layout == SNUG_STYLE_OFF ? SNUG_STYLE_BALANCED : settings.layout;
    policy->around.is_idle = !has_waiting_jobs(loads, partition->name);
    policy->around.has_nodes_to_itself =
        snug_cap_for(&settings, &loads->policy->cluster, SNUG_UNLIMITED) == 1 ||
        gets_all_memory(slurm, partition);
    policy->around.nodes_power_down = slurm->suspend_program && slurm->resume_program;
    preview->nodes = snug_allocate(loads->count, sizeof(*preview->nodes));
    for (const struct node_load *load = loads->nodes; load < loads->nodes + loads->count; load++) {
        if (load->name && is_in_partition(loads, load, partition)) {
            add_node(preview, load, cap_of(&settings, load), policy->around.nodes_power_down);
            policy->around.is_idle &= !load->jobs && !load->suspended;
        }
    }
    return preview->node_count ||
           snug_fail(error, "partition %s has no node", snug_quote(partition->name).text);
}

bool read_live_nodes(const char *partition, struct preview *preview, struct live_policy *policy,
                     struct snug_error *error)
{
    struct controller controller;
    struct loads loads = {0};
    const bool is_read = controller_open(&controller, error) &&
                         loads_measure(&controller, &loads, error) &&
                         add_nodes(controller.slurm, &loads, partition, preview, policy, error);

    loads_release(&loads);
    controller_close(&controller);
    return is_read;
}
