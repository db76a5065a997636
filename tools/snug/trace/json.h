/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The output of `sacct --json`. A month's is too large to load whole, so each job is loaded alone.
 */
#ifndef SNUG_TRACE_JSON_H
#define SNUG_TRACE_JSON_H

#include <jansson.h>

#include "tools/snug/trace/jobs.h"

enum { JSON_LONGEST_RECORD = 256 << 20 };

/* Starts as zero. */
struct json_reader {
    size_t line;
    size_t depth; /* of brackets and braces */
    bool is_in_string;
    bool is_escaped;
    struct json_word {
        char text[16];
    } string, last_string; /* their beginnings. The last is the key of what follows it */

    enum { IN_NO_LIST, IN_JOBS, IN_ERRORS } list;
    size_t list_depth;
    bool has_jobs;
    size_t job_count;
    struct {
        char *items;
        size_t count;
    } record; /* of the list, so far */
    size_t record_line;
};

bool is_sacct_json(const char *first_line);

/* A long line may come in parts, each with its number. */
bool sacct_json_read(struct snug_trace *trace, struct json_reader *reader, const char *line,
                     size_t number, struct snug_error *error);
bool sacct_json_finish(const struct json_reader *reader, struct snug_error *error);

/* `number` is its place among the jobs, from 1. */
bool sacct_json_add_job(struct snug_trace *trace, const json_t *job, size_t number,
                        struct snug_error *error);

#endif
