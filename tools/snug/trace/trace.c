/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the format from the first record, and keeps the jobs that either reader finds. */
#include "tools/snug/trace/trace.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/text.h"
#include "tools/snug/trace/reader.h"

#define LATEST_SUBMIT 1e12

struct snug_trace *snug_trace_create(const char *columns, char delimiter, struct snug_error *error)
{
    struct snug_trace *const trace = calloc(1, sizeof(*trace));
    uint16_t none;

    if (!trace || !(trace->reader = calloc(1, sizeof(*trace->reader)))) {
        snug_fail(error, "out of memory");
    } else if (trace_intern(&trace->qos, "", &none, error) &&
               trace_intern(&trace->partitions, "", &none, error) &&
               (!columns || sacct_read_header(&trace->reader->columns, columns,
                                              strchr(columns, '|') ? '|' : ',', error))) {
        trace->reader->format = columns ? FORMAT_SACCT : FORMAT_UNKNOWN;
        trace->reader->delimiter = delimiter;
        return trace;
    }
    snug_trace_free(trace);
    return NULL;
}

void snug_trace_free(struct snug_trace *trace)
{
    if (!trace)
        return;
    for (uint32_t i = 0; i < SNUG_TRACE_MOST_NAMES; i++) {
        free(trace->qos.names[i]);
        free(trace->partitions.names[i]);
    }
    free(trace->jobs);
    free(trace->reader);
    free(trace);
}

void snug_trace_remark(struct snug_trace *trace, enum snug_trace_remark remark, size_t line)
{
    struct snug_trace_tally *const tally = &trace->remarks[remark];

    if (tally->count++ == 0 || line < tally->first_line)
        tally->first_line = line;
}

bool trace_intern(struct snug_trace_names *names, const char *name, uint16_t *index,
                  struct snug_error *error)
{
    for (*index = 0; *index < names->count; (*index)++) {
        if (strcmp(names->names[*index], name) == 0)
            return true;
    }
    if (strlen(name) > SNUG_TRACE_LONGEST_NAME)
        return snug_fail(error, "the name %s is longer than the limit of %d bytes",
                         snug_quote(name).text, SNUG_TRACE_LONGEST_NAME);
    if (names->count == SNUG_TRACE_MOST_NAMES)
        return snug_fail(error, "more than the limit of %d QOS or partitions",
                         SNUG_TRACE_MOST_NAMES - 1);
    names->names[names->count] = strdup(name);
    return names->names[names->count++] || snug_fail(error, "out of memory");
}

const char *trace_decimal(const char *text, double *value)
{
    const bool is_negative = *text == '-';
    const char *const digits = text + is_negative;
    double place = 1;

    *value = 0;
    for (text = digits; *text >= '0' && *text <= '9'; text++)
        *value = *value * 10 + (*text - '0');
    if (text == digits || text - digits > 20)
        return NULL;
    if (*text == '.') {
        for (text++; *text >= '0' && *text <= '9'; text++)
            *value += (*text - '0') * (place /= 10);
    }
    if (is_negative)
        *value = -*value;
    return text;
}

char *trace_trim(char *text)
{
    char *end = text + strlen(text);

    while (end > text && (end[-1] == ' ' || end[-1] == '\t'))
        *--end = '\0';
    return text + strspn(text, " \t");
}

static uint64_t hash(const char *text)
{
    uint64_t sum = 14695981039346656037ULL; /* FNV-1a */

    while (*text)
        sum = (sum ^ (unsigned char)*text++) * 1099511628211ULL;
    return sum;
}

/* `value` is not negative. */
static uint32_t round_up(double value, uint32_t most)
{
    if (value >= most)
        return most;
    return (uint32_t)value + ((double)(uint32_t)value < value);
}

static enum snug_trace_remark fault_of(const struct trace_record *record)
{
    if (record->submit > LATEST_SUBMIT || record->run > SNUG_TRACE_LONGEST_RUN)
        return SNUG_TRACE_UNREADABLE;
    if (record->run <= 0)
        return SNUG_TRACE_NO_RUN_TIME;
    if (record->submit < 0)
        return SNUG_TRACE_NO_SUBMIT_TIME;
    return record->cpus <= 0 ? SNUG_TRACE_NO_SIZE : SNUG_TRACE_REMARKS;
}

static bool make_room(struct snug_trace *trace, struct snug_error *error)
{
    if (trace->job_count == SNUG_TRACE_MOST_JOBS)
        return snug_fail(error, "more than the limit of %d jobs", SNUG_TRACE_MOST_JOBS);
    trace->jobs = snug_grow(trace->jobs, trace->job_count, sizeof(*trace->jobs));
    return true;
}

static uint32_t count_or_zero(double value)
{
    return value > 0 ? round_up(value, INT32_MAX) : 0;
}

