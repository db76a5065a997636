/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdio.h>

#include "test/unit/unit.h"
#include "tools/snug/report/totals.h"

#define STAMP "[2026-01-02T03:04:05.678] "
#define LAYOUT "snug: JobId=1 action=layout tasks=13 nodes=2 split=7,6 reason=\"fewest nodes\""

static const char *const log_formats[] = {
    STAMP LAYOUT,
    "[Jan 02 03:04:05.678 1234 0x7f00] " LAYOUT,
    "Jan  2 03:04:05 head slurmctld[99]: " LAYOUT,
    "2026-01-02T03:04:05+0100 head slurmctld[99]: slurmctld: " LAYOUT,
    "slurmctld: " LAYOUT,
    LAYOUT,
};

START_TEST(a_decision_counts_in_every_log_format)
{
    struct snug_totals totals = {0};

    snug_totals_add(&totals, log_formats[_i]);
    ck_assert(totals.enforced.layouts.nodes == 2 && totals.enforced.layouts.even == 1);
    ck_assert_str_eq(totals.enforced.actions.items[0].name, "layout");
    snug_totals_release(&totals);
}
END_TEST

#define FINDING                                                                     \
    "snug: JobId=7 StepId=batch action=usage seconds=9 cores=8 finding=idle-cores " \
    "core_seconds=63 "                                                              \
    "program=\"a uid=1 \\\" b\" uid=1000 reason=\"1 of 8 cores was used.\""

static const char *const node_log_formats[] = {
    STAMP "[7.batch] " FINDING,
    "Jan  2 03:04:05 n1 slurmstepd[99]: " FINDING,
    "Jan  2 03:04:05 n1 slurmstepd[99]: [7.batch] " FINDING,
};

START_TEST(a_finding_counts_and_a_steps_other_lines_do_not)
{
    struct snug_totals totals = {0};

    snug_totals_add(&totals, node_log_formats[_i]);
    snug_totals_add(&totals, STAMP "[7.0] snug: JobId=7 StepId=0 action=bind tasks=1 cpus=0");
    snug_totals_add(&totals, STAMP "[7.1] snug: JobId=7 StepId=1 action=refuse reason=\"r\"");
    snug_totals_add(&totals, STAMP "[7.2] error: execve(): [7.2] " FINDING);
    ck_assert(totals.decisions == 1 && !totals.unreadable && !totals.enforced.actions.count);
    ck_assert_double_eq(totals.core_seconds_lost[SNUG_IDLE_CORES], 63);
    ck_assert_str_eq(totals.culprits[CULPRIT_USER][SNUG_IDLE_CORES].items->name, "1000");
    ck_assert_str_eq(totals.culprits[CULPRIT_PROGRAM]->items->name, "a uid=1 \\\" b");
    snug_totals_add(&totals, STAMP "[7.0] snug: JobId=7 StepId=0 action=usage finding=idle-cores");
    ck_assert(totals.unreadable == 1 && totals.findings[SNUG_IDLE_CORES] == 1);
    snug_totals_release(&totals);
}
END_TEST

START_TEST(the_latest_loans_are_kept_in_whatever_order_they_are_read)
{
    enum { LOANS = SNUG_MOST_LOANS_LISTED + 10 };
    struct snug_totals totals = {0};
    char line[200];

    for (unsigned i = 0; i < LOANS; i++) {
        const unsigned job = i * 7 % LOANS;

        snprintf(
            line, sizeof(line),
            "[2026-01-02T03:04:%02u] snug: JobId=%u action=loan for=99 node=n1 gpu=3 copy=125M "
            "took=9ms after=2s reason=\"r\"",
            job, job);
        snug_totals_add(&totals, line);
    }
    snug_totals_add(&totals, "snug: JobId=1 action=lend copy=125M took=9ms reason=\"r\"");
    snug_totals_add(&totals, "snug: JobId=1 action=restore copy=125M took=4ms reason=\"r\"");
    ck_assert_uint_eq(totals.loans.seconds_lent, 2 * (uint64_t)LOANS);
    ck_assert(totals.loans.milliseconds_copying == 13 && totals.loans.largest_copy == 125);
    ck_assert_uint_eq(totals.loans.latest_count, SNUG_MOST_LOANS_LISTED);
    for (size_t i = 0; i < totals.loans.latest_count; i++)
        ck_assert_uint_ge(totals.loans.latest[i].lender, LOANS - SNUG_MOST_LOANS_LISTED);
    snug_totals_release(&totals);
}
END_TEST

START_TEST(what_a_user_wrote_into_a_line_is_no_decision)
{
    struct snug_totals totals = {0};

    snug_totals_add(&totals, STAMP "sched: _update_job: setting name to x] " LAYOUT);
    snug_totals_add(&totals, "slurmctld: Job name: " LAYOUT);
    snug_totals_add(&totals, STAMP "snug: action=rewrite user=u name=\"x\\\" mode=advise "
                                   "action=cancel\" tasks=1 nodes=1 split=1 reason=\"r\"");
    ck_assert(totals.lines == 3 && totals.enforced.layouts.jobs == 0);
    ck_assert(totals.advised.actions.count == 0 && totals.enforced.actions.count == 1);
    ck_assert_str_eq(totals.enforced.actions.items[0].name, "rewrite");
    snug_totals_release(&totals);
}
END_TEST

START_TEST(the_indented_rest_of_a_journal_message_is_no_decision)
{
    struct snug_totals totals = {0};

    snug_totals_add(&totals, "Jan 02 03:04:05 head slurmctld[99]: _slurm_rpc_top_job for x");
    snug_totals_add(&totals, "                                    " STAMP LAYOUT);
    snug_totals_add(&totals, "                                    error: snug: x");
    ck_assert(totals.enforced.actions.count == 0 && totals.errors == 0 && totals.unreadable == 1);
    snug_totals_release(&totals);
}
END_TEST

