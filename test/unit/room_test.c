/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/room.h"
#include "test/unit/unit.h"

static const struct snug_supply partly_used = {
    .cores = 6, .all_cores = 8, .threads = 2, .memory = 8000, .all_memory = 9000, .gres = 3};

static uint32_t room(struct snug_demand demand, struct snug_supply supply)
{
    if (!demand.cpus_per_task)
        demand.cpus_per_task = 1;
    return snug_room(&demand, &supply);
}

START_TEST(room_is_set_by_the_scarcest_resource)
{
    static const struct {
        struct snug_demand demand;
        uint32_t room;
    } cases[] = {
        {{.cpus_per_task = 1}, 12},
        {{.cpus_per_task = 5}, 2},
        {{.cpus_per_task = 12}, 1},
        {{.cpus_per_task = 13}, 0},
        {{.threads_per_core = 1}, 6},
        {{.threads_per_core = 4}, 12},
        {{.memory_per_cpu = 2000}, 4},
        {{.memory_per_cpu = 2001}, 2},
        {{.memory_per_cpu = 1500}, 4},
        {{.memory_per_cpu = 1500, .is_billed_by_thread = true}, 5},
        {{.memory_per_cpu = 1500, .threads_per_core = 1}, 5},
        {{.memory_per_node = 8000}, 12},
        {{.memory_per_node = 8001}, 0},
        {{.gres_per_task = 1}, 3},
        {{.gres_per_task = 2}, 1},
        {{.gres_per_task = 1, .cpus_per_task = 6}, 2},
        {{.gres_per_node = 3}, 12},
        {{.gres_per_node = 4}, 0},
        {{.gres_per_job = 4}, 12},
        {{.tasks_per_node = 5}, 5},
        {{.tasks_per_node = 13}, 12},
        {{.cpus_per_node = 12}, 12},
        {{.cpus_per_node = 13}, 0},
    };

    for (int i = 0; i < COUNT_OF(cases); i++)
        ck_assert_msg(room(cases[i].demand, partly_used) == cases[i].room, "case %d", i);
}
END_TEST

START_TEST(a_job_that_wants_all_of_a_resource_needs_all_of_it_free)
{
    struct snug_supply supply = partly_used;

    supply.cores = 7;
    supply.memory = 8999;
    ck_assert_uint_eq(room((struct snug_demand){.whole_node = true}, supply), 0);
    ck_assert_uint_eq(room((struct snug_demand){.all_memory = true}, supply), 0);
    supply.cores = 8;
    supply.memory = 9000;
    ck_assert_uint_eq(room((struct snug_demand){.whole_node = true}, supply), 16);
    ck_assert_uint_eq(room((struct snug_demand){.all_memory = true}, supply), 16);
}
END_TEST

START_TEST(a_job_with_gpus_needs_one_on_each_node)
{
    struct snug_supply supply = partly_used;

    supply.gres = 0;
    ck_assert_uint_eq(room((struct snug_demand){.gres_per_job = 1}, supply), 0);
    ck_assert_uint_eq(room((struct snug_demand){0}, supply), 12);
}
END_TEST

START_TEST(memory_that_is_not_scheduled_limits_nothing)
{
    struct snug_supply supply = partly_used;

    supply.memory = SNUG_MEMORY_NOT_SCHEDULED;
    ck_assert_uint_eq(room((struct snug_demand){.memory_per_cpu = UINT64_MAX / 2}, supply), 12);
}
END_TEST

START_TEST(free_cores_and_the_partitions_limit_bound_the_cpus)
{
    struct snug_supply supply = partly_used;

    supply.most_cpus = 13;
    ck_assert_uint_eq(room((struct snug_demand){0}, supply), 12);
    supply.most_cpus = 11;
    ck_assert_uint_eq(room((struct snug_demand){0}, supply), 11);
    supply.cores = 1;
    ck_assert_uint_eq(room((struct snug_demand){0}, supply), 2);
    ck_assert_uint_eq(room((struct snug_demand){0}, (struct snug_supply){0}), 0);
    /* A node that is not on offer has no thread count either. */
    ck_assert_uint_eq(room((struct snug_demand){.memory_per_cpu = 1}, (struct snug_supply){0}), 0);
}
END_TEST

START_TEST(tasks_occupy_whole_cores)
{
    const struct snug_demand any_thread = {.cpus_per_task = 3};
    const struct snug_demand one_thread = {.cpus_per_task = 3, .threads_per_core = 1};

    ck_assert_uint_eq(snug_cores_for(&any_thread, 2, 2), 3);
    ck_assert_uint_eq(snug_cores_for(&any_thread, 3, 2), 5);
    ck_assert_uint_eq(snug_cores_for(&one_thread, 3, 2), 9);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, room_is_set_by_the_scarcest_resource);
    tcase_add_test(tests, a_job_that_wants_all_of_a_resource_needs_all_of_it_free);
    tcase_add_test(tests, a_job_with_gpus_needs_one_on_each_node);
    tcase_add_test(tests, memory_that_is_not_scheduled_limits_nothing);
    tcase_add_test(tests, free_cores_and_the_partitions_limit_bound_the_cpus);
    tcase_add_test(tests, tasks_occupy_whole_cores);
}
