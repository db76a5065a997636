/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/power.h"

#include <inttypes.h>
#include <sys/param.h>

#include "plugins/compat/conf_rules.h"
#include "tools/snug/replay/model.h"

static const struct {
    enum snug_power power;
    const char *action;
} phases[] = {
    [NODE_UP] = {.power = SNUG_POWERED_UP, .action = "powered-up"},
    [NODE_BOOTING] = {.power = SNUG_POWERING_UP, .action = "powering-up"},
    [NODE_POWERING_DOWN] = {.power = SNUG_POWERED_DOWN, .action = "powering-down"},
    [NODE_ASLEEP] = {.power = SNUG_POWERED_DOWN, .action = "powered-down"},
};

static void set_due(struct power *power, uint32_t node, int64_t until)
{
    power->nodes[node].until = until;
    power->next_change = MIN(power->next_change, until);
}

static void start_idling(struct model *model, uint32_t node)
{
    set_due(&model->power, node, model->now + model->scenario->saving.nodes[node].suspend_time);
}

static void set_phase(struct model *model, uint32_t node, enum node_phase phase)
{
    struct power *const power = &model->power;
    struct snug_node_facts facts = model->cluster->nodes[node].facts;
    const int64_t wakes = (power->nodes[node].phase == NODE_ASLEEP) - (phase == NODE_ASLEEP);

    power->awake_nodes += (uint32_t)wakes;
    power->awake_cpus += (uint64_t)wakes * cpus_for_jobs(&model->scenario->cluster->nodes[node]);
    power->nodes[node] =
        (struct node_power){.phase = phase, .since = model->now, .until = SNUG_NEVER};
    snug_bits_put(power->powering_down, node, phase == NODE_POWERING_DOWN);
    facts.power = phases[phase].power;
    snug_cluster_update_node(model->cluster, node, &facts);
    if (phase == NODE_BOOTING)
        set_due(power, node, model->now + model->scenario->boot_time);
    else if (phase == NODE_POWERING_DOWN)
        set_due(power, node, model->now + model->scenario->saving.nodes[node].suspend_timeout);
    else if (phase == NODE_UP && !model->cluster->nodes[node].allocs)
        start_idling(model, node);
}

static void change_phase(struct model *model, uint32_t node, enum node_phase phase)
{
    set_phase(model, node, phase);
    if (model->log)
        fprintf(model->log, "policy=%s time=%" PRId64 " node=%s action=%s\n",
                policy_keys[model->policy], model->now,
                shown(model->scenario->cluster->nodes[node].name).text, phases[phase].action);
}

void power_open(struct model *model)
{
    const struct scenario *const scenario = model->scenario;
    const uint32_t count = model->cluster->node_count;
    struct power *const power = &model->power;

    power->next_change = SNUG_NEVER;
    if (!scenario->saving.nodes)
        return;
    power->nodes = snug_allocate(count, sizeof(*power->nodes));
    power->powering_down = snug_bits_create(count);
    for (uint32_t node = 0; node < count; node++) {
        const bool is_elastic = powers_down(&scenario->saving, node);

        power->nodes[node] =
            (struct node_power){.phase = is_elastic ? NODE_ASLEEP : NODE_UP, .until = SNUG_NEVER};
        if (is_elastic)
            set_phase(model, node, scenario->cluster->nodes[node].is_cloud ? NODE_ASLEEP : NODE_UP);
    }
}

void power_close(struct model *model)
{
    free(model->power.nodes);
    free(model->power.powering_down);
}

int64_t power_up_for(struct model *model, const struct snug_job *job)
{
    int64_t ready = model->now;

    for (uint32_t i = 0; model->power.nodes && i < job->alloc_count; i++) {
        struct node_power *const node = &model->power.nodes[job->allocs[i].node];

        if (node->phase == NODE_ASLEEP)
            change_phase(model, job->allocs[i].node, NODE_BOOTING);
        if (node->phase == NODE_BOOTING)
            ready = MAX(ready, node->until);
        else
            node->until = SNUG_NEVER;
    }
    return ready;
}

void power_release(struct model *model, const struct snug_job *job)
{
    for (uint32_t i = 0; model->power.nodes && i < job->alloc_count; i++) {
        const uint32_t node = job->allocs[i].node;

        if (powers_down(&model->scenario->saving, node) &&
            model->power.nodes[node].phase == NODE_UP && !model->cluster->nodes[node].allocs->next)
            start_idling(model, node);
    }
}

bool finish_power_changes(struct model *model)
{
    const struct power *const power = &model->power;
    bool frees_a_node = false;

    for (uint32_t node = 0; power->next_change <= model->now && node < model->cluster->node_count;
         node++) {
        const enum node_phase phase = power->nodes[node].phase;

        if (power->nodes[node].until > model->now || phase == NODE_UP)
            continue;
        change_phase(model, node, phase == NODE_BOOTING ? NODE_UP : NODE_ASLEEP);
        frees_a_node |= phase == NODE_POWERING_DOWN;
    }
    return frees_a_node;
}

static bool is_idle(const struct model *model, uint32_t node)
{
    return model->power.nodes[node].phase == NODE_UP && !model->cluster->nodes[node].allocs;
}

/* The first idle nodes of the set. */
static void keep_up(const struct model *model, const struct kept_up *set, snug_bits *kept)
{
    const uint32_t count = model->cluster->node_count;
    int64_t wanted = set->count;

    for (uint32_t node = 0; counts_busy_nodes_as_kept_up() && node < count; node++)
        wanted -= set->has_node[node] && model->cluster->nodes[node].allocs;
    for (uint32_t node = 0; wanted > 0 && node < count; node++) {
        if (set->has_node[node] && is_idle(model, node)) {
            snug_bits_put(kept, node, true);
            wanted--;
        }
    }
}

void power_down_idle_nodes(struct model *model)
{
    const struct power_saving *const saving = &model->scenario->saving;
    struct power *const power = &model->power;

    /* Any start or end may change which nodes are kept up. */
    if (!power->nodes || (power->next_change > model->now && !saving->kept_up.count))
        return;

    snug_bits *const kept = snug_bits_create(model->cluster->node_count);

    for (size_t i = 0; i < saving->kept_up.count; i++)
        keep_up(model, &saving->kept_up.items[i], kept);
    power->next_change = SNUG_NEVER;
    for (uint32_t node = 0; node < model->cluster->node_count; node++) {
        if (power->nodes[node].until > model->now || power->nodes[node].phase != NODE_UP)
            power->next_change = MIN(power->next_change, power->nodes[node].until);
        else if (!snug_bits_has(kept, node))
            change_phase(model, node, NODE_POWERING_DOWN);
    }
    free(kept);
}
