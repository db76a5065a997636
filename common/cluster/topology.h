/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How nodes hang on switches, and how a node's cores and GPUs lie. */
#ifndef SNUG_TOPOLOGY_H
#define SNUG_TOPOLOGY_H

#include <stdbool.h>
#include <stdint.h>

#define SNUG_NO_SWITCH UINT32_MAX
#define SNUG_MOST_GPUS 64

/* A forest of switches. A job must fit under one root. */
struct snug_tree {
    uint32_t count;
    const uint32_t *parents; /* SNUG_NO_SWITCH for a root */
};

/* A domain is a run of cores that share an L3 cache, a NUMA node or a socket. */
enum { SNUG_SOCKET_LEVEL = 2, SNUG_LEVELS };

struct snug_gpu {
    uint32_t first_core; /* of those beside it */
    uint32_t end_core;
    bool is_free;
};

/* A GPU as a job sees it that asks for shards or MPS. */
struct snug_sharable_gpu {
    uint32_t first_core;
    uint32_t end_core;
    uint64_t free_shares;
};

#endif