void trace_add_tasks(struct snug_trace *trace, const char *job_id, double tasks)
{
    struct snug_trace_job *const job = trace->job_count ? &trace->jobs[trace->job_count - 1] : NULL;

    if (job && job->identity == hash(job_id) && !job->tasks)
        job->tasks = count_or_zero(tasks);
}

bool trace_add(struct snug_trace *trace, const struct trace_record *record,
               struct snug_error *error)
{
    const enum snug_trace_remark fault = fault_of(record);

    if (fault != SNUG_TRACE_REMARKS) {
        snug_trace_remark(trace, fault, record->line);
        return true;
    }
    if (!make_room(trace, error))
        return false;
    if (record->limit < record->run)
        snug_trace_remark(trace, record->limit > 0 ? SNUG_TRACE_PAST_LIMIT : SNUG_TRACE_NO_LIMIT,
                          record->line);
    trace->jobs[trace->job_count++] = (struct snug_trace_job){
        .submit = (int64_t)record->submit,
        .identity = hash(record->id),
        .line = record->line,
        .run = round_up(record->run, SNUG_TRACE_LONGEST_RUN),
        .limit = round_up(record->limit > record->run ? record->limit : record->run,
                          SNUG_TRACE_LONGEST_RUN),
        .cpus = round_up(record->cpus, INT32_MAX),
        .memory_per_cpu = count_or_zero(record->megabytes_per_cpu),
        .tasks = count_or_zero(record->tasks),
        .gpus = count_or_zero(record->gpus),
        .nodes = count_or_zero(record->nodes),
        .qos = record->qos,
        .partition = record->partition,
    };
    return true;
}

static bool explain_first_line(const char *line, char delimiter, struct snug_error *error)
{
    for (const char *other = "|,;\t"; *other; other++) {
        if (sacct_is_header(line, *other))
            return snug_fail(error,
                             "sacct's columns are separated by %s here; say so with "
                             "--delimiter",
                             *other == '\t' ? "tabs" : snug_quote((char[]){*other, '\0'}).text);
    }
    if (sacct_is_header(line, ' '))
        return snug_fail(error, "this is sacct's table for reading, which cuts values short; "
                                "run sacct with --parsable2");
    if (strchr(line, delimiter))
        return snug_fail(error, "this looks like sacct output with no header line, so its columns "
                                "are unknown; name them with --columns=JobID,Submit,...");
    return snug_fail(error, "%s is neither the 18 numbers of an SWF record nor sacct's header line",
                     snug_quote(line).text);
}

bool snug_trace_read(struct snug_trace *trace, char *line, size_t number, struct snug_error *error)
{
    struct snug_trace_reader *const reader = trace->reader;
    const char first = line[strspn(line, " \t")];

    if (first == '\0' || first == '#')
        return true;
    if (reader->format != FORMAT_SWF && sacct_is_header(line, reader->delimiter)) {
        reader->format = FORMAT_SACCT;
        return sacct_read_header(&reader->columns, line, reader->delimiter, error);
    }
    if (reader->format == FORMAT_SACCT)
        return sacct_read(trace, line, number, error);
    if (reader->format == FORMAT_UNKNOWN && first != ';') {
        if (!swf_is_record(line))
            return explain_first_line(line, reader->delimiter, error);
        reader->format = FORMAT_SWF;
    }
    return swf_read(trace, line, number, error);
}

static int by_submit_and_line(const void *first, const void *second)
{
    const struct snug_trace_job *const a = first;
    const struct snug_trace_job *const b = second;

    if (a->submit != b->submit)
        return a->submit < b->submit ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

static int by_identity(const void *first, const void *second)
{
    const struct snug_trace_job *const a = first;
    const struct snug_trace_job *const b = second;

    if (a->identity != b->identity)
        return a->identity < b->identity ? -1 : 1;
    return by_submit_and_line(first, second);
}

/* Monthly dumps that are joined both hold the jobs that ran across the month's end. */
void snug_trace_finish(struct snug_trace *trace)
{
    struct snug_trace_job *const jobs = trace->jobs;
    size_t kept = 0;

    if (trace->job_count == 0)
        return;
    qsort(jobs, trace->job_count, sizeof(*jobs), by_identity);
    for (size_t i = 0; i < trace->job_count; i++) {
        if (kept && jobs[i].identity == jobs[kept - 1].identity &&
            jobs[i].submit == jobs[kept - 1].submit)
            snug_trace_remark(trace, SNUG_TRACE_REPEATED, jobs[i].line);
        else
            jobs[kept++] = jobs[i];
    }
    trace->job_count = kept;
    qsort(jobs, kept, sizeof(*jobs), by_submit_and_line);
}
