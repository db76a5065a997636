/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the readers of the trace formats share. */
#ifndef SNUG_TRACE_READER_H
#define SNUG_TRACE_READER_H

#include "tools/snug/cells.h"
#include "tools/snug/trace/dates.h"
#include "tools/snug/trace/field.h"
#include "tools/snug/trace/jobs.h"
#include "tools/snug/trace/json.h"

#define SACCT_SPECIAL_STEPS "batch,extern,interactive"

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
    SACCT_REQUESTED_NODES,
    SACCT_QOS,
    SACCT_PARTITION,
    SACCT_NAME,
    SACCT_FIELDS,
};

struct sacct_columns {
    int of_field[SACCT_FIELDS]; /* -1 for a field that is absent */
    int count;
    /* A delimiter in a free-text column shifts later ones. Those between two such form a group. */
    int group_of[SACCT_FIELDS];
    int last_group;             /* after the last free-text column; 0 if there is none */
    bool has_closing_delimiter; /* as the header or the first row has it */
    bool has_rows;
    bool starts_with_free_text;
};

struct snug_trace_reader {
    enum { FORMAT_UNKNOWN, FORMAT_SWF, FORMAT_SACCT, FORMAT_JSON } format;
    struct json_reader json;
    struct cells cells;
    struct sacct_columns columns;
    struct date_style dates;
    struct {
        struct deferred_row {
            char *fields; /* one after the other, each with its terminator */
            size_t line;
        } * items;
        size_t count;
    } deferred;              /* rows kept until a later date shows the date format */
    char *line_above;        /* while the format is unknown */
    int unknown_lines;       /* likewise */
    struct snug_error fault; /* with the first of those lines, or of the deferred rows */
    /* SWF numbers its queues and partitions. These hold their names' indexes, or 0. */
    uint16_t queues[SNUG_TRACE_MOST_NAMES];
    uint16_t partitions[SNUG_TRACE_MOST_NAMES];
};

bool swf_is_record(const char *line);
bool swf_read(struct snug_trace *trace, char *line, size_t number, struct snug_error *error);

bool sacct_is_header(const struct cells *cells);
bool sacct_read_header(struct sacct_columns *columns, const struct cells *cells,
                       struct snug_error *error);

/* One assignment of a row's cells to fields. An absent field is "". */
struct sacct_reading {
    const char *fields[SACCT_FIELDS];
    int shifts[SACCT_FIELDS + 1]; /* by group */
    int count;                    /* of the cells */
};

/* Both return false if no assignment is left. */
bool sacct_first_reading(struct sacct_columns *columns, const struct cells *cells,
                         struct sacct_reading *reading);
bool sacct_next_reading(const struct sacct_columns *columns, const struct cells *cells,
                        struct sacct_reading *reading);

struct sacct_row {
    const char *const *fields;
    struct date_style *dates;
    bool is_aligned;
    bool has_ids;
    bool has_job_only_columns; /* a row that leaves them empty is a step */

    bool is_malformed;
    bool is_cut_short;
    bool has_bad_shape;
    const char *unknown_date;
    const char *ambiguous_date;
};

/* Returns why the row is no job, or SNUG_TRACE_REMARKS. A step has only its id and tasks. */
enum snug_trace_remark sacct_read_record(struct sacct_row *row, struct trace_record *record);

/* Adds the job or the step that has these fields, or counts why not. */
bool sacct_add_row(struct snug_trace *trace, const char *const *fields, size_t line,
                   struct snug_error *error);

/* Takes the row in the reader's cells. */
bool sacct_read(struct snug_trace *trace, size_t number, struct snug_error *error);

#endif
