/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a replay simulates, which is the same for every policy: a cluster, its QOS and the jobs. */
#ifndef SNUG_SCENARIO_H
#define SNUG_SCENARIO_H

#include "common/conf/conf.h"
#include "tools/snug/replay/scenario_job.h"
#include "tools/snug/site/power_saving.h"
#include "tools/snug/site/slurm_conf.h"
#include "tools/snug/site/switches.h"
#include "tools/snug/trace/trace.h"

struct qos {
    uint32_t priority;
    uint32_t rank;        /* its place in the queue's order, from the last */
    const char *preempts; /* names, or NULL */
};

struct scenario {
    /* The caller sets these. */
    const struct slurm_conf *cluster;
    const struct snug_conf *conf;
    struct snug_trace *trace;
    struct qos qos[SNUG_TRACE_MOST_NAMES]; /* as in the trace; scenario_prepare() completes them */
    bool qos_are_read; /* from Slurm, which ignores what cannot work. Their `preempts` are freed */
    bool schedules_memory;
    bool gives_whole_nodes;
    bool assumes_mpi;
    bool prefers_busy_nodes; /* bf_busy_nodes */
    uint32_t backfill_interval;
    uint32_t reservations; /* that backfill makes in each partition */
    bool has_given_reservations;
    uint32_t gpu_memory; /* the megabytes that a job has in use on a GPU */

    struct power_saving saving;
    uint32_t boot_time; /* in seconds */
    struct site_switches switches;
    bool bills_by_thread; /* as under CR_CPU */

    size_t node_count; /* in service */
    uint64_t all_cores;
    bool has_gpus;
    bool cores_matter;  /* which of them a job has */
    struct pool *pools; /* one for each partition, and last the whole cluster */
    uint32_t pool_count;
    /* Where no switch is above all nodes: by pool, and then by top switch. Else there are none. */
    struct pool *islands;
    uint32_t island_count; /* of each pool */
    uint32_t rank_count;
    bool *preempts; /* by preemptor's QOS and then victim's; NULL if none does */
    struct job_kind **kinds;
    struct scenario_job *jobs;
    size_t job_count;
};

/* Reads power saving and topology. `boot_time` is SNUG_UNLIMITED if the user has given none. */
bool scenario_read_site(struct scenario *scenario, uint32_t boot_time, struct snug_error *error);

/*
 * Fills in the rest. Jobs that the cluster could never run are counted in the trace's remarks.
 * Fails if a QOS is to preempt one that it cannot.
 */
bool scenario_prepare(struct scenario *scenario, struct snug_error *error);
void scenario_release(struct scenario *scenario);

/* Gives the jobs the settings of another snug.conf. */
void scenario_use_conf(struct scenario *scenario, const struct snug_conf *conf);

uint32_t gpus_of(const struct site_node *node);
bool runs_jobs(const struct scenario *scenario, size_t node);

/* Slurm gives it no job. */
static inline bool is_off_the_tree(const struct scenario *scenario, size_t node)
{
    return scenario->switches.orders_nodes && scenario->switches.leaves[node] == SNUG_NO_SWITCH;
}

static inline const struct pool *islands_of(const struct scenario *scenario,
                                            const struct pool *pool)
{
    return &scenario->islands[(size_t)(pool - scenario->pools) * scenario->island_count];
}

static inline bool preempts_on_gpus(const struct scenario *scenario)
{
    return scenario->has_gpus && scenario->preempts;
}

static inline bool qos_preempts(const struct scenario *scenario, uint16_t qos, uint16_t victim)
{
    return scenario->preempts && scenario->preempts[qos * scenario->trace->qos.count + victim];
}

#endif
