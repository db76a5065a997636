/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/layout/live.h"

#include "common/minmax.h"
#include "common/text.h"
#include "tools/snug/site/loads.h"

static void add_node(struct preview *preview, const struct node_load *load, uint32_t cap)
{
    const bool is_open = takes_jobs(load) && load->jobs < snug_min(cap, load->cap);

    preview->nodes[preview->node_count++] = (struct preview_node){
        .free = {is_open ? free_cpus(load) : 0, is_open ? free_gpus(load) : 0},
        .size = {snug_max(load->node->cpus_efctv, 1), gpus_of_node(load)},
        .weight = load->node->weight,
        .name = snug_duplicate(load->name),
    };
}

static bool add_nodes(const struct loads *loads, const char *name, struct preview *preview,
                      enum snug_style *style, struct snug_error *error)
{
    const partition_info_t *const partition = partition_called(loads, name);

    if (!partition)
        return name ? snug_fail(error, "there is no partition %s", snug_quote(name).text)
                    : snug_fail(error, "there is no default partition; give --partition");

    const struct snug_settings settings = snug_conf_for_job(loads->policy, partition->name, NULL);

    preview->nodes = snug_allocate(loads->count, sizeof(*preview->nodes));
    for (size_t i = 0; i < loads->count; i++) {
        if (loads->nodes[i].name && partition_has_node(partition, i))
            add_node(preview, &loads->nodes[i], cap_of(&settings, &loads->nodes[i]));
    }
    *style = settings.layout == SNUG_STYLE_PACK ? SNUG_STYLE_PACK
             : settings.layout == SNUG_STYLE_AUTO && has_waiting_jobs(loads, partition->name)
                 ? SNUG_STYLE_AUTO
                 : SNUG_STYLE_BALANCED;
    return preview->node_count ||
           snug_fail(error, "partition %s has no node", snug_quote(partition->name).text);
}

bool read_live_nodes(const char *partition, struct preview *preview, enum snug_style *style,
                     struct snug_error *error)
{
    struct controller controller;
    struct loads loads = {0};
    const bool is_read = controller_open(&controller, error) &&
                         loads_measure(&controller, &loads, error) &&
                         add_nodes(&loads, partition, preview, style, error);

    loads_release(&loads);
    controller_close(&controller);
    return is_read;
}
