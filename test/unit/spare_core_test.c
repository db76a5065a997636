/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the rule that docs/architecture.md shows must do, once it is in the table. */
#include "common/place/supply.h"
#include "test/unit/small_cluster.h"

START_TEST(starts_waits_estimates_and_victims_heed_it)
{
    snug_bits kept = 0;

    given("", 2);
    assert_start(1, 4, "22");
    ck_assert(snug_find_kept_cores(decision.query, decision.what_if, 0, &kept));
    ck_assert_uint_eq(kept, 0x2);
    running(101, "10", 2000);
    running(102, "03", 3000);
    assert_start(1, 4, "waits SpareCore");
    ck_assert_str_eq(explain().reason, "only the nodes' last cores are free");
    assert_estimate(1, 4, "at 2000 on 11");
    assert_start(301, 4, "31 suspend 101");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, starts_waits_estimates_and_victims_heed_it);
}
