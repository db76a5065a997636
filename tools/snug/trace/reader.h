/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the readers of the two trace formats share. */
#ifndef SNUG_TRACE_READER_H
#define SNUG_TRACE_READER_H

#include "tools/snug/cells.h"
#include "tools/snug/trace/dates.h"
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
    SACCT_NAME,
    SACCT_FIELDS,
};

struct sacct_columns {
    int of_field[SACCT_FIELDS]; /* -1 for a field that is absent */
    int count;
    /* A delimiter in free text moves the later columns. Fields of one stretch move alike. */
    int stretch_of[SACCT_FIELDS];
    int last_stretch;           /* which is after the last free text; 0 if there is none */
    bool has_closing_delimiter; /* as the header or the first row has it */
    bool has_rows;
};

struct snug_trace_reader {
    enum { FORMAT_UNKNOWN, FORMAT_SWF, FORMAT_SACCT } format;
    struct cells cells;
    struct sacct_columns columns;
    struct date_style dates;
    struct {
        struct held_row {
            char *fields; /* one after the other, each with its terminator */
            size_t line;
        } * items;
        size_t count;
    } held;                  /* until a date tells how to read them */
    char *line_above;        /* while the format is unknown */
    int unknown_lines;       /* likewise */
    struct snug_error fault; /* with the first of those lines, or of the held rows */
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
    double wait;
    double cpus;
    double held_cpus;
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

bool sacct_is_header(const struct cells *cells);
bool sacct_read_header(struct sacct_columns *columns, const struct cells *cells,
                       struct snug_error *error);

/* One way in which a row's cells can be its fields, of which an absent one is "". */
struct sacct_reading {
    const char *fields[SACCT_FIELDS];
    int shifts[SACCT_FIELDS + 1]; /* by stretch */
    int count;                    /* of the cells */
};

/* Both fail if there is none. */
bool sacct_first_reading(struct sacct_columns *columns, const struct cells *cells,
                         struct sacct_reading *reading);
bool sacct_next_reading(const struct sacct_columns *columns, const struct cells *cells,
                        struct sacct_reading *reading);

struct sacct_row {
    const char *const *fields;
    struct date_style *dates;
    bool is_aligned;
    bool has_ids;
    bool tells_steps; /* by columns that only jobs fill */

    bool is_malformed;
    bool is_cut_short;
    const char *unknown_date;
    const char *ambiguous_date;
};

/* Returns why the row is no job, or SNUG_TRACE_REMARKS. A step has only its id and tasks. */
enum snug_trace_remark sacct_read_record(struct sacct_row *row, struct trace_record *record);

/* Takes the row in the reader's cells. */
bool sacct_read(struct snug_trace *trace, size_t number, struct snug_error *error);

#endif
