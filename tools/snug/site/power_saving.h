/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which nodes slurm.conf lets power down, and when. Times are in seconds. */
#ifndef SNUG_POWER_SAVING_H
#define SNUG_POWER_SAVING_H

#include "common/value.h"
#include "tools/snug/site/conf_records.h"

struct node_power_saving {
    uint32_t suspend_time; /* SNUG_UNLIMITED if it never powers down */
    uint32_t suspend_timeout;
};

/* From SuspendExcNodes=NODES:COUNT. */
struct kept_up {
    bool *has_node;
    uint32_t count;
};

struct power_saving {
    bool has_programs;
    struct node_power_saving *nodes; /* NULL unless some node powers down */
    uint32_t resume_timeout;         /* the longest of such a node */
    struct {
        struct kept_up *items;
        size_t count;
    } kept_up;
};

/* Release `*saving` whether or not this fails. */
bool power_saving_read(const struct slurm_conf *conf, struct power_saving *saving,
                       struct snug_error *error);
void power_saving_release(struct power_saving *saving);

static inline bool powers_down(const struct power_saving *saving, uint32_t node)
{
    return saving->nodes && saving->nodes[node].suspend_time != SNUG_UNLIMITED;
}

#endif
