/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdio.h>
#include <stdlib.h>

#include "test/unit/unit.h"
#include "tools/snug/trace/trace.h"

#define HEADER "JobID|Submit|Elapsed|Timelimit|NCPUS|ReqMem|NNodes|QOS\n"
#define NOON "2024-03-01T12:00:00"

/* The job of `spellings`, as Slurm 22.05 and as later releases write it. */
#define JSON_TRES                                                                                \
    "\"tres\": {\"allocated\": [{\"type\": \"cpu\", \"name\": null, \"count\": 16}, {\"type\": " \
    "\"energy\", \"count\": 18446744073709551614}],\n"                                           \
    "\"requested\": [{\"type\": \"mem\", \"name\": \"\", \"count\": 8000}]}"
#define OLD_JSON                                                                          \
    "{\"job_id\": 7, \"qos\": \"high\", \"name\": \"}]\\\"\\\\ \xe9\\u0000\", \"time\": " \
    "{\"elapsed\": 5400,\n"                                                               \
    "\"eligible\": 0, \"submission\": 1709294400, \"limit\": 1440}, " JSON_TRES "}"
#define NEW_JSON                                                                               \
    "{\"job_id\": 7, \"qos\": \"high\", \"state\": {\"current\": [\"COMPLETED\"]}, \"time\": " \
    "{\"elapsed\": 5400,\n"                                                                    \
    "\"eligible\": 1709294400, \"submission\": 5, \"limit\": {\"set\": true, \"infinite\": "   \
    "false, \"number\": 1440}}, " JSON_TRES "}"

enum { NOON_SECONDS = 1709294400 };

static struct snug_error error;

/* NULL if the text is refused. */
static struct snug_trace *parse(const char *columns, const char *text)
{
    struct snug_trace *const trace = snug_trace_create(columns, '|', &error);
    char *const copy = strdup(text);
    bool is_read = trace != NULL;
    size_t number = 0;

    for (char *rest = copy; is_read && rest;)
        is_read = snug_trace_read(trace, strsep(&rest, "\n"), ++number, &error);
    free(copy);
    if (!is_read || !snug_trace_finish(trace, &error)) {
        snug_trace_free(trace);
        return NULL;
    }
    return trace;
}

START_TEST(swf_gives_jobs_in_order_of_submission_and_counts_the_rest)
{
    struct snug_trace *const trace =
        parse(NULL, "; Queue: 2 high \n;\tNote: a stray ; here\n\n"
                    "1 50 0 100 16 14.75 -1 13 600 2048 1 1 1 -1 2 7 -1 -1\n"
                    "2\t10 0 99.5 4 -1 -1 -1 60 -1 1 1 1 -1 -1 -1 -1 -1\n"
                    "3 10 0 30 1 -1 -1 1 -1 -1 1 1 1 -1 3 -1 -1 -1\n"
                    "4 10 0 0 1 -1 -1 1 60 -1 1 1 1 -1 2 -1 -1 -1\n"
                    "5 10 0 30 -1 -1 -1 -1 60 -1 1 1 1 -1 2 -1 -1 -1\n"
                    "6 -1 0 30 1 -1 -1 1 60 -1 1 1 1 -1 2 -1 -1 -1\n"
                    "7 10 0 30 1 -1 -1 1 60 -1 2 1 1 -1 2 -1 -1 -1\n"
                    "8 10 0 30 1\n"
                    "9 10 0 1,000 1 -1 -1 1 60 -1 1 1 1 -1 2 -1 -1 -1\n");
    const struct snug_trace_job *const jobs = trace->jobs;

    ck_assert_uint_eq(trace->job_count, 3);
    ck_assert(jobs[0].run == 100 && jobs[0].limit == 100 && jobs[0].cpus == 4 && !jobs[0].qos);
    ck_assert(jobs[1].limit == 30 && strcmp(trace->qos.names[jobs[1].qos], "3") == 0);
    ck_assert(jobs[2].submit == 50 && jobs[2].cpus == 13 && jobs[2].memory_per_cpu == 2);
    ck_assert_str_eq(trace->qos.names[jobs[2].qos], "high");
    ck_assert_str_eq(trace->partitions.names[jobs[2].partition], "7");

    const size_t expected[SNUG_TRACE_REMARKS] = {
        [SNUG_TRACE_UNREADABLE] = 2, [SNUG_TRACE_STEP] = 1,           [SNUG_TRACE_NO_RUN_TIME] = 1,
        [SNUG_TRACE_NO_SIZE] = 1,    [SNUG_TRACE_NO_SUBMIT_TIME] = 1, [SNUG_TRACE_NO_LIMIT] = 1,
        [SNUG_TRACE_PAST_LIMIT] = 1};

    for (int i = 0; i < SNUG_TRACE_REMARKS; i++)
        ck_assert_msg(trace->remarks[i].count == expected[i], "remark %d", i);
    ck_assert_uint_eq(trace->remarks[SNUG_TRACE_UNREADABLE].first_line, 11);
    snug_trace_free(trace);
}
END_TEST

