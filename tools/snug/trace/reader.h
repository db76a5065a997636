/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the readers of the two trace formats share. */
#ifndef SNUG_TRACE_READER_H
#define SNUG_TRACE_READER_H

#include "tools/snug/trace/trace.h"

enum sacct_field {
    SACCT_ID,
    SACCT_SUBMIT,
    SACCT_ELIGIBLE,
    SACCT_START,
    SACCT_END,
    SACCT_ELAPSED,
    SACCT_ELAPSED_RAW,
    SACCT_LIMIT,
    SACCT_LIMIT_RAW,
    SACCT_STATE,
    SACCT_CPUS,
    SACCT_REQUESTED_CPUS,
    SACCT_TRES,
    SACCT_REQUESTED_TRES,
    SACCT_TASKS,
    SACCT_MEMORY,
    SACCT_NODES,
    SACCT_QOS,
    SACCT_PARTITION,
    SACCT_FIELDS,
};

struct sacct_columns {
    int of_field[SACCT_FIELDS]; /* -1 for a field that is absent */
    int count;
    int first_free_text; /* the columns in which a delimiter may be part of the value, or -1 */
    int last_free_text;
    bool has_closing_delimiter; /* as the header or the first row has it */
    bool has_rows;
};

struct snug_trace_reader {
    enum { FORMAT_UNKNOWN, FORMAT_SWF, FORMAT_SACCT } format;
    char delimiter;
    struct sacct_columns columns;
    /* SWF numbers its queues and partitions. These hold their names' indexes, or 0. */
    uint16_t queues[SNUG_TRACE_MOST_NAMES];
    uint16_t partitions[SNUG_TRACE_MOST_NAMES];
};

/* A job as its file has it. A number that the file lacks is negative. */
struct trace_record {
    const char *id;
    size_t line;
    double submit;
    double run;
    double limit;
    double cpus;
    double megabytes_per_cpu;
    double tasks;
    double gpus;
    double nodes;
    uint16_t qos;
    uint16_t partition;
};

/* Adds the job, or counts why not. */
bool trace_add(struct snug_trace *trace, const struct trace_record *record,
               struct snug_error *error);

/* sacct counts tasks only for steps, which follow their job. */
void trace_add_tasks(struct snug_trace *trace, const char *job_id, double tasks);

/* The index of `name`, which is added if it is new. */
bool trace_intern(struct snug_trace_names *names, const char *name, uint16_t *index,
                  struct snug_error *error);

/* Reads a decimal such as -1 or 14.75, whatever the locale. Returns what follows it, or NULL. */
const char *trace_decimal(const char *text, double *value);

/* Cuts the blanks off both ends. */
char *trace_trim(char *text);

bool swf_is_record(const char *line);
bool swf_read(struct snug_trace *trace, char *line, size_t number, struct snug_error *error);

bool sacct_is_header(const char *line, char delimiter);
bool sacct_read_header(struct sacct_columns *columns, const char *line, char delimiter,
                       struct snug_error *error);
/* Cuts a line into its fields, of which an absent one is "". Fails if they cannot be told apart. */
bool sacct_split(struct sacct_columns *columns, char *line, char delimiter,
                 const char *fields[SACCT_FIELDS]);
bool sacct_read(struct snug_trace *trace, char *line, size_t number, struct snug_error *error);

#endif
