/* SPDX-License-Identifier: GPL-2.0-or-later */
/* MaxCollateral, advice on preemption, and keeping off nodes where a job could be displaced. */
#include "test/unit/small_cluster.h"

START_TEST(the_bound_is_a_share_of_the_preemptors_cores_and_a_count)
{
    /* Four cores are wanted, and twelve would stop. */
    static const char *const cases[][2] = {
        {"MaxCollateral=unlimited", "400 suspend 101"},
        {"MaxCollateral=8", "400 suspend 101"},
        {"MaxCollateral=7", "waits MaxCollateral"},
        {"MaxCollateral=200%", "400 suspend 101"},
        {"MaxCollateral=199%", "waits MaxCollateral"},
        {"MaxCollateral=50%+6", "400 suspend 101"},
        {"MaxCollateral=6+50%", "400 suspend 101"},
        {"MaxCollateral=50%+5", "waits MaxCollateral"},
        {"MaxCollateral=0\nQOS=high MaxCollateral=8", "400 suspend 101"},
        {"MaxCollateral=0\nQOS=low MaxCollateral=8", "waits MaxCollateral"},
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        given(cases[i][0], 3);
        running(101, "fff", 2000);
        ask(301, 4, SNUG_TO_START);
        ck_assert_msg(strcmp(answer(), cases[i][1]) == 0, "%s: %s", cases[i][0], answer());
    }
    ck_assert_str_eq(explain().reason, "it may stop 4 cores, and job 101 has 12");
}
END_TEST

START_TEST(the_bound_holds_for_all_victims_together)
{
    given("MaxCollateral=2", 3);
    running(101, "330", 2000);
    running(102, "c03", 2000);
    running(302, "0cc", 2000);
    assert_start(301, 2, "200 suspend 101");
    assert_start(301, 5, "waits MaxCollateral");
    assert_start(301, 6, "420 suspend 101 suspend 102");
}
END_TEST

START_TEST(a_higher_victim_within_the_bound_is_taken_for_a_lower_one_past_it)
{
    for (int is_bounded = 0; is_bounded <= 1; is_bounded++) {
        given(is_bounded ? "MaxCollateral=3" : "", 3);
        running(101, "ff0", 2000);
        running(201, "00f", 2000);
        assert_start(301, 1, is_bounded ? "001 suspend 201" : "100 suspend 101");
    }
}
END_TEST

START_TEST(a_requeue_counts_unless_the_victims_qos_asks_for_it)
{
    given("MaxCollateral=2 SuspendMemory=0 WhenBlocked=requeue", 1);

    struct snug_job *const victim = running(101, "f", 2000);

    assert_start(301, 2, "2 requeue 101");
    ask(301, 1, SNUG_TO_START);
    ck_assert(!decide()->grant);
    victim->facts.has_own_preempt_mode = true;
    assert_start(301, 1, "1 requeue 101");
}
END_TEST

START_TEST(of_requeued_victims_the_one_that_loses_the_least_work_goes)
{
    given("MaxCollateral=8 SuspendMemory=0 WhenBlocked=requeue", 1);
    running(101, "1", 2000)->facts.start = NOW - 301;

    struct snug_job *const young = running(102, "e", 2000);

    young->facts.start = NOW - 100;
    assert_start(301, 1, "1 requeue 102");
    young->facts.start = NOW - 101;
    assert_start(301, 1, "1 requeue 101");
}
END_TEST

START_TEST(a_wait_names_the_job_and_the_limit_that_are_really_in_the_way)
{
    given("NodeName=n0 SuspendMemory=1000\nNodeName=n1 SuspendMemory=1500", 2);
    running(101, "f0", 2000);
    running(302, "0f", 2000);
    assert_start(301, 1, "waits SuspendMemory");
    ck_assert_str_eq(explain().reason, "job 101 on n0 holds 2000M, and the budget is 1000M");
    given("NodeName=n0 SuspendMemory=1000\nNodeName=n1 MaxSuspended=1", 2);
    running(101, "70", 2000);
    running(302, "80", 2000);
    running(102, "03", 2000);
    running(103, "0c", 2000);
    ask(301, 4, SNUG_TO_START)->shape.request.max_nodes = 1;
    assert_answer("waits MaxSuspended");
    ck_assert_str_eq(explain().reason, "job 102 would make 2 suspended on n1, and the limit is 1");
}
END_TEST

START_TEST(a_job_past_the_bound_is_expected_when_its_victim_ends)
{
    given("MaxCollateral=3", 2);
    running(101, "ff", 2000);
    assert_estimate(301, 4, "at 2000 on 10");
}
END_TEST

START_TEST(advice_names_the_victims_or_the_rule_and_asks_no_backend)
{
    given("Mode=advise MaxCollateral=2", 1);
    cluster->snug_preempts = false;
    running(101, "7", 2000);
    ask(301, 1, SNUG_TO_START);
    decision = snug_advise_preemption(&asked);
    ck_assert(!decision.victims.count && !decision.advised_wait.rule);
    running(302, "8", 2000);
    ask(301, 1, SNUG_TO_START);
    decision = snug_advise_preemption(&asked);
    ck_assert_uint_eq(decision.victims.count, 1);
    ck_assert(decision.victims.items->job->id == 101 && backend_tests == 0);
    assert_answer("waits");
    ask(301, 1, SNUG_TO_START)->settings.max_collateral.cores = 1;
    ck_assert_str_eq(snug_advise_preemption(&asked).advised_wait.rule, "MaxCollateral");
}
END_TEST

