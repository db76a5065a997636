/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Resolves ambiguous rows of sacct's output: delimiters in free text, and date formats. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "common/array.h"
#include "common/text.h"
#include "tools/snug/trace/reader.h"

enum { MOST_READINGS = 256 };

static struct sacct_row row_of(const struct snug_trace_reader *reader, const char *const *fields,
                               struct date_style *dates)
{
    const int *const at = reader->columns.of_field;

    return (struct sacct_row){.fields = fields,
                              .dates = dates,
                              .is_aligned = reader->cells.aligned_count,
                              .has_ids = at[SACCT_ID] >= 0,
                              .has_job_only_columns = at[SACCT_LIMIT] >= 0 ||
                                                      at[SACCT_LIMIT_RAW] >= 0 ||
                                                      at[SACCT_PARTITION] >= 0};
}

static bool is_known(const struct snug_trace_names *names, const char *name)
{
    for (uint32_t i = 1; i < names->count; i++) {
        if (strcmp(names->names[i], name) == 0)
            return true;
    }
    return false;
}

/* 0 for fields that cannot be a record. */
static int likelihood(const struct snug_trace *trace, const char *const *fields)
{
    struct date_style dates = trace->reader->dates;
    struct sacct_row row = row_of(trace->reader, fields, &dates);
    struct trace_record record = {0};
    const enum snug_trace_remark fault = sacct_read_record(&row, &record);
    const char *const state = fields[SACCT_STATE];
    const size_t capitals = strspn(state, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");

    if (fault == SNUG_TRACE_UNREADABLE || fault == SNUG_TRACE_UNKNOWN_DATE)
        return 0;
    return 1 + (capitals > 3 && (!state[capitals] || state[capitals] == ' ')) +
           (record.submit > 0) + (record.run > 0) + (record.cpus > 0) +
           is_known(&trace->qos, fields[SACCT_QOS]) +
           is_known(&trace->partitions, fields[SACCT_PARTITION]);
}

static bool are_same(const struct sacct_reading *a, const struct sacct_reading *b)
{
    for (enum sacct_field field = 0; field < SACCT_NAME; field++) {
        if (strcmp(a->fields[field], b->fields[field]) != 0)
            return false;
    }
    return true;
}

/* With delimiters in its free text, a row can be read in several ways. */
static bool find_reading(const struct snug_trace *trace, struct sacct_reading *best)
{
    struct snug_trace_reader *const reader = trace->reader;

    if (!sacct_first_reading(&reader->columns, &reader->cells, best))
        return false;

    struct sacct_reading other = *best;
    int most = -1;
    bool is_sole = true;

    for (int tries = 1; sacct_next_reading(&reader->columns, &reader->cells, &other); tries++) {
        const int own = likelihood(trace, other.fields);

        if (tries == MOST_READINGS)
            return false;
        most = most < 0 ? likelihood(trace, best->fields) : most;
        is_sole = own > most || (is_sole && (own < most || are_same(best, &other)));
        if (own > most) {
            most = own;
            *best = other;
        }
    }
    return is_sole;
}

static void defer(struct snug_trace_reader *reader, const char *const *fields, size_t line)
{
    size_t size = SACCT_FIELDS;

    for (enum sacct_field field = 0; field < SACCT_FIELDS; field++)
        size += strlen(fields[field]);

    char *cursor = snug_allocate(size, 1);

    SNUG_APPEND(reader->deferred, (struct deferred_row){cursor, line});
    for (enum sacct_field field = 0; field < SACCT_FIELDS; field++)
        cursor = stpcpy(cursor, fields[field]) + 1;
}

/* Of "7", "7_2" or "7+1". sacct lists such jobs in one order as rows, and in another as JSON. */
static uint64_t order_of(const char *id)
{
    char *rest;
    const uint64_t job = strtoull(id, &rest, 10);

    return job << 32 | (*rest ? (uint32_t)strtoul(rest + 1, NULL, 10) : 0);
}

/* The batch and extern steps have one task a node, whatever the job has asked for. */
static bool is_numbered_step(const char *id)
{
    const char *const suffix = strchr(id, '.');

    return suffix && isdigit((unsigned char)suffix[1]);
}

bool sacct_add_row(struct snug_trace *trace, const char *const *fields, size_t line,
                   struct snug_error *error)
{
    struct snug_trace_reader *const reader = trace->reader;
    struct sacct_row row = row_of(reader, fields, &reader->dates);
    struct trace_record record = {.line = line};
    const enum snug_trace_remark fault = sacct_read_record(&row, &record);
    char job_id[64];

    if (row.ambiguous_date && !reader->deferred.count)
        snug_fail(&reader->fault, "the date %s is ambiguous, and no other tells; give %s",
                  snug_quote(row.ambiguous_date).text,
                  strpbrk(row.ambiguous_date, "/-")
                      ? "--date-format='%d/%m/%Y %H:%M:%S' or the like"
                      : "--date-format=days for a spreadsheet's day numbers, or %s for seconds");
    if (row.ambiguous_date || reader->deferred.count) {
        defer(reader, fields, line);
        return reader->deferred.count < SNUG_TRACE_MOST_JOBS ||
               snug_fail(error, "%s", reader->fault.text);
    }
    snprintf(job_id, sizeof(job_id), "%.*s", (int)strcspn(record.id, "."), record.id);
    if (fault == SNUG_TRACE_STEP && is_numbered_step(record.id))
        trace_add_tasks(trace, job_id, record.tasks);
    if (fault != SNUG_TRACE_REMARKS) {
        snug_trace_remark(trace, fault, line);
        return true;
    }
    record.order = order_of(record.id);
    if (row.is_cut_short)
        snug_trace_remark(trace, SNUG_TRACE_CUT_SHORT, line);
    if (row.has_bad_shape)
        snug_trace_remark(trace, SNUG_TRACE_BAD_SHAPE, line);
    return trace_intern(&trace->qos, fields[SACCT_QOS], &record.qos, error) &&
           trace_intern(&trace->partitions, fields[SACCT_PARTITION], &record.partition, error) &&
           trace_add(trace, &record, error);
}

static bool add_deferred_rows(struct snug_trace *trace, struct snug_error *error)
{
    struct deferred_row *const rows = trace->reader->deferred.items;
    const size_t count = trace->reader->deferred.count;
    bool is_taken = true;

    trace->reader->deferred.items = NULL;
    trace->reader->deferred.count = 0;
    for (size_t i = 0; i < count; i++) {
        const char *fields[SACCT_FIELDS] = {rows[i].fields};

        for (enum sacct_field field = 1; field < SACCT_FIELDS; field++)
            fields[field] = strchr(fields[field - 1], '\0') + 1;
        is_taken = is_taken && sacct_add_row(trace, fields, rows[i].line, error);
        free(rows[i].fields);
    }
    free(rows);
    return is_taken;
}

bool sacct_read(struct snug_trace *trace, size_t number, struct snug_error *error)
{
    const struct date_style *const dates = &trace->reader->dates;
    const struct date_style before = *dates;
    struct sacct_reading reading;

    if (!find_reading(trace, &reading)) {
        snug_trace_remark(trace, SNUG_TRACE_UNREADABLE, number);
        return true;
    }
    return sacct_add_row(trace, reading.fields, number, error) &&
           ((dates->order == before.order && dates->unit == before.unit) ||
            add_deferred_rows(trace, error));
}
