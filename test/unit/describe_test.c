/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdio.h>

#include "common/conf/describe.h"
#include "test/unit/unit.h"

static struct snug_conf *parse(const char *text)
{
    struct snug_error error;
    struct snug_conf *const conf = snug_conf_parse(text, strlen(text), "snug.conf", &error);

    ck_assert_msg(conf != NULL, "%s", error.text);
    return conf;
}

static struct snug_digest digest_of(const char *text)
{
    struct snug_conf *const conf = parse(text);
    const struct snug_digest digest = snug_conf_digest(conf);

    snug_conf_free(conf);
    return digest;
}

START_TEST(every_key_is_written_as_it_is_read_and_counts_in_the_digest)
{
    static const char *const values[SNUG_KEY_COUNT] = {
        "advise", "pack", "1.05",     "1-02:03:04", "25%",      "4",       "8192M",  "/etc/n.xml",
        "2",      "no",   "yes",      "high",       "4096M",    "0",       "50%+16", "requeue",
        "yes",    "yes",  "00:10:00", "3",          "02:00:00", "high,mid"};
    char line[128];
    char value[32];
    struct snug_text text = snug_text_over(value, sizeof(value));

    ck_assert_ptr_nonnull(values[_i]);
    snprintf(line, sizeof(line), "%s %s=%s", _i == SNUG_KEY_DEFAULT_QOS ? "PartitionName=p" : "",
             snug_key_name(_i), values[_i]);

    struct snug_conf *const conf = parse(line);
    const struct snug_settings settings = snug_conf_for_job(conf, "p", NULL);

    snug_say_setting(&text, &settings, _i);
    ck_assert_str_eq(value, values[_i]);
    ck_assert(strcmp(snug_conf_digest(conf).text, digest_of("").text) != 0);
    snug_conf_free(conf);
}
END_TEST

START_TEST(the_digest_follows_the_policy_and_not_its_spelling)
{
    const struct snug_digest clean = digest_of("SpreadAfter=60\nQOS=low JobsPerNode=2");

    ck_assert(
        !strcmp(clean.text, digest_of("# c\nspreadafter = 1:00:00\r\nqos=LOW jobspernode=2").text));
    ck_assert(strcmp(clean.text, digest_of("SpreadAfter=60\nQOS=low JobsPerNode=3").text) != 0);
    ck_assert(strcmp(clean.text, digest_of("SpreadAfter=60\nNodeName=low JobsPerNode=2").text) !=
              0);
}
END_TEST

START_TEST(a_huge_size_is_written_in_a_unit_that_can_be_read)
{
    static const char *const sizes[] = {"4294967295M", "4194304G", "4294967295G", "4294967295T"};
    char value[64];

    for (int i = 0; i < COUNT_OF(sizes); i++) {
        snprintf(value, sizeof(value), "SuspendMemory=%s", sizes[i]);

        struct snug_conf *const conf = parse(value);
        struct snug_text text = snug_text_over(value, sizeof(value));

        snug_say_setting(&text, &conf->cluster, SNUG_KEY_SUSPEND_MEMORY);
        ck_assert_str_eq(value, sizes[i]);
        snug_conf_free(conf);
    }
}
END_TEST

START_TEST(values_at_their_edges_are_written_as_they_are_read)
{
    struct snug_conf *const conf = parse("SpreadAfter=1-0 MaxSuspendTime=23:59:59 MaxSpread=2");
    char values[64];
    struct snug_text text = snug_text_over(values, sizeof(values));

    snug_say_setting(&text, &conf->cluster, SNUG_KEY_SPREAD_AFTER);
    snug_text_add(&text, " ");
    snug_say_setting(&text, &conf->cluster, SNUG_KEY_MAX_SUSPEND_TIME);
    snug_text_add(&text, " ");
    snug_say_setting(&text, &snug_default_settings, SNUG_KEY_MAX_SPREAD);
    ck_assert_str_eq(values, "1-00:00:00 23:59:59 unlimited");
    snug_conf_free(conf);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_key_is_written_as_it_is_read_and_counts_in_the_digest, 0,
                        SNUG_KEY_COUNT);
    tcase_add_test(tests, the_digest_follows_the_policy_and_not_its_spelling);
    tcase_add_test(tests, a_huge_size_is_written_in_a_unit_that_can_be_read);
    tcase_add_test(tests, values_at_their_edges_are_written_as_they_are_read);
}
