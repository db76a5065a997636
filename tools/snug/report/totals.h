/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds up snug's lines in slurmctld's log, and the findings in slurmd's. */
#ifndef SNUG_TOTALS_H
#define SNUG_TOTALS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"
#include "common/usage/interval.h"
#include "tools/snug/sums.h"

enum { SNUG_MOST_TALLIES = 32, SNUG_TALLY_NAME_SIZE = 32, SNUG_STAMP_SIZE = 20 };

/* Counts by name. A newer snug may log names that this one does not know. */
struct snug_tallies {
    struct {
        char name[SNUG_TALLY_NAME_SIZE];
        uint64_t count;
    } items[SNUG_MOST_TALLIES];
    uint32_t count;
};

struct snug_layout_totals {
    uint64_t jobs;
    uint64_t nodes;
    uint64_t on_several_nodes;
    uint64_t even; /* of those: no node has two tasks more than another */
};

struct snug_decision_totals {
    struct snug_tallies actions;
    struct snug_tallies waits; /* by rule */
    struct snug_layout_totals layouts;
    struct sums seconds_waited; /* by QOS */
};

struct snug_advised_costs {
    uint64_t cores_stopped;
    uint64_t collateral;
    double idle_core_seconds;
};

enum { SNUG_MOST_LOANS_LISTED = 20 };

struct snug_loan_totals {
    uint64_t seconds_lent;
    uint64_t milliseconds_copying; /* off the GPUs and back */
    uint64_t largest_copy;
    /* The latest of those that are over, in no order. */
    struct snug_past_loan {
        char stamp[SNUG_STAMP_SIZE];
        char node[65];
        uint64_t line;
        uint64_t lender;
        uint64_t borrower;
        uint64_t gpu;
        uint64_t copy;
        uint64_t seconds;
    } latest[SNUG_MOST_LOANS_LISTED];
    size_t latest_count;
};

enum grouping { BY_PARTITION, BY_QOS, BY_USER, BY_DAY, GROUPINGS };

enum measure {
    JOBS_LAID_OUT,
    NODES_USED,
    TIMES_HELD,
    SECONDS_HELD,
    TIMES_DISPLACED,
    SECONDS_SUSPENDED,
    MEASURES
};

enum culprit { CULPRIT_USER, CULPRIT_PROGRAM, CULPRITS };

struct snug_event {
    char stamp[SNUG_STAMP_SIZE]; /* empty if the line has no ISO 8601 time */
    uint64_t line;
    char *words;
};

/* Starts as zero but for the first four members, which narrow it down if they are set. */
struct snug_totals {
    char since[SNUG_STAMP_SIZE];
    char until[SNUG_STAMP_SIZE];
    uint32_t job;
    bool omits_groups; /* they take most of the time */

    struct {
        struct snug_event *items;
        size_t count;
    } story;                                 /* of `job`, and of those that were displaced for it */
    struct sums groups[GROUPINGS][MEASURES]; /* the measures of a grouping have the same names */
    struct sums seconds_held;                /* by rule */
    uint64_t undated;                        /* decisions, where a period is set */
    uint64_t internal_errors;
    uint64_t lines;
    uint64_t decisions;
    uint64_t unreadable; /* decisions that are cut short, indented or malformed */
    uint64_t errors;
    char first[SNUG_STAMP_SIZE]; /* the times of decisions, where the log has ISO 8601 */
    char last[SNUG_STAMP_SIZE];
    struct snug_decision_totals enforced;
    struct snug_decision_totals advised;
    struct snug_layout_totals actual; /* what Slurm gave the jobs whose layout was advised */
    uint64_t would_differ;
    uint64_t would_use_fewer_nodes;
    uint64_t would_use_more_nodes;
    uint64_t peak_suspended_memory; /* in megabytes, on one node */
    uint64_t seconds_suspended;
    struct sums suspended_cpu_seconds; /* by account */
    double idle_core_seconds;
    struct snug_advised_costs advised_costs;
    struct snug_loan_totals loans;
    uint64_t findings[SNUG_FINDINGS];
    double core_seconds_lost[SNUG_FINDINGS];
    struct sums culprits[CULPRITS][SNUG_FINDINGS]; /* core-seconds; the sums have the same names */
};

/* Takes any line of the log, without its ending. */
void snug_totals_add(struct snug_totals *totals, const char *line);

/* For qsort(): the earliest first. */
int snug_compare_past_loans(const void *first, const void *second);

/* Leaves them all zero. */
void snug_totals_release(struct snug_totals *totals);

#endif
