/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All that the select plugin remembers from one call to the next, but for its timer.
 *
 * Lock rule: only a thread that holds slurmctld's job write lock may touch it. Slurm holds that
 * lock for each entry point that we wrap, and the timer takes it.
 */
#ifndef SNUG_SELECT_STATE_H
#define SNUG_SELECT_STATE_H

#include "plugins/select/cons_tres.h"
#include "plugins/select/job_test.h"

struct state {
    struct cons_tres cons_tres;
    bool audits;
    bool is_inside_reconfigure;
    bool has_just_taken_over;
    time_t took_over_at;

    /* The model, which sync_*.c keep. NULL until it is needed. */
    struct snug_cluster *cluster;
    struct snug_tree tree;
    bool has_specialised_cores;
    bool has_shared_cores;     /* in some partition */
    bool nodes_have_changed;   /* or partitions */
    bool has_foreign_topology; /* the cluster's default one */
    bool backfill_prefers_busy_nodes;
    bool has_soft_time_limits;

    uint64_t topology_digest; /* of the nodes' places in it */
    void *jobs_by_id;         /* for tsearch() */
    struct {
        uint32_t *items;
        size_t count;
    } changed_jobs;
    time_t nodes_read_at;
    time_t ends_read_at;  /* of the running jobs */
    time_t facts_read_at; /* likewise */

    /* The present question, and after a yes the one that a start may follow. */
    struct job_test test;

    /* The last plan for a later start that cons_tres has confirmed. Its pointers are only compared.
     */
    struct reservation_asked {
        const job_record_t *job;
        const part_record_t *partition;
        const config_record_t *nodes;
        time_t at;
    } confirmed;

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
    size_t signal_log_lines; /* SIZE_MAX until this controller has written the file */
    struct {
        struct counted_victim {
            uint32_t job_id;
            bitstr_t *nodes;
        } * items; /* every job that snug has suspended */
        size_t count;
    } victims;
    struct {
        struct open_loan {
            uint32_t job_id;
            uint32_t node;
            uint32_t gpu;
            bool is_lent;
            bool is_counted; /* in the node's GRES, as this job's; never so while another has it */
            time_t wake_at;  /* its node */
            uint32_t pause;
        } * items; /* in any stage but SNUG_LOAN_NONE */
        size_t count;
    } loans;
    struct {
        struct removal *items;
        size_t count;
    } removals;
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
