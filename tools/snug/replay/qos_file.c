/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/qos_file.h"

#include <strings.h>

#include "common/array.h"
#include "common/text.h"
#include "tools/snug/lines.h"
#include "tools/snug/trace/reader.h"

#define LISTING "sacctmgr --parsable2 show qos format=Name,Priority,Preempt"

enum { NAME, PRIORITY, PREEMPT, FIELDS };

static const char *const field_names[FIELDS] = {"Name", "Priority", "Preempt"};

struct reader {
    struct scenario *scenario;
    int columns[FIELDS]; /* counted from 1; 0 until the header has been read */
    struct cells cells;
    size_t count;
};

static bool take_qos(struct reader *reader, const char *const fields[FIELDS],
                     struct snug_error *error)
{
    const struct snug_trace_names *const names = &reader->scenario->trace->qos;
    uint32_t priority = 0;

    if (*fields[PRIORITY] && !snug_parse_count(fields[PRIORITY], 0, UINT32_MAX, &priority, error))
        return snug_fail_within(error, "the priority of %s", snug_quote(fields[NAME]).text);
    reader->count++;
    for (uint32_t i = 1; i < names->count; i++) {
        struct qos *const qos = &reader->scenario->qos[i];

        if (strcasecmp(names->names[i], fields[NAME]) != 0)
            continue;
        free((void *)qos->preempts);
        *qos = (struct qos){.priority = priority,
                            .preempts = *fields[PREEMPT] ? snug_duplicate(fields[PREEMPT]) : NULL};
    }
    return true;
}

static char *unquoted(char *text)
{
    text = trace_trim(text);
    text += *text == '\'';
    text[strcspn(text, "'")] = '\0';
    return text;
}

/* 'high':Description='for the owners':Preempt='low,mid':Priority=20 */
static bool take_dumped(struct reader *reader, char *rest, struct snug_error *error)
{
    const char *fields[FIELDS] = {"", "", ""};

    for (bool is_name = true; *rest; is_name = false) {
        char *part = rest;

        for (bool is_quoted = false; *rest && (is_quoted || *rest != ':'); rest++)
            is_quoted ^= *rest == '\'';
        if (*rest)
            *rest++ = '\0';

        const char *const key = is_name ? field_names[NAME] : trace_trim(strsep(&part, "="));

        for (int field = 0; part && field < FIELDS; field++) {
            if (strcasecmp(key, field_names[field]) == 0)
                fields[field] = unquoted(part);
        }
    }
    return take_qos(reader, fields, error);
}

static bool is_header(const struct cells *cells)
{
    for (int i = 0; i < cells->count; i++) {
        if (strcasecmp(cells->items[i], field_names[NAME]) == 0)
            return true;
    }
    return false;
}

static bool take_header(struct reader *reader, struct snug_error *error)
{
    for (int field = 0; field < FIELDS; field++) {
        for (int i = 0; i < reader->cells.count; i++) {
            if (strcasecmp(reader->cells.items[i], field_names[field]) == 0)
                reader->columns[field] = i + 1;
        }
        if (!reader->columns[field])
            return snug_fail(error, "there is no column %s; write the file with `" LISTING "`",
                             field_names[field]);
    }
    return true;
}

static bool take_line(void *context, char *line, size_t number, struct snug_error *error)
{
    struct reader *const reader = context;
    struct cells *const cells = &reader->cells;
    const char *fields[FIELDS];

    (void)number;
    if (strncasecmp(line, "QOS - ", strlen("QOS - ")) == 0)
        return take_dumped(reader, line + strlen("QOS - "), error);
    /* This passes over a title, and over the other lines of a dump. */
    if (!reader->columns[NAME])
        return !cells_find_header(cells, line, is_header) || take_header(reader, error);
    if (!cells_cut(cells, line) || !cells_filled(cells) || is_header(cells))
        return true;
    for (int field = 0; field < FIELDS; field++) {
        if (reader->columns[field] > cells->count)
            return snug_fail(error, "the line has fewer fields than the header");
        fields[field] = cells->items[reader->columns[field] - 1];
    }
    return take_qos(reader, fields, error);
}

bool read_qos_file(const char *path, struct scenario *scenario, struct snug_error *error)
{
    struct reader reader = {.scenario = scenario, .cells.delimiter = '|'};
    const bool is_read =
        path ? read_lines(path, take_line, &reader, error)
             : read_slurm_command(LISTING " 2>/dev/null </dev/null", scenario->cluster->path,
                                  take_line, &reader, error);

    cells_release(&reader.cells);
    return is_read &&
           (reader.count || snug_fail(error, "%s has no QOS; write it with `" LISTING "`",
                                      snug_quote(path ? path : "slurmdbd").text));
}
