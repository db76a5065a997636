/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When and where a job that cannot start now is expected to. */
#include "test/unit/small_cluster.h"

START_TEST(the_estimate_is_the_first_end_that_makes_room_and_takes_one_confirmation)
{
    given("", 3);
    running(1, "f00", 1300);
    running(2, "030", 1100);
    running(3, "0c3", 1200);
    running(4, "00c", 1400);
    assert_estimate(5, 2, "at 1100 on 010");
    ck_assert_uint_eq(backend_tests, 1);
    assert_estimate(5, 3, "at 1200 on 010");
    assert_estimate(5, 6, "at 1200 on 011");
    assert_estimate(5, 7, "at 1300 on 110");
    assert_estimate(5, 12, "at 1400 on 111");
    assert_estimate(5, 13, "waits");
    ck_assert_uint_eq(backend_tests, 0);
    ck_assert_uint_eq(cluster->busy_cores, 12);
    snug_bits_put(offered, 1, false);
    assert_estimate(5, 3, "at 1300 on 100");
}
END_TEST

START_TEST(a_job_that_is_past_its_limit_ends_in_the_next_second)
{
    given("", 1);
    running(1, "f", NOW);
    assert_estimate(2, 1, "at 1001 on 1");
}
END_TEST

START_TEST(a_changed_time_limit_moves_the_estimate)
{
    given("", 2);

    struct snug_job *const job = running(1, "f0", 1100);
    struct snug_job_facts facts = job->facts;

    running(2, "0f", 1200);
    facts.end = 1300;
    snug_cluster_update_job(cluster, job, SNUG_JOB_RUNNING, &facts);
    assert_estimate(3, 4, "at 1200 on 01");
    snug_cluster_remove_job(cluster, job);
    assert_estimate(3, 4, "40");
}
END_TEST

START_TEST(only_the_window_that_backfill_asks_about_counts)
{
    given("", 2);
    running(1, "0f", 1200);
    ask(2, 4, SNUG_TO_ESTIMATE);
    sched->question.earliest = 1001;
    assert_answer("at 1001 on 10");
    for (time_t latest = 1199; latest <= 1200; latest++) {
        ask(2, 5, SNUG_TO_ESTIMATE);
        sched->question.latest = latest;
        assert_answer(latest == 1200 ? "at 1200 on 11" : "waits");
    }
}
END_TEST

START_TEST(a_test_for_now_asks_the_backend_only_if_enough_cores_are_free)
{
    given("", 2);
    running(1, "f3", 1200);
    ask(2, 3, SNUG_TO_TEST_NOW);
    assert_answer("waits");
    ck_assert_uint_eq(backend_tests, 0);
    ask(2, 2, SNUG_TO_TEST_NOW)->shape.demand.memory_per_node = 4000;
    assert_answer("waits");
    ck_assert_uint_eq(backend_tests, 1);
    ask(2, 2, SNUG_TO_TEST_NOW)->shape.request.style = SNUG_STYLE_OFF;
    assert_answer("at 1000 on 01");
}
END_TEST

START_TEST(a_node_opens_when_every_cap_on_it_allows)
{
    for (int is_planned = 0; is_planned <= 1; is_planned++) {
        given(is_planned ? "JobsPerNode=3\nQOS=low JobsPerNode=2"
                         : "JobsPerNode=3 Layout=off\nQOS=low JobsPerNode=2",
              1);
        running(1, "1", 1100);
        running(2, "2", 1400);
        running(3, "4", 1300);
        assert_estimate(4, 1, "at 1100 on 1");
        assert_estimate(101, 1, "at 1300 on 1");
    }
}
END_TEST

START_TEST(max_spread_delays_the_estimate_no_longer_than_it_holds)
{
    given("MaxSpread=1 SpreadAfter=5", 2);
    running(1, "70", 1200);
    running(2, "07", 2000);
    assert_estimate(3, 2, "at 1200 on 10");
    ask(3, 2, SNUG_TO_ESTIMATE)->eligible_since = NOW - 101;
    assert_answer("at 1199 on 11");
    sched->job.shape.request.max_nodes = 0;
    sched->question.leaves_future_to_slurm = true;
    assert_answer("at 1199 on 11");
}
END_TEST

START_TEST(kept_cores_come_free_when_the_preemptor_and_then_its_victim_have_ended)
{
    for (int is_planned = 0; is_planned <= 1; is_planned++) {
        given(is_planned ? "" : "Layout=off", 1);
        suspended(101, "f", 1200, 301);
        assert_estimate(102, 1, "at 1300 on 1");
        running(301, "1", 1500);
        assert_estimate(102, 1, "at 1800 on 1");
    }
}
END_TEST

START_TEST(a_preemptor_counts_on_the_victims_that_the_budgets_and_guards_will_allow)
{
    static const char *const cases[][2] = {
        {"", "at 1200 on 11"},
        {"MinRunTime=10", "at 1500 on 11"},
        {"MinRunTime=10 Layout=off", "at 1500 on 11"},
        {"MaxSuspensions=0", "at 2000 on 11"},
        {"SuspendMemory=2000", "at 1200 on 11"},
        {"SuspendMemory=1999", "at 2000 on 11"},
        {"SuspendMemory=1999 WhenBlocked=requeue", "at 1200 on 11"},
        {"MaxSuspended=1", "at 2000 on 11"},
        {"MaxSuspended=2", "at 1200 on 11"},
        {"NodeName=n0 PreemptorQOS=none", "at 2000 on 11"},
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        given(cases[i][0], 2);
        running(101, "30", 2000);
        running(102, "c0", 2000);
        running(302, "0f", 1200);
        ask(301, 8, SNUG_TO_ESTIMATE);
        ck_assert_msg(strcmp(answer(), cases[i][1]) == 0, "%s: %s", cases[i][0], answer());
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_estimate_is_the_first_end_that_makes_room_and_takes_one_confirmation);
    tcase_add_test(tests, a_job_that_is_past_its_limit_ends_in_the_next_second);
    tcase_add_test(tests, a_changed_time_limit_moves_the_estimate);
    tcase_add_test(tests, only_the_window_that_backfill_asks_about_counts);
    tcase_add_test(tests, a_test_for_now_asks_the_backend_only_if_enough_cores_are_free);
    tcase_add_test(tests, a_node_opens_when_every_cap_on_it_allows);
    tcase_add_test(tests, max_spread_delays_the_estimate_no_longer_than_it_holds);
    tcase_add_test(tests, kept_cores_come_free_when_the_preemptor_and_then_its_victim_have_ended);
    tcase_add_test(tests, a_preemptor_counts_on_the_victims_that_the_budgets_and_guards_will_allow);
}
