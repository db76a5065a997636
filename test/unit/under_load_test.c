/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Layout=auto and Patience. */
#include "test/unit/small_cluster.h"

enum { WEEK = 7 * 24 * 3600 };

static struct snug_pending_job *ask_under_load(uint32_t tasks)
{
    ask(9, tasks, SNUG_TO_START)->nodes_ran_short_at = NOW;
    return &sched->job;
}

START_TEST(auto_is_even_until_nodes_run_short_and_for_a_week_after_that_packs)
{
    given("", 3);
    running(1, "00f", 2000);
    assert_start(2, 6, "330");
    ask_under_load(6)->nodes_ran_short_at = NOW - WEEK + 1;
    assert_answer("420");
    ck_assert_str_eq(sched->decision.layout_reason, "packed under load");
    ask_under_load(6)->nodes_ran_short_at = NOW - WEEK;
    assert_answer("330");
    ask_under_load(4);
    assert_answer("400");
    ck_assert_str_eq(sched->decision.layout_reason, "fewest nodes");
}
END_TEST

START_TEST(nodes_run_short_when_the_empty_ones_do_not_hold_a_job)
{
    given("", 3);
    running(101, "007", 2000);
    for (uint32_t tasks = 8; tasks <= 10; tasks++) {
        ask(2, tasks, SNUG_TO_START);
        ck_assert(snug_decide(sched)->ran_short_of_nodes == (tasks > 8));
    }
    ask(2, 10, SNUG_TO_ESTIMATE);
    ck_assert(!snug_decide(sched)->ran_short_of_nodes);
    ask(301, 12, SNUG_TO_START);
    ck_assert(snug_decide(sched)->ran_short_of_nodes && sched->decision.starts_now);
}
END_TEST

static bool runs_short_with(uint32_t partly_used, uint32_t empty)
{
    char cores[16] = {0};

    given("", partly_used + empty + 1);
    memset(cores, '1', partly_used);
    cores[partly_used] = 'f';
    running(1, cores, 2000);
    ask(2, 1, SNUG_TO_START);
    return snug_decide(sched)->ran_short_of_nodes;
}

START_TEST(nodes_run_short_when_more_than_eight_and_one_in_sixteen_are_partly_used)
{
    ck_assert(!runs_short_with(8, 1));
    ck_assert(runs_short_with(9, 143));
    ck_assert(!runs_short_with(9, 144));
}
END_TEST

START_TEST(a_later_start_is_reserved_on_full_nodes_before_those_that_are_free_now)
{
    for (int is_under_load = 0; is_under_load <= 1; is_under_load++) {
        given("", 5);
        running(1, "00fff", 2000);
        ask(2, 16, SNUG_TO_ESTIMATE)->nodes_ran_short_at = is_under_load ? NOW : SNUG_NEVER;
        ck_assert_int_eq(snug_decide(sched)->start, 2000);
        ck_assert_uint_eq(sched->decision.nodes[0], 0x1d);
    }
}
END_TEST

START_TEST(auto_is_even_where_that_costs_no_other_job_anything)
{
    given("UserJobsPerNode=yes", 3);
    ask_under_load(6);
    assert_answer("330");
    running(1, "00f", 2000);
    snug_bits_put(offered, 2, false);
    ask_under_load(6);
    assert_answer("420");
    ask_under_load(6)->asked_cap = 1;
    assert_answer("330");
    ask_under_load(6)->shape.demand.all_memory = true;
    assert_answer("330");
    ask_under_load(6)->shape.request.min_nodes = 2;
    assert_answer("330");
}
END_TEST

START_TEST(an_empty_partition_with_a_queue_is_not_idle)
{
    given("", 3);
    other_jobs_wait = true;
    assert_start(2, 6, "330");
    ask_under_load(6);
    assert_answer("420");
}
END_TEST

START_TEST(balanced_and_pack_do_not_heed_the_load)
{
    given("Layout=balanced", 3);
    running(1, "00f", 2000);
    ask_under_load(6);
    assert_answer("330");
    given("Layout=pack", 2);
    assert_start(2, 6, "42");
}
END_TEST

START_TEST(a_wide_job_takes_one_more_node_in_eight_to_leave_an_empty_one)
{
    given("", 10);
    running(1, "0000000033", 2000);
    ask_under_load(32);
    assert_answer("4444444022");
    ck_assert_str_eq(sched->decision.layout_reason, "keeping empty nodes whole");
    ask_under_load(28);
    assert_answer("4444444000");
    ask_under_load(32)->shape.demand.memory_per_node = 1;
    assert_answer("4444444400");
    ask_under_load(32)->shape.request.max_nodes = 8;
    assert_answer("4444444400");
}
END_TEST

START_TEST(on_as_few_nodes_partly_used_ones_come_before_empty_ones)
{
    given("", 3);
    running(1, "011", 2000);
    ask_under_load(6);
    assert_answer("033");
}
END_TEST

