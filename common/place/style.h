/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Layout=auto. An even split leaves a few cores on each node where packing leaves one gap, and
 * later jobs are spread over those. So it is made only where no other job could use the gaps.
 */
#ifndef SNUG_STYLE_H
#define SNUG_STYLE_H

#include "common/place/job_shape.h"

struct snug_surroundings {
    bool is_idle; /* no other job runs in the partition, or is eligible to */
    bool nodes_power_down;
    bool has_nodes_to_itself; /* by a cap of 1, or by all their memory */
};

/* What the job's style means there. Under auto, the planner still splits evenly into gaps. */
enum snug_style snug_style_in(const struct snug_job_shape *shape, struct snug_surroundings around);

#endif
