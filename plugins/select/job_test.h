/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One question from Slurm, "can this job start?", and the calls of cons_tres that answer it. */
#ifndef SNUG_SELECT_JOB_TEST_H
#define SNUG_SELECT_JOB_TEST_H

#include "common/sched/sched.h"
#include "plugins/compat/select.h"
#include "plugins/controller/node_view.h"

struct job_test {
    struct job_test_call call; /* its pointers hold only until Slurm has its answer */
    job_record_t *job;         /* NULL if there is no question */
    struct snug_sched *sched;
    uint16_t consumables;
    struct gres_kind gres[SNUG_MOST_GRES_KINDS]; /* that the job asks for, its GPUs first */
    gres_job_state_t *first_gres;                /* or NULL */
    snug_bits *offered;
    snug_bits *required;
    snug_bits *displaceable_on;
    enum snug_mode mode; /* the job's; a decision changes that in `sched` */
    bitstr_t **reserved; /* the cores that reservations deny the job, by node; or NULL */
    bitstr_t **excluded; /* those and what snug keeps for others, during a test of the backend's */
    int refusal;         /* cons_tres's status, from which Slurm takes the reason for a wait */
};

/* Describes the job and the question to `sched`. */
void job_test_open(struct job_test *test, struct snug_sched *sched,
                   const struct job_test_call *call);
void job_test_close(struct job_test *test);

/* `sbatch --test-only` asks about a job that never exists. */
static inline bool is_from_a_scheduler(const struct job_test *test)
{
    return test->call.mode == SELECT_MODE_RUN_NOW || (test->job->bit_flags & BACKFILL_TEST);
}

/* Whatever is 0 or NULL here is as in Slurm's question. */
struct cons_tres_call {
    const snug_bits *nodes; /* required */
    uint32_t node_count;
    uint64_t gres_per_node; /* of a total that the job gives for its first kind */
    bool deals_evenly;
    bool only_now;      /* skip the costly search for a later start */
    bool ignores_usage; /* ask whether it could run if the nodes were idle */
    list_t *candidates; /* whom cons_tres may preempt; by default nobody */
    bitstr_t **excluded;
};

/* Returns Slurm's status. The latest call's answer is the one in call.nodes and in the job. */
int call_cons_tres(const struct job_test *test, const struct cons_tres_call *asked);

/*
 * The least node count from `least` to `most` at which the call succeeds, or 0. It must succeed
 * at every count from that one to `most`. The last call made may be a failed one.
 */
uint32_t least_node_count(const struct job_test *test, struct cons_tres_call call, uint32_t least,
                          uint32_t most);

/* For free(). */
snug_bits *nodes_in_plan(const struct job_test *test, const struct snug_layout *plan);

#endif
