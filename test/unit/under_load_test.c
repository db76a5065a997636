/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Layout=auto and Patience. */
#include "test/unit/small_cluster.h"

START_TEST(auto_is_even_on_an_idle_partition_and_else_packs_whatever_went_before)
{
    given("", 3);
    assert_start(2, 13, "waits");
    assert_start(2, 6, "330");
    ck_assert_str_eq(decision.layout_reason, "fewest nodes");
    ask(2, 6, SNUG_TO_START)->has_idle_partition = false;
    assert_answer("420");
    ck_assert_str_eq(decision.layout_reason, "packed under load");
    assert_start(2, 6, "330");
    running(1, "00f", 2000);
    assert_start(2, 6, "420");
    assert_start(2, 8, "440");
    ck_assert_str_eq(decision.layout_reason, "fewest nodes");
}
END_TEST

START_TEST(auto_is_even_where_that_fills_gaps)
{
    given_threads("", 4, 2);
    running(1, "1337", 2000);
    assert_start(2, 8, "0440");
    ck_assert_str_eq(decision.layout_reason, "fewest nodes");
    assert_start(2, 9, "5400");
}
END_TEST

START_TEST(auto_is_even_where_no_other_job_could_use_what_is_left)
{
    given("UserJobsPerNode=yes", 3);
    running(1, "00f", 2000);
    ask(9, 6, SNUG_TO_START)->asked_cap = 1;
    assert_answer("330");
    ask(9, 6, SNUG_TO_START)->shape.demand.all_memory = true;
    assert_answer("330");
    ask(9, 6, SNUG_TO_START)->shape.request.min_nodes = 2;
    assert_answer("330");
}
END_TEST

START_TEST(a_later_start_is_reserved_on_full_nodes_before_those_that_are_free_now)
{
    given("", 5);
    running(1, "00fff", 2000);
    assert_estimate(2, 16, "at 2000 on 10111");
    given("Layout=balanced", 4);
    running(1, "0137", 2000);
    assert_estimate(2, 12, "at 2000 on 0111");
}
END_TEST

START_TEST(a_reservation_takes_gaps_and_leaves_empty_nodes_to_backfill)
{
    given("", 5);
    running(1, "fff00", 2000);
    running(3, "00033", 9000);
    assert_estimate(2, 8, "at 2000 on 10011");
    ask(2, 8, SNUG_TO_ESTIMATE)->shape.demand.memory_per_node = 100;
    assert_answer("at 2000 on 11000");
    ask(2, 8, SNUG_TO_ESTIMATE)->shape.request.max_nodes = 2;
    assert_answer("at 2000 on 11000");
}
END_TEST

START_TEST(under_bf_busy_nodes_a_reservation_takes_the_fewest_idle_nodes_in_any_style)
{
    given("Layout=balanced", 4);
    running(1, "0ccf", 2000);
    running(3, "0330", 9000);
    assert_estimate(2, 8, "at 2000 on 1001");
    asked.question.prefers_busy_nodes = true;
    assert_answer("at 2000 on 0111");
}
END_TEST

START_TEST(balanced_and_pack_do_not_heed_the_load)
{
    given("Layout=balanced", 3);
    running(1, "00f", 2000);
    ask(9, 6, SNUG_TO_START);
    assert_answer("330");
    given("Layout=pack", 2);
    assert_start(2, 6, "42");
}
END_TEST

START_TEST(no_job_takes_a_further_node_to_leave_an_empty_one)
{
    given("", 10);
    running(1, "0000000033", 2000);
    ask(9, 32, SNUG_TO_START);
    assert_answer("4444444400");
}
END_TEST

START_TEST(where_nodes_power_down_jobs_are_packed_on_an_idle_cluster_too)
{
    given("", 3);
    ask(1, 6, SNUG_TO_START)->nodes_power_down = true;
    assert_answer("420");
}
END_TEST

START_TEST(on_as_few_nodes_partly_used_ones_come_before_empty_ones)
{
    given("", 3);
    running(1, "011", 2000);
    ask(9, 6, SNUG_TO_START);
    assert_answer("033");
}
END_TEST

START_TEST(patience_counts_from_the_first_hold_and_ends_on_the_second)
{
    given("Patience=1", 2);
    running(1, "33", 2000);
    ask(2, 4, SNUG_TO_START)->eligible_since = 1;
    assert_answer("waits Patience");
    ck_assert(decision.waits_for_patience && decision.retry_at == NOW + 60);
    ask(2, 4, SNUG_TO_START)->patience_since = NOW - 59;
    assert_answer("waits Patience");
    ck_assert_int_eq(explain().until, NOW + 1);
    ask(2, 4, SNUG_TO_START)->patience_since = NOW - 60;
    assert_answer("22");
    assert_start(2, 2, "20");
    assert_start(2, 5, "waits");
    ck_assert(!decision.waits_for_patience && decision.retry_at == SNUG_NEVER);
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
    ck_assert_int_eq(decision.retry_at, NOW + 100);
}
END_TEST

START_TEST(max_spread_comes_first_and_patience_begins_only_within_it)
{
    given("Patience=1 MaxSpread=2 SpreadAfter=5", 3);
    running(1, "777", 2000);
    assert_start(2, 3, "waits MaxSpread");
    ck_assert(!decision.waits_for_patience);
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
        ask(4, 4, SNUG_TO_ESTIMATE)->patience_since = NOW - 10;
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
    ck_assert_str_eq(decision.advised_wait.rule, "Patience");
}
END_TEST

START_TEST(a_request_for_one_node_or_more_is_packed_like_any_other)
{
    given("", 3);
    running(1, "00f", 2000);
    ask(9, 6, SNUG_TO_START)->shape.request.min_nodes = 1;
    assert_answer("420");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, auto_is_even_on_an_idle_partition_and_else_packs_whatever_went_before);
    tcase_add_test(tests, auto_is_even_where_that_fills_gaps);
    tcase_add_test(tests, auto_is_even_where_no_other_job_could_use_what_is_left);
    tcase_add_test(tests, a_later_start_is_reserved_on_full_nodes_before_those_that_are_free_now);
    tcase_add_test(tests, a_reservation_takes_gaps_and_leaves_empty_nodes_to_backfill);
    tcase_add_test(tests,
                   under_bf_busy_nodes_a_reservation_takes_the_fewest_idle_nodes_in_any_style);
    tcase_add_test(tests, balanced_and_pack_do_not_heed_the_load);
    tcase_add_test(tests, no_job_takes_a_further_node_to_leave_an_empty_one);
    tcase_add_test(tests, where_nodes_power_down_jobs_are_packed_on_an_idle_cluster_too);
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
