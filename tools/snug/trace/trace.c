/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the format from the first record, and keeps the jobs that either reader finds. */
#include "tools/snug/trace/trace.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/text.h"
#include "tools/snug/trace/reader.h"

#define LATEST_SUBMIT 1e12

static bool name_columns(struct snug_trace_reader *reader, const char *columns,
                         struct snug_error *error)
{
    reader->cells.delimiter = strchr(columns, '|') ? '|' : ',';
    cells_cut(&reader->cells, columns);
    return sacct_read_header(&reader->columns, &reader->cells, error);
}

struct snug_trace *snug_trace_create(const char *columns, char delimiter, struct snug_error *error)
{
    struct snug_trace *const trace = calloc(1, sizeof(*trace));
    uint16_t none;

    if (!trace || !(trace->reader = calloc(1, sizeof(*trace->reader)))) {
        snug_fail(error, "out of memory");
    } else if (trace_intern(&trace->qos, "", &none, error) &&
               trace_intern(&trace->partitions, "", &none, error) &&
               (!columns || name_columns(trace->reader, columns, error))) {
        trace->reader->format = columns ? FORMAT_SACCT : FORMAT_UNKNOWN;
        trace->reader->cells.delimiter = delimiter;
        trace->reader->cells.is_quoted = strchr(",;\t", delimiter);
        return trace;
    }
    snug_trace_free(trace);
    return NULL;
}

void snug_trace_set_date_format(struct snug_trace *trace, const char *format)
{
    trace->reader->dates.format = format;
}

bool snug_trace_has_ids(const struct snug_trace *trace)
{
    return trace->reader->format != FORMAT_SACCT || trace->reader->columns.of_field[SACCT_ID] >= 0;
}

static void free_reader(struct snug_trace_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < reader->held.count; i++)
        free(reader->held.items[i].fields);
    free(reader->held.items);
    free(reader->line_above);
    cells_release(&reader->cells);
    free(reader);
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
    free_reader(trace->reader);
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
    /* As a spreadsheet writes a number in a narrow column. */
    if ((*text == 'E' || *text == 'e') && (text[1] == '+' || text[1] == '-') &&
        strspn(text + 2, "0123456789") == 2) {
        *value *= pow(10, (double)strtol(text + 1, NULL, 10));
        *value = fabs(*value - round(*value)) < 1e-9 * *value ? round(*value) : *value;
        text += strlen("E+00");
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
        .identity = *record->id ? hash(record->id) : record->line,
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
        .qos = record->qos,
        .partition = record->partition,
    };
    return true;
}

/* A title may stand above the header. What it is instead is told only if no header follows. */
static bool pass_over(struct snug_trace *trace, const char *line, size_t number,
                      struct snug_error *error)
{
    struct snug_trace_reader *const reader = trace->reader;

    cells_cut(&reader->cells, line);
    if (cells_filled(&reader->cells) >= 4)
        return snug_fail(error, "this looks like sacct output with no header line, so its columns "
                                "are unknown; name them with --columns=JobID,Submit,...");
    if (reader->unknown_lines++ == 0) {
        trace->faulty_line = number;
        snug_fail(&reader->fault,
                  "%s is neither the 18 numbers of an SWF record nor sacct's header line; without "
                  "one, give --columns and --delimiter",
                  snug_quote(line).text);
    }
    free(reader->line_above);
    reader->line_above = snug_duplicate(line);
    return reader->unknown_lines <= MOST_LINES_ABOVE_HEADER ||
           snug_fail(error, "on line %zu, %s", trace->faulty_line, reader->fault.text);
}

static bool has_header(struct snug_trace_reader *reader, const char *line)
{
    if (!reader->line_above || !cells_align_to(&reader->cells, line))
        return cells_find_header(&reader->cells, line, sacct_is_header);
    cells_cut(&reader->cells, reader->line_above);
    if (!sacct_is_header(&reader->cells))
        reader->cells.aligned_count = 0;
    return reader->cells.aligned_count;
}

static bool read_sacct_line(struct snug_trace *trace, const char *line, size_t number,
                            struct snug_error *error)
{
    struct snug_trace_reader *const reader = trace->reader;
    struct cells *const cells = &reader->cells;
    const size_t first_line = number - (size_t)cells->open_lines;

    if (cells->aligned_count && cells_align_to(cells, line))
        return true;
    if (!cells_cut(cells, line)) {
        trace->faulty_line = first_line;
        return cells->open_lines < MOST_LINES_IN_A_ROW ||
               snug_fail(error, "the quote that opens on line %zu is never closed", first_line);
    }
    if (sacct_is_header(cells))
        return sacct_read_header(&reader->columns, cells, error);
    /* A spreadsheet saves empty rows too. */
    return !cells_filled(cells) || sacct_read(trace, first_line, error);
}

bool snug_trace_read(struct snug_trace *trace, char *line, size_t number, struct snug_error *error)
{
    struct snug_trace_reader *const reader = trace->reader;
    const char first = line[strspn(line, " \t")];

    if ((first == '\0' || first == '#') && !reader->cells.open_lines)
        return true;
    if (reader->format == FORMAT_SACCT)
        return read_sacct_line(trace, line, number, error);
    /* A header may start with an index column without a name, and so like a comment of SWF. */
    if (reader->format == FORMAT_UNKNOWN && (first != ';' || !strstr(line, "; ")) &&
        has_header(reader, line)) {
        reader->format = FORMAT_SACCT;
        return sacct_read_header(&reader->columns, &reader->cells, error);
    }
    if (reader->format == FORMAT_UNKNOWN && first != ';') {
        if (!swf_is_record(line))
            return pass_over(trace, line, number, error);
        reader->format = FORMAT_SWF;
        if (reader->unknown_lines)
            snug_trace_remark(trace, SNUG_TRACE_UNREADABLE, trace->faulty_line);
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
bool snug_trace_finish(struct snug_trace *trace, struct snug_error *error)
{
    const struct snug_trace_reader *const reader = trace->reader;
    struct snug_trace_job *const jobs = trace->jobs;
    size_t kept = 0;

    if (reader->cells.open_lines)
        return snug_fail(error, "a quote is never closed");
    if (reader->held.count)
        trace->faulty_line = reader->held.items->line;
    if (reader->held.count || (reader->format == FORMAT_UNKNOWN && reader->unknown_lines))
        return snug_fail(error, "%s", reader->fault.text);
    if (trace->job_count == 0)
        return true;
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
    return true;
}
