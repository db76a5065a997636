/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/decision.h"
#include "test/unit/unit.h"

START_TEST(a_decision_reads_as_the_log_documents_it)
{
    struct snug_share shares[] = {{.tasks = 7}, {.tasks = 6}, {.tasks = 5}};
    char line[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(line, sizeof(line));

    snug_say_action(&text, "layout", SNUG_MODE_ADVISE);
    snug_say_layout(&text, &(struct snug_layout){.shares = shares, .count = 2});
    snug_say_reason(&text, "%s \"nodes\"", "fewest");
    ck_assert_str_eq(
        line,
        "action=layout mode=advise tasks=13 nodes=2 split=7,6 reason=\"fewest \\\"nodes\\\"\"");
    text = snug_text_over(line, sizeof(line));
    snug_say_action(&text, "wait", SNUG_MODE_ENFORCE);
    ck_assert_str_eq(line, "action=wait");
}
END_TEST

START_TEST(only_a_split_over_more_than_16_nodes_is_shortened)
{
    static const char *const splits[] = {"9,8,8,8,2,2,2,2,2,2,2,2,2,2,2,2", "9,8(x3),2(x13)"};
    struct snug_share shares[32];
    char line[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(line, sizeof(line));

    for (int i = 0; i < COUNT_OF(shares); i++)
        shares[i].tasks = i == 0 ? 9 : i < 4 ? 8 : 2;
    snug_say_split(&text, &(struct snug_layout){.shares = shares, .count = 16 + (uint32_t)_i});
    ck_assert_str_eq(line, splits[_i]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_decision_reads_as_the_log_documents_it);
    tcase_add_loop_test(tests, only_a_split_over_more_than_16_nodes_is_shortened, 0, 2);
}
