/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The binding planner on synthetic machines. */
#include <stdio.h>
#include <stdlib.h>

#include "common/bind/binding.h"
#include "common/bind/partition_cores.h"
#include "common/bind/sets.h"
#include "common/text.h"
#include "test/unit/bind_checks.h"
#include "test/unit/unit.h"

#define TWO_BY_SIX "pack:2 [numa] core:6 pu:1"
#define WITH_SMT "pack:2 [numa] core:2 pu:2"
#define LIKE_NAPLES "pack:2 group:4 [numa] l3:2 core:3 pu:2(indexes=2*48:1*2)"

static void describe(const struct snug_plan *plan, struct snug_text *text)
{
    for (uint32_t task = 0; task < plan->tasks; task++)
        snug_text_add(text, "%s%s", task ? " | " : "",
                      snug_format_set(plan->shares[task].cpus).text);
}

static const struct example {
    const char *machine;
    const char *cpus;
    const char *strategy;
    uint32_t tasks;
    uint32_t cpus_per_task;
    uint32_t threads_per_core;
    const char *result; /* the masks, or the error */
} examples[] = {
    {TWO_BY_SIX, "0-11", "auto", 4, 1, 0, "0-2 | 3-5 | 6-8 | 9-11"},
    {TWO_BY_SIX, "0-11", "auto", 3, 1, 0, "0-3 | 4-7 | 8-11"},
    {TWO_BY_SIX, "0-11", "auto", 5, 1, 0, "0-2 | 3-5 | 6-7 | 8-9 | 10-11"},
    {TWO_BY_SIX, "0-11", "spread", 3, 1, 0, "0 | 6 | 9"},
    {TWO_BY_SIX, "0-11", "auto", 3, 4, 0, "0-3 | 4-7 | 8-11"},
    {TWO_BY_SIX, "3-10", "auto", 2, 1, 0, "3-6 | 7-10"},
    {TWO_BY_SIX, "3-9", "auto", 2, 1, 0, "3-5 | 6-9"},
    {TWO_BY_SIX, "4-11", "auto", 2, 1, 0, "4-7 | 8-11"},
    {TWO_BY_SIX, "0,2,7,11", "auto", 2, 1, 0, "0,2 | 7,11"},
    /* From the field. Core 44 has another L3 cache, which is not worth a split of 1 and 3. */
    {LIKE_NAPLES, "44-47,92-95", "auto", 2, 1, 0, "44-45,92-93 | 46-47,94-95"},
    {"pack:2 [numa] core:24 pu:2(indexes=2*48:1*2)", "44-47,92-95", "auto", 2, 1, 0,
     "44-45,92-93 | 46-47,94-95"},
    {"l3:5 core:4 pu:1", "0-19", "auto", 2, 1, 0, "0-9 | 10-19"},
    {"l3:5 core:4 pu:1", "0-19", "spread", 2, 1, 0, "0 | 8"},
    /* A share gives up more to stay within a NUMA node than within a cache. */
    {"pack:1 group:2 [numa] core:14 pu:1", "8-27", "spread", 2, 1, 0, "8 | 14"},
    {"pack:1 l3:2 core:14 pu:1", "8-27", "spread", 2, 1, 0, "8 | 18"},
    /* The larger socket takes the odd task. */
    {TWO_BY_SIX, "3-7", "auto", 3, 1, 0, "3 | 4-5 | 6-7"},
    {WITH_SMT, "0-3", "spread", 2, 1, 0, "0-1 | 2-3"},
    {"pack:2 pu:2", "0-3", "auto", 2, 1, 0, "0-1 | 2-3"},
    {WITH_SMT, "0-7", "auto", 2, 1, 1, "0,2 | 4,6"},
    {WITH_SMT, "1-2", "auto", 2, 1, 1, "1 | 2"},
    {WITH_SMT, "0-3", "auto", 4, 1, 0, "0 | 1 | 2 | 3"},
    {WITH_SMT, "0-3", "auto", 4, 1, 1, "0 | 0 | 2 | 2"},
    /* Each task gets the CPUs that it asked for, though it then shares a core. */
    {"pack:1 core:6 pu:2", "0-11", "auto", 4, 3, 0, "0-2 | 3-5 | 6-8 | 9-11"},
    {"pack:1 core:6 pu:2", "0-11", "auto", 4, 2, 0, "0-1 | 2-5 | 6-7 | 8-11"},
    {TWO_BY_SIX, "0-1", "auto", 3, 1, 0, "0-1 | 0-1 | 0-1"},
    {TWO_BY_SIX, "0-11", "spread", 4, 1, 0, "0 | 3 | 6 | 9"},
    {TWO_BY_SIX, "0-11", "spread", 2, 2, 0, "0-1 | 6-7"},
    {TWO_BY_SIX, "0-11", "linear", 3, 2, 0, "0-1 | 2-3 | 4-5"},
    {TWO_BY_SIX, "0-11", "linear:4", 2, 1, 0, "0-1 | 2-3"},
    {TWO_BY_SIX, "4-11", "linear:4", 1, 1, 0, "6-9"},
    {TWO_BY_SIX, "4-9", "linear:4", 1, 1, 0, "6-9"},
    {TWO_BY_SIX, "4-11", "LINEAR:7", 1, 1, 0, "4-10"},
    {WITH_SMT, "0-7", "linear", 2, 2, 0, "0-1 | 2-3"},
    {TWO_BY_SIX, "0-11", "striding:3:4", 3, 1, 0, "0 | 4 | 8"},
    {TWO_BY_SIX, "0-3,5,7-11", "striding:3:2", 1, 1, 0, "1,3,5"},
    {TWO_BY_SIX, "0-11", "explicit:1,5:0,0", 2, 1, 0, "11 | 0"},
    {WITH_SMT, "0-7", "explicit:0,1:1,0", 1, 1, 0, "2-5"},
    {TWO_BY_SIX, "2-5", "none", 2, 1, 0, "2-5 | 2-5"},
    {TWO_BY_SIX, "5-6", "explicit:0,0", 1, 1, 0,
     "core 0,0 is not the step's; it has 2 here: 0,5:1,0"},
    {TWO_BY_SIX, "0", "linear:2", 1, 1, 0, "the step does not have 2 cores; it has 1 here: 0,0"},
    {TWO_BY_SIX, "0-1", "striding:2:65535", 1, 1, 0,
     "no 2 cores of the step are 65535 apart; it has 2 here: 0,0:0,1"},
    {TWO_BY_SIX, "0-11", "linear:1", 2, 1, 0,
     "2 tasks would share 1 core while others idle; the request must cover all the tasks on a "
     "host"},
    {TWO_BY_SIX, "10-13", "auto", 1, 1, 0, "the machine has no online CPU 12-13"},
    {TWO_BY_SIX, "0-11", "auto", 0, 1, 0, "a host takes 1 to 65535 tasks, not 0"},
};

