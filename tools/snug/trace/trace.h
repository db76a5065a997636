/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A history of jobs, read line by line from Standard Workload Format or sacct's output. */
#ifndef SNUG_TRACE_H
#define SNUG_TRACE_H

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

#define SACCT_FORMAT                                                                             \
    "JobID,Submit,Eligible,Start,Elapsed,Timelimit,State,NCPUS,ReqCPUS,NNodes,ReqMem,AllocTRES," \
    "QOS,Partition"

#define SNUG_TRACE_UNKNOWN_WAIT UINT32_MAX

enum {
    SNUG_TRACE_MOST_JOBS = 20000000,
    SNUG_TRACE_MOST_NAMES = 1024, /* of QOS, and of partitions */
    SNUG_TRACE_LONGEST_NAME = 255,
    SNUG_TRACE_MOST_COLUMNS = 256,
    SNUG_TRACE_LONGEST_RUN = 10 * 365 * 24 * 3600,
};

struct snug_trace_job {
    int64_t submit;
    uint64_t identity; /* a hash of its id, by which a repeated record is known */
    size_t line;
    uint32_t run;
    uint32_t limit; /* never less than `run` */
    uint32_t wait;  /* on the real cluster, or SNUG_TRACE_UNKNOWN_WAIT */
    uint32_t cpus;
    uint32_t held_cpus;      /* on the real cluster; 0 if they are not known */
    uint32_t memory_per_cpu; /* megabytes; 0 if it asked for none */
    uint32_t tasks;          /* 0 if they are not known, like the next two */
    uint32_t gpus;
    uint32_t nodes;
    uint16_t qos;
    uint16_t partition;
};

/* Why a record was left out, and from SNUG_TRACE_NO_LIMIT on, how one was mended. */
enum snug_trace_remark {
    SNUG_TRACE_UNREADABLE,
    SNUG_TRACE_UNKNOWN_DATE,
    SNUG_TRACE_STEP,
    SNUG_TRACE_REPEATED,
    SNUG_TRACE_UNFINISHED,
    SNUG_TRACE_NO_RUN_TIME,
    SNUG_TRACE_NO_SUBMIT_TIME,
    SNUG_TRACE_NO_SIZE,
    SNUG_TRACE_TOO_LARGE, /* for the cluster, which only the caller knows */
    SNUG_TRACE_NO_LIMIT,
    SNUG_TRACE_PAST_LIMIT,
    SNUG_TRACE_UNKNOWN_PARTITION, /* the caller's too */
    SNUG_TRACE_GPUS_IGNORED,      /* likewise */
    SNUG_TRACE_WHOLE_NODES,       /* likewise */
    SNUG_TRACE_WHOLE_CORES,       /* likewise */
    SNUG_TRACE_CUT_SHORT,
    SNUG_TRACE_REMARKS,
};

struct snug_trace_tally {
    size_t count;
    size_t first_line;
};

/* The name at index 0 is "", for a job that has none. */
struct snug_trace_names {
    char *names[SNUG_TRACE_MOST_NAMES];
    uint32_t count;
};

struct snug_trace {
    struct snug_trace_job *jobs; /* once finished, by submit time and then by line */
    size_t job_count;
    struct snug_trace_names qos; /* SWF's queues */
    struct snug_trace_names partitions;
    struct snug_trace_tally remarks[SNUG_TRACE_REMARKS];
    size_t faulty_line; /* for which snug_trace_finish() has failed */
    struct snug_trace_reader *reader;
};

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

/* Orders the jobs, and drops repeated records. Fails if the file's end has left a doubt. */
bool snug_trace_finish(struct snug_trace *trace, struct snug_error *error);

/* Whether sacct's ids were there, without which a repeated record counts twice. */
bool snug_trace_has_ids(const struct snug_trace *trace);

void snug_trace_remark(struct snug_trace *trace, enum snug_trace_remark remark, size_t line);

#endif
