/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdlib.h>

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
        {"[snug: \"never closed", "a=1", "[snug: \"never closed [snug: a=1]"},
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
    ck_assert(!snug_words_value(words, "fo", value, sizeof(value)));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_note_leaves_the_rest_of_the_comment_alone);
    tcase_add_test(tests, a_key_inside_quotes_is_no_key);
}