START_TEST(example_gives_its_masks_or_its_error)
{
    const struct example *const example = &examples[_i];
    hwloc_topology_t machine = synthetic(example->machine);
    struct snug_strategy strategy;
    struct snug_error result;
    hwloc_cpuset_t cpus = snug_parse_set(example->cpus, &result);
    const struct snug_bind_request request = {.strategy = &strategy,
                                              .cpus = cpus,
                                              .tasks = example->tasks,
                                              .cpus_per_task = example->cpus_per_task,
                                              .threads_per_core = example->threads_per_core};

    ck_assert(snug_parse_strategy(example->strategy, &strategy, &result));

    struct snug_plan *const plan = snug_plan_create(machine, &request, &result);

    if (plan) {
        struct snug_text text = snug_text_over(result.text, sizeof(result.text));

        describe(plan, &text);
    }
    ck_assert_str_eq(result.text, example->result);
    snug_plan_destroy(plan);
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(machine);
}
END_TEST

static hwloc_topology_t random_machine(uint64_t *seed)
{
    char description[128];
    uint32_t arity[5];

    for (int level = 0; level < COUNT_OF(arity); level++)
        arity[level] = random_between(seed, 1, level == 3 ? 6 : 3);
    snprintf(description, sizeof(description), "pack:%u group:%u [numa] l3:%u core:%u pu:%u",
             arity[0], arity[1], arity[2], arity[3], arity[4]);
    return synthetic(description);
}