/* Each is the same job: 16 CPUs with 500M each, for 90 minutes of one day, in QOS high. */
static const char *const spellings[][2] = {
    {NULL, HEADER "7|" NOON "|01:30:00|1-00:00:00|16|8000M|2|high"},
    {NULL,
     HEADER "7|" NOON "|01:30:00|1-00:00:00|16|500Mc|2|high\n7.batch|" NOON "|01:30:00||8||1|"},
    {NULL, HEADER "7_1|2024-03-01 12:00:00|90:00|24:00:00|16|4000Mn|2|high\n||||\n" HEADER},
    {NULL, HEADER "7|" NOON "|01:30:00|1-00:00:00|16|8000M|2|high\n" HEADER "7|" NOON
                  "|01:30:00|1-00:00:00|16|8000M|2|high"},
    {NULL, "qos|alloctres|timelimitraw|elapsedraw|submit|jobidraw|\n"
           "high|billing=9,cpu=16,mem=7.8125G,node=2|1440|5400|1709294400|7|"},
    {NULL, "JobID|JobName|Submit|Eligible|Start|End|Timelimit|ReqCPUS|AllocCPUS|ReqMem|QOS\n"
           "7|a|b||start|2024-01-01T00:00:00|" NOON "|2024-03-01T23:00:00|2024-03-02T00:30:00|"
           "1-00:00:00|16|64|8000M|high"},
    {NULL, "Jobs of March\n,,,\n,JobID,JobName,Submit,Elapsed,Timelimit,NCPUS,AllocTRES,QOS\n"
           "0,7.0,\"a, \"\"b\"\"\n\nc\"," NOON
           "Z,0 days 01:30:00,1 days 00:00:00,16.0,\"cpu=16,mem=8000M\",high"},
    {NULL, ";;\n;Submit;Elapsed;Timelimit;NCPUS;ReqMem;QOS\n1;45352,5;0,0625;1;1.6E+01;8000M;high"},
    {NULL, "\"Job ID\"\t\"Submit\"\t\"Elapsed\"\t\"Timelimit\"\t\"NCPUS\"\t\"ReqMem\"\t\"QOS\"\n"
           "7\t01.03.2024 12:00\t01:30:00\t1-00:00:00\t16\t8000M\thigh"},
    {NULL, "JobID  Submit               Elapsed  Timelimit NCPUS ReqMem  QOS\n"
           "------ ------------------- -------- ---------- ----- ------ ---- \n"
           "7      " NOON " 01:30:00 1-00:00:00    16  8000M high \n"
           "7.bat+ " NOON " 01:30:00                8"},
    {NULL, "Submit|Elapsed|Timelimit|NCPUS|ReqMem|QOS\n" NOON
           "|01:30:00|1-00:00:00|16|8000M|high\n" NOON "|01:30:00||16||"},
    {NULL, "JobID|JobName|Submit|Elapsed|Timelimit|NCPUS|ReqMem|QOS|SubmitLine\n"
           "7|a|b|" NOON "|01:30:00|1-00:00:00|16|8000M|high|sbatch --wrap=ls|sort||true"},
    {NULL, "{\n\"meta\": {\"jobs\": [1]}, \"errors\": [\n],\n\"jobs\": [\n" OLD_JSON "\n]\n}\n"},
    {NULL, "Welcome\n{\"jobs\": [" NEW_JSON "], \"warnings\": [{}]}\n{\"jobs\": [" NEW_JSON "]}"},
    {NULL, "[" NEW_JSON "]"},
    {"JobID%20,Submit,Elapsed,Timelimit,NCPUS,ReqMem,QOS,Account",
     " 7 | " NOON " | 01:30:00 | 1-00:00:00 | 16 | 8000 | high"},
    {"JobID,Submit,Elapsed,Timelimit,NCPUS,ReqMem,QOS",
     "7|" NOON "|01:30:00|1-00:00:00|16|8000M|high|"},
};

