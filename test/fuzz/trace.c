/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parts: a trace in SWF or from sacct, its --columns and its --delimiter. */
#include <inttypes.h>

#include "test/fuzz/fuzz.h"

struct snug_trace *parse_trace(const char *text, const char *columns, char delimiter)
{
    struct snug_error error = {""};
    struct snug_trace *const trace = snug_trace_create(columns, delimiter, &error);
    bool is_read = trace != NULL;

    for (size_t number = 1; is_read && *text; number++) {
        const size_t length = strcspn(text, "\n");
        char *const line = strndup(text, length);

        is_read = snug_trace_read(trace, line, number, &error);
        free(line);
        text += length + (text[length] != '\0');
    }
    if (!outcome(is_read && snug_trace_finish(trace, &error), &error)) {
        snug_trace_free(trace);
        return NULL;
    }
    return trace;
}

static void check_jobs(const struct snug_trace *trace)
{
    for (size_t i = 0; i < trace->job_count; i++) {
        const struct snug_trace_job *const job = &trace->jobs[i];

        require(job->submit >= (i ? job[-1].submit : 0));
        require(job->run >= 1 && job->run <= job->limit && job->limit <= SNUG_TRACE_LONGEST_RUN);
        require(job->cpus >= 1 && job->cpus <= INT32_MAX && job->memory_per_cpu <= INT32_MAX);
        require(job->qos < trace->qos.count && job->partition < trace->partitions.count);
    }
}

/* No line, or in JSON no value, gives more than one job or reason for leaving it out. */
static void check_counts(const struct snug_trace *trace, const char *text)
{
    size_t lines = 1;
    size_t records = trace->job_count;
    const char *const starts = strcmp(trace->line_words, "on line") == 0 ? "\n" : "{[,";

    for (; *text; text++)
        lines += strchr(starts, *text) != NULL;
    for (enum snug_trace_remark remark = 0; remark < SNUG_TRACE_NO_LIMIT; remark++) {
        records += trace->remarks[remark].count;
        require(trace->remarks[remark].first_line <= lines);
    }
    require(records <= lines);
}

/* Whatever their format was, the jobs are the same when they are written as SWF and read again. */
static void check_round_trip(const struct snug_trace *trace)
{
    char *text = NULL;
    size_t size;
    FILE *const stream = open_memstream(&text, &size);

    for (size_t i = 0; i < trace->job_count; i++) {
        const struct snug_trace_job *const job = &trace->jobs[i];

        fprintf(stream, "%zu %" PRId64 " 0 %u -1 -1 -1 %u %u %" PRIu64 " 1 1 1 -1 -1 -1 -1 -1\n", i,
                job->submit, job->run, job->cpus, job->limit, (uint64_t)job->memory_per_cpu * 1024);
    }
    fclose(stream);

    struct snug_trace *const again = parse_trace(text, NULL, '|');

    require(again && again->job_count == trace->job_count);
    for (size_t i = 0; i < trace->job_count; i++) {
        const struct snug_trace_job *const a = &trace->jobs[i];
        const struct snug_trace_job *const b = &again->jobs[i];

        require(a->submit == b->submit && a->run == b->run && a->limit == b->limit &&
                a->cpus == b->cpus && a->memory_per_cpu == b->memory_per_cpu);
    }
    snug_trace_free(again);
    free(text);
}

void fuzz_trace(const struct input *input)
{
    const char *const columns = *input->parts[1] ? input->parts[1] : NULL;
    const char *const delimiter = *input->parts[2] ? input->parts[2] : "|";
    struct snug_trace *const trace = parse_trace(input->parts[0], columns, *delimiter);

    if (!trace)
        return;
    check_jobs(trace);
    check_counts(trace, input->parts[0]);
    check_round_trip(trace);
    snug_trace_free(trace);
}