START_TEST(every_plan_satisfies_the_invariants)
{
    uint64_t seed = (uint64_t)_i;
    uint32_t picked_plans = 0;

    for (int round = 0; round < 150; round++) {
        hwloc_topology_t machine = random_machine(&seed);
        hwloc_cpuset_t cpus = random_allocation(machine, &seed, round % 4 != 0, round % 3 == 0);
        const uint32_t most = round % 2 ? (uint32_t)hwloc_bitmap_weight(cpus) + 3 : 8;
        const uint32_t tasks = random_between(&seed, 1, most);
        const uint32_t cpus_per_task = random_between(&seed, 1, 6);
        char strategy[64];

        ck_assert(check_plan(machine, cpus, tasks, 1, "auto"));
        ck_assert(check_plan(machine, cpus, tasks, cpus_per_task, "auto"));
        ck_assert(check_plan(machine, cpus, tasks, cpus_per_task, "spread"));
        ck_assert(check_plan(machine, cpus, tasks, cpus_per_task, "linear"));
        snprintf(strategy, sizeof(strategy), "striding:%u:%u", tasks, cpus_per_task);
        picked_plans += check_plan(machine, cpus, tasks, 1, strategy);
        snprintf(strategy, sizeof(strategy), "explicit:0,%u:1,0", cpus_per_task);
        picked_plans += check_plan(machine, cpus, tasks % 2 + 1, 1, strategy);
        hwloc_bitmap_free(cpus);
        hwloc_topology_destroy(machine);
    }
    ck_assert_uint_gt(picked_plans, 30);
}
END_TEST

/* No task crosses a boundary unless it covers whole parts, and the parts' loads differ by 1. */
static void check_alignment(hwloc_topology_t machine, const struct snug_plan *plan,
                            hwloc_obj_type_t type)
{
    const uint32_t parts = (uint32_t)hwloc_get_nbobjs_by_type(machine, type);

    for (hwloc_obj_t part = NULL; (part = hwloc_get_next_obj_by_type(machine, type, part));) {
        uint32_t inside = 0;
        uint32_t covering = 0;

        for (uint32_t task = 0; task < plan->tasks; task++) {
            inside += hwloc_bitmap_isincluded(plan->shares[task].cpus, part->cpuset) != 0;
            covering += hwloc_bitmap_isincluded(part->cpuset, plan->shares[task].cpus) != 0;
        }
        if (plan->tasks < parts ? covering != 1 : inside - plan->tasks / parts > 1)
            ck_abort_msg("%u tasks: %s %u", plan->tasks, hwloc_obj_type_string(type),
                         part->logical_index);
    }
}

static bool are_multiples(uint32_t one, uint32_t other)
{
    return one % other == 0 || other % one == 0;
}

