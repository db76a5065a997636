/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/figures.h"

#include <math.h>
#include <stdio.h>

#include "common/text.h"

const char *const policy_keys[] = {"slurm", "fixed", "whole", "snug", NULL};
const char *const policy_titles[] = {"plain Slurm", "fixed ppn", "whole nodes", "snug"};

const char model_caveat[] = "These figures come from a model of the scheduler, which takes each "
                            "CPU of a job for one task unless the trace tells more. Compare them "
                            "with each other, not with the real cluster's.";

const struct figure_label figure_labels[FIGURES] = {
    {"mean_wait", "Mean wait", AS_TIME, "From submission to start. Less is better."},
    {"wait_against_slurm", "Mean wait against plain Slurm", AS_RATIO, "Less is better."},
    {"mean_wait_spread", "Spread of the mean wait", AS_RATIO,
     "Its standard deviation between runs, over its mean. It needs --runs."},
    {"median_wait", "Median wait", AS_TIME, "Half of the jobs wait no longer."},
    {"wait_95th_percentile", "Wait, 95th percentile", AS_TIME, "One job in twenty waits longer."},
    {"bounded_slowdown", "Mean bounded slowdown", AS_DECIMAL,
     "Time in the system over run time, taken as 10 s at least. Less is better."},
    {"utilisation", "Utilisation", AS_SHARE, "Share of all core time that ran a task."},
    {"on_fewest_nodes", "Jobs on the fewest nodes", AS_SHARE,
     "Of jobs with two or more tasks. More is better."},
    {"nodes_against_fewest", "Nodes against the fewest", AS_RATIO,
     "Mean over jobs with two or more tasks. 1 is best."},
    {"evenness", "Evenness", AS_RATIO,
     "A job's smallest share over its largest, on two or more nodes. 1 is best."},
    {"idle_cores_held", "Idle cores held", AS_DECIMAL,
     "Mean number of cores kept for a job but running no task. Less is better."},
    {"suspensions", "Suspensions", AS_COUNT, "Times that a job was suspended."},
    {"requeues", "Requeues", AS_COUNT, "Times that a job was requeued and lost its work."},
    {"peak_suspended_memory", "Peak suspended memory", AS_MEGABYTES, "On any one node."},
    {"stranded_gpu_hours", "Stranded GPU-hours", AS_DECIMAL,
     "Of free GPUs for which their node had no free core, or too little memory. Less is better."},
    {"lost_gpu_hours", "GPU-hours thrown away", AS_DECIMAL,
     "The work that requeued jobs had done. Less is better."},
    {"loans", "GPU loans", AS_COUNT, "Times that a job was suspended and lent its GPU."},
    {"copy_gpu_hours", "GPU-hours spent on copies", AS_DECIMAL,
     "In which a lender stood still, but was not suspended. Less is better."},
    {"split_tasks", "Tasks split over sockets", AS_SHARE,
     "Of tasks with two or more CPUs, where one socket could hold them. Less is better."},
    {"leaf_switches", "Leaf switches a job", AS_RATIO,
     "Mean over jobs with two or more tasks. Less is better."},
    {"awake_node_hours", "Node-hours awake", AS_DECIMAL,
     "Of the nodes that power down when they are idle. Less is better."},
    {"idle_paid_core_hours", "Idle paid core-hours", AS_DECIMAL,
     "Of those nodes, while they are awake and the core runs no task. Less is better."},
};

