/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which column of sacct's output holds what. */
#include <string.h>
#include <strings.h>

#include "common/names.h"
#include "tools/snug/trace/reader.h"

static const char *const field_names[SACCT_FIELDS] = {
    [SACCT_ID] = "JobID,JobIDRaw",
    [SACCT_SUBMIT] = "Submit",
    [SACCT_ELIGIBLE] = "Eligible",
    [SACCT_START] = "Start",
    [SACCT_END] = "End",
    [SACCT_ELAPSED] = "Elapsed",
    [SACCT_ELAPSED_RAW] = "ElapsedRaw",
    [SACCT_LIMIT] = "Timelimit",
    [SACCT_LIMIT_RAW] = "TimelimitRaw",
    [SACCT_STATE] = "State",
    [SACCT_CPUS] = "NCPUS,AllocCPUS",
    [SACCT_REQUESTED_CPUS] = "ReqCPUS",
    [SACCT_TRES] = "AllocTRES",
    [SACCT_REQUESTED_TRES] = "ReqTRES",
    [SACCT_TASKS] = "NTasks",
    [SACCT_MEMORY] = "ReqMem",
    [SACCT_NODES] = "NNodes,AllocNodes",
    [SACCT_QOS] = "QOS",
    [SACCT_PARTITION] = "Partition",
};

/* sacct does not quote, so what users wrote can hold its delimiter. */
static const char free_text[] =
    "JobName,Constraints,Comment,AdminComment,SystemComment,WorkDir,SubmitLine,Extra,WCKey";

struct column_name {
    char text[32];
};

/* Takes the next name from `*line`, without the "%width" that sacct's --format allows. */
static struct column_name next_name(const char **line, char delimiter)
{
    struct column_name name = {0};
    const char *const start = *line + strspn(*line, " ");
    const char *const end = strchrnul(start, delimiter);
    size_t length = 0;

    while (start + length < end && length + 1 < sizeof(name.text) && !strchr("% \t", start[length]))
        length++;
    memcpy(name.text, start, length);
    *line = *end ? end + 1 : NULL;
    return name;
}

static enum sacct_field field_named(const char *name)
{
    enum sacct_field field = 0;

    while (field < SACCT_FIELDS && !snug_names_have(field_names[field], name))
        field++;
    return field;
}

/* A job may be named "start" or "jobid", but a header has no value that begins with a digit. */
bool sacct_is_header(const char *line, char delimiter)
{
    int known = 0;

    while (line) {
        const struct column_name name = next_name(&line, delimiter);

        if (name.text[0] >= '0' && name.text[0] <= '9')
            return false;
        known += field_named(name.text) != SACCT_FIELDS;
    }
    return known >= 2;
}

static bool check_columns(const struct sacct_columns *columns, struct snug_error *error)
{
    const int *const at = columns->of_field;
    const char *missing = NULL;

    if (at[SACCT_ID] < 0)
        missing = "JobID";
    else if (at[SACCT_SUBMIT] < 0 && at[SACCT_ELIGIBLE] < 0)
        missing = "Submit";
    else if (at[SACCT_ELAPSED] < 0 && at[SACCT_ELAPSED_RAW] < 0 &&
             (at[SACCT_START] < 0 || at[SACCT_END] < 0))
        missing = "Elapsed";
    else if (at[SACCT_CPUS] < 0 && at[SACCT_REQUESTED_CPUS] < 0 && at[SACCT_TRES] < 0)
        missing = "NCPUS";
    return !missing || snug_fail(error,
                                 "there is no column %s; run sacct with --format=JobID,Submit,"
                                 "Eligible,Elapsed,Timelimit,State,NCPUS,ReqCPUS,NNodes,ReqMem,QOS,"
                                 "Partition",
                                 missing);
}

bool sacct_read_header(struct sacct_columns *columns, const char *line, char delimiter,
                       struct snug_error *error)
{
    *columns = (struct sacct_columns){.first_free_text = -1, .last_free_text = -1};
    memset(columns->of_field, -1, sizeof(columns->of_field));
    for (; line; columns->count++) {
        const struct column_name name = next_name(&line, delimiter);
        const enum sacct_field field = field_named(name.text);

        if (!line && !name.text[0]) {
            columns->has_closing_delimiter = true;
            break;
        }
        if (columns->count == SNUG_TRACE_MOST_COLUMNS)
            return snug_fail(error, "more than the limit of %d columns", SNUG_TRACE_MOST_COLUMNS);
        if (field != SACCT_FIELDS && columns->of_field[field] < 0)
            columns->of_field[field] = columns->count;
        if (snug_names_have(free_text, name.text)) {
            columns->last_free_text = columns->count;
            if (columns->first_free_text < 0)
                columns->first_free_text = columns->count;
        }
    }
    return check_columns(columns, error);
}

bool sacct_split(struct sacct_columns *columns, char *line, char delimiter,
                 const char *fields[SACCT_FIELDS])
{
    char *values[2 * SNUG_TRACE_MOST_COLUMNS];
    int count = 0;

    do
        values[count++] = trace_trim(strsep(&line, (char[]){delimiter, '\0'}));
    while (line && count < 2 * SNUG_TRACE_MOST_COLUMNS);

    const bool may_be_closed = count > columns->count && !*values[count - 1];

    /* In a later row, one field too many may as well be a delimiter in a job's name. */
    columns->has_closing_delimiter |= may_be_closed && count == columns->count + 1 &&
                                      (!columns->has_rows || columns->first_free_text < 0);
    columns->has_rows = true;
    count -= may_be_closed && columns->has_closing_delimiter;

    const int surplus = count > columns->count ? count - columns->count : 0;

    if (line || (surplus && columns->first_free_text < 0))
        return false;
    for (enum sacct_field field = 0; field < SACCT_FIELDS; field++) {
        int column = columns->of_field[field];

        if (surplus && column > columns->first_free_text) {
            if (column < columns->last_free_text)
                return false;
            column += surplus;
        }
        fields[field] = column >= 0 && column < count ? values[column] : "";
    }
    return true;
}