START_TEST(tasks_follow_the_boundaries_of_a_whole_machine)
{
    static const char *const machines[] = {LIKE_NAPLES, "pack:2 [numa] l3:12 core:8 pu:2",
                                           "pack:3 [numa] l3:1 core:12 pu:1",
                                           "pack:4 group:2 [numa] l3:3 core:4 pu:1"};
    static const struct snug_strategy automatic = {.kind = SNUG_BIND_AUTO};
    hwloc_topology_t machine = synthetic(machines[_i]);
    const uint32_t nodes = (uint32_t)hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_NUMANODE);
    const uint32_t caches = (uint32_t)hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_L3CACHE);
    const uint32_t cores = (uint32_t)hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_CORE);
    struct snug_bind_request request = {
        .strategy = &automatic, .cpus = hwloc_topology_get_allowed_cpuset(machine), .threads = 1};
    struct snug_error error;

    for (request.tasks = 1; request.tasks <= 2 * cores + 1; request.tasks++) {
        struct snug_plan *const plan = snug_plan_create(machine, &request, &error);

        ck_assert_ptr_nonnull(plan);
        if (request.tasks <= (uint32_t)hwloc_bitmap_weight(request.cpus) ||
            request.tasks % (uint32_t)hwloc_bitmap_weight(request.cpus) == 0) {
            check_alignment(machine, plan, HWLOC_OBJ_PACKAGE);
            check_alignment(machine, plan, HWLOC_OBJ_NUMANODE);
        }
        if (are_multiples(nodes, request.tasks) && are_multiples(caches, request.tasks) &&
            cores % request.tasks == 0)
            check_alignment(machine, plan, HWLOC_OBJ_L3CACHE);
        snug_plan_destroy(plan);
    }
    hwloc_topology_destroy(machine);
}
END_TEST

static const struct outcome_case {
    enum snug_step_kind kind;
    enum snug_bind_outcome outcome;
    const char *site;
    const char *user;
    const char *cpus;
    const char *masks;
} outcome_cases[] = {
    {SNUG_STEP_TASKS, SNUG_STEP_BOUND, "bind=linear:2", NULL, "0-7", "0-3"},
    {SNUG_STEP_TASKS, SNUG_STEP_UNBOUND, "bind=linear:9", NULL, "0-7", ""},
    {SNUG_STEP_TASKS, SNUG_STEP_REFUSED, "bind=auto", "linear:9", "0-7", ""},
    {SNUG_STEP_TASKS, SNUG_STEP_BOUND, "bind=none", "auto", "0-7", "0-7"},
    {SNUG_STEP_TASKS, SNUG_STEP_UNBOUND, "bind=auto", "none", "0-7", ""},
    {SNUG_STEP_TASKS, SNUG_STEP_UNBOUND, "bind=auto", "auto", NULL, ""},
    {SNUG_STEP_TASKS, SNUG_STEP_REFUSED, "bind=auto", "spread", NULL, ""},
    /* This node counts a core as one CPU, so -c 2 is two cores. */
    {SNUG_STEP_TASKS, SNUG_STEP_BOUND, "bind=auto", "linear", "0-7", "0-3"},
    {SNUG_STEP_SCRIPT, SNUG_STEP_BOUND, "bind=auto", "linear:1", "0-7", "0-7"},
    {SNUG_STEP_SCRIPT, SNUG_STEP_REFUSED, "bind=auto", "linear:9", "0-7", ""},
    {SNUG_STEP_SCRIPT, SNUG_STEP_BOUND, "bind=linear:9", NULL, "0-7", "0-7"},
    {SNUG_STEP_LAUNCHER, SNUG_STEP_BOUND, "bind=auto", "linear:9", "0-7", "0-7"},
};

START_TEST(an_unmet_default_runs_unbound_and_an_unmet_request_fails)
{
    const struct outcome_case *const expected = &outcome_cases[_i];
    struct snug_step step = {.kind = expected->kind,
                             .tasks = 1,
                             .slurm_cpus = 4,
                             .cpus_per_task = 2,
                             .machine = synthetic(WITH_SMT)};
    struct snug_spank_settings settings;
    struct snug_error error;
    char masks[64];
    struct snug_text text = snug_text_over(masks, sizeof(masks));

    ck_assert(snug_read_site_settings(1, (char *const *)&expected->site, &settings, &error));
    ck_assert(!expected->user ||
              snug_apply_node_option(SNUG_OPTION_BIND, expected->user, &settings, &error));
    if (expected->cpus)
        step.cpus = snug_parse_set(expected->cpus, &error);

    const struct snug_binding binding = snug_decide_binding(&step, &settings);

    if (binding.plan)
        describe(binding.plan, &text);
    ck_assert_int_eq(binding.outcome, expected->outcome);
    ck_assert_str_eq(masks, expected->masks);
    snug_plan_destroy(binding.plan);
    hwloc_bitmap_free(step.cpus);
    hwloc_topology_destroy(step.machine);
}
END_TEST

