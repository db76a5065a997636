/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes room for a job that does not fit as things are. */
#ifndef SNUG_DISPLACE_H
#define SNUG_DISPLACE_H

#include "common/sched/start.h"
#include "common/victims/victims.h"

struct snug_displacement {
    enum snug_verdict verdict;
    struct snug_what_if what_if; /* with the victims, if they are chosen */
    time_t retry_at;
    struct snug_start start;
};

/* It leaves `start` empty. */
struct snug_displacement snug_find_mildest_victims(const struct snug_query *query,
                                                   struct snug_what_if what_if);

struct snug_displacement snug_displace(const struct snug_query *query, struct snug_what_if what_if);

#endif
