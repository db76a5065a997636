/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sizes in docs/commands.md. Each test runs twice: at its limit, and with `_i` = 1 past it. */
#include <stdlib.h>

#include "common/bind/gpus.h"
#include "common/bind/settings.h"
#include "common/conf/conf.h"
#include "common/names.h"
#include "common/note.h"
#include "common/request_text.h"
#include "test/unit/unit.h"
#include "tools/snug/report/totals.h"
#include "tools/snug/trace/trace.h"

static struct snug_error error;
static char buffer[2 << 20];

/* `start`, then `times` times `filling`, then `end`. It lasts until the next call. */
static char *repeated(const char *start, const char *filling, int times, const char *end)
{
    char *cursor = stpcpy(buffer, start);

    while (times-- > 0)
        cursor = stpcpy(cursor, filling);
    stpcpy(cursor, end);
    return buffer;
}

static void assert_outcome(bool is_accepted, int excess, const char *complaint)
{
    ck_assert_msg(is_accepted == !excess, "%s", is_accepted ? "accepted" : error.text);
    if (excess)
        assert_contains(error.text, complaint);
}

START_TEST(snug_conf_and_so_each_line_of_it)
{
    const char *const text = repeated("JobsPerNode=", "0", (1 << 20) - 13 + _i, "7");
    struct snug_conf *const conf = snug_conf_parse(text, strlen(text), "snug.conf", &error);

    assert_outcome(conf, _i, "snug.conf: larger than the limit of 1048576 bytes");
    ck_assert(!conf || conf->cluster.jobs_per_node == 7);
    snug_conf_free(conf);
}
END_TEST

START_TEST(the_value_of_an_option_or_a_plugstack_argument)
{
    static const char complaint[] = "the value is longer than the limit of 8192 bytes";
    struct snug_spank_settings settings;
    uint32_t cap;

    assert_outcome(snug_parse_jobs_per_node_option(repeated("", "0", 8191 + _i, "2"), &cap, &error),
                   _i, complaint);
    assert_outcome(snug_apply_node_option(SNUG_OPTION_THREADS, buffer, &settings, &error), _i,
                   complaint);
    repeated("bind=linear:", "0", 8184 + _i, "2");
    assert_outcome(snug_read_site_settings(1, (char *[]){buffer}, &settings, &error), _i,
                   complaint);
}
END_TEST

START_TEST(thread_variables_and_gpus)
{
    struct snug_thread_variables variables;
    snug_gpu_set gpus;

    assert_outcome(
        snug_parse_thread_variables(repeated("", "A,", 31 + _i, "A"), &variables, &error), _i,
        "at most 32 variable names");
    assert_outcome(snug_parse_thread_variables(repeated("", "A", 63 + _i, ""), &variables, &error),
                   _i, "at most 63 characters");
    assert_outcome(snug_parse_gpus(_i ? "64" : "63", &gpus, &error), _i, "from 0 to 63");
}
END_TEST

START_TEST(a_note)
{
    char *const written = snug_note_write(NULL, SNUG_NOTE_STATUS, repeated("", "x", 1023 + _i, ""));
    char words[2048];

    ck_assert_uint_eq(strlen(written), _i ? 0 : strlen("[snug: ]") + 1023);
    snug_note_read(repeated("[snug: ", "x", 1023 + _i, "]"), SNUG_NOTE_STATUS, words,
                   sizeof(words));
    ck_assert_uint_eq(strlen(words), _i ? 0 : 1023);
    free(written);
}
END_TEST

START_TEST(a_constraint)
{
    ck_assert_int_eq(snug_meets_constraint("a", repeated("", "b", 127 + _i, "")), _i);
}
END_TEST

START_TEST(a_host_list)
{
    ck_assert_int_eq(snug_hosts_within("a,r[1-2]n[01-10,20],a", 24 - (uint32_t)_i), !_i);
    ck_assert(!snug_hosts_within("a[1-65536]b[1-65536]c[1-65536]d[1-65536]", UINT32_MAX - 1));
    ck_assert(!snug_hosts_within("n[1-", 100));
    assert_outcome(snug_hosts_check(repeated("", "n[1-2]", 4 + _i, ""), &error), _i, "host list");
}
END_TEST

START_TEST(the_values_in_a_logged_decision)
{
    struct snug_totals totals = {0};

    snug_totals_add(&totals, repeated("snug: action=layout reason=\"r\" split=", "1,", 2047,
                                      _i ? "123" : "12"));
    snug_totals_add(&totals, repeated("snug: action=", "a", 30 + _i, " reason=\"r\""));
    ck_assert_uint_eq(totals.enforced.layouts.nodes, _i ? 0 : 2048);
    ck_assert_uint_eq(totals.unreadable, _i ? 2 : 0);
    snug_totals_release(&totals);
}
END_TEST

START_TEST(the_columns_and_names_of_a_trace)
{
    struct snug_trace *const trace = snug_trace_create(NULL, '|', &error);

    assert_outcome(snug_trace_read(trace, repeated("; Queue: 1 ", "q", 255 + _i, ""), 1, &error),
                   _i, "longer than the limit of 255 bytes");
    assert_outcome(snug_trace_read(trace,
                                   repeated("JobID|Submit|Elapsed|NCPUS", "|x", 252 + _i, ""), 2,
                                   &error),
                   _i, "more than the limit of 256 columns");
    snug_trace_free(trace);
}
END_TEST

START_TEST(the_jobs_of_a_trace)
{
    char line[] = "1 0 0 10 1 -1 -1 1 10 -1 1 1 1 -1 -1 -1 -1 -1";
    struct snug_trace *const trace = snug_trace_create(NULL, '|', &error);

    /* As if it had read that many. The memory is never touched. */
    trace->jobs = malloc((1U << 25) * sizeof(*trace->jobs));
    trace->job_count = 19999999 + (size_t)_i;
    ck_assert_ptr_nonnull(trace->jobs);
    assert_outcome(snug_trace_read(trace, line, 1, &error), _i, "the limit of 20000000 jobs");
    snug_trace_free(trace);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, snug_conf_and_so_each_line_of_it, 0, 2);
    tcase_add_loop_test(tests, the_value_of_an_option_or_a_plugstack_argument, 0, 2);
    tcase_add_loop_test(tests, thread_variables_and_gpus, 0, 2);
    tcase_add_loop_test(tests, a_note, 0, 2);
    tcase_add_loop_test(tests, a_constraint, 0, 2);
    tcase_add_loop_test(tests, a_host_list, 0, 2);
    tcase_add_loop_test(tests, the_values_in_a_logged_decision, 0, 2);
    tcase_add_loop_test(tests, the_columns_and_names_of_a_trace, 0, 2);
    tcase_add_loop_test(tests, the_jobs_of_a_trace, 0, 2);
}
