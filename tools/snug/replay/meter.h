/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gathers the figures while a model runs. */
#ifndef SNUG_METER_H
#define SNUG_METER_H

#include "tools/snug/replay/model.h"

struct meter {
    const struct model *model;
    struct result *result;
    uint32_t *waits;
    struct mean wait;
    struct mean slowdown;
    struct mean on_fewest;
    struct mean against_fewest;
    struct mean evenness;
    struct mean split_tasks;
    struct mean leaf_switches;
    double stranded_gpu_time;
    double busy_core_time;
    double idle_core_time;
    /* Of the nodes that power down. */
    double awake_node_time;
    double idle_paid_core_time;
};

struct meter meter_open(const struct model *model, struct result *result);

/* For a job that has run to its end and still has its nodes. */
void meter_job(struct meter *meter, const struct job *job);

/* For time in which nothing changes. */
void meter_interval(struct meter *meter, int64_t seconds);

/* Works out the result, once the last job has ended. */
void meter_close(struct meter *meter);

/* Sorts the waits, of which there is at least one. */
void sum_up_waits(uint32_t *waits, struct mean wait, double figures[FIGURES]);

#endif
