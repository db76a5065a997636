/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/request_text.h"
#include "test/unit/unit.h"

START_TEST(gpus_are_counted_in_the_forms_of_every_release)
{
    ck_assert_uint_eq(snug_gpus_in("gres:gpu:a100:2"), 2);
    ck_assert_uint_eq(snug_gpus_in("cpu=4,gres/gpu=3,gres/nic=7"), 3);
    ck_assert_uint_eq(snug_gpus_in("gres:gpu:a100"), 1);
    ck_assert_uint_eq(snug_gpus_in("gres:gpu:90"), 90);
    ck_assert_uint_eq(snug_gpus_in("gres:gpu:"), 1);
    ck_assert_uint_eq(snug_gpus_in("gres:nic:2"), 0);
    ck_assert_uint_eq(snug_gpus_in("gpu:a:2,gpumem:80,vgpu:4,gpu:b:3"), 5);
    ck_assert_uint_eq(snug_gpus_in(NULL), 0);
}
END_TEST

START_TEST(a_constraint_is_read_from_left_to_right)
{
    ck_assert(snug_meets_constraint("a,b", "a&b") && snug_meets_constraint("b", "a|b"));
    ck_assert(!snug_meets_constraint("a", "a,b") && !snug_meets_constraint("a", "a|b&c"));
    ck_assert(!snug_meets_constraint(NULL, "a") && snug_meets_constraint(NULL, NULL));
    ck_assert(snug_meets_constraint("c", "[a|b]"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, gpus_are_counted_in_the_forms_of_every_release);
    tcase_add_test(tests, a_constraint_is_read_from_left_to_right);
}
