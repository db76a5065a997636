/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The layout that a submission would get on an idle partition. */
#ifndef SNUG_JOB_SUBMIT_IDEAL_H
#define SNUG_JOB_SUBMIT_IDEAL_H

#include "plugins/job_submit/submission.h"

struct ideal {
    struct snug_layout layout; /* empty if the job does not fit */
    uint32_t most_cpus_on_a_node;
    bool may_need_several_nodes; /* even when all are idle */
    bool even_split_may_cost_cpus;
};

struct ideal find_ideal(const struct submission *submission, const part_record_t *partition,
                        const struct snug_job_shape *shape, struct snug_arena *arena);

#endif
