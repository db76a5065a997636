/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each node's limits on suspension, from its own line in snug.conf and its partitions'. */
#ifndef SNUG_SELECT_LIMITS_H
#define SNUG_SELECT_LIMITS_H

#include "common/suspension.h"
#include "plugins/select/preempt/holdings.h"

const struct snug_node_limits *limits_of(const node_record_t *node);

/* The nodes on which PreemptorQOS lets this QOS preempt. The map is not the caller's to free. */
bitstr_t *nodes_open_to_preemptor(const slurmdb_qos_rec_t *qos);

/* What suspended jobs hold on the node, whoever suspended them. */
struct suspended_load {
    uint32_t jobs;
    uint64_t memory;
};

/* By node index, for xfree(). */
struct suspended_load *suspended_loads(void);

void add_to_load(struct suspended_load *loads, const struct seat *seat);

/* When the configuration has changed. */
void limits_forget(void);

#endif
