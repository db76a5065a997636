/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds where each record of the JSON starts and ends, and has jansson load it. */
#include "tools/snug/trace/json.h"

#include <string.h>

#include "common/array.h"
#include "common/names.h"
#include "common/text.h"

#define BLANKS " \t"

bool is_sacct_json(const char *first_line)
{
    const char *const first = first_line + strspn(first_line, BLANKS);

    if (*first != '{' && *first != '[')
        return false;
    return strchr(*first == '{' ? "\"}" : "{]", first[1 + strspn(first + 1, BLANKS)]);
}

static bool fail_as_sacct(const json_t *record, struct snug_error *error)
{
    const char *const description = json_string_value(json_object_get(record, "description"));
    const char *const name = json_string_value(json_object_get(record, "error"));

    return snug_fail(error, "sacct has reported the error %s; `jq .jobs` gives its jobs without it",
                     snug_quote(description && *description ? description : name).text);
}

static bool load_record(struct snug_trace *trace, struct json_reader *reader,
                        struct snug_error *error)
{
    json_error_t fault;
    /* Some counters of a step are beyond a signed integer. */
    json_t *const record = json_loadb(reader->record.items, reader->record.count,
                                      JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &fault);

    reader->record.count = 0;
    if (!record)
        return snug_fail(error, "the JSON is malformed on line %zu: %s",
                         reader->record_line + (size_t)(fault.line > 0 ? fault.line - 1 : 0),
                         snug_quote(fault.text).text);

    const bool is_taken = reader->list == IN_JOBS
                              ? sacct_json_add_job(trace, record, ++reader->job_count, error)
                              : fail_as_sacct(record, error);

    json_decref(record);
    return is_taken;
}

static bool is_in_record(const struct json_reader *reader)
{
    return reader->list != IN_NO_LIST && reader->depth > reader->list_depth;
}

static bool keep(struct json_reader *reader, char byte, struct snug_error *error)
{
    if (!is_in_record(reader))
        return true;
    if (reader->record.count == JSON_LONGEST_RECORD)
        return snug_fail(error,
                         "the job on line %zu is longer than the limit of %d bytes; leave its "
                         "steps out with sacct --allocations",
                         reader->record_line, JSON_LONGEST_RECORD);
    SNUG_APPEND(reader->record, byte);
    return true;
}

static bool take_in_string(struct json_reader *reader, char byte, struct snug_error *error)
{
    const size_t length = strlen(reader->string.text);

    reader->is_in_string = reader->is_escaped || byte != '"';
    reader->is_escaped = !reader->is_escaped && byte == '\\';
    if (!reader->is_in_string)
        reader->last_string = reader->string;
    else if (length + 1 < sizeof(reader->string.text))
        reader->string.text[length] = byte;
    /* sacct prints users' text as it is, and jansson refuses what is not UTF-8. */
    if ((unsigned char)byte > 127 && !snug_names_have("qos,partition", reader->last_string.text))
        byte = '?';
    return keep(reader, byte, error);
}

/* A list at the top is what `jq .jobs` leaves. */
static void open_list(struct json_reader *reader)
{
    const char *const key = reader->depth == 0   ? "jobs"
                            : reader->depth == 1 ? reader->last_string.text
                                                 : "";

    reader->list = strcmp(key, "jobs") == 0     ? IN_JOBS
                   : strcmp(key, "errors") == 0 ? IN_ERRORS
                                                : IN_NO_LIST;
    reader->list_depth = reader->depth + 1;
    reader->has_jobs |= reader->list == IN_JOBS;
}

static bool take_closing(struct snug_trace *trace, struct json_reader *reader, char byte,
                         struct snug_error *error)
{
    const bool was_in_record = is_in_record(reader);

    if (!keep(reader, byte, error))
        return false;
    reader->depth--;
    if (!was_in_record)
        reader->list = IN_NO_LIST;
    return !was_in_record || is_in_record(reader) || load_record(trace, reader, error);
}

static bool take_outside_string(struct snug_trace *trace, struct json_reader *reader,
                                const char *text, struct snug_error *error)
{
    const bool is_between_records = reader->list != IN_NO_LIST && !is_in_record(reader);

    if ((is_between_records && !strchr("{],", *text)) || (!reader->depth && !strchr("{[", *text)))
        return snug_fail(error, "the JSON is malformed at %s", snug_quote(text).text);
    if (*text == '}' || *text == ']')
        return take_closing(trace, reader, *text, error);
    if (*text == '[' && reader->list == IN_NO_LIST)
        open_list(reader);
    if (is_between_records)
        reader->record_line = reader->line;
    reader->depth += *text == '{' || *text == '[';
    reader->is_in_string = *text == '"';
    reader->string = (struct json_word){""};
    return keep(reader, *text, error);
}

bool sacct_json_read(struct snug_trace *trace, struct json_reader *reader, const char *line,
                     size_t number, struct snug_error *error)
{
    if (number != reader->line && reader->is_in_string)
        return snug_fail(error, "the JSON has a string on line %zu that is not closed",
                         reader->line);

    bool is_read = number == reader->line || keep(reader, '\n', error);

    reader->line = number;
    for (; is_read && *line; line++) {
        if (reader->is_in_string) {
            is_read = take_in_string(reader, *line, error);
        } else if (*line == ' ' || *line == '\t') {
            line += strspn(line + 1, BLANKS);
            is_read = keep(reader, ' ', error);
        } else {
            is_read = take_outside_string(trace, reader, line, error);
        }
    }
    return is_read;
}

bool sacct_json_finish(const struct json_reader *reader, struct snug_error *error)
{
    if (reader->depth)
        return snug_fail(error, "the JSON is cut short");
    return reader->has_jobs ||
           snug_fail(error, "the JSON has no list \"jobs\"; write it with sacct --json");
}