START_TEST(sacct_reads_alike_however_it_was_asked)
{
    struct snug_trace *const trace = parse(spellings[_i][0], spellings[_i][1]);

    ck_assert_msg(trace != NULL, "%s", error.text);
    ck_assert_uint_eq(trace->job_count, 1);
    ck_assert_int_eq(trace->jobs->submit, NOON_SECONDS);
    ck_assert_uint_eq(trace->jobs->run, 5400);
    ck_assert_uint_eq(trace->jobs->limit, 86400);
    ck_assert_uint_eq(trace->jobs->cpus, 16);
    ck_assert_uint_eq(trace->jobs->memory_per_cpu, 500);
    ck_assert_str_eq(trace->qos.names[trace->jobs->qos], "high");
    ck_assert_uint_eq(trace->remarks[SNUG_TRACE_UNREADABLE].count, 0);
    snug_trace_free(trace);
}
END_TEST

static const struct {
    const char *text;
    enum snug_trace_remark remark;
} left_out[] = {
    {HEADER "7|Ystday 12:00|01:30:00|02:00:00|1||1|", SNUG_TRACE_UNKNOWN_DATE},
    {HEADER "7|2024-03-01|01:30:00|02:00:00|1||1|", SNUG_TRACE_UNKNOWN_DATE},
    {HEADER "7|" NOON "|90|02:00:00|1||1|", SNUG_TRACE_UNREADABLE},
    {HEADER "7|" NOON "|01:30:00|02:00:00|1.5||1|", SNUG_TRACE_UNREADABLE},
    {HEADER "7|" NOON "|01:30:00|02:00:00|1||1|a|b|c", SNUG_TRACE_UNREADABLE},
    {"JobID|JobName|NCPUS|Comment|Submit|Elapsed\n7|a|4|2|b|" NOON "|01:00", SNUG_TRACE_UNREADABLE},
    {HEADER "7.0|" NOON "|01:30:00||1||1|", SNUG_TRACE_STEP},
    {HEADER "7|" NOON "|00:00:00|UNLIMITED|1||1|", SNUG_TRACE_NO_RUN_TIME},
    {"JobID|State|NCPUS|Submit|Elapsed\n7|RUNNING|4|" NOON "|01:00", SNUG_TRACE_UNFINISHED},
    {"[{\"job_id\": 7, \"state\": {\"current\": [\"RUNNING\", \"RESIZING\"]}}]",
     SNUG_TRACE_UNFINISHED},
    {"[{\"job_id\": 7, \"time\": {\"elapsed\": \"long\"}}]", SNUG_TRACE_UNREADABLE},
    {"[{}]", SNUG_TRACE_UNREADABLE},
};

START_TEST(a_doubtful_sacct_record_is_counted_and_not_guessed_at)
{
    struct snug_trace *const trace = parse(NULL, left_out[_i].text);

    ck_assert_uint_eq(trace->job_count, 0);
    ck_assert_uint_eq(trace->remarks[left_out[_i].remark].count, 1);
    snug_trace_free(trace);
}
END_TEST

