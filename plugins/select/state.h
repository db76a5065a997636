/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All that the select plugin remembers from one call to the next, but for its timer.
 *
 * Lock rule: only a thread that holds slurmctld's job write lock may touch it. Slurm holds that
 * lock for each entry point that we wrap, and the timer takes it.
 */
#ifndef SNUG_SELECT_STATE_H
#define SNUG_SELECT_STATE_H

#include "common/sched/sched.h"
#include "plugins/select/cons_tres.h"
#include "plugins/select/job_test.h"

struct state {
    struct cons_tres cons_tres;
    bool audits;
    bool is_inside_reconfigure;
    bool has_just_taken_over;

    /* The model, which sync_*.c keep. NULL until it is needed. */
    struct snug_cluster *cluster;
    struct snug_sched *sched;
    struct snug_tree tree;
    bool has_specialised_cores;
    bool backfill_prefers_busy_nodes;
    void *jobs_by_id; /* for tsearch() */
    struct {
        uint32_t *items;
        size_t count;
    } changed_jobs;
    time_t all_read_at;

    /* The present question, and after a yes the one that a start may follow. */
    struct job_test test;

    /* Set while snug itself asks Slurm, which calls back for each component of the job. */
    const job_record_t *suspending_for;
    const char *resuming_because;

    struct {
        struct wait *items; /* by job id */
        size_t count;
        bool are_read;
        uint32_t last_job; /* to be explained */
        const part_record_t *last_partition;
        time_t last_at;
    } waits;
    struct {
        struct signal_retry *items;
        size_t count;
    } signal_retries;
    struct {
        struct removal *items;
        size_t count;
    } removals;
    struct {
        struct shortage *items;
        size_t count;
    } shortages;
    struct {
        uint64_t cores; /* that are kept for suspended jobs */
        time_t counted_at;
        uint64_t core_seconds; /* that have not been logged yet */
    } idle;
};

extern struct state state;

/* Around each entry point; they may nest. A breach of the lock rule is logged, and waited out. */
void state_enter(void);
/* Returns `result`. */
int state_leave(int result);

#endif
