/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A set of job ids. */
#ifndef SNUG_SELECT_JOB_SET_H
#define SNUG_SELECT_JOB_SET_H

#include "plugins/compat/controller.h"

/* All zero is the empty set. */
struct job_set {
    uint32_t *ids;
    uint32_t count;
    uint32_t capacity;
};

/* Adds a job, and with the leader of a heterogeneous job all its components. */
void job_set_add(struct job_set *set, const job_record_t *job);
void job_set_add_id(struct job_set *set, uint32_t id);

/* Puts the ids in order, each once. */
void job_set_sort(struct job_set *set);

/* The set must have been sorted since the last addition. */
bool job_set_has(const struct job_set *set, uint32_t id);
void job_set_clear(struct job_set *set);

#endif