static const char *const refusals[][2] = {
    {"7|" NOON "|01:30:00|16",
     "no header line, so its columns are unknown; name them with --columns"},
    {HEADER "7|03/01/2024 12:00|01:00|01:00|1||1|", "the date \"03/01/2024 12:00\" is ambiguous"},
    {HEADER "7|45352|01:00|01:00|1||1|", "--date-format=days"},
    {"JobID,Submit,Elapsed,NCPUS,JobName\n7,0,01:00,1,\"a\n8,0,01:00,1,b",
     "a quote is never closed"},
    {"{\"jobs\": [" OLD_JSON, "the JSON is cut short"},
    {"{\"jobs\": [\n{\n\"job_id\" 7}]}", "the JSON is malformed on line 3: \"':' expected"},
    {"{\"jobs\": [null]}", "the JSON is malformed at \"null]}\""},
    {"{\"jobs\": []}}", "the JSON is malformed at \"}\""},
    {"{\"jobs\": [{\"name\": \"a}\n]}", "a string on line 1 that is not closed"},
    {"{\"nodes\": []}", "the JSON has no list \"jobs\""},
    {"{\"jobs\": [{\"job_state\": \"RUNNING\"}]}", "this JSON is from squeue"},
    {"{\"errors\": [{\"error\": \"No route\"}], \"jobs\": []}", "the error \"No route\""},
    {"JobID|Submit|NCPUS", "there is no column Elapsed"},
    {"1 2 3 \033[2J", "\"1 2 3 \\x1b[2J\" is neither"},
};

START_TEST(an_ambiguous_file_is_refused_with_the_remedy)
{
    ck_assert_ptr_null(parse(NULL, refusals[_i][0]));
    assert_contains(error.text, refusals[_i][1]);
}
END_TEST

/* The first job's date is read by what the second's shows. */
static const char *const dates[][2] = {
    {"03/01/2024 12:00", "03/25/2024 00:00"},
    {"01/03/2024 12:00:00", "25/03/2024 00:00:00"},
    {"3/1/24 12:00 PM", "3/25/24 12:00 AM"},
    {"01-03-2024 12:00", "25-03-2024 00:00"},
    {"45352.5", "45376"},
    {"1709294400000", "1711324800000"},
    {"2024/03/01 12:00:00.000", "20240325000000"},
    {"2024-03-01T13:00:00+01:00", "2024-03-25 00:00:00 UTC"},
    {"1 March 2024 12:00", "Mar 25, 2024 00:00"},
    {"Fri Mar  1 12:00:00 2024", "25-Mar-24 00:00"},
};

START_TEST(dates_are_read_in_every_usual_spelling)
{
    char text[256];

    snprintf(text, sizeof(text), "Submit|Elapsed|NCPUS\n%s|01:00|1,024\n%s|01:00|1.024",
             dates[_i][0], dates[_i][1]);

    struct snug_trace *const trace = parse(NULL, text);

    ck_assert_msg(trace != NULL && trace->job_count == 2, "%s", dates[_i][0]);
    ck_assert_int_eq(trace->jobs[0].submit, NOON_SECONDS);
    ck_assert_int_eq(trace->jobs[1].submit, NOON_SECONDS + 47 * 43200);
    ck_assert(trace->jobs[0].cpus == 1024 && trace->jobs[1].cpus == 1024);
    snug_trace_free(trace);
}
END_TEST

START_TEST(the_number_of_names_is_limited)
{
    struct snug_trace *const trace =
        snug_trace_create("JobID,Submit,Elapsed,NCPUS,QOS", '|', &error);
    size_t accepted = 0;
    char line[64];

    do
        snprintf(line, sizeof(line), "1|0|01:00|1|q%zu", accepted);
    while (snug_trace_read(trace, line, 1, &error) && ++accepted < 5000);
    ck_assert_uint_eq(accepted, SNUG_TRACE_MOST_NAMES - 1);
    assert_contains(error.text, "more than the limit of 1023");
    snug_trace_free(trace);
}
END_TEST

