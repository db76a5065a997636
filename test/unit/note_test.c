/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdlib.h>

#include "common/cluster/suspension.h"
#include "common/note.h"
#include "test/unit/unit.h"

START_TEST(a_note_leaves_the_rest_of_the_comment_alone)
{
    static const char *const cases[][3] = {
        {NULL, "a=1", "[snug: a=1]"},
        {"theirs [x]", "a=1", "theirs [x] [snug: a=1]"},
        {"x [snug: a=\"]\\\"]\"] y", "b=2", "x [snug: b=2] y"},
        {"[snug-layout: n=1] [snug: a=1]\ntheirs", NULL, "[snug-layout: n=1]\ntheirs"},
        {"[snug: a=1] [snug-layout: n=1]", NULL, "[snug-layout: n=1]"},
        {"[snug: \"never closed", "a=1", "(snug: \"never closed [snug: a=1]"},
        {"[snug: unclosed", "a=1", "(snug: unclosed [snug: a=1]"},
        {"[snug: a=1] x [snug: a=2]", "a=3", "[snug: a=3] x"},
        {"[snug: a=1][snug: a=2]", NULL, ""},
        {"[snugly] [snug", "a=1", "[snugly] [snug [snug: a=1]"},
        {"theirs", NULL, "theirs"},
    };
    char words[32];

    for (int i = 0; i < COUNT_OF(cases); i++) {
        char *const comment = snug_note_write(cases[i][0], SNUG_NOTE_STATUS, cases[i][1]);

        ck_assert_str_eq(comment, cases[i][2]);
        ck_assert(snug_note_read(comment, SNUG_NOTE_STATUS, words, sizeof(words)) == !!cases[i][1]);
        ck_assert_str_eq(words, cases[i][1] ? cases[i][1] : "");
        free(comment);
    }
}
END_TEST

/* A burst buffer script can echo a user's text into the comment of a waiting job. */
START_TEST(no_state_that_was_planted_survives_the_start_of_a_job)
{
    static const char *const planted[] = {
        "[snug-state: run=0 suspensions=9] [snug-state: run=0 suspensions=9]",
        "[snug-state: run=0 suspensions=9 [snug-layout: x]]",
        "[snug-st[snug-layout: x]ate: run=0 suspensions=9]",
        "[snug-st [snug-state: x]ate: run=0 suspensions=9]",
        "[snug-state: run=0 suspensions=9 ",
    };
    char *const cleared = snug_note_write(planted[_i], SNUG_NOTE_STATE, NULL);
    char *const started = snug_note_write(cleared, SNUG_NOTE_LAYOUT, NULL);
    char *const noted = snug_note_write(started, SNUG_NOTE_STATUS, "a=1");

    ck_assert_uint_eq(snug_state_read(noted, 0).suspensions, 0);
    free(cleared);
    free(started);
    free(noted);
}
END_TEST

START_TEST(words_that_would_not_read_back_are_not_written)
{
    static const char *const unfit[] = {"reason=\"cut sho", "a] b", "a=\\", "a=\"[snug: \""};
    char *const comment = snug_note_write("x [snug: old=1]", SNUG_NOTE_STATUS, unfit[_i]);

    ck_assert_str_eq(comment, "x");
    free(comment);
}
END_TEST

START_TEST(a_key_inside_quotes_is_no_key)
{
    static const char words[] = "name=\"x \\\" for=9\" before=1 for=57 reason=\"a b\" bad=1x";
    char value[16];
    uint32_t number = 0;

    ck_assert(snug_words_number(words, "for", &number));
    ck_assert_uint_eq(number, 57);
    ck_assert(snug_words_value(words, "reason", value, sizeof(value)));
    ck_assert_str_eq(value, "a b");
    ck_assert(!snug_words_number(words, "bad", &number));
    ck_assert(!snug_words_number("for=000000000000000057", "for", &number));
    ck_assert(!snug_words_value(words, "fo", value, sizeof(value)));
}
END_TEST

START_TEST(removing_a_note_leaves_one_blank_between_words_and_none_at_the_end)
{
    static const char *const comments[][2] = {
        {"a[snug: x=1]", "a"}, {"a [snug: x=1]b", "a b"}, {"a[snug: x=1]b", "a b"}};

    for (int i = 0; i < COUNT_OF(comments); i++) {
        char *const comment = snug_note_write(comments[i][0], SNUG_NOTE_STATUS, NULL);

        ck_assert_str_eq(comment, comments[i][1]);
        free(comment);
    }
}
END_TEST

START_TEST(a_value_loses_only_a_pair_of_quotes)
{
    static const char *const words[][2] = {
        {"a=\"\"", ""}, {"a=\"", "\""}, {"a=x\"", "x\""}, {"a=\"x\\", "\"x\\"}};
    char value[8];

    for (int i = 0; i < COUNT_OF(words); i++) {
        ck_assert(snug_words_value(words[i][0], "a", value, sizeof(value)));
        ck_assert_str_eq(value, words[i][1]);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_note_leaves_the_rest_of_the_comment_alone);
    tcase_add_loop_test(tests, no_state_that_was_planted_survives_the_start_of_a_job, 0, 5);
    tcase_add_loop_test(tests, words_that_would_not_read_back_are_not_written, 0, 4);
    tcase_add_test(tests, a_key_inside_quotes_is_no_key);
    tcase_add_test(tests, removing_a_note_leaves_one_blank_between_words_and_none_at_the_end);
    tcase_add_test(tests, a_value_loses_only_a_pair_of_quotes);
}
