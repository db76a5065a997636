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
    [SACCT_REQUESTED_NODES] = "ReqNodes",
    [SACCT_QOS] = "QOS",
    [SACCT_PARTITION] = "Partition",
    [SACCT_NAME] = "JobName",
};

/* sacct does not quote, so what users wrote can hold its delimiter. */
static const char free_text[] =
    "JobName,Constraints,Comment,AdminComment,SystemComment,WorkDir,SubmitLine,Extra,WCKey";

struct column_name {
    char text[32];
};

/* Without the "%width" that sacct's --format allows, and the blanks or underscores of a rename. */
static struct column_name name_in(const char *cell)
{
    struct column_name name = {0};

    for (size_t length = 0; *cell && *cell != '%' && length + 1 < sizeof(name.text); cell++) {
        if (!strchr(" _", *cell))
            name.text[length++] = *cell;
    }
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
bool sacct_is_header(const struct cells *cells)
{
    int known = 0;

    for (int i = 0; i < cells->count; i++) {
        if (*cells->items[i] >= '0' && *cells->items[i] <= '9')
            return false;
    }
    for (int i = 0; i < cells->count; i++)
        known += field_named(name_in(cells->items[i]).text) != SACCT_FIELDS;
    return known >= 2;
}

static bool check_columns(const struct sacct_columns *columns, struct snug_error *error)
{
    const int *const at = columns->of_field;
    const char *missing = NULL;

    if (at[SACCT_SUBMIT] < 0 && at[SACCT_ELIGIBLE] < 0)
        missing = "Submit";
    else if (at[SACCT_ELAPSED] < 0 && at[SACCT_ELAPSED_RAW] < 0 &&
             (at[SACCT_START] < 0 || at[SACCT_END] < 0))
        missing = "Elapsed";
    else if (at[SACCT_CPUS] < 0 && at[SACCT_REQUESTED_CPUS] < 0 && at[SACCT_TRES] < 0)
        missing = "NCPUS";
    return !missing ||
           snug_fail(error, "there is no column %s; run sacct with --format=" SACCT_FORMAT,
                     missing);
}

bool sacct_read_header(struct sacct_columns *columns, const struct cells *cells,
                       struct snug_error *error)
{
    bool follows_free_text = false;

    *columns = (struct sacct_columns){.has_closing_delimiter =
                                          cells->count && !*cells->items[cells->count - 1]};
    columns->count = cells->count - columns->has_closing_delimiter;
    if (columns->count > SNUG_TRACE_MOST_COLUMNS)
        return snug_fail(error, "more than the limit of %d columns", SNUG_TRACE_MOST_COLUMNS);
    memset(columns->of_field, -1, sizeof(columns->of_field));
    for (int column = 0; column < columns->count; column++) {
        const struct column_name name = name_in(cells->items[column]);
        const enum sacct_field field = field_named(name.text);

        if (field != SACCT_FIELDS && columns->of_field[field] < 0) {
            columns->last_group += follows_free_text;
            follows_free_text = false;
            columns->of_field[field] = column;
            columns->group_of[field] = columns->last_group;
        }
        follows_free_text |= snug_names_have(free_text, name.text);
        columns->starts_with_free_text |= column == 0 && follows_free_text;
    }
    columns->last_group += follows_free_text;
    return check_columns(columns, error);
}

static void assign(const struct sacct_columns *columns, const struct cells *cells,
                   struct sacct_reading *reading)
{
    for (enum sacct_field field = 0; field < SACCT_FIELDS; field++) {
        const int column = columns->of_field[field] + reading->shifts[columns->group_of[field]];

        reading->fields[field] =
            columns->of_field[field] >= 0 && column < reading->count ? cells->items[column] : "";
    }
}

bool sacct_first_reading(struct sacct_columns *columns, const struct cells *cells,
                         struct sacct_reading *reading)
{
    const bool may_be_closed = cells->count > columns->count && !*cells->items[cells->count - 1];

    /* In a later row, one field too many may as well be a delimiter in a job's name. */
    columns->has_closing_delimiter |= may_be_closed && cells->count == columns->count + 1 &&
                                      (!columns->has_rows || !columns->last_group);
    columns->has_rows = true;
    *reading = (struct sacct_reading){.count = cells->count -
                                               (may_be_closed && columns->has_closing_delimiter)};

    const int surplus = reading->count > columns->count ? reading->count - columns->count : 0;

    if (cells->has_more || (surplus && !columns->last_group))
        return false;
    reading->shifts[columns->last_group] = surplus;
    assign(columns, cells, reading);
    return true;
}

/* The shifts never fall from one group to the next, and the first and the last are fixed. */
bool sacct_next_reading(const struct sacct_columns *columns, const struct cells *cells,
                        struct sacct_reading *reading)
{
    int *const shifts = reading->shifts;
    int group = columns->last_group - 1;

    while (group > 0 && shifts[group] == shifts[columns->last_group])
        group--;
    if (group <= 0)
        return false;
    shifts[group]++;
    while (++group < columns->last_group)
        shifts[group] = shifts[group - 1];
    assign(columns, cells, reading);
    return true;
}
