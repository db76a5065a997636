/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "test/unit/unit.h"
#include "tools/snug/site/gres_text.h"

START_TEST(gres_are_counted_in_the_forms_of_every_release)
{
    const char *const node = "gpu:a100:4(S:0,2),gpu:1g.5gb:7(S:1),gpumem:no_consume:2K,gpu:2080:1";

    ck_assert_uint_eq(gres_count(node, "gpu", ""), 12);
    ck_assert_uint_eq(gres_count(node, "gpu", "A100"), 4);
    ck_assert_uint_eq(gres_count(node, "gpu", "1g.5gb"), 7);
    ck_assert_uint_eq(gres_count(node, "gpu", "2080"), 1);
    ck_assert_uint_eq(gres_count(node, "gpumem", ""), 2048);
    ck_assert_uint_eq(gres_count("gres:gpu:a100", "gpu", "a100"), 1);
    ck_assert_uint_eq(gres_count("cpu=2,gres/gpu:a100=3", "gpu", "a100"), 3);
    ck_assert_uint_eq(gres_count("gres/nic:1;gres/gpu", "gpu", ""), 1);
    ck_assert_uint_eq(gres_count(NULL, "gpu", ""), 0);
}
END_TEST

START_TEST(a_gpu_with_shares_is_busy)
{
    ck_assert_uint_eq(gres_busy_gpus("gpu:(null):2(IDX:0,2),shard:(null):1(IDX:1),mps:0", ""), 3);
    ck_assert_uint_eq(gres_busy_gpus("gpu:1(IDX:2),shard:5(3/4,0/4,-/4,2/4)", ""), 3);
    ck_assert_uint_eq(gres_busy_gpus("gpu:a:0(IDX:N/A),mps:a:30(30/100),mps:b:9(9/100)", "a"), 1);
    ck_assert_uint_eq(gres_busy_gpus("gpu:0,shard:5(3/4,", ""), 1);
    ck_assert_uint_eq(gres_shared_gpu("nic:1(IDX:0),shard:3(IDX:2)"), 4);
    ck_assert_uint_eq(gres_shared_gpu("gpu:1(IDX:2),shard:3(IDX:64)"), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, gres_are_counted_in_the_forms_of_every_release);
    tcase_add_test(tests, a_gpu_with_shares_is_busy);
}
