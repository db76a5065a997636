/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/core_list.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/bind/machine.h"
#include "common/text.h"

/* No list is longer than the machine has CPUs. */
static hwloc_obj_t *new_items(hwloc_topology_t machine, struct snug_error *error)
{
    const int cpus = hwloc_bitmap_weight(hwloc_topology_get_topology_cpuset(machine));
    hwloc_obj_t *const items = calloc((size_t)cpus, sizeof(hwloc_obj_t));

    if (!items)
        snug_fail(error, "out of memory");
    return items;
}

static void replace(struct snug_core_list *list, const struct snug_core_list *replacement)
{
    free(list->items);
    *list = *replacement;
}

bool snug_core_list_init(hwloc_topology_t machine, hwloc_const_cpuset_t cpus,
                         struct snug_core_list *list, struct snug_error *error)
{
    *list = (struct snug_core_list){machine, new_items(machine, error), 0};
    for (hwloc_obj_t core = NULL; list->items && (core = snug_next_core(machine, cpus, core));)
        list->items[list->count++] = core;
    return list->items != NULL;
}

static struct snug_core_name name_at(const struct snug_core_list *list, uint32_t index)
{
    return snug_name_core(list->machine, list->items[index]);
}

/* Successive cores of the first socket that has enough, or else from the start of the list. */
static void pick_linear(const struct snug_core_list *list, uint32_t amount,
                        struct snug_core_list *picked)
{
    uint32_t first = 0;

    while (first + amount <= list->count &&
           name_at(list, first).socket != name_at(list, first + amount - 1).socket)
        first++;
    if (first + amount > list->count)
        first = 0;
    memcpy(picked->items, list->items + first, amount * sizeof(hwloc_obj_t));
    picked->count = amount;
}

/* The stride counts the machine's cores, so that other jobs' cores do not stretch it. */
static bool pick_striding(const struct snug_core_list *list, const struct snug_strategy *strategy,
                          struct snug_core_list *picked, struct snug_error *error)
{
    for (uint32_t first = 0; first < list->count; first++) {
        picked->count = 0;
        for (uint32_t i = first; i < list->count; i++) {
            if (list->items[i]->logical_index - list->items[first]->logical_index ==
                picked->count * strategy->stride)
                picked->items[picked->count++] = list->items[i];
            if (picked->count == strategy->amount)
                return true;
        }
    }
    return snug_fail(error, "no %u cores of the step are %u apart", strategy->amount,
                     strategy->stride);
}

static bool pick_named(const struct snug_core_list *list, const struct snug_strategy *strategy,
                       struct snug_core_list *picked, struct snug_error *error)
{
    for (uint32_t n = 0; n < strategy->amount; n++) {
        const struct snug_core_name wanted = strategy->named[n];

        for (uint32_t i = 0; i < list->count && picked->count == n; i++) {
            const struct snug_core_name name = name_at(list, i);

            if (name.socket == wanted.socket && name.core == wanted.core)
                picked->items[picked->count++] = list->items[i];
        }
        if (picked->count == n)
            return snug_fail(error, "core %u,%u is not the step's", wanted.socket, wanted.core);
    }
    return true;
}

static void add_available_cores(const struct snug_core_list *list, struct snug_error *error)
{
    enum { MOST_SHOWN = 48 };
    const struct snug_error cause = *error;
    struct snug_text text = snug_text_over(error->text, sizeof(error->text));

    snug_text_add(&text, "%s; it has %u here: ", cause.text, list->count);
    for (uint32_t i = 0; i < list->count && i < MOST_SHOWN; i++)
        snug_text_add(&text, "%s%u,%u", i ? ":" : "", name_at(list, i).socket,
                      name_at(list, i).core);
    if (list->count > MOST_SHOWN)
        snug_text_add(&text, ":...");
}

bool snug_core_list_pick(struct snug_core_list *list, const struct snug_strategy *strategy,
                         uint32_t usual_amount, struct snug_error *error)
{
    const uint32_t amount = strategy->amount ? strategy->amount : MIN(usual_amount, list->count);
    struct snug_core_list picked = {list->machine, new_items(list->machine, error), 0};
    bool is_met = true;

    if (!picked.items)
        return false;
    if (strategy->kind == SNUG_BIND_EXPLICIT)
        is_met = pick_named(list, strategy, &picked, error);
    else if (amount > list->count)
        is_met = snug_fail(error, "the step does not have %u cores", amount);
    else if (strategy->kind == SNUG_BIND_STRIDING)
        is_met = pick_striding(list, strategy, &picked, error);
    else
        pick_linear(list, amount, &picked);

    if (!is_met)
        add_available_cores(list, error);
    replace(list, &picked);
    return is_met;
}

bool snug_core_list_expand_to_cpus(struct snug_core_list *list, hwloc_const_cpuset_t cpus,
                                   struct snug_error *error)
{
    struct snug_core_list expanded = {list->machine, new_items(list->machine, error), 0};

    for (uint32_t i = 0; expanded.items && i < list->count; i++) {
        hwloc_const_cpuset_t core = list->items[i]->cpuset;

        for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_inside_cpuset_by_type(
                                          list->machine, core, HWLOC_OBJ_PU, cpu));) {
            if (hwloc_bitmap_isset(cpus, cpu->os_index))
                expanded.items[expanded.count++] = cpu;
        }
    }
    replace(list, &expanded);
    return expanded.items != NULL;
}