static const char *const remarks[SNUG_TRACE_REMARKS][2] = {
    [SNUG_TRACE_UNREADABLE] = {"unreadable", "skipped: a field is missing, extra or malformed"},
    [SNUG_TRACE_UNKNOWN_DATE] =
        {"unknown_date",
         "skipped: a date in an unknown spelling, or without a time; see --date-format"},
    [SNUG_TRACE_WHOLE_NODES] = {"whole_nodes",
                                "kept: it had whole nodes, and gets them under every policy"},
    [SNUG_TRACE_WHOLE_CORES] =
        {"held_cpus", "kept: with the CPUs that it held, which are more than it asked for"},
    [SNUG_TRACE_CUT_SHORT] = {"cut_short",
                              "kept: without what sacct has cut short; --parsable2 gives it all"},
    [SNUG_TRACE_BAD_SHAPE] = {"bad_shape",
                              "kept: without a malformed count of nodes, tasks or TRES"},
    [SNUG_TRACE_STEP] = {"step", "skipped: a step or part of a job"},
    [SNUG_TRACE_REPEATED] = {"repeated", "skipped: the same job as an earlier record"},
    [SNUG_TRACE_UNFINISHED] = {"unfinished", "skipped: still waiting or running"},
    [SNUG_TRACE_NO_RUN_TIME] = {"no_run_time", "skipped: no run time"},
    [SNUG_TRACE_NO_SUBMIT_TIME] = {"no_submit_time", "skipped: no submit time"},
    [SNUG_TRACE_NO_SIZE] = {"no_size", "skipped: no number of CPUs"},
    [SNUG_TRACE_TOO_LARGE] = {"too_large", "skipped: too large for the cluster or its partition"},
    [SNUG_TRACE_NO_LIMIT] = {"no_limit", "kept: no time limit, so its run time is taken"},
    [SNUG_TRACE_PAST_LIMIT] = {"past_limit", "kept: ran past its limit, which is raised"},
    [SNUG_TRACE_UNKNOWN_PARTITION] = {"unknown_partition",
                                      "kept: its partition is not in slurm.conf, so it may use "
                                      "any node"},
    [SNUG_TRACE_GPUS_IGNORED] = {"gpus_ignored", "kept: without its GPUs, as the nodes have none"},
};

const char *remark_key(enum snug_trace_remark remark)
{
    return remarks[remark][0];
}

const char *remark_words(enum snug_trace_remark remark)
{
    return remarks[remark][1];
}

double mean_of(struct mean mean)
{
    return mean.count ? mean.sum / (double)mean.count : NAN;
}

struct shown shown_figure(enum figure figure, double value)
{
    struct shown result;
    struct snug_text text = snug_text_over(result.text, sizeof(result.text));

    if (isnan(value))
        return shown("-");
    switch (figure_labels[figure].form) {
    case AS_TIME:
        return shown_duration(value);
    case AS_RATIO:
        snug_text_add(&text, "%.3f", value);
        break;
    case AS_SHARE:
        snug_text_add(&text, "%.1f%%", 100 * value);
        break;
    case AS_DECIMAL:
        snug_text_add(&text, "%.1f", value);
        break;
    default:
        snug_text_add(&text, "%.0f%s", value, figure_labels[figure].form == AS_COUNT ? "" : "M");
    }
    return result;
}

double span_of(const struct scenario *scenario)
{
    return (double)(scenario->jobs[scenario->job_count - 1].record->submit -
                    scenario->jobs[0].record->submit);
}

struct shown shown_setting(const struct comparison *comparison)
{
    const struct scenario *const scenario = comparison->scenario;
    struct shown result;
    struct snug_text text = snug_text_over(result.text, sizeof(result.text));

    snug_text_add(&text, "%zu job%s over %s on %zu node%s with %llu core%s; snug with %s",
                  scenario->job_count, snug_plural(scenario->job_count),
                  shown_duration(span_of(scenario)).text, scenario->node_count,
                  snug_plural(scenario->node_count), (unsigned long long)scenario->all_cores,
                  snug_plural(scenario->all_cores),
                  comparison->conf_path ? shown(comparison->conf_path).text : "its defaults");
    return result;
}

bool lists_figure(const struct comparison *comparison, enum figure figure)
{
    return figure < STRANDED_GPU_HOURS || !isnan(comparison->results[0].figures[figure]);
}

struct shown shown_fit(const struct comparison *comparison)
{
    const double *const real = comparison->real;
    struct shown result;
    struct snug_text text = snug_text_over(result.text, sizeof(result.text));

    if (!comparison->count || comparison->results[0].policy != POLICY_SLURM ||
        !(real[MEAN_WAIT] > 0))
        return result;

    const double *const model = comparison->results[0].figures;

    snug_text_add(&text, "The model of plain Slurm gives %.2f times the real mean wait.",
                  model[MEAN_WAIT] / real[MEAN_WAIT]);
    if (model[MEAN_WAIT] < real[MEAN_WAIT] / 2 || model[MEAN_WAIT] > real[MEAN_WAIT] * 2)
        snug_text_add(&text, " Limits, reservations, priorities or downtime that it lacks shape "
                             "this cluster's queue, so trust its waits little.");
    return result;
}

bool lists_qos(const struct comparison *comparison, uint32_t qos)
{
    const size_t jobs = comparison->results[0].wait_by_qos[qos].count;

    return jobs > 0 && jobs < comparison->scenario->job_count;
}