static const struct wish_case {
    const char *machine;
    const char *site;
    uint32_t tasks;
    struct snug_user_bind_options options;
    const char *masks;
} wish_cases[] = {
    {TWO_BY_SIX, "bind=auto", 4, {.distribution = SNUG_SOCKETS_CYCLIC}, "0-2 | 6-8 | 3-5 | 9-11"},
    {TWO_BY_SIX, "bind=linear", 4, {.distribution = SNUG_SOCKETS_CYCLIC}, "0-2 | 6-8 | 3-5 | 9-11"},
    {TWO_BY_SIX, "bind=spread", 4, {.distribution = SNUG_SOCKETS_CYCLIC}, "0 | 6 | 3 | 9"},
    {TWO_BY_SIX, "bind=auto", 3, {.distribution = SNUG_SOCKETS_CYCLIC}, "0-3 | 8-11 | 4-7"},
    {TWO_BY_SIX,
     "bind=auto",
     5,
     {.distribution = SNUG_SOCKETS_CYCLIC},
     "6-7 | 0-2 | 8-9 | 3-5 | 10-11"},
    {TWO_BY_SIX,
     "bind=auto",
     3,
     {.distribution = SNUG_SOCKETS_FCYCLIC},
     "0-1,6-7 | 2-3,8-9 | 4-5,10-11"},
    {WITH_SMT, "bind=auto", 2, {.distribution = SNUG_SOCKETS_FCYCLIC}, "0-1,4-5 | 2-3,6-7"},
    {WITH_SMT,
     "bind=auto",
     8,
     {.distribution = SNUG_SOCKETS_CYCLIC},
     "0 | 4 | 1 | 5 | 2 | 6 | 3 | 7"},
    {TWO_BY_SIX, "bind=auto", 3, {.threads = 3}, "0-5 | 6-8 | 9-11"},
    {TWO_BY_SIX, "bind=auto", 3, {.threads = 4}, "0-3 | 4-7 | 8-11"},
    {"pack:1 core:3 pu:2", "bind=auto", 2, {.threads = 3}, "0-2 | 3-5"},
    {"pack:1 core:3 pu:2", "bind=auto", 2, {.threads = UINT32_MAX}, "0-2 | 3-5"},
    {TWO_BY_SIX, "bind=auto", 2, {.has_terminal = true}, "0-11 | 0-11"},
    {TWO_BY_SIX, "bind=auto", 2, {.has_several_programs = true}, "0-11 | 0-11"},
};

START_TEST(what_the_user_tells_slurm_shapes_the_shares)
{
    const struct wish_case *const expected = &wish_cases[_i];
    struct snug_step step = {.user_options = expected->options,
                             .tasks = expected->tasks,
                             .machine = synthetic(expected->machine)};
    struct snug_spank_settings settings;
    struct snug_error error;
    char masks[64];
    struct snug_text text = snug_text_over(masks, sizeof(masks));

    step.cpus = hwloc_bitmap_dup(hwloc_topology_get_topology_cpuset(step.machine));
    step.slurm_cpus = (uint32_t)hwloc_bitmap_weight(step.cpus);
    ck_assert(snug_read_site_settings(1, (char *const *)&expected->site, &settings, &error));

    const struct snug_binding binding = snug_decide_binding(&step, &settings);

    describe(binding.plan, &text);
    ck_assert_str_eq(masks, expected->masks);
    snug_plan_destroy(binding.plan);
    hwloc_bitmap_free(step.cpus);
    hwloc_topology_destroy(step.machine);
}
END_TEST

