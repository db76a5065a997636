/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "test/unit/bind_checks.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "common/bind/sets.h"
#include "test/unit/unit.h"

/* Check records every passing assertion through a file, which millions of them cannot afford. */
#define require(subject, condition)                                              \
    do {                                                                         \
        if (!(condition))                                                        \
            ck_abort_msg("%s fails for %s", #condition, (subject)->description); \
    } while (0)

struct subject {
    hwloc_topology_t machine;
    const struct snug_bind_request *request;
    const struct snug_plan *plan;
    uint32_t cores;
    char description[1024];
};

static uint32_t count_touched(hwloc_topology_t machine, hwloc_obj_type_t type,
                              hwloc_const_cpuset_t cpus)
{
    uint32_t count = 0;

    for (hwloc_obj_t part = NULL; (part = hwloc_get_next_obj_by_type(machine, type, part));)
        count += hwloc_bitmap_intersects(part->cpuset, cpus) != 0;
    return count;
}

static uint32_t count_tasks_on(const struct snug_plan *plan, hwloc_const_cpuset_t cpus)
{
    uint32_t count = 0;

    for (uint32_t task = 0; task < plan->tasks; task++)
        count += hwloc_bitmap_intersects(plan->shares[task].cpus, cpus) != 0;
    return count;
}

hwloc_cpuset_t random_allocation(hwloc_topology_t machine, uint64_t *seed, bool has_holes,
                                 bool is_half_smt)
{
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    hwloc_cpuset_t part = hwloc_bitmap_alloc();
    const uint32_t percent_kept = has_holes ? random_between(seed, 20, 90) : 100;

    while (hwloc_bitmap_iszero(cpus)) {
        for (hwloc_obj_t core = NULL;
             (core = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_CORE, core));) {
            hwloc_bitmap_and(part, core->cpuset, hwloc_topology_get_allowed_cpuset(machine));
            if (is_half_smt)
                hwloc_bitmap_singlify(part);
            if (random_between(seed, 1, 100) <= percent_kept)
                hwloc_bitmap_or(cpus, cpus, part);
        }
    }
    hwloc_bitmap_free(part);
    return cpus;
}

static bool is_overcommitted(const struct subject *subject)
{
    return subject->plan->tasks > (uint32_t)hwloc_bitmap_weight(subject->request->cpus);
}

static void check_each_share(const struct subject *subject)
{
    for (uint32_t task = 0; task < subject->plan->tasks; task++) {
        const struct snug_task_share *const share = &subject->plan->shares[task];

        require(subject, !hwloc_bitmap_iszero(share->cpus));
        require(subject, hwloc_bitmap_isincluded(share->cpus, subject->request->cpus));
        require(subject, !hwloc_bitmap_iszero(share->mems));
        require(subject, hwloc_bitmap_isincluded(
                             share->mems, hwloc_topology_get_allowed_nodeset(subject->machine)));
        require(subject, share->threads ==
                             (is_overcommitted(subject)
                                  ? 1
                                  : count_touched(subject->machine, HWLOC_OBJ_CORE, share->cpus)));
    }
}

static void check_nothing_is_shared(const struct subject *subject, hwloc_obj_type_t type)
{
    for (hwloc_obj_t part = NULL;
         (part = hwloc_get_next_obj_by_type(subject->machine, type, part));)
        require(subject, count_tasks_on(subject->plan, part->cpuset) <= 1);
}

/* Whether an even share of whole cores has fewer CPUs than each task asked for and could get. */
static bool needs_parts_of_cores(const struct subject *subject)
{
    const uint32_t tasks = subject->plan->tasks;
    const uint32_t cpus = (uint32_t)hwloc_bitmap_weight(subject->request->cpus);

    return subject->cores / tasks * cpus <
           MIN(subject->request->cpus_per_task, cpus / tasks) * subject->cores;
}

/* Every CPU is given out, to tasks in the machine's order, and each gets an even share or more. */
static void check_auto(const struct subject *subject)
{
    const struct snug_plan *const plan = subject->plan;
    const uint32_t even = subject->cores / plan->tasks;
    const uint32_t cpus = (uint32_t)hwloc_bitmap_weight(subject->request->cpus);
    uint32_t task = 0;

    for (hwloc_obj_t cpu = NULL;
         (cpu = hwloc_get_next_obj_inside_cpuset_by_type(subject->machine, subject->request->cpus,
                                                         HWLOC_OBJ_PU, cpu));) {
        while (task < plan->tasks && !hwloc_bitmap_isset(plan->shares[task].cpus, cpu->os_index))
            task++;
        require(subject, task < plan->tasks);
    }
    for (task = 0; task < plan->tasks; task++) {
        const uint32_t cores = plan->shares[task].threads;

        if (needs_parts_of_cores(subject))
            require(subject, (uint32_t)hwloc_bitmap_weight(plan->shares[task].cpus) >=
                                 MIN(subject->request->cpus_per_task, cpus / plan->tasks));
        else
            require(subject, cores >= even && (plan->tasks < subject->cores || cores == 1));
    }
}

bool check_plan(hwloc_topology_t machine, hwloc_const_cpuset_t cpus, uint32_t tasks,
                uint32_t cpus_per_task, const char *strategy)
{
    struct snug_strategy parsed;
    const struct snug_bind_request request = {
        .strategy = &parsed, .cpus = cpus, .tasks = tasks, .cpus_per_task = cpus_per_task};
    struct snug_error error;

    ck_assert(snug_parse_strategy(strategy, &parsed, &error));

    struct snug_plan *const plan = snug_plan_create(machine, &request, &error);
    struct subject subject = {machine, &request, plan, count_touched(machine, HWLOC_OBJ_CORE, cpus),
                              ""};

    if (!plan)
        return false;
    snprintf(subject.description, sizeof(subject.description),
             "--bind=%s --tasks=%u --cpus-per-task=%u --cpus=%.800s", strategy, tasks,
             cpus_per_task, snug_format_set(cpus).text);
    require(&subject, plan->tasks == tasks);
    check_each_share(&subject);
    if (tasks <= subject.cores &&
        (parsed.kind != SNUG_BIND_AUTO || !needs_parts_of_cores(&subject)))
        check_nothing_is_shared(&subject, HWLOC_OBJ_CORE);
    if (tasks <= (uint32_t)hwloc_bitmap_weight(cpus))
        check_nothing_is_shared(&subject, HWLOC_OBJ_PU);
    if (parsed.kind == SNUG_BIND_AUTO)
        check_auto(&subject);
    snug_plan_destroy(plan);
    return true;
}

hwloc_topology_t synthetic(const char *description)
{
    hwloc_topology_t machine;

    ck_assert_int_eq(hwloc_topology_init(&machine), 0);
    ck_assert_int_eq(hwloc_topology_set_synthetic(machine, description), 0);
    ck_assert_int_eq(hwloc_topology_load(machine), 0);
    return machine;
}

char *into_xml(hwloc_topology_t draft)
{
    char *xml;
    int size;

    ck_assert_int_eq(hwloc_topology_export_xmlbuffer(draft, &xml, &size, 0), 0);

    char *const copy = strdup(xml);

    hwloc_free_xmlbuffer(draft, xml);
    hwloc_topology_destroy(draft);
    return copy;
}
