/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/options.h"
#include "common/value.h"
#include "test/unit/unit.h"

struct example {
    const char *text;
    uint64_t value;
};

static struct snug_error error;

START_TEST(times_take_slurms_forms)
{
    static const struct example good[] = {
        {"0", 0},       {"30", 1800},      {"1:30", 90},       {"2:03:04", 7384},
        {"1-2", 93600}, {"1-2:03", 93780}, {"1-2:3:4", 93784},
    };
    static const char *const bad[] = {"",   "-1",    "1-",  "1:",  ":1",     "1:2:3:4",
                                      "5m", "1-2-3", "1.5", " 30", "99999-0"};
    uint32_t seconds;

    for (int i = 0; i < COUNT_OF(good); i++) {
        ck_assert_msg(snug_parse_time(good[i].text, &seconds, &error), "%s", error.text);
        ck_assert_uint_eq(seconds, good[i].value);
    }
    for (int i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!snug_parse_time(bad[i], &seconds, &error), "took \"%s\"", bad[i]);
}
END_TEST

START_TEST(sizes_take_slurms_forms)
{
    static const struct example good[] = {
        {"0", 0},     {"4000", 4000}, {"4000M", 4000}, {"1k", 1},
        {"2048K", 2}, {"4g", 4096},   {"4GB", 4096},   {"2T", 2097152},
    };
    static const char *const bad[] = {"", "G", "-1", "4X", "4 G", "1.5G", "4GBs", "99999999999"};
    uint64_t megabytes;

    for (int i = 0; i < COUNT_OF(good); i++) {
        ck_assert_msg(snug_parse_size(good[i].text, &megabytes, &error), "%s", error.text);
        ck_assert_uint_eq(megabytes, good[i].value);
    }
    for (int i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!snug_parse_size(bad[i], &megabytes, &error), "took \"%s\"", bad[i]);
}
END_TEST

START_TEST(factors_are_exact)
{
    static const struct example good[] = {{"1", 1000}, {"1.1", 1100}, {"2.125", 2125}};
    static const char *const bad[] = {"", "0.9", "1.", ".5", "1,5", "1.2345", "1e3", "nan", "1001"};
    uint32_t thousandths;

    for (int i = 0; i < COUNT_OF(good); i++) {
        ck_assert_msg(snug_parse_factor(good[i].text, &thousandths, &error), "%s", error.text);
        ck_assert_uint_eq(thousandths, good[i].value);
    }
    for (int i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!snug_parse_factor(bad[i], &thousandths, &error), "took \"%s\"", bad[i]);
}
END_TEST

START_TEST(a_bad_cap_is_refused_with_what_is_allowed)
{
    static const char *const bad[] = {"", "0", "-1", "+1", "two", "1.5", "1 ", "4294967297"};
    uint32_t cap = 7;

    for (int i = 0; i < COUNT_OF(bad); i++) {
        ck_assert(!snug_parse_jobs_per_node_option(bad[i], &cap, &error));
        assert_contains(error.text, "--snug-jobs-per-node: ");
        assert_contains(error.text, "is not a whole number from 1 to 65535");
    }
    ck_assert_uint_eq(cap, 7);
}
END_TEST

START_TEST(a_choice_ignores_case_and_lists_the_others)
{
    enum snug_style style;

    ck_assert(snug_parse_layout_option("PACK", &style, &error));
    ck_assert_int_eq(style, SNUG_STYLE_PACK);
    ck_assert(!snug_parse_layout_option("even", &style, &error));
    ck_assert_str_eq(error.text,
                     "--snug-layout: \"even\" is not one of balanced, pack, off or auto");
}
END_TEST

START_TEST(each_range_includes_its_ends)
{
    uint32_t value;

    ck_assert(snug_parse_count("4294967295", 0, UINT32_MAX, &value, &error));
    ck_assert(snug_parse_count("9", 9, 9, &value, &error));
    ck_assert(snug_parse_factor("1000", &value, &error));
    ck_assert(snug_parse_time("0:4294967294", &value, &error));
    ck_assert(!snug_parse_time("0:4294967295", &value, &error));
    ck_assert(!snug_parse_size("4294967296", &(uint64_t){0}, &error));
}
END_TEST

START_TEST(flags_and_unlimited_have_several_spellings)
{
    bool flag;

    ck_assert(snug_parse_flag("On", &flag, &error) && flag);
    ck_assert(snug_parse_flag("0", &flag, &error) && !flag);
    ck_assert(snug_is_unlimited("UNLIMITED") && snug_is_unlimited("infinite"));
    ck_assert(!snug_is_unlimited("none"));
}
END_TEST

START_TEST(patience_is_a_time_or_a_share)
{
    static const char *const bad[] = {
        "", "%", "25%%", "2.5%", "-1%", "10001%", "unlimited", "1h", "0000000000000000001%"};
    struct snug_patience patience;

    ck_assert(snug_parse_patience_option("10000%", &patience, &error));
    ck_assert(patience.percent == 10000 && patience.seconds == 0);
    ck_assert(snug_parse_patience_option("1-0", &patience, &error));
    for (int i = 0; i < COUNT_OF(bad); i++) {
        ck_assert_msg(!snug_parse_patience_option(bad[i], &patience, &error), "%s", bad[i]);
        assert_contains(error.text, "--snug-patience: ");
        assert_contains(error.text, "is neither a time such as 2:00:00 nor a share such as 25%");
    }
    ck_assert(patience.percent == 0 && patience.seconds == 86400);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, times_take_slurms_forms);
    tcase_add_test(tests, sizes_take_slurms_forms);
    tcase_add_test(tests, factors_are_exact);
    tcase_add_test(tests, a_bad_cap_is_refused_with_what_is_allowed);
    tcase_add_test(tests, a_choice_ignores_case_and_lists_the_others);
    tcase_add_test(tests, each_range_includes_its_ends);
    tcase_add_test(tests, flags_and_unlimited_have_several_spellings);
    tcase_add_test(tests, patience_is_a_time_or_a_share);
}
