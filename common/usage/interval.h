/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a step did with its cores between two samples. */
#ifndef SNUG_USAGE_INTERVAL_H
#define SNUG_USAGE_INTERVAL_H

#include "common/bind/user_bind_options.h"
#include "common/usage/programs.h"
#include "common/usage/sample.h"

/* What is known of a step on one host before it starts. */
struct snug_usage_step {
    enum snug_step_kind kind;
    uint32_t cores;
    uint32_t cpus;          /* their hardware threads */
    uint32_t tasks;         /* on this host; for a script, those that the job asked for */
    uint32_t cpus_per_task; /* at least 1, as the three above */
    bool has_gpus;
    bool overlaps; /* other steps may use its cores */
    bool is_interactive;
    bool has_cpu_bind;
    bool is_advised; /* mode=advise, under which --snug-threads has no effect */
};

enum snug_finding {
    SNUG_OVERSUBSCRIBED,
    SNUG_SHARED_CORES,
    SNUG_IDLE_CORES,
    SNUG_FINDINGS,
    SNUG_NO_FINDING = SNUG_FINDINGS,
};

/* The busy threads that a finding is about. */
struct snug_scene {
    uint32_t threads;
    uint32_t processes;
    uint32_t cpus; /* that they ran on; for idle cores, the cores that the step needed */
    bool has_mpirun;
    bool is_partial; /* there may have been more */
};

struct snug_interval {
    double seconds;
    double cpu_seconds;
    /* Of the threads that were found. */
    double ran;
    double waited;
    enum snug_finding finding;
    struct snug_scene scene;       /* without a finding, of the whole step */
    struct snug_programs programs; /* for shared cores, only of the pinned threads */
    double cores_lost;             /* idle, or fought over */
};

/* Both samples are finished, and `before` is the earlier. Takes about 70 KB of stack. */
struct snug_interval snug_judge_interval(const struct snug_usage_step *step,
                                         const struct snug_sample *before,
                                         const struct snug_sample *after);

#endif