static const struct thread_case {
    const char *site;
    const char *mask; /* the step has CPUs 0-5, which are three cores */
    enum snug_step_kind kind;
    uint32_t sharers;
    uint32_t job_hosts;
    uint32_t share; /* its threads, or 0 without a plan */
    bool thread_per_cpu;
    uint32_t threads;
} thread_cases[] = {
    {"threads=auto", "0-3", SNUG_STEP_TASKS, 2, 1, 2, false, 0},
    {"threads=auto", "0-5", SNUG_STEP_SCRIPT, 1, 1, 3, false, 0},
    {"threads=auto", "0-5", SNUG_STEP_LAUNCHER, 3, 2, 3, false, 0},
    {"threads=off", "0-3", SNUG_STEP_TASKS, 2, 1, 2, false, 0},
    {"threads=7", "0-3", SNUG_STEP_TASKS, 2, 1, 2, false, 7},
    {"threads=per-task", "0-3", SNUG_STEP_TASKS, 2, 1, 2, false, 2},
    {"threads=per-task", "0-5", SNUG_STEP_TASKS, 2, 1, 0, false, 1},
    {"threads=per-task", "0-5", SNUG_STEP_TASKS, 2, 1, 0, true, 3},
    {"threads=per-task", "0-1", SNUG_STEP_TASKS, 1, 1, 0, false, 1},
    {"threads=per-task", "0-1", SNUG_STEP_TASKS, 9, 1, 0, false, 1},
    {"threads=per-task", "0-3", SNUG_STEP_TASKS, 1, 1, 0, true, 4},
    {"threads=per-task", "0-7", SNUG_STEP_SCRIPT, 1, 1, 0, false, 3},
    {"threads=per-task", "0-5", SNUG_STEP_SCRIPT, 3, 1, 3, false, 1},
    {"threads=per-task", "0-5", SNUG_STEP_LAUNCHER, 3, 2, 3, false, 1},
    {"thread_vars=A", "0-3", SNUG_STEP_TASKS, 2, 1, 2, false, 2},
    {"thread_vars=A", "0-5", SNUG_STEP_SCRIPT, 1, 1, 3, false, 3},
    {"thread_vars=A", "0-5", SNUG_STEP_SCRIPT, 2, 1, 3, false, 0},
    {"thread_vars=A", "0-5", SNUG_STEP_SCRIPT, 1, 2, 3, false, 0},
};

START_TEST(only_a_step_that_asks_gets_a_thread_count)
{
    const struct thread_case *const expected = &thread_cases[_i];
    struct snug_spank_settings settings;
    struct snug_error error;
    const struct snug_step step = {.kind = expected->kind,
                                   .user_options.thread_per_cpu = expected->thread_per_cpu,
                                   .sharers = expected->sharers,
                                   .job_hosts = expected->job_hosts,
                                   .machine = synthetic(WITH_SMT),
                                   .cpus = snug_parse_set("0-5", &error)};
    const struct snug_task_share share = {.cpus = snug_parse_set(expected->mask, &error),
                                          .threads = expected->share};

    ck_assert(snug_read_site_settings(1, (char *const *)&expected->site, &settings, &error));
    ck_assert_uint_eq(
        snug_decide_threads(&step, &settings, expected->share ? &share : NULL, share.cpus),
        expected->threads);
    hwloc_bitmap_free(share.cpus);
    hwloc_bitmap_free(step.cpus);
    hwloc_topology_destroy(step.machine);
}
END_TEST

START_TEST(memory_is_preferred_unless_that_would_name_all_of_several_nodes)
{
    struct snug_error error;
    hwloc_topology_t machine = synthetic("pack:3 [numa] pu:1");
    hwloc_topology_t small = synthetic("pack:1 [numa] pu:2");
    hwloc_nodeset_t one = snug_parse_set("0", &error);
    hwloc_nodeset_t two = snug_parse_set("0-1", &error);
    hwloc_const_nodeset_t all = hwloc_topology_get_allowed_nodeset(machine);

    ck_assert(snug_needs_memory_policy(small, one, SNUG_MEMBIND_PREFER));
    ck_assert(snug_needs_memory_policy(machine, two, SNUG_MEMBIND_PREFER));
    ck_assert(!snug_needs_memory_policy(machine, all, SNUG_MEMBIND_PREFER));
    ck_assert(snug_needs_memory_policy(machine, all, SNUG_MEMBIND_STRICT));
    ck_assert(!snug_needs_memory_policy(machine, two, SNUG_MEMBIND_OFF));
    hwloc_bitmap_free(one);
    hwloc_bitmap_free(two);
    hwloc_topology_destroy(small);
    hwloc_topology_destroy(machine);
}
END_TEST

