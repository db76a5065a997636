/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/bill.h"
#include "test/unit/unit.h"

START_TEST(one_more_cpu_megabyte_or_gpu_exceeds_a_bill)
{
    const struct snug_bill bill = {.cpus = 8, .memory = 100};

    ck_assert(!snug_bill_exceeds(bill, bill));
    ck_assert(!snug_bill_exceeds((struct snug_bill){7, 99, 0}, bill));
    ck_assert(snug_bill_exceeds((struct snug_bill){9, 99, 0}, bill));
    ck_assert(snug_bill_exceeds((struct snug_bill){7, 101, 0}, bill));
    ck_assert(snug_bill_exceeds((struct snug_bill){7, 99, 1}, bill));
}
END_TEST

START_TEST(a_kind_keeps_only_what_all_its_nodes_share)
{
    static const struct {
        struct snug_node_kind node;
        struct snug_node_kind shared;
    } cases[] = {
        {{2, 4, 100}, {2, 4, 100}},
        {{1, 4, 100}, {0, 4, 100}},
        {{2, 6, 100}, {2, 0, 100}},
        {{2, 4, 200}, {2, 4, 0}},
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct snug_node_kind kind = {2, 4, 100};

        snug_node_kind_narrow(&kind, cases[i].node);
        ck_assert_uint_eq(kind.threads, cases[i].shared.threads);
        ck_assert_uint_eq(kind.cores_per_unit, cases[i].shared.cores_per_unit);
        ck_assert_uint_eq(kind.memory, cases[i].shared.memory);
    }
}
END_TEST

START_TEST(the_least_bill_has_whole_units_and_one_on_each_node)
{
    static const struct {
        uint32_t tasks;
        uint32_t nodes;
        struct snug_demand demand;
        struct snug_node_kind kind;
        struct snug_bill bill;
    } cases[] = {
        {13, 2, {.cpus_per_task = 1}, {0, 0, 0}, {13, 0, 0}},
        {13, 2, {.cpus_per_task = 3}, {0, 0, 0}, {39, 0, 0}},
        {13, 2, {.cpus_per_task = 1}, {2, 1, 0}, {14, 0, 0}},
        {12, 2, {.cpus_per_task = 1}, {1, 4, 0}, {12, 0, 0}},
        {13, 2, {.cpus_per_task = 1}, {1, 4, 0}, {16, 0, 0}},
        {3, 3, {.cpus_per_task = 1}, {2, 4, 0}, {24, 0, 0}},
        {13, 2, {.cpus_per_task = 1, .memory_per_node = 500}, {1, 1, 8000}, {13, 1000, 0}},
        {13, 2, {.cpus_per_task = 1, .all_memory = true}, {1, 1, 8000}, {13, 16000, 0}},
        {13, 2, {.cpus_per_task = 1, .memory_per_cpu = 10}, {2, 1, 0}, {14, 140, 0}},
        {4,
         2,
         {.cpus_per_task = 1, .gres_per_node = 3, .memory_per_gres = 5},
         {0, 0, 0},
         {4, 30, 6}},
        {4, 2, {.cpus_per_task = 1, .gres_per_task = 2}, {0, 0, 0}, {4, 0, 8}},
        {4, 2, {.cpus_per_task = 1, .gres_per_job = 3}, {0, 0, 0}, {4, 0, 3}},
        /* The idle threads are billed as CPUs, but bring no memory. */
        {3,
         1,
         {.cpus_per_task = 1, .threads_per_core = 1, .memory_per_cpu = 10},
         {2, 1, 0},
         {6, 30, 0}},
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        const struct snug_job_shape shape = {.demand = cases[i].demand,
                                             .request = {.tasks = cases[i].tasks}};
        const struct snug_bill bill = snug_least_bill(&shape, cases[i].kind, cases[i].nodes);

        ck_assert_msg(bill.cpus == cases[i].bill.cpus && bill.memory == cases[i].bill.memory &&
                          bill.gres == cases[i].bill.gres,
                      "case %d", i);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, one_more_cpu_megabyte_or_gpu_exceeds_a_bill);
    tcase_add_test(tests, a_kind_keeps_only_what_all_its_nodes_share);
    tcase_add_test(tests, the_least_bill_has_whole_units_and_one_on_each_node);
}
