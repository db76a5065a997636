/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a replay measures under each policy. docs/replay.md defines the figures. */
#ifndef SNUG_FIGURES_H
#define SNUG_FIGURES_H

#include "tools/snug/output.h"
#include "tools/snug/replay/scenario.h"

enum policy { POLICY_SLURM, POLICY_FIXED, POLICY_WHOLE, POLICY_SNUG, POLICIES };

/* As --policies and the JSON have them, NULL-terminated, and as a heading has them. */
extern const char *const policy_keys[];
extern const char *const policy_titles[];

enum figure {
    MEAN_WAIT,
    WAIT_AGAINST_SLURM,
    WAIT_SPREAD,
    MEDIAN_WAIT,
    WAIT_95TH,
    SLOWDOWN,
    UTILISATION,
    ON_FEWEST_NODES,
    NODES_AGAINST_FEWEST,
    EVENNESS,
    IDLE_CORES_HELD,
    SUSPENSIONS,
    REQUEUES,
    PEAK_SUSPENDED_MEMORY,
    STRANDED_GPU_HOURS,
    LOST_GPU_HOURS,
    LOANS,
    COPY_GPU_HOURS,
    SPLIT_TASKS,
    LEAF_SWITCHES,
    AWAKE_NODE_HOURS,
    IDLE_PAID_CORE_HOURS,
    FIGURES,
};

struct figure_label {
    const char *key;
    const char *title;
    enum { AS_TIME, AS_RATIO, AS_SHARE, AS_DECIMAL, AS_COUNT, AS_MEGABYTES } form;
    const char *meaning;
};

extern const struct figure_label figure_labels[FIGURES];

struct mean {
    double sum;
    size_t count;
};

enum { PERIODS = 48 };

struct result {
    enum policy policy;
    double figures[FIGURES];             /* NAN for one that no job counts towards */
    struct mean wait_by_period[PERIODS]; /* of submission, in equal parts of the trace */
    struct mean wait_by_qos[SNUG_TRACE_MOST_NAMES];
};

static inline void mean_add(struct mean *mean, double value)
{
    mean->sum += value;
    mean->count++;
}

/* NAN if it is of nothing. */
double mean_of(struct mean mean);

struct shown shown_figure(enum figure figure, double value);

/* The JSON's key for a remark, and the words that follow its count. */
const char *remark_key(enum snug_trace_remark remark);
const char *remark_words(enum snug_trace_remark remark);

/* What is printed. */
struct comparison {
    const struct scenario *scenario;
    const char *trace_path;
    const char *conf_path; /* NULL for snug's defaults */
    struct result *results;
    size_t count;
    double real[FIGURES]; /* what the trace tells of the real cluster, or NAN */
};

/* From the first submission to the last, in seconds. */
double span_of(const struct scenario *scenario);

/* "1200 jobs over 3.0 days on 16 nodes with 128 cores; snug with its defaults" */
struct shown shown_setting(const struct comparison *comparison);

/* Those of GPUs, loans, sockets, switches and power saving get no row where the cluster or the
 * trace has none. */
bool lists_figure(const struct comparison *comparison, enum figure figure);

/* How close the model of plain Slurm comes to the real waits; "" if that is not known. */
struct shown shown_fit(const struct comparison *comparison);

/* Whether a QOS gets a row of its own: it has some of the jobs, but not all. */
bool lists_qos(const struct comparison *comparison, uint32_t qos);

extern const char model_caveat[];

#endif
