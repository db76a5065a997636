/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm's records of shards and MPS. Such a GRES has one line of topology for each GPU. */
#ifndef SNUG_SELECT_SHARED_GPUS_H
#define SNUG_SELECT_SHARED_GPUS_H

#include "plugins/select/job_test.h"

/* A node has shards or MPS, never both. NULL if it has neither. */
gres_state_t *shared_gres_of(uint32_t index);

uint64_t gpus_of_kind(const struct snug_query *query, uint32_t kind, uint32_t index);
uint32_t list_sharable_gpus(const struct snug_query *query, uint32_t index,
                            struct snug_sharable_gpu gpus[SNUG_MOST_GPUS]);

/*
 * Slurm 22.05 marks a shared GPU as unused when any of its jobs ends, and would then give it to a
 * job whole. This marks it again, on the nodes that are offered to such a job.
 */
void mark_shared_gpus(const struct job_test *test);

struct hidden_shares {
    struct hidden_share {
        uint64_t *in_use; /* Slurm's count */
        uint64_t before;
    } * items;
    size_t count;
};

/* Makes all but the offer's GPUs look full to cons_tres, until show_hidden_shares(). */
struct hidden_shares hide_other_gpus(const struct snug_query *query,
                                     const struct snug_offer *offer);
void show_hidden_shares(struct hidden_shares hidden);

#endif
