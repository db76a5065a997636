/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses the GPU for a job's shards or MPS, so that whole GPUs stay whole. */
#ifndef SNUG_SHARED_GPUS_H
#define SNUG_SHARED_GPUS_H

#include "common/place/query.h"

#define SNUG_NO_GPU UINT32_MAX

/* The job's room in `supply` with its share where the what-if's preference wants it. */
uint32_t snug_room_with_share(const struct snug_query *query, struct snug_what_if what_if,
                              uint32_t node, const struct snug_supply *supply);

/* A shared one if that will do, and else a whole one, or SNUG_NO_GPU. */
uint32_t snug_gpu_for_share(const struct snug_query *query, struct snug_what_if what_if,
                            const struct snug_share *share);

#endif
