/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gathers the figures while a model runs. */
#ifndef SNUG_METER_H
#define SNUG_METER_H

#include "tools/snug/replay/model.h"

struct meter {
    struct result *result;
    uint32_t *waits;
    struct mean wait;
    struct mean slowdown;
    struct mean on_fewest;
    struct mean against_fewest;
    struct mean evenness;
    double busy_core_time;
    double idle_core_time;
    uint64_t suspensions;
    uint64_t requeues;
    uint64_t peak_suspended_memory;
};

struct meter meter_open(const struct scenario *scenario, struct result *result);

/* For a job that has run to its end and still has its nodes. */
void meter_job(const struct model *model, const struct job *job);

/* For time in which nothing changes. */
void meter_interval(const struct model *model, int64_t seconds);

void meter_suspended_memory(struct meter *meter, uint64_t on_one_node);

/* Works out the result, once the last job has ended. */
void meter_close(const struct model *model);

#endif
