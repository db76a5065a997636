/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The values in one line of sacct's output. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "common/names.h"
#include "common/request_text.h"
#include "common/value.h"
#include "tools/snug/trace/reader.h"

#define ABSENT (-1.0)

/* Each reader gives ABSENT for a value that sacct lacks, and notes here one that is malformed. */
struct row {
    const char *fields[SACCT_FIELDS];
    bool is_malformed;
};

static double absent_or_malformed(struct row *row, const char *text)
{
    static const char no_value[] = "Unknown,None,N/A,UNLIMITED,Partition_Limit,INVALID,0?";

    row->is_malformed |= *text && !snug_names_have(no_value, text);
    return ABSENT;
}

/* A number such as 62.50G, in units of 1024 to the power of the letter's place in "KMGTP". */
static const char *read_scaled(const char *text, double *value)
{
    static const char units[] = "KMGTP";

    text = trace_decimal(text, value);

    const char *const unit = text && *text ? strchr(units, toupper((unsigned char)*text)) : NULL;

    for (const char *step = units; unit && step <= unit; step++)
        *value *= 1024;
    return unit ? text + 1 : text;
}

static double read_count(struct row *row, enum sacct_field field)
{
    double count;
    const char *const rest = read_scaled(row->fields[field], &count);

    return rest && !*rest ? count : absent_or_malformed(row, row->fields[field]);
}

/* As UTC, since sacct names no zone. Only the gap across a change of summer time is an hour off. */
static double read_date(struct row *row, enum sacct_field field)
{
    const char *const text = row->fields[field];
    struct tm date = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &date);
    double seconds;

    if (rest && (*rest == 'T' || *rest == ' ') && (rest = strptime(rest + 1, "%T", &date)) &&
        !*rest)
        return (double)timegm(&date);
    rest = trace_decimal(text, &seconds);
    return rest && !*rest ? seconds : absent_or_malformed(row, text);
}

static double read_duration(struct row *row, enum sacct_field field, enum sacct_field raw_field,
                            double raw_unit)
{
    struct snug_error ignored;
    uint32_t seconds;

    if (*row->fields[raw_field])
        return read_count(row, raw_field) * raw_unit;
    /* sacct always writes a colon. A bare number might be in minutes, seconds or days. */
    if (strchr(row->fields[field], ':') && snug_parse_time(row->fields[field], &seconds, &ignored))
        return seconds;
    return absent_or_malformed(row, row->fields[field]);
}

static double read_run(struct row *row)
{
    if (*row->fields[SACCT_ELAPSED] || *row->fields[SACCT_ELAPSED_RAW])
        return read_duration(row, SACCT_ELAPSED, SACCT_ELAPSED_RAW, 1);

    const double start = read_date(row, SACCT_START);
    const double end = read_date(row, SACCT_END);

    return start < 0 ? ABSENT : end - start;
}

/* The amount after `key`, such as "cpu=", in "billing=12,cpu=12,mem=31000M". */
static double read_tres(const struct row *row, enum sacct_field field, const char *key)
{
    const char *cursor = row->fields[field];
    double amount;

    while (cursor && strncmp(cursor, key, strlen(key)) != 0) {
        cursor = strchr(cursor, ',');
        cursor = cursor ? cursor + 1 : NULL;
    }
    return cursor && read_scaled(cursor + strlen(key), &amount) ? amount : ABSENT;
}

static double read_cpus(struct row *row)
{
    /* What was allocated may be rounded up to whole nodes, which is a policy's doing. */
    double cpus = read_count(row, SACCT_REQUESTED_CPUS);

    if (cpus <= 0)
        cpus = read_count(row, SACCT_CPUS);
    return cpus > 0 ? cpus : read_tres(row, SACCT_TRES, "cpu=");
}

