/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One question from Slurm, "can this job start?", as the core's query, and the answer to it. */
#ifndef SNUG_SELECT_JOB_TEST_H
#define SNUG_SELECT_JOB_TEST_H

#include "common/sched/decide.h"
#include "plugins/compat/select.h"
#include "plugins/controller/node_view.h"

struct job_test {
    struct job_test_call call; /* its pointers hold only until Slurm has its answer */
    job_record_t *job;         /* NULL if there is no question */
    struct snug_arena arena;
    struct snug_backend backend;
    struct snug_query query;
    struct snug_decision decision;
    struct gres_kind gres[SNUG_MOST_GRES_KINDS]; /* that the job asks for, its GPUs first */
    gres_job_state_t *first_gres;                /* or NULL */
    snug_bits *offered;
    bitstr_t **reserved; /* the cores that reservations deny the job, by node; or NULL */
    int refusal;         /* cons_tres's status, from which Slurm takes the reason for a wait */
    const struct snug_grant *in_record; /* the one that cons_tres has last written into the job */
};

static inline void job_test_close(struct job_test *test)
{
    if (!test->job)
        return;
    snug_arena_clear(&test->arena);
    free_core_array(&test->reserved);
    *test = (struct job_test){0};
}

/* `sbatch --test-only` asks about a job that never exists. */
static inline bool is_from_a_scheduler(const struct job_test *test)
{
    return test->call.mode == SELECT_MODE_RUN_NOW || (test->job->bit_flags & BACKFILL_TEST);
}

#endif
