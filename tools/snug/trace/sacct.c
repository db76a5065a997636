/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The values in one line of sacct's output. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/names.h"
#include "common/request_text.h"
#include "common/value.h"
#include "tools/snug/trace/reader.h"

#define ABSENT (-1.0)

static bool is_no_value(const char *text)
{
    return !*text || snug_names_have("Unknown,None,N/A,NA,NaN,NaT,UNLIMITED,Partition_Limit,"
                                     "Partition+,Partition_+,INVALID,0?",
                                     text);
}

/* Each reader gives ABSENT for a value that sacct lacks, and notes one that is malformed. */
static double absent_or_malformed(struct sacct_row *row, const char *text)
{
    row->is_malformed |= !is_no_value(text);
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

static double read_count(struct sacct_row *row, enum sacct_field field)
{
    const char *const text = row->fields[field];
    double count;
    const char *rest = read_scaled(text, &count);

    /* No count is a fraction, so these are thousands, after a mark or any kind of space. */
    if (rest && count != floor(count) && strspn(text, "0123456789.") == strlen(text))
        count = (double)strtol(text, (char **)&rest, 10);
    for (size_t mark; rest && (mark = strspn(rest, ".,' \xc2\xa0\xe2\x80\xaf")) &&
                      strspn(rest + mark, "0123456789") == 3;
         rest += mark + 3)
        count = count * 1000 + (double)strtol(rest + mark, NULL, 10);
    return rest && !*rest && (count == floor(count) || isalpha((unsigned char)rest[-1]))
               ? count
               : absent_or_malformed(row, text);
}

/* sacct names no zone, so the gap across a change of summer time is an hour off. */
static double read_moment(struct sacct_row *row, enum sacct_field field)
{
    const char *const text = row->fields[field];
    double seconds = ABSENT;
    const enum date_outcome outcome = isdigit((unsigned char)*text) || !is_no_value(text)
                                          ? read_date(row->dates, text, &seconds)
                                          : DATE_READ;

    if (outcome != DATE_READ)
        *(outcome == DATE_AMBIGUOUS ? &row->ambiguous_date : &row->unknown_date) = text;
    return outcome == DATE_READ ? seconds : ABSENT;
}

/* Slurm's forms, or Python's "2 days 01:30:00". */
static bool read_clock(const char *text, double *seconds)
{
    const char *const after_days = strstr(text, " day");
    struct snug_error ignored;
    uint32_t rest;
    double days = 0;

    if (after_days && trace_decimal(text, &days) == after_days)
        text = after_days + strspn(after_days, " days,");
    /* sacct always writes a colon. A bare number might be in minutes, seconds or days. */
    if (!strchr(text, ':') || !snug_parse_time(text, &rest, &ignored))
        return false;
    *seconds = days * 24 * 3600 + rest;
    return true;
}

static double read_duration(struct sacct_row *row, enum sacct_field field,
                            enum sacct_field raw_field, double raw_unit)
{
    double seconds;

    if (*row->fields[raw_field])
        return read_count(row, raw_field) * raw_unit;
    if (read_clock(row->fields[field], &seconds) ||
        (row->dates->unit == UNIT_DAYS && read_days(row->fields[field], &seconds)))
        return seconds;
    return absent_or_malformed(row, row->fields[field]);
}

static double read_run(struct sacct_row *row)
{
    if (*row->fields[SACCT_ELAPSED] || *row->fields[SACCT_ELAPSED_RAW])
        return read_duration(row, SACCT_ELAPSED, SACCT_ELAPSED_RAW, 1);

    const double start = read_moment(row, SACCT_START);
    const double end = read_moment(row, SACCT_END);

    return start < 0 ? ABSENT : end - start;
}

/* The amount after `key`, such as "cpu=", in "billing=12,cpu=12,mem=31000M". */
static double read_tres(const struct sacct_row *row, enum sacct_field field, const char *key)
{
    const char *cursor = row->fields[field];
    double amount;

    while (cursor && strncmp(cursor, key, strlen(key)) != 0) {
        cursor = strchr(cursor, ',');
        cursor = cursor ? cursor + 1 : NULL;
    }
    cursor = cursor ? read_scaled(cursor + strlen(key), &amount) : NULL;
    return cursor && *cursor != '+' ? amount : ABSENT;
}

static void read_cpus(struct sacct_row *row, struct trace_record *record)
{
    record->cpus = read_count(row, SACCT_REQUESTED_CPUS);
    record->held_cpus = read_count(row, SACCT_CPUS);
    if (record->held_cpus <= 0)
        record->held_cpus = read_tres(row, SACCT_TRES, "cpu=");
    if (record->cpus <= 0)
        record->cpus = record->held_cpus;
}

/* ReqMem is the job's total. Before Slurm 21.08 it ended in c or n: for each CPU or node. */
static double read_megabytes_per_cpu(struct sacct_row *row, const struct trace_record *record)
{
    const double cpus = record->cpus;
    const char *const text = row->fields[SACCT_MEMORY];
    const double megabyte = 1024 * 1024;
    double amount = read_tres(row, SACCT_TRES, "mem=");

    if (amount <= 0 && !*text)
        amount = read_tres(row, SACCT_REQUESTED_TRES, "mem=");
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
static double read_gpus(const struct sacct_row *row, enum sacct_field field)
{
    const double total = read_tres(row, field, "gres/gpu=");

    return total > 0 ? total : (double)snug_gpus_in(row->fields[field]);
}

/* Whether each entry has a number. A list that sacct has cut short is counted as that. */
static bool is_tres_list(const char *text)
{
    double amount;

    if (is_no_value(text) || strchr(text, '\0')[-1] == '+')
        return true;
    do {
        text += strcspn(text, "=,");
        text = *text == '=' ? read_scaled(text + 1, &amount) : NULL;
    } while (text && *text == ',' && *++text);
    return text && !*text;
}

/* A bad value here only makes the model coarser, so the job is kept. */
static bool read_shape(struct sacct_row row, struct trace_record *record)
{
    row.is_malformed = false;
    record->tasks = read_count(&row, SACCT_TASKS);
    record->gpus = read_gpus(&row, *row.fields[SACCT_TRES] ? SACCT_TRES : SACCT_REQUESTED_TRES);
    record->nodes = read_count(&row, SACCT_NODES);
    if (record->nodes <= 0)
        record->nodes = read_tres(&row, SACCT_TRES, "node=");
    record->min_nodes = read_count(&row, SACCT_REQUESTED_NODES);
    if (record->min_nodes <= 0)
        record->min_nodes = read_tres(&row, SACCT_REQUESTED_TRES, "node=");
    return !row.is_malformed && is_tres_list(row.fields[SACCT_TRES]) &&
           is_tres_list(row.fields[SACCT_REQUESTED_TRES]);
}

static bool is_step(const struct sacct_row *row)
{
    const char *const *const fields = row->fields;
    const char *const suffix = strchr(fields[SACCT_ID], '.');
    const bool has_a_jobs_values = *fields[SACCT_LIMIT] || *fields[SACCT_LIMIT_RAW] ||
                                   *fields[SACCT_PARTITION] || *fields[SACCT_QOS];

    if (!row->has_ids)
        return !has_a_jobs_values && (row->has_job_only_columns ||
                                      snug_names_have(SACCT_SPECIAL_STEPS, fields[SACCT_NAME]));
    /* A data frame may write job 7 as 7.0. */
    return suffix && (strcmp(suffix, ".0") != 0 || !has_a_jobs_values);
}

/* sacct ends a value that does not fit its column with a plus. */
static bool is_cut_short(const struct sacct_row *row, enum sacct_field field)
{
    return row->is_aligned && *row->fields[field] && strchr(row->fields[field], '\0')[-1] == '+';
}

static bool is_unfinished(const struct sacct_row *row)
{
    return snug_names_have("PENDING,RUNNING,SUSPENDED", row->fields[SACCT_STATE]) ||
           strcasecmp(row->fields[SACCT_END], "Unknown") == 0;
}

enum snug_trace_remark sacct_read_record(struct sacct_row *row, struct trace_record *record)
{
    /* Ids that are cut short look alike, and their jobs would pass for repeated records. */
    record->id = is_cut_short(row, SACCT_ID) ? "" : row->fields[SACCT_ID];
    if (row->has_ids && !isdigit((unsigned char)*row->fields[SACCT_ID]))
        return SNUG_TRACE_UNREADABLE;
    if (is_step(row)) {
        record->tasks = read_count(row, SACCT_TASKS);
        return SNUG_TRACE_STEP;
    }
    if (is_unfinished(row))
        return SNUG_TRACE_UNFINISHED;
    /* A job that is held, or depends on another, does not wait for the scheduler. */
    record->submit = read_moment(row, SACCT_ELIGIBLE);
    if (record->submit < 0)
        record->submit = read_moment(row, SACCT_SUBMIT);
    record->wait = read_moment(row, SACCT_START) - record->submit;
    record->run = read_run(row);
    record->limit = read_duration(row, SACCT_LIMIT, SACCT_LIMIT_RAW, 60);
    read_cpus(row, record);
    if (record->cpus > 0)
        record->megabytes_per_cpu = read_megabytes_per_cpu(row, record);
    /* Rounded up, a job that has all of its node's memory would no longer fit there. */
    if (record->megabytes_per_cpu > 1)
        record->megabytes_per_cpu = floor(record->megabytes_per_cpu + 1e-6);
    row->has_bad_shape = !read_shape(*row, record);
    row->is_cut_short = is_cut_short(row, SACCT_TRES) || is_cut_short(row, SACCT_REQUESTED_TRES) ||
                        is_cut_short(row, SACCT_QOS) || is_cut_short(row, SACCT_PARTITION);
    if (row->unknown_date)
        return SNUG_TRACE_UNKNOWN_DATE;
    return row->is_malformed ? SNUG_TRACE_UNREADABLE : SNUG_TRACE_REMARKS;
}