START_TEST(sacct_gives_gpus_and_nodes_and_the_tasks_of_the_first_step)
{
    struct snug_trace *const trace =
        parse(NULL, "JobID|Submit|Elapsed|NCPUS|NTasks|AllocTRES|ReqTRES\n"
                    "1|10|1:00|16||gres/gpu:a100=4,gres/gpumem=8G,gres/gpu=4,node=2|\n"
                    "1.batch|10|1:00|8|8||\n1.0|10|1:00|16|1||\n1.1|10|1:00|16|4||\n"
                    "1.2|10|1:00|16|2||\n"
                    "2|20|1:00|4|2|gres/gpu:a=1,gres/gpu:b=2|\n"
                    "3|30|1:00|4|x||gres/gpu=1\n9.0|30|1:00|4|4||\n");
    const uint32_t expected[][3] = {{4, 4, 2}, {2, 3, 0}, {0, 1, 0}};

    ck_assert_uint_eq(trace->remarks[SNUG_TRACE_BAD_SHAPE].count, 1);
    ck_assert_uint_eq(trace->job_count, 3);
    for (int i = 0; i < COUNT_OF(expected); i++) {
        ck_assert_uint_eq(trace->jobs[i].tasks, expected[i][0]);
        ck_assert_uint_eq(trace->jobs[i].gpus, expected[i][1]);
        ck_assert_uint_eq(trace->jobs[i].nodes, expected[i][2]);
    }
    snug_trace_free(trace);
}

static const struct {
    const char *text;
    size_t jobs;
    enum snug_trace_remark remark;
    size_t count;
} accounted[] = {
    {"junk\nmore junk\n1 0 0 9 1 -1 -1 1 9 -1 1 1 1 -1 -1 -1 -1 -1", 1, SNUG_TRACE_UNREADABLE, 2},
    {"JobName|Submit|Elapsed|NCPUS\n# a note\n#1|0|01:00|1", 1, SNUG_TRACE_UNREADABLE, 0},
    {"Submit|Elapsed|NCPUS|AllocTRES\n0|01:00|1|cpu=1,gres/gpu=x", 1, SNUG_TRACE_BAD_SHAPE, 1},
    {"Submit|Elapsed|NCPUS|ReqTRES\n0|01:00|1|cpu,node=1", 1, SNUG_TRACE_BAD_SHAPE, 1},
    {"[{\"job_id\": 1, \"required\": {\"CPUs\": 1}, \"time\": {\"submission\": 9, \"elapsed\": 9, "
     "\"limit\": {\"set\": false, \"infinite\": true, \"number\": 5}}}]",
     1, SNUG_TRACE_NO_LIMIT, 1},
    {"Submit|Elapsed|NCPUS|ReqNodes\n0|01:00|1|?", 1, SNUG_TRACE_BAD_SHAPE, 1},
    {"Submit|Elapsed|NCPUS|AllocTRES\n0|01:00|1|cpu=1,mem=1.5G", 1, SNUG_TRACE_BAD_SHAPE, 0},
};

START_TEST(no_record_or_value_is_dropped_uncounted)
{
    struct snug_trace *const trace = parse(NULL, accounted[_i].text);

    ck_assert_uint_eq(trace->job_count, accounted[_i].jobs);
    ck_assert_uint_eq(trace->remarks[accounted[_i].remark].count, accounted[_i].count);
    snug_trace_free(trace);
}
END_TEST

START_TEST(jobs_of_one_second_are_in_the_order_of_their_ids)
{
    struct snug_trace *const trace = parse(
        NULL,
        "JobID|Submit|Elapsed|NCPUS\n10|0|01:00|4\n9_10|0|01:00|3\n9_2|0|01:00|2\n8|0|01:00|1");

    for (uint32_t i = 0; i < 4; i++)
        ck_assert_uint_eq(trace->jobs[i].cpus, i + 1);
    snug_trace_free(trace);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, jobs_of_one_second_are_in_the_order_of_their_ids);
    tcase_add_loop_test(tests, no_record_or_value_is_dropped_uncounted, 0, COUNT_OF(accounted));
    tcase_add_test(tests, sacct_gives_gpus_and_nodes_and_the_tasks_of_the_first_step);
    tcase_add_test(tests, swf_gives_jobs_in_order_of_submission_and_counts_the_rest);
    tcase_add_loop_test(tests, sacct_reads_alike_however_it_was_asked, 0, COUNT_OF(spellings));
    tcase_add_loop_test(tests, a_doubtful_sacct_record_is_counted_and_not_guessed_at, 0,
                        COUNT_OF(left_out));
    tcase_add_loop_test(tests, an_ambiguous_file_is_refused_with_the_remedy, 0, COUNT_OF(refusals));
    tcase_add_loop_test(tests, dates_are_read_in_every_usual_spelling, 0, COUNT_OF(dates));
    tcase_add_test(tests, the_number_of_names_is_limited);
}