START_TEST(advice_is_compared_with_what_slurm_did)
{
    static const char *const lines[] = {
        "[2026-01-03T00:00:00] snug: JobId=1 action=layout mode=advise split=40(x6),39(x24) "
        "actual=40(x29),8(x2) reason=\"r\"",
        STAMP "snug: JobId=2 action=layout mode=advise split=8,8 actual=8,8 reason=\"r\"",
        STAMP "snug: JobId=3 action=wait mode=advise rule=MaxSpread actual=1 reason=\"r\"",
        STAMP "snug: JobId=4 action=suspend for=5 node=n1 held=3000M budget=4000M reason=\"r\"",
        STAMP "snug: JobId=4 action=resume after=75s reason=\"r\"",
        STAMP "snug: JobId=6 action=layout tasks=13 nodes=2 split=7,",
        STAMP "snug: JobId=6 action=layout split=7(x reason=\"r\"",
        STAMP "error: snug: snug.conf:2: unknown key",
    };
    struct snug_totals totals = {0};

    for (int i = 0; i < COUNT_OF(lines); i++)
        snug_totals_add(&totals, lines[i]);
    ck_assert(totals.advised.layouts.nodes == 32 && totals.advised.layouts.even == 2);
    ck_assert(totals.actual.nodes == 33 && totals.actual.even == 1);
    ck_assert(totals.would_differ == 1 && totals.would_use_fewer_nodes == 1);
    ck_assert_str_eq(totals.advised.waits.items[0].name, "MaxSpread");
    ck_assert(totals.peak_suspended_memory == 3000 && totals.seconds_suspended == 75);
    ck_assert(totals.unreadable == 2 && totals.errors == 1 && totals.enforced.layouts.jobs == 0);
    ck_assert_str_eq(totals.first, "2026-01-02T03:04:05");
    ck_assert_str_eq(totals.last, "2026-01-03T00:00:00");
    snug_totals_release(&totals);
}
END_TEST

START_TEST(the_cost_of_suspension_is_added_up_by_account_and_qos)
{
    static const char *const lines[] = {
        "snug: JobId=1 action=cost cpus=8 after=900s idle=100s account=\"b\" reason=\"r\"",
        "snug: JobId=2 action=cost cpus=2 after=10s idle=5s account=\"a b\" reason=\"r\"",
        "snug: JobId=1 action=cost cpus=8 after=100s idle=0s account=\"b\" reason=\"r\"",
        "snug: JobId=3 action=start qos=\"high\" waited=4s reason=\"r\"",
        "snug: JobId=4 action=start qos=\"high\" waited=8s reason=\"r\"",
        "snug: JobId=5 action=suspend mode=advise for=6 held=9M cores=8 collateral=6 limit=60s "
        "reason=\"r\"",
        "snug: JobId=7 action=requeue mode=advise for=6 cores=4 collateral=4 limit=60s "
        "reason=\"r\"",
    };
    struct snug_totals totals = {0};

    for (int i = 0; i < COUNT_OF(lines); i++)
        snug_totals_add(&totals, lines[i]);

    const struct sum *const accounts = totals.suspended_cpu_seconds.items;
    const struct sum *const high = totals.enforced.seconds_waited.items;

    ck_assert(totals.suspended_cpu_seconds.count == 2 && totals.idle_core_seconds == 105);
    ck_assert_str_eq(accounts[0].name, "a b");
    ck_assert(accounts[0].amount == 20 && accounts[1].amount == 8000);
    ck_assert(high->count == 2 && high->amount == 12);
    ck_assert(totals.enforced.actions.count == 0 && totals.peak_suspended_memory == 0);
    ck_assert(totals.advised_costs.cores_stopped == 12 && totals.advised_costs.collateral == 10);
    ck_assert(totals.advised_costs.idle_core_seconds == 360);
    snug_totals_release(&totals);
}
END_TEST

START_TEST(a_line_past_the_most_actions_counts_nowhere)
{
    struct snug_totals totals = {0};

    for (int i = 0; i < SNUG_MOST_TALLIES; i++) {
        char line[64];

        snprintf(line, sizeof(line), "snug: action=%c%c reason=\"r\"", 'a' + i / 26, 'a' + i % 26);
        snug_totals_add(&totals, line);
    }
    snug_totals_add(&totals, "snug: JobId=1 action=wait rule=MaxSpread reason=\"r\"");
    snug_totals_add(&totals, LAYOUT);
    ck_assert_uint_eq(totals.enforced.actions.count, SNUG_MOST_TALLIES);
    ck_assert(totals.unreadable == 2 && !totals.enforced.waits.count &&
              !totals.enforced.layouts.jobs);
    snug_totals_release(&totals);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_finding_counts_and_a_steps_other_lines_do_not, 0,
                        COUNT_OF(node_log_formats));
    tcase_add_loop_test(tests, a_decision_counts_in_every_log_format, 0, COUNT_OF(log_formats));
    tcase_add_test(tests, the_latest_loans_are_kept_in_whatever_order_they_are_read);
    tcase_add_test(tests, what_a_user_wrote_into_a_line_is_no_decision);
    tcase_add_test(tests, the_indented_rest_of_a_journal_message_is_no_decision);
    tcase_add_test(tests, a_line_past_the_most_actions_counts_nowhere);
    tcase_add_test(tests, advice_is_compared_with_what_slurm_did);
    tcase_add_test(tests, the_cost_of_suspension_is_added_up_by_account_and_qos);
}