START_TEST(patience_counts_from_the_first_hold_and_ends_on_the_second)
{
    given("Patience=1", 2);
    running(1, "33", 2000);
    ask(2, 4, SNUG_TO_START)->eligible_since = 1;
    assert_answer("waits Patience");
    ck_assert(sched->decision.is_held_by_patience && sched->decision.retry_at == NOW + 60);
    ask(2, 4, SNUG_TO_START)->held_since = NOW - 59;
    assert_answer("waits Patience");
    ck_assert_int_eq(snug_explain(sched).until, NOW + 1);
    ask(2, 4, SNUG_TO_START)->held_since = NOW - 60;
    assert_answer("22");
    assert_start(2, 2, "20");
    assert_start(2, 5, "waits");
    ck_assert(!sched->decision.is_held_by_patience && sched->decision.retry_at == SNUG_NEVER);
    ask(2, 4, SNUG_TO_START)->limits_its_nodes = true;
    assert_answer("22");
}
END_TEST

START_TEST(a_share_is_of_the_time_limit_and_nothing_without_one)
{
    given("Patience=25%", 2);
    running(1, "33", 2000);
    assert_start(2, 4, "22");
    ask(2, 4, SNUG_TO_START)->time_limit = 400;
    assert_answer("waits Patience");
    ck_assert_int_eq(sched->decision.retry_at, NOW + 100);
}
END_TEST

START_TEST(max_spread_comes_first_and_patience_begins_only_within_it)
{
    given("Patience=1 MaxSpread=2 SpreadAfter=5", 3);
    running(1, "777", 2000);
    assert_start(2, 3, "waits MaxSpread");
    ck_assert(!sched->decision.is_held_by_patience);
    assert_estimate(2, 3, "at 1300 on 111");
    assert_start(2, 2, "waits Patience");
    assert_estimate(2, 2, "at 1060 on 110");
}
END_TEST

START_TEST(the_estimate_is_on_the_fewest_nodes_within_patience_or_else_its_beginning)
{
    for (time_t end = 1159; end <= 1161; end += 2) {
        given("Patience=1", 2);
        running(1, "33", 1100);
        running(2, "c0", end);
        running(3, "0c", 2000);
        assert_estimate(4, 4, end == 1159 ? "at 1159 on 10" : "at 1100 on 11");
        ask(4, 4, SNUG_TO_ESTIMATE)->held_since = NOW - 10;
        assert_answer("at 1100 on 11");
    }
}
END_TEST

START_TEST(nobody_is_preempted_for_a_layout_and_a_preemptor_waits_for_none)
{
    given("Patience=1", 2);
    running(101, "30", 2000);
    running(302, "03", 2000);
    assert_start(301, 4, "waits Patience");
    given("Patience=1", 2);
    running(101, "cc", 2000);
    running(302, "33", 2000);
    assert_start(301, 4, "22 suspend 101");
}
END_TEST

START_TEST(a_job_that_has_had_victims_requeued_waits_for_no_layout)
{
    given("Patience=1", 2);
    running(302, "33", 2000);
    assert_start(301, 4, "waits Patience");
    ask(301, 4, SNUG_TO_START)->victims_overdue_at = NOW + 1;
    assert_answer("22");
    /* That was for an earlier run. */
    ask(301, 4, SNUG_TO_START)->victims_overdue_at = NOW - 1;
    assert_answer("waits Patience");
}
END_TEST

START_TEST(advice_names_patience_and_does_not_impose_it)
{
    given("Mode=advise Patience=1", 2);
    running(1, "33", 2000);
    assert_start(2, 4, "22");
    ck_assert_str_eq(sched->decision.advised_wait.rule, "Patience");
}
END_TEST

START_TEST(a_request_for_one_node_or_more_is_packed_like_any_other)
{
    given("", 3);
    running(1, "00f", 2000);
    ask_under_load(6)->shape.request.min_nodes = 1;
    assert_answer("420");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, auto_is_even_until_nodes_run_short_and_for_a_week_after_that_packs);
    tcase_add_test(tests, nodes_run_short_when_the_empty_ones_do_not_hold_a_job);
    tcase_add_test(tests, nodes_run_short_when_more_than_eight_and_one_in_sixteen_are_partly_used);
    tcase_add_test(tests, a_later_start_is_reserved_on_full_nodes_before_those_that_are_free_now);
    tcase_add_test(tests, auto_is_even_where_that_costs_no_other_job_anything);
    tcase_add_test(tests, an_empty_partition_with_a_queue_is_not_idle);
    tcase_add_test(tests, balanced_and_pack_do_not_heed_the_load);
    tcase_add_test(tests, a_wide_job_takes_one_more_node_in_eight_to_leave_an_empty_one);
    tcase_add_test(tests, on_as_few_nodes_partly_used_ones_come_before_empty_ones);
    tcase_add_test(tests, patience_counts_from_the_first_hold_and_ends_on_the_second);
    tcase_add_test(tests, a_share_is_of_the_time_limit_and_nothing_without_one);
    tcase_add_test(tests, max_spread_comes_first_and_patience_begins_only_within_it);
    tcase_add_test(tests,
                   the_estimate_is_on_the_fewest_nodes_within_patience_or_else_its_beginning);
    tcase_add_test(tests, nobody_is_preempted_for_a_layout_and_a_preemptor_waits_for_none);
    tcase_add_test(tests, a_job_that_has_had_victims_requeued_waits_for_no_layout);
    tcase_add_test(tests, advice_names_patience_and_does_not_impose_it);
    tcase_add_test(tests, a_request_for_one_node_or_more_is_packed_like_any_other);
}
