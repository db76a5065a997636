/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A history of jobs, read line by line from Standard Workload Format or sacct's rows or JSON. */
#ifndef SNUG_TRACE_H
#define SNUG_TRACE_H

#include "tools/snug/trace/jobs.h"

/*
 * `columns` names the fields of sacct output that has no header line, separated by commas, or is
 * NULL. `delimiter` is tried first. Returns NULL with the cause if the columns will not do.
 */
struct snug_trace *snug_trace_create(const char *columns, char delimiter, struct snug_error *error);
/* strptime's, or "days" for a spreadsheet's day numbers. By default the dates tell. */
void snug_trace_set_date_format(struct snug_trace *trace, const char *format);
void snug_trace_free(struct snug_trace *trace);

/*
 * Takes one line without its ending, and edits it. A bad record is only counted. This fails where
 * the whole file cannot be understood or is past a limit, and the error lacks the line's number.
 */
bool snug_trace_read(struct snug_trace *trace, char *line, size_t number, struct snug_error *error);

/* Whether the line that starts so may be given in parts, each with its number. JSON may. */
bool snug_trace_takes_parts(const struct snug_trace *trace, const char *line);

/* Orders the jobs, and drops repeated records. Fails if the file is cut short or not understood. */
bool snug_trace_finish(struct snug_trace *trace, struct snug_error *error);

/* Whether sacct's ids were there, without which a repeated record counts twice. */
bool snug_trace_has_ids(const struct snug_trace *trace);

#endif
