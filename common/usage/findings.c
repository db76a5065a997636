/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/usage/findings.h"

enum {
    LEAST_INTERVALS = 2,
    SAMPLES_BEFORE_FINDING = 10,
    LONGEST_PAUSE = 30,
    PAUSE_PER_COST = 2000
};

/* Boyer and Moore's vote: a scene that lasts for most of the time wins. */
static void vote(struct snug_evidence *evidence, const struct snug_interval *interval)
{
    const bool agrees = interval->scene.threads == evidence->scene.threads &&
                        interval->scene.processes == evidence->scene.processes;

    evidence->lead += agrees ? interval->seconds : -interval->seconds;
    if (agrees || evidence->lead < 0)
        evidence->scene = interval->scene;
    if (evidence->lead < 0)
        evidence->lead = -evidence->lead;
}

static void add(struct snug_evidence *evidence, const struct snug_interval *interval)
{
    evidence->intervals++;
    evidence->seconds += interval->seconds;
    evidence->ran += interval->ran;
    evidence->waited += interval->waited;
    evidence->core_seconds += interval->cores_lost * interval->seconds;
    vote(evidence, interval);
    for (uint32_t i = 0; i < interval->programs.count; i++)
        snug_programs_add(&evidence->programs, interval->programs.items[i]);
}

void snug_usage_add(struct snug_step_usage *usage, const struct snug_interval *interval)
{
    struct snug_scene *const idle = &usage->of[SNUG_IDLE_CORES].scene;
    const uint32_t needed = idle->cpus;

    usage->cpu_seconds += interval->cpu_seconds;
    add(&usage->all, interval);
    if (interval->finding != SNUG_NO_FINDING)
        add(&usage->of[interval->finding], interval);
    if (interval->finding == SNUG_IDLE_CORES)
        idle->cpus = interval->scene.cpus > needed ? interval->scene.cpus : needed;
}

bool snug_has_finding(const struct snug_usage_step *step, const struct snug_step_usage *usage,
                      enum snug_finding finding, uint32_t least_seconds)
{
    /* Fewer cores would slow down a job that needs them all now and then. */
    const double least_share = finding == SNUG_IDLE_CORES ? 0.9 : 1.0 / 3;
    const struct snug_evidence *const evidence = &usage->of[finding];

    return !step->is_interactive && usage->seconds >= least_seconds &&
           evidence->intervals >= LEAST_INTERVALS &&
           evidence->seconds >= least_share * usage->all.seconds;
}

double snug_sampling_pause(uint32_t least_seconds, double age, double cost)
{
    double pause = (age > least_seconds ? age : least_seconds) / SAMPLES_BEFORE_FINDING;

    if (pause > LONGEST_PAUSE)
        pause = LONGEST_PAUSE;
    return pause > cost * PAUSE_PER_COST ? pause : cost * PAUSE_PER_COST;
}
