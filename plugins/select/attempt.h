/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One question from Slurm, "can this job start?", and the trials with which snug answers it. */
#ifndef SNUG_SELECT_ATTEMPT_H
#define SNUG_SELECT_ATTEMPT_H

#include "common/job_shape.h"
#include "plugins/compat/select.h"
#include "plugins/controller/node_view.h"
#include "plugins/controller/user_options.h"
#include "plugins/select/cluster.h"
#include "plugins/select/job_set.h"

struct attempt {
    struct job_test_call call;
    job_record_t *job;
    const struct cluster *cluster;
    time_t now;
    struct user_options options;
    struct snug_settings settings;
    struct snug_job_shape shape; /* MaxSpread lowers its max_nodes */
    const char *left_alone;      /* why Slurm lays the job out, or NULL */
    uint16_t consumables;
    struct gres_kind gres; /* the first that the job asks for */
    bool wants_gpus;
    bitstr_t *offered;        /* the nodes that Slurm offered; call.nodes gets the answer */
    bitstr_t **excluded;      /* the cores that the job may not have, by node; or NULL */
    bitstr_t *may_preempt_on; /* NULL unless snug preempts for this job; not the attempt's */
    struct job_set yielding;  /* suspended jobs whose place it may take */
    int refusal;              /* cons_tres's status, from which Slurm takes the reason for a wait */
    const char *reason;       /* for the layout found; NULL if it is Slurm's own */
};

void attempt_open(struct attempt *attempt, const struct job_test_call *call);
void attempt_close(struct attempt *attempt);

/* Under Slurm's own preempt plugins, everywhere. */
bool may_preempt_on(const struct attempt *attempt, const node_record_t *node);

/* Whether cons_tres may give the job cores that others have too. */
bool may_share_cores(const struct attempt *attempt);

/* One call of cons_tres. Whatever is 0 or NULL here is as in the attempt. */
struct trial {
    bitstr_t *nodes; /* required */
    uint32_t node_count;
    bool deals_evenly;
    bool only_now;      /* skip the costly search for a later start */
    bool ignores_usage; /* ask whether it could run if the nodes were idle */
    list_t *candidates; /* whom cons_tres may preempt; by default nobody */
    bitstr_t **excluded;
};

/* Returns Slurm's status. The latest trial's answer is the one in call.nodes and in the job. */
int run_trial(const struct attempt *attempt, const struct trial *trial);

/*
 * The least node count from `least` to `most` at which the trial succeeds, or 0. It must succeed
 * at every count from that one to `most`. The last trial made may be a failed one.
 */
uint32_t least_node_count(const struct attempt *attempt, struct trial trial, uint32_t least,
                          uint32_t most);

/* Whether a decision is worth reporting: `sbatch --test-only` asks about a job that never exists.
 */
bool attempt_is_for_real(const struct attempt *attempt);

#endif
