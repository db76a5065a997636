/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --snug-own-jobs-per-node. The jobs are user 0's unless a test says otherwise. */
#include "test/unit/small_cluster.h"

static struct snug_pending_job *ask_own(uint32_t tasks, uint32_t own, enum snug_purpose purpose)
{
    struct snug_pending_job *const job = ask(100, tasks, purpose);

    job->own_jobs_per_node = own;
    return job;
}

START_TEST(only_its_users_jobs_close_a_node)
{
    given("", 2);
    running(1, "10", 2000);
    running(2, "20", 2000)->user = 7;
    ask_own(1, 2, SNUG_TO_START);
    assert_answer("10");
    ask_own(1, 1, SNUG_TO_START);
    assert_answer("01");
    ask_own(5, 1, SNUG_TO_START);
    assert_answer("waits OwnJobsPerNode");
    ask_own(5, 1, SNUG_TO_START)->user = 8;
    assert_answer("23");
    ask_own(7, 1, SNUG_TO_START);
    assert_answer("waits");
}

START_TEST(it_has_no_effect_where_snug_is_off)
{
    given("Mode=off", 1);
    running(1, "1", 2000);
    ask_own(1, 1, SNUG_TO_START);
    assert_answer("1");
}

START_TEST(no_node_is_reserved_for_a_job_that_takes_the_place_of_its_own)
{
    given("", 2);
    running(1, "10", 3000);
    running(2, "01", 2000);
    ask_own(1, 1, SNUG_TO_ESTIMATE);
    assert_answer("at 2000 on 01");
    ck_assert(decision.needs_no_reservation);
    ask_own(2, 1, SNUG_TO_ESTIMATE);
    assert_answer("at 2000 on 01");
    ck_assert(!decision.needs_no_reservation);
    ask_own(1, 1, SNUG_TO_ESTIMATE)->shape.demand.memory_per_node = 501;
    assert_answer("at 2000 on 01");
    ck_assert(!decision.needs_no_reservation);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, only_its_users_jobs_close_a_node);
    tcase_add_test(tests, it_has_no_effect_where_snug_is_off);
    tcase_add_test(tests, no_node_is_reserved_for_a_job_that_takes_the_place_of_its_own);
}