/* ReqMem is the job's total. Before Slurm 21.08 it ended in c or n: for each CPU or node. */
static double read_megabytes_per_cpu(struct row *row, double cpus)
{
    const char *const text = row->fields[SACCT_MEMORY];
    const double megabyte = 1024 * 1024;
    double amount = read_tres(row, SACCT_TRES, "mem=");

    if (amount > 0)
        return amount / megabyte / cpus;

    const char *const rest = read_scaled(text, &amount);

    if (!rest || (*rest && (rest[1] || !strchr("cn", *rest))))
        return absent_or_malformed(row, text);
    if (isalpha((unsigned char)rest[-1]))
        amount /= megabyte;
    if (*rest == 'c')
        return amount;

    const double nodes = *rest == 'n' ? read_count(row, SACCT_NODES) : 1;

    return amount * (nodes > 1 ? nodes : 1) / cpus;
}

/* Slurm lists a type's count only beside the total, if the site accounts for both. */
static double read_gpus(const struct row *row, enum sacct_field field)
{
    const double total = read_tres(row, field, "gres/gpu=");

    return total > 0 ? total : (double)snug_gpus_in(row->fields[field]);
}

/* A bad value here only makes the model coarser, so the job is kept. */
static void read_shape(struct row row, struct trace_record *record)
{
    record->tasks = read_count(&row, SACCT_TASKS);
    record->gpus = read_gpus(&row, *row.fields[SACCT_TRES] ? SACCT_TRES : SACCT_REQUESTED_TRES);
    record->nodes = read_count(&row, SACCT_NODES);
    if (record->nodes <= 0)
        record->nodes = read_tres(&row, SACCT_TRES, "node=");
}

static void read_first_step(struct snug_trace *trace, struct row *row)
{
    const char *const id = row->fields[SACCT_ID];
    const char *const step = strchr(id, '.');
    char job_id[64];

    snprintf(job_id, sizeof(job_id), "%.*s", (int)(step - id), id);
    if (strcmp(step, ".0") == 0)
        trace_add_tasks(trace, job_id, read_count(row, SACCT_TASKS));
}

static bool is_unfinished(const struct row *row)
{
    return snug_names_have("PENDING,RUNNING,SUSPENDED", row->fields[SACCT_STATE]) ||
           strcasecmp(row->fields[SACCT_END], "Unknown") == 0;
}

static enum snug_trace_remark read_record(struct row *row, struct trace_record *record)
{
    record->id = row->fields[SACCT_ID];
    if (!isdigit((unsigned char)*record->id))
        return SNUG_TRACE_UNREADABLE;
    if (strchr(record->id, '.'))
        return SNUG_TRACE_STEP;
    if (is_unfinished(row))
        return SNUG_TRACE_UNFINISHED;
    /* A job that is held, or depends on another, does not wait for the scheduler. */
    record->submit = read_date(row, SACCT_ELIGIBLE);
    if (record->submit < 0)
        record->submit = read_date(row, SACCT_SUBMIT);
    record->run = read_run(row);
    record->limit = read_duration(row, SACCT_LIMIT, SACCT_LIMIT_RAW, 60);
    record->cpus = read_cpus(row);
    if (record->cpus > 0)
        record->megabytes_per_cpu = read_megabytes_per_cpu(row, record->cpus);
    read_shape(*row, record);
    return row->is_malformed ? SNUG_TRACE_UNREADABLE : SNUG_TRACE_REMARKS;
}

bool sacct_read(struct snug_trace *trace, char *line, size_t number, struct snug_error *error)
{
    struct snug_trace_reader *const reader = trace->reader;
    struct trace_record record = {.line = number};
    struct row row = {0};

    /* An empty row, as a spreadsheet saves it. */
    if (!line[strspn(line, (char[]){reader->delimiter, ' ', '\0'})])
        return true;

    const enum snug_trace_remark fault =
        sacct_split(&reader->columns, line, reader->delimiter, row.fields)
            ? read_record(&row, &record)
            : SNUG_TRACE_UNREADABLE;

    if (fault == SNUG_TRACE_STEP)
        read_first_step(trace, &row);
    if (fault != SNUG_TRACE_REMARKS) {
        snug_trace_remark(trace, fault, number);
        return true;
    }
    return trace_intern(&trace->qos, row.fields[SACCT_QOS], &record.qos, error) &&
           trace_intern(&trace->partitions, row.fields[SACCT_PARTITION], &record.partition,
                        error) &&
           trace_add(trace, &record, error);
}
