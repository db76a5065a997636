/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the format from the first record, and passes each line to its reader. */
#include "tools/snug/trace/trace.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/text.h"
#include "tools/snug/trace/reader.h"

static bool name_columns(struct snug_trace_reader *reader, const char *columns,
                         struct snug_error *error)
{
    reader->cells.delimiter = strchr(columns, '|') ? '|' : ',';
    cells_cut(&reader->cells, columns);
    return sacct_read_header(&reader->columns, &reader->cells, error);
}

struct snug_trace *snug_trace_create(const char *columns, char delimiter, struct snug_error *error)
{
    struct snug_trace *const trace = snug_allocate(1, sizeof(*trace));
    uint16_t none;

    trace->reader = snug_allocate(1, sizeof(*trace->reader));
    trace->line_words = "on line";
    if (trace_intern(&trace->qos, "", &none, error) &&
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
    for (size_t i = 0; i < reader->deferred.count; i++)
        free(reader->deferred.items[i].fields);
    free(reader->deferred.items);
    free(reader->line_above);
    free(reader->json.record.items);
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

/* The line may be a title above the header, so it is an error only if no header follows. */
static bool skip_unknown_line(struct snug_trace *trace, const char *line, size_t number,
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

static bool starts_with_free_text(const struct snug_trace_reader *reader, const char *line)
{
    return reader->columns.starts_with_free_text &&
           (reader->cells.aligned_count || strchr(line, reader->cells.delimiter));
}

bool snug_trace_takes_parts(const struct snug_trace *trace, const char *line)
{
    return trace->reader->format == FORMAT_JSON ||
           (trace->reader->format == FORMAT_UNKNOWN && is_sacct_json(line));
}

static bool read_json_line(struct snug_trace *trace, const char *line, size_t number,
                           struct snug_error *error)
{
    trace->reader->format = FORMAT_JSON;
    trace->reader->dates.format = "%s";
    trace->line_words = "in record";
    trace->faulty_line = number;
    return sacct_json_read(trace, &trace->reader->json, line, number, error);
}

bool snug_trace_read(struct snug_trace *trace, char *line, size_t number, struct snug_error *error)
{
    struct snug_trace_reader *const reader = trace->reader;
    const char first = line[strspn(line, " \t")];

    /* A row of sacct's output may start with a job's name, and that with a #. */
    const bool is_comment =
        first == '#' && (reader->format != FORMAT_SACCT || !starts_with_free_text(reader, line));

    if (snug_trace_takes_parts(trace, line))
        return read_json_line(trace, line, number, error);
    if ((first == '\0' || is_comment) && !reader->cells.open_lines)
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
            return skip_unknown_line(trace, line, number, error);
        reader->format = FORMAT_SWF;
        for (int i = 0; i < reader->unknown_lines; i++)
            snug_trace_remark(trace, SNUG_TRACE_UNREADABLE, trace->faulty_line);
    }
    return swf_read(trace, line, number, error);
}

bool snug_trace_finish(struct snug_trace *trace, struct snug_error *error)
{
    const struct snug_trace_reader *const reader = trace->reader;

    if (reader->format == FORMAT_JSON && !sacct_json_finish(&reader->json, error))
        return false;
    if (reader->cells.open_lines)
        return snug_fail(error, "a quote is never closed");
    if (reader->deferred.count)
        trace->faulty_line = reader->deferred.items->line;
    if (reader->deferred.count || (reader->format == FORMAT_UNKNOWN && reader->unknown_lines))
        return snug_fail(error, "%s", reader->fault.text);
    trace_sort_jobs(trace);
    return true;
}
