/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/trace/jobs.h"

#include <string.h>

#include "common/array.h"
#include "common/minmax.h"
#include "common/text.h"

#define LATEST_SUBMIT 1e12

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
    names->names[names->count++] = snug_duplicate(name);
    return true;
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

static uint32_t count_or_zero(double value)
{
    return value > 0 ? round_up(value, INT32_MAX) : 0;
}

void trace_add_tasks(struct snug_trace *trace, const char *job_id, double tasks)
{
    struct snug_trace_job *const job = trace->job_count ? &trace->jobs[trace->job_count - 1] : NULL;

    if (job && job->identity == hash(job_id))
        job->tasks = snug_max(job->tasks, count_or_zero(tasks));
}

bool trace_add(struct snug_trace *trace, const struct trace_record *record,
               struct snug_error *error)
{
    const enum snug_trace_remark fault = fault_of(record);

    if (fault != SNUG_TRACE_REMARKS) {
        snug_trace_remark(trace, fault, record->line);
        return true;
    }
    if (trace->job_count == SNUG_TRACE_MOST_JOBS)
        return snug_fail(error, "more than the limit of %d jobs", SNUG_TRACE_MOST_JOBS);
    trace->jobs = snug_grow(trace->jobs, trace->job_count, sizeof(*trace->jobs));
    if (record->limit < record->run)
        snug_trace_remark(trace, record->limit > 0 ? SNUG_TRACE_PAST_LIMIT : SNUG_TRACE_NO_LIMIT,
                          record->line);
    trace->jobs[trace->job_count++] = (struct snug_trace_job){
        .submit = (int64_t)record->submit,
        .identity = *record->id ? hash(record->id) : record->line,
        .order = record->order,
        .line = record->line,
        .run = round_up(record->run, SNUG_TRACE_LONGEST_RUN),
        .limit = round_up(record->limit > record->run ? record->limit : record->run,
                          SNUG_TRACE_LONGEST_RUN),
        .wait = record->wait >= 0 ? round_up(record->wait, INT32_MAX) : SNUG_TRACE_UNKNOWN_WAIT,
        .cpus = round_up(record->cpus, INT32_MAX),
        .held_cpus = count_or_zero(record->held_cpus),
        .memory_per_cpu = count_or_zero(record->megabytes_per_cpu),
        .tasks = count_or_zero(record->tasks),
        .gpus = count_or_zero(record->gpus),
        .nodes = count_or_zero(record->nodes),
        .min_nodes = count_or_zero(record->min_nodes),
        .qos = record->qos,
        .partition = record->partition,
    };
    return true;
}

static int by_arrival(const void *first, const void *second)
{
    const struct snug_trace_job *const a = first;
    const struct snug_trace_job *const b = second;

    if (a->submit != b->submit)
        return a->submit < b->submit ? -1 : 1;
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

static int by_identity(const void *first, const void *second)
{
    const struct snug_trace_job *const a = first;
    const struct snug_trace_job *const b = second;

    if (a->identity != b->identity)
        return a->identity < b->identity ? -1 : 1;
    return by_arrival(first, second);
}

/* Monthly dumps that are joined both hold the jobs that ran across the month's end. */
void trace_sort_jobs(struct snug_trace *trace)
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
    qsort(jobs, kept, sizeof(*jobs), by_arrival);
}
