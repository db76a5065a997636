/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading the lists of GRES in the controller's records of nodes and jobs. Any may be NULL. */
#ifndef SNUG_GRES_TEXT_H
#define SNUG_GRES_TEXT_H

#include <stdbool.h>
#include <stdint.h>

/* Like "gpu:a100:4(S:0-1)", "shard:3(3/4,0/4)" or "gres/gpu:a100=2". */
struct gres_item {
    char name[64];
    char type[64]; /* empty without one */
    uint64_t count;
    const char *detail; /* in the list, from its "(" on, or NULL */
};

/* Reads the item at `*list`, and moves on. Returns false at the end. */
bool gres_next(const char **list, struct gres_item *item);

/* An empty `type` stands for all. */
uint64_t gres_count(const char *list, const char *name, const char *type);

/* Of a node's GresUsed: the GPUs that jobs have whole, or through shards or MPS. */
uint64_t gres_busy_gpus(const char *used, const char *type);

/*
 * Of what a job has on one node: a bit for its shared GPU, in the form of Slurm 22.05. That release
 * drops a GPU from GresUsed when the first of the jobs that share it ends.
 */
uint64_t gres_shared_gpu(const char *allocated);

/* Of a job's detail for one node, such as "gpu:2(IDX:0,3)": whether it has that GPU, or a share of
 * it. */
bool gres_has_gpu(const char *detail, uint32_t gpu);

#endif
