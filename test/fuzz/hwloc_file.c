/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A topology for HwlocFile or `snug bind`. What is accepted must bear the questions that snug asks.
 */
#include "common/cluster/hwloc_file.h"
#include "common/bind/gpus.h"
#include "common/bind/machine.h"
#include "test/fuzz/fuzz.h"

enum { TASKS = 2 };

static void try_as_node(uint32_t cores)
{
    struct snug_hwloc_files files = {0};
    struct snug_node_facts facts = {.core_count = cores, .cores_per_socket = cores};
    struct snug_error error = {""};

    require(snug_apply_hwloc_file(&files, "machine", &facts, &error));
    for (int level = 0; level < SNUG_SOCKET_LEVEL; level++)
        require(!facts.cores_within_socket[level] || cores % facts.cores_within_socket[level] == 0);
    free(files.items);
}

static void try_plan(hwloc_topology_t machine, enum snug_strategy_kind kind)
{
    static struct snug_strategy strategy;
    const struct snug_bind_request request = {
        .strategy = &strategy, .tasks = TASKS, .cpus = hwloc_topology_get_allowed_cpuset(machine)};
    struct snug_error error = {""};

    strategy.kind = kind;

    struct snug_plan *const plan = snug_plan_create(machine, &request, &error);

    if (!outcome(plan, &error))
        return;
    outcome(snug_plan_follow_gpus(plan, machine, (snug_gpu_set[TASKS]){3, 3}, &error), &error);
    for (uint32_t task = 0; task < TASKS; task++)
        require(!hwloc_bitmap_iszero(plan->shares[task].cpus) &&
                hwloc_bitmap_isincluded(plan->shares[task].cpus, request.cpus));
    snug_plan_destroy(plan);
}

void fuzz_hwloc_file(const struct input *input)
{
    struct snug_error error = {""};

    write_file("machine", input->bytes, input->size);

    hwloc_topology_t machine = snug_load_machine_file("machine", &error);

    if (!outcome(machine, &error))
        return;
    try_as_node(snug_count_cores(machine, hwloc_topology_get_topology_cpuset(machine)));
    try_plan(machine, SNUG_BIND_AUTO);
    try_plan(machine, SNUG_BIND_SPREAD);
    hwloc_topology_destroy(machine);
}
