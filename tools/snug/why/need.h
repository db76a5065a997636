/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a waiting job needs at the least, by its record. What the record leaves in doubt is left
 * out, so that a job which lacks room for this lacks room for its real request too.
 */
#ifndef SNUG_WHY_NEED_H
#define SNUG_WHY_NEED_H

#include "common/room.h"
#include "plugins/compat/client.h"
#include "tools/snug/site/gres_text.h"

enum resource { RESOURCE_GPUS, RESOURCE_CPUS, RESOURCE_MEMORY, RESOURCE_COUNT };

struct need {
    struct snug_demand demand; /* its GRES are GPUs, and without `gres_per_job` */
    uint32_t tasks;
    uint32_t min_nodes;
    uint32_t max_nodes;
    uint64_t total[RESOURCE_COUNT];
    struct gres_item gpu; /* for its type */
};

/* Returns false if the record tells too little. */
bool need_read(const slurm_conf_t *slurm, const job_info_t *job, struct need *need);

#endif
