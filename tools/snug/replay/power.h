/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Slurm's power saving: a node boots for a job, and powers down once it has been idle for long. */
#ifndef SNUG_REPLAY_POWER_H
#define SNUG_REPLAY_POWER_H

#include "common/cluster/cluster.h"

struct model;

struct power {
    struct node_power {
        enum node_phase { NODE_UP, NODE_BOOTING, NODE_POWERING_DOWN, NODE_ASLEEP } phase;
        int64_t since;
        int64_t until;        /* SNUG_NEVER while it is asleep, or up for a job or for good */
    } * nodes;                /* NULL unless some node powers down */
    snug_bits *powering_down; /* Slurm gives these no job */
    int64_t next_change;      /* no node changes earlier */

    /* Of the nodes that power down, those that are not asleep. */
    uint32_t awake_nodes;
    uint64_t awake_cpus;
};

/* Nodes with State=CLOUD start asleep, and the others idle. */
void power_open(struct model *model);
void power_close(struct model *model);

/* Boots those of a new job's nodes that are asleep, and returns when all are up. */
int64_t power_up_for(struct model *model, const struct snug_job *job);

/* For a job that is about to leave its nodes. */
void power_release(struct model *model, const struct snug_job *job);

/* Ends the boots and shutdowns that are due. Returns whether a node can be given jobs again. */
bool finish_power_changes(struct model *model);

/* After the scheduler has had its turn. */
void power_down_idle_nodes(struct model *model);

#endif
