/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The jobs that a trace's readers have found, and the count of the records left out. */
#ifndef SNUG_TRACE_JOBS_H
#define SNUG_TRACE_JOBS_H

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

#define SACCT_FORMAT                                                                            \
    "JobID,Submit,Eligible,Start,Elapsed,Timelimit,State,NCPUS,ReqCPUS,NNodes,ReqNodes,NTasks," \
    "ReqMem,AllocTRES,QOS,Partition"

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
    uint64_t order;    /* among the jobs of one second, before their lines count */
    size_t line;       /* in JSON, its place among the jobs */
    uint32_t run;
    uint32_t limit; /* never less than `run` */
    uint32_t wait;  /* on the real cluster, or SNUG_TRACE_UNKNOWN_WAIT */
    uint32_t cpus;
    uint32_t held_cpus;      /* on the real cluster; 0 if they are not known */
    uint32_t memory_per_cpu; /* megabytes; 0 if it asked for none */
    uint32_t tasks;          /* 0 if they are not known, like the next three */
    uint32_t gpus;
    uint32_t nodes;
    uint32_t min_nodes; /* ReqNodes, which is 1 too if it named no number */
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
    SNUG_TRACE_BAD_SHAPE,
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
    struct snug_trace_job *jobs; /* once finished, by submit time, order and line */
    size_t job_count;
    struct snug_trace_names qos; /* SWF's queues */
    struct snug_trace_names partitions;
    struct snug_trace_tally remarks[SNUG_TRACE_REMARKS];
    const char *line_words; /* "on line", or for JSON "in record" */
    size_t faulty_line;     /* for which snug_trace_finish() has failed */
    struct snug_trace_reader *reader;
};

void snug_trace_remark(struct snug_trace *trace, enum snug_trace_remark remark, size_t line);

/* A job as its file has it. A number that the file lacks is negative. */
struct trace_record {
    const char *id;
    uint64_t order;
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
    double min_nodes;
    uint16_t qos;
    uint16_t partition;
};

/* Adds the job, or counts why not. */
bool trace_add(struct snug_trace *trace, const struct trace_record *record,
               struct snug_error *error);

/* sacct counts tasks only for steps, which follow their job. The widest counts. */
void trace_add_tasks(struct snug_trace *trace, const char *job_id, double tasks);

/* The index of `name`, which is added if it is new. */
bool trace_intern(struct snug_trace_names *names, const char *name, uint16_t *index,
                  struct snug_error *error);

/* Sorts by submit time, and drops repeated records. */
void trace_sort_jobs(struct snug_trace *trace);

#endif
