/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When and where a job that cannot start now is expected to. */
#include "common/sched/candidates.h"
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
    ck_assert_uint_eq(cluster->usage.busy_cores, 12);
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
    asked.question.earliest = 1001;
    assert_answer("at 1001 on 10");
    for (time_t latest = 1199; latest <= 1200; latest++) {
        ask(2, 5, SNUG_TO_ESTIMATE);
        asked.question.latest = latest;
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
    asked.job.shape.request.max_nodes = 0;
    asked.question.has_soft_time_limits = true;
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
        {"MaxCollateral=0", "at 1200 on 11"},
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

START_TEST(the_backend_searches_where_the_plan_is_refused_or_not_wanted)
{
    given("", 2);
    running(1, "f0", 1100);
    running(2, "0f", 1200);
    ask(3, 4, SNUG_TO_ESTIMATE);
    asked.question.has_soft_time_limits = true;
    assert_answer("at 1100 on 10");
    ck_assert(backend_tests == 1 && !last_offer.plan && last_offer.is_for_later);
    ask(3, 4, SNUG_TO_ESTIMATE)->may_share_cores = true;
    assert_answer("at 1100 on 10");
    ck_assert(backend_tests == 1 && !last_offer.plan);
    refuses_plans = true;
    search_finds = 1200;
    assert_estimate(3, 4, "at 1200 on 10");
    ck_assert_uint_eq(backend_tests, 2);
}
END_TEST

START_TEST(the_backend_may_find_room_that_the_model_does_not_unless_cpus_are_too_few)
{
    given("", 2);
    running(1, "ff", 1100);
    for (uint32_t tasks = 8; tasks <= 9; tasks++) {
        ask(2, tasks, SNUG_TO_ESTIMATE)->shape.demand.memory_per_node = 4001;
        assert_answer("waits");
        ck_assert_uint_eq(backend_tests, tasks == 8);
    }
    ask(2, 9, SNUG_TO_ESTIMATE)->shape.request.style = SNUG_STYLE_OFF;
    assert_answer("waits");
    ck_assert_uint_eq(backend_tests, 1);
}
END_TEST

/* cons_tres knows nothing of caps, kept cores, guards and MaxSpread. */
START_TEST(a_start_that_the_backend_finds_too_early_is_put_off_until_the_rules_allow_it)
{
    given("Layout=off JobsPerNode=2", 1);
    search_finds = NOW;
    running(1, "1", 1100);
    running(2, "2", 1400);
    assert_estimate(3, 1, "at 1100 on 1");

    given("Layout=off", 2);
    search_finds = NOW;
    suspended(101, "f0", 1200, 301);
    suspended(102, "0f", 1100, 301);
    assert_estimate(103, 4, "at 1200 on 01");
    assert_estimate(103, 5, "at 1300 on 11");

    given("Layout=off MinRunTime=10", 1);
    search_finds = NOW;
    running(101, "f", 2000);
    assert_estimate(301, 1, "at 1500 on 1");

    given("MaxSpread=1 SpreadAfter=5", 2);
    search_finds = NOW;
    running(1, "77", 2000);
    ask(3, 2, SNUG_TO_ESTIMATE);
    asked.question.has_soft_time_limits = true;
    assert_answer("at 1300 on 11");
}
END_TEST

START_TEST(the_search_is_repeated_only_while_more_nodes_open_before_its_answer)
{
    for (time_t opens = 1499; opens <= 1500; opens++) {
        given("Layout=off JobsPerNode=1", 2);
        search_finds = 1500;
        running(1, "10", 1100);
        running(2, "01", opens);
        assert_estimate(3, 1, "at 1500 on 10");
        ck_assert_uint_eq(backend_tests, opens < 1500 ? 2 : 1);
    }
    given("Layout=off", 2);
    search_finds = 1500;
    suspended(101, "f0", 1000, 301);
    suspended(102, "0f", 1100, 301);
    assert_estimate(3, 1, "at 1500 on 10");
    ck_assert_uint_eq(backend_tests, 2);
}
END_TEST

START_TEST(a_suspended_job_waits_for_its_own_preemptor_alone)
{
    given("", 1);
    suspended(101, "3", 1200, 301);
    running(302, "c", 5000);
    assert_estimate(102, 1, "at 1300 on 1");
}
END_TEST

static void list_all_to_requeue(const struct snug_query *asking, struct snug_victims *candidates)
{
    const struct snug_jobs *const jobs = &asking->cluster->jobs[SNUG_JOB_RUNNING];

    for (size_t i = 0; i < jobs->count; i++)
        snug_add_candidate(candidates, jobs->items[i], 1, true);
}

START_TEST(under_slurms_preemption_victims_count_only_where_there_are_caps)
{
    for (int has_cap = 0; has_cap <= 1; has_cap++) {
        given(has_cap ? "JobsPerNode=4" : "", 1);
        cluster->snug_preempts = false;
        backend.list_candidates = list_all_to_requeue;
        running(101, "f", 2000);
        assert_estimate(301, 1, has_cap ? "at 1000 on 1" : "at 2000 on 1");
        ck_assert(last_offer.lets_slurm_preempt);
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
    tcase_add_test(tests, the_backend_searches_where_the_plan_is_refused_or_not_wanted);
    tcase_add_test(tests,
                   the_backend_may_find_room_that_the_model_does_not_unless_cpus_are_too_few);
    tcase_add_test(tests,
                   a_start_that_the_backend_finds_too_early_is_put_off_until_the_rules_allow_it);
    tcase_add_test(tests, the_search_is_repeated_only_while_more_nodes_open_before_its_answer);
    tcase_add_test(tests, a_suspended_job_waits_for_its_own_preemptor_alone);
    tcase_add_test(tests, under_slurms_preemption_victims_count_only_where_there_are_caps);
}
