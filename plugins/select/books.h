/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is free on a node, read from cons_tres's own books, so that there is no second count. */
#ifndef SNUG_SELECT_BOOKS_H
#define SNUG_SELECT_BOOKS_H

#include "plugins/select/attempt.h"

/* The cores that the job could be given on the node now. The caller frees the map. */
bitstr_t *free_core_map(const struct attempt *attempt, const node_record_t *node);

/* The same as a count, with the memory and the GRES. */
struct snug_supply free_supply(const struct attempt *attempt, const node_record_t *node);

/* Clears the nodes on which running jobs have every core. */
void drop_full_nodes(bitstr_t *nodes);

/* The cores that running jobs have. The caller frees the map. */
bitstr_t *busy_core_map(const node_record_t *node);

/* The number of a job's cores on the node at `place` among its own. */
uint32_t job_core_count(job_resources_t *resources, uint32_t place);

/* The same cores as a map of that node's. The caller frees it. */
bitstr_t *job_core_map(job_resources_t *resources, uint32_t place, const node_record_t *node);

#endif