START_TEST(a_job_takes_from_an_owners_nodes_only_what_the_others_cannot_hold)
{
    snug_bits *owned = NULL;

    given("NodeName=n[1-2] PreemptorQOS=none", 3);
    running(302, "033", 2000);
    snug_cluster_add_preemptor(cluster, "high", &owned);
    assert_start(101, 4, "400");
    ask(101, 4, SNUG_TO_START)->displaceable_on = snug_if_some_of(cluster, owned, offered);
    assert_answer("022");
    ck_assert_str_eq(decision.layout_reason, "safe from preemption");
    ask(101, 5, SNUG_TO_START)->displaceable_on = owned;
    assert_answer("122");
    ck_assert_ptr_null(snug_if_some_of(cluster, offered, offered));
    free(owned);
}
END_TEST

START_TEST(the_idle_cores_of_a_victim_are_counted)
{
    given("", 2);
    suspended(101, "f3", 2000, 301);
    suspended(102, "0c", 2000, 0);
    running(301, "10", 2000);
    ck_assert_uint_eq(snug_idle_cores_kept(cluster), 5);
}
END_TEST

static const char *const six_nodes = "ffffff";

START_TEST(by_default_the_bound_holds_for_all_but_an_owner)
{
    static const char *const cases[][2] = {
        {"", "waits MaxCollateral"},
        {"PreemptorQOS=high", "waits MaxCollateral"},
        {"NodeName=n0 PreemptorQOS=all", "waits MaxCollateral"},
        {"PreemptorQOS=none\nNodeName=n0 PreemptorQOS=high", "100000 suspend 101"},
        {"MaxCollateral=50%+16\nNodeName=n0 PreemptorQOS=high", "waits MaxCollateral"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        given(cases[i][0], 6);
        running(101, six_nodes, 2000);
        assert_start(301, 1, cases[i][1]);
    }
}
END_TEST

START_TEST(a_job_that_would_prolong_a_suspension_must_pass_the_bound)
{
    given("", 6);
    suspended(101, six_nodes, 2000, 300);
    running(300, "fffff0", NOW + 100);
    ask(301, 1, SNUG_TO_START)->time_limit = 200;
    assert_answer("waits MaxCollateral");
    ask(301, 1, SNUG_TO_START)->time_limit = 50;
    assert_answer("000001");
    ask(301, 4, SNUG_TO_START)->settings.max_collateral.cores = 18;
    assert_answer("000004");
}
END_TEST

static time_t maintenance_at_3000(const struct snug_query *asking, const struct snug_job *job)
{
    (void)asking;
    (void)job;
    return 3000;
}

START_TEST(no_victim_is_pushed_into_a_reservation)
{
    for (int is_suspended = 0; is_suspended < 2; is_suspended++) {
        given("", 1);
        backend.must_end_by = maintenance_at_3000;
        if (is_suspended)
            suspended(101, "f", 2000, 300)->facts.since = NOW;
        else
            running(101, "f", 2000);
        ask(301, 1, SNUG_TO_START)->time_limit = 1001;
        assert_answer("waits Reservation");
        ask(301, 1, SNUG_TO_START)->time_limit = 0;
        assert_answer("waits Reservation");
        ask(301, 1, SNUG_TO_START)->time_limit = 1000;
        assert_answer(is_suspended ? "1" : "1 suspend 101");
    }
}
END_TEST

START_TEST(youngest_first_comes_before_the_qos_and_the_size)
{
    given("", 2);
    cluster->preempts_youngest_first = true;
    running(101, "10", 2000)->facts.start = NOW - 500;
    running(302, "e0", 2000);
    running(201, "0f", 2000)->facts.start = NOW - 5;
    assert_start(301, 1, "01 suspend 201");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, by_default_the_bound_holds_for_all_but_an_owner);
    tcase_add_test(tests, a_job_that_would_prolong_a_suspension_must_pass_the_bound);
    tcase_add_test(tests, no_victim_is_pushed_into_a_reservation);
    tcase_add_test(tests, youngest_first_comes_before_the_qos_and_the_size);
    tcase_add_test(tests, the_bound_is_a_share_of_the_preemptors_cores_and_a_count);
    tcase_add_test(tests, the_bound_holds_for_all_victims_together);
    tcase_add_test(tests, a_higher_victim_within_the_bound_is_taken_for_a_lower_one_past_it);
    tcase_add_test(tests, a_requeue_counts_unless_the_victims_qos_asks_for_it);
    tcase_add_test(tests, of_requeued_victims_the_one_that_loses_the_least_work_goes);
    tcase_add_test(tests, a_wait_names_the_job_and_the_limit_that_are_really_in_the_way);
    tcase_add_test(tests, a_job_past_the_bound_is_expected_when_its_victim_ends);
    tcase_add_test(tests, advice_names_the_victims_or_the_rule_and_asks_no_backend);
    tcase_add_test(tests, a_job_takes_from_an_owners_nodes_only_what_the_others_cannot_hold);
    tcase_add_test(tests, the_idle_cores_of_a_victim_are_counted);
}
