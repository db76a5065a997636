/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a job asks for, in neutral terms, and whether snug lays it out or leaves it to Slurm. */
#ifndef SNUG_JOB_SHAPE_H
#define SNUG_JOB_SHAPE_H

#include "common/place/layout.h"
#include "common/room.h"

/* The ways in which the user or the site can choose a job's shape. snug then lays nothing out. */
enum snug_choice {
    SNUG_CHOSE_PER_SOCKET_COUNT,
    SNUG_CHOSE_NODES,
    SNUG_CHOSE_DISTRIBUTION,
    SNUG_CHOSE_OVERCOMMIT,
    SNUG_CHOSE_SPREAD,
    SNUG_CHOSE_WHOLE_NODES,
    SNUG_CHOSE_NEIGHBOURS,
    SNUG_CHOSE_LEAST_LOADED,
    SNUG_CHOSE_SERIAL_AT_END,
    SNUG_CHOSE_CPU_LIMIT,
    SNUG_CHOSE_SHARED_GPUS,
    SNUG_CHOSE_UNMODELLED_SETTING,
    SNUG_CHOSE_CONFLICTING_COUNTS,
    SNUG_CHOICE_COUNT,
};

struct snug_job_shape {
    struct snug_demand demand;
    struct snug_request request;
    bool prefers_most_nodes; /* as Slurm does within a range such as --nodes=2-4 */
    bool chose_cores;        /* the job or the site has a say in them that snug does not model */
    bool chose[SNUG_CHOICE_COUNT];
    const char *option; /* that makes the first of those choices, or NULL */
};

/* Why the job's layout is left to Slurm, or NULL if snug lays it out. */
const char *snug_skip_layout_reason(const struct snug_job_shape *shape);

/* By --ntasks-per-node or --mincpus. */
bool snug_sets_cpus_per_node(const struct snug_demand *demand);

/* The request to plan with, given these nodes. */
struct snug_request snug_request_among(const struct snug_job_shape *shape,
                                       const struct snug_node *nodes, size_t count);

/* Like snug_layout_plan(), and on nodes that have all the GRES of a job that gives a total. */
struct snug_layout snug_plan_among(const struct snug_job_shape *shape,
                                   const struct snug_node *nodes, size_t count,
                                   const struct snug_tree *tree, struct snug_arena *arena);

/* The most identical nodes with this `room` that a plan can use. Offering more changes nothing. */
uint32_t snug_most_nodes_of_a_kind(const struct snug_job_shape *shape, uint32_t room);

/*
 * Whether cons_tres, distributing the tasks evenly, is sure to bill no further CPU for a node with
 * so many threads a core. `threads_differ` among the nodes that the job may have.
 */
bool snug_even_split_is_free(const struct snug_demand *demand, uint32_t threads,
                             bool threads_differ);

/*
 * The least value of a job's max_cpus at which Slurm trims none of its nodes, and so distributes
 * the tasks evenly: it must leave room for a whole further node until the last is chosen.
 */
uint32_t snug_untrimmed_cpus(const struct snug_job_shape *shape, uint32_t most_cpus_on_a_node);

#endif
