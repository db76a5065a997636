/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/row.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/bind/machine.h"
#include "common/text.h"

/* No row is longer than the machine has CPUs. */
static hwloc_obj_t *new_places(hwloc_topology_t machine, struct snug_error *error)
{
    const int cpus = hwloc_bitmap_weight(hwloc_topology_get_topology_cpuset(machine));
    hwloc_obj_t *const places = calloc((size_t)cpus, sizeof(hwloc_obj_t));

    if (!places)
        snug_fail(error, "out of memory");
    return places;
}

static void replace(struct snug_row *row, const struct snug_row *replacement)
{
    free(row->places);
    *row = *replacement;
}

bool snug_row_of_cores(hwloc_topology_t machine, hwloc_const_cpuset_t cpus, struct snug_row *row,
                       struct snug_error *error)
{
    *row = (struct snug_row){machine, new_places(machine, error), 0};
    for (hwloc_obj_t core = NULL; row->places && (core = snug_next_core(machine, cpus, core));)
        row->places[row->count++] = core;
    return row->places != NULL;
}

static struct snug_core_name name_at(const struct snug_row *row, uint32_t index)
{
    return snug_name_core(row->machine, row->places[index]);
}

/* Within the first socket that has enough, if one has. */
static void pick_linear(const struct snug_row *row, uint32_t amount, struct snug_row *picked)
{
    uint32_t first = 0;

    while (first + amount <= row->count &&
           name_at(row, first).socket != name_at(row, first + amount - 1).socket)
        first++;
    if (first + amount > row->count)
        first = 0;
    memcpy(picked->places, row->places + first, amount * sizeof(hwloc_obj_t));
    picked->count = amount;
}

/* The stride counts the machine's cores, so that other jobs' cores do not stretch it. */
static bool pick_striding(const struct snug_row *row, const struct snug_strategy *strategy,
                          struct snug_row *picked, struct snug_error *error)
{
    for (uint32_t first = 0; first < row->count; first++) {
        picked->count = 0;
        for (uint32_t i = first; i < row->count; i++) {
            if (row->places[i]->logical_index - row->places[first]->logical_index ==
                picked->count * strategy->stride)
                picked->places[picked->count++] = row->places[i];
            if (picked->count == strategy->amount)
                return true;
        }
    }
    return snug_fail(error, "no %u cores of the step are %u apart", strategy->amount,
                     strategy->stride);
}

static bool pick_named(const struct snug_row *row, const struct snug_strategy *strategy,
                       struct snug_row *picked, struct snug_error *error)
{
    for (uint32_t n = 0; n < strategy->amount; n++) {
        const struct snug_core_name wanted = strategy->named[n];

        for (uint32_t i = 0; i < row->count && picked->count == n; i++) {
            const struct snug_core_name name = name_at(row, i);

            if (name.socket == wanted.socket && name.core == wanted.core)
                picked->places[picked->count++] = row->places[i];
        }
        if (picked->count == n)
            return snug_fail(error, "core %u,%u is not the step's", wanted.socket, wanted.core);
    }
    return true;
}

static void add_what_the_step_has(const struct snug_row *row, struct snug_error *error)
{
    enum { MOST_SHOWN = 48 };
    const struct snug_error cause = *error;
    struct snug_text text = snug_text_over(error->text, sizeof(error->text));

    snug_text_add(&text, "%s; it has %u here: ", cause.text, row->count);
    for (uint32_t i = 0; i < row->count && i < MOST_SHOWN; i++)
        snug_text_add(&text, "%s%u,%u", i ? ":" : "", name_at(row, i).socket, name_at(row, i).core);
    if (row->count > MOST_SHOWN)
        snug_text_add(&text, ":...");
}

bool snug_row_pick(struct snug_row *row, const struct snug_strategy *strategy,
                   uint32_t usual_amount, struct snug_error *error)
{
    const uint32_t amount = strategy->amount ? strategy->amount : MIN(usual_amount, row->count);
    struct snug_row picked = {row->machine, new_places(row->machine, error), 0};
    bool is_met = true;

    if (!picked.places)
        return false;
    if (strategy->kind == SNUG_BIND_EXPLICIT)
        is_met = pick_named(row, strategy, &picked, error);
    else if (amount > row->count)
        is_met = snug_fail(error, "the step does not have %u cores", amount);
    else if (strategy->kind == SNUG_BIND_STRIDING)
        is_met = pick_striding(row, strategy, &picked, error);
    else
        pick_linear(row, amount, &picked);

    if (!is_met)
        add_what_the_step_has(row, error);
    replace(row, &picked);
    return is_met;
}

bool snug_row_use_cpus(struct snug_row *row, hwloc_const_cpuset_t cpus, struct snug_error *error)
{
    struct snug_row finer = {row->machine, new_places(row->machine, error), 0};

    for (uint32_t i = 0; finer.places && i < row->count; i++) {
        hwloc_const_cpuset_t core = row->places[i]->cpuset;

        for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_inside_cpuset_by_type(
                                          row->machine, core, HWLOC_OBJ_PU, cpu));) {
            if (hwloc_bitmap_isset(cpus, cpu->os_index))
                finer.places[finer.count++] = cpu;
        }
    }
    replace(row, &finer);
    return finer.places != NULL;
}
