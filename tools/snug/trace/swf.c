/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Standard Workload Format: comments after `;`, then 18 numbers a job, -1 for an unknown. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "tools/snug/trace/reader.h"

#define BLANKS " \t"

enum {
    SUBMIT = 1,
    RUN = 3,
    ALLOCATED = 4,
    REQUESTED = 7,
    LIMIT = 8,
    KILOBYTES_PER_CPU = 9,
    STATUS = 10,
    QUEUE = 14,
    PARTITION = 15,
    FIELDS = 18,
};

static bool read_numbers(const char *line, double fields[FIELDS])
{
    for (int i = 0; i < FIELDS; i++) {
        line = trace_decimal(line + strspn(line, BLANKS), &fields[i]);
        if (!line || !strchr(BLANKS ";", *line))
            return false;
    }
    line += strspn(line, BLANKS);
    return *line == '\0' || *line == ';';
}

bool swf_is_record(const char *line)
{
    double fields[FIELDS];

    return read_numbers(line, fields);
}

/* Takes the name from a comment such as "Queue: 2 high". */
static bool read_label(char *comment, const char *key, struct snug_trace_names *names,
                       uint16_t *indexes, struct snug_error *error)
{
    double number;

    if (strncasecmp(comment, key, strlen(key)) != 0)
        return true;
    comment = trace_trim(comment + strlen(key));

    const char *const rest = trace_decimal(comment, &number);

    if (!rest || number < 0 || number >= SNUG_TRACE_MOST_NAMES)
        return true;
    return trace_intern(names, rest + strspn(rest, BLANKS), &indexes[(int)number], error);
}

/* A queue or partition that the header does not name goes by its number. */
static bool name_of(double number, struct snug_trace_names *names, const uint16_t *indexes,
                    uint16_t *index, struct snug_error *error)
{
    char digits[32];

    *index = number >= 0 && number < SNUG_TRACE_MOST_NAMES ? indexes[(int)number] : 0;
    if (*index || number < 0)
        return true;
    snprintf(digits, sizeof(digits), "%.0f", number);
    return trace_intern(names, digits, index, error);
}

bool swf_read(struct snug_trace *trace, char *line, size_t number, struct snug_error *error)
{
    struct snug_trace_reader *const reader = trace->reader;
    double fields[FIELDS];

    line = trace_trim(line);
    if (*line == ';') {
        line = trace_trim(line + 1);
        return read_label(line, "Queue:", &trace->qos, reader->queues, error) &&
               read_label(line, "Partition:", &trace->partitions, reader->partitions, error);
    }
    if (!read_numbers(line, fields)) {
        snug_trace_remark(trace, SNUG_TRACE_UNREADABLE, number);
        return true;
    }
    /* Status 2 to 4 marks one stretch of a job that also has a record for the whole. */
    if (fields[STATUS] >= 2 && fields[STATUS] <= 4) {
        snug_trace_remark(trace, SNUG_TRACE_STEP, number);
        return true;
    }
    line[strcspn(line, BLANKS)] = '\0';

    struct trace_record record = {
        .id = line,
        .line = number,
        .submit = fields[SUBMIT],
        .run = fields[RUN],
        .limit = fields[LIMIT],
        .wait = -1,
        /* What was allocated may be rounded up to whole nodes, which is a policy's doing. */
        .cpus = fields[REQUESTED] > 0 ? fields[REQUESTED] : fields[ALLOCATED],
        .megabytes_per_cpu = fields[KILOBYTES_PER_CPU] / 1024,
    };

    return name_of(fields[QUEUE], &trace->qos, reader->queues, &record.qos, error) &&
           name_of(fields[PARTITION], &trace->partitions, reader->partitions, &record.partition,
                   error) &&
           trace_add(trace, &record, error);
}