START_TEST(an_error_lists_at_most_48_cores)
{
    static const struct snug_strategy too_many = {.kind = SNUG_BIND_LINEAR, .amount = 99};
    hwloc_topology_t machine = synthetic("pack:1 core:49 pu:1");
    struct snug_error error;
    hwloc_cpuset_t cpus = snug_parse_set("0-47", &error);
    const struct snug_bind_request request = {.strategy = &too_many, .cpus = cpus, .tasks = 1};

    ck_assert_ptr_null(snug_plan_create(machine, &request, &error));
    ck_assert_str_eq(strrchr(error.text, ':'), ":0,47");
    hwloc_bitmap_set(cpus, 48);
    ck_assert_ptr_null(snug_plan_create(machine, &request, &error));
    assert_contains(error.text, ":0,47:...");
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(machine);
}
END_TEST

START_TEST(unbound_tasks_share_the_threads_up_to_the_most_tasks)
{
    static const struct snug_strategy none = {.kind = SNUG_BIND_NONE};
    static const uint32_t threads_by_tasks[][2] = {{4, 3}, {SNUG_MOST_TASKS, 1}};
    hwloc_topology_t machine = synthetic(TWO_BY_SIX);
    struct snug_bind_request request = {.strategy = &none,
                                        .cpus = hwloc_topology_get_allowed_cpuset(machine)};
    struct snug_error error;

    for (int i = 0; i < COUNT_OF(threads_by_tasks); i++) {
        request.tasks = threads_by_tasks[i][0];

        struct snug_plan *const plan = snug_plan_create(machine, &request, &error);

        ck_assert_msg(plan, "%s", error.text);
        ck_assert_uint_eq(plan->shares[0].threads, threads_by_tasks[i][1]);
        snug_plan_destroy(plan);
    }
    hwloc_topology_destroy(machine);
}
END_TEST

START_TEST(of_equally_good_splits_the_middle_one_comes_first)
{
    /* Sockets of 1, 2, 2 and 1 cores. */
    static const struct snug_boundary boundaries[] = {{0, false}, {0, true},  {2, false},
                                                      {0, true},  {2, false}, {0, true}};
    uint32_t starts[4];

    snug_partition_cores(boundaries, 6, 3, 1, starts);
    ck_assert_uint_eq(starts[1], 3);
    ck_assert_uint_eq(starts[2], 5);
}
END_TEST

void add_tests(TCase *tests)
{
    /* hwloc would load its plugins anew for each of many machines, and these need none. */
    setenv("HWLOC_PLUGINS_PATH", "", 1);
    tcase_add_loop_test(tests, example_gives_its_masks_or_its_error, 0, COUNT_OF(examples));
    tcase_add_loop_test(tests, only_a_step_that_asks_gets_a_thread_count, 0,
                        COUNT_OF(thread_cases));
    tcase_add_test(tests, memory_is_preferred_unless_that_would_name_all_of_several_nodes);
    tcase_add_loop_test(tests, what_the_user_tells_slurm_shapes_the_shares, 0,
                        COUNT_OF(wish_cases));
    tcase_add_loop_test(tests, every_plan_satisfies_the_invariants, 0, 10);
    tcase_add_loop_test(tests, tasks_follow_the_boundaries_of_a_whole_machine, 0, 4);
    tcase_add_loop_test(tests, an_unmet_default_runs_unbound_and_an_unmet_request_fails, 0,
                        COUNT_OF(outcome_cases));
    tcase_add_test(tests, an_error_lists_at_most_48_cores);
    tcase_add_test(tests, unbound_tasks_share_the_threads_up_to_the_most_tasks);
    tcase_add_test(tests, of_equally_good_splits_the_middle_one_comes_first);
}
