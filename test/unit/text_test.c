/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/error.h"
#include "common/text.h"
#include "test/unit/unit.h"

START_TEST(text_that_does_not_fit_is_cut_and_says_so)
{
    char buffer[8];
    struct snug_text text = snug_text_over(buffer, sizeof(buffer));

    snug_text_add(&text, "%d+", 123);
    ck_assert(!text.truncated);
    snug_text_add(&text, "%d", 456789);
    snug_text_add(&text, "more");
    ck_assert(text.truncated);
    ck_assert_str_eq(buffer, "123+456");
}
END_TEST

START_TEST(quoted_text_cannot_end_its_field_or_its_line)
{
    ck_assert_str_eq(snug_quote("a\" b\\\nsnug: \033[2J\xc3\xa9%s").text,
                     "\"a\\\" b\\\\\\x0asnug: \\x1b[2J\\xc3\\xa9%s\"");
    ck_assert_str_eq(snug_quote(NULL).text, "\"\"");
}
END_TEST

START_TEST(long_quoted_text_keeps_its_closing_quote)
{
    char raw[1000] = "";

    memset(raw, 'x', (size_t)_i);
    memset(raw + _i, '\n', sizeof(raw) - 1 - (size_t)_i);

    const struct snug_quoted quoted = snug_quote(raw);

    ck_assert_str_eq(quoted.text + strlen(quoted.text) - 8, "\\x0a...\"");
}
END_TEST

START_TEST(an_error_gains_its_context)
{
    struct snug_error error;

    ck_assert(!snug_fail(&error, "cause %d", 1));
    ck_assert(!snug_fail_within(&error, "file:%d", 2));
    ck_assert_str_eq(error.text, "file:2: cause 1");
}
END_TEST

START_TEST(text_is_cut_from_one_byte_too_many_or_a_failed_conversion)
{
    char buffer[4];
    struct snug_text text = snug_text_over(buffer, sizeof(buffer));

    snug_text_add(&text, "abc");
    snug_text_add(&text, "%s", "");
    ck_assert(!text.truncated);
    snug_text_add(&text, "d");
    ck_assert(text.truncated);
    ck_assert_uint_eq(text.length, 3);
    text = snug_text_over(buffer, sizeof(buffer));
    snug_text_add(&text, "a%ls", L"\u20ac");
    ck_assert(text.truncated);
    ck_assert_str_eq(buffer, "");
}
END_TEST

START_TEST(quoting_keeps_all_printable_ascii_and_151_bytes_of_it)
{
    char raw[154] = "";

    ck_assert_str_eq(snug_quote(" ~\x7f").text, "\" ~\\x7f\"");
    memset(raw, 'x', 151);
    ck_assert_ptr_null(strstr(snug_quote(raw).text, "..."));
    raw[151] = 'x';
    assert_contains(snug_quote(raw).text, "...");
}
END_TEST

START_TEST(only_one_is_singular)
{
    ck_assert_str_eq(snug_plural(1), "");
    ck_assert_str_eq(snug_plural(0), "s");
}
END_TEST

START_TEST(an_error_has_no_control_byte_whatever_a_path_holds)
{
    struct snug_error error;

    snug_fail(&error, "%s: absent", "a\nb\033\xc3\xa9");
    ck_assert_str_eq(error.text, "a?b?\xc3\xa9: absent");
    snug_fail_within(&error, "%s", "\r\x7f");
    ck_assert_str_eq(error.text, "??: a?b?\xc3\xa9: absent");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_error_has_no_control_byte_whatever_a_path_holds);
    tcase_add_test(tests, text_that_does_not_fit_is_cut_and_says_so);
    tcase_add_test(tests, quoted_text_cannot_end_its_field_or_its_line);
    tcase_add_loop_test(tests, long_quoted_text_keeps_its_closing_quote, 0, 4);
    tcase_add_test(tests, an_error_gains_its_context);
    tcase_add_test(tests, text_is_cut_from_one_byte_too_many_or_a_failed_conversion);
    tcase_add_test(tests, quoting_keeps_all_printable_ascii_and_151_bytes_of_it);
    tcase_add_test(tests, only_one_is_singular);
}
