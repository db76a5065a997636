/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/replay.h"

#include <unistd.h>

#include "common/array.h"
#include "tools/snug/replay/assumptions.h"
#include "tools/snug/replay/history.h"
#include "tools/snug/replay/page.h"
#include "tools/snug/replay/runs.h"
#include "tools/snug/replay/simulate.h"
#include "tools/snug/replay/table.h"

static const struct replay_usage usage = {
    .purpose =
        "Usage: snug replay [TRACE] [OPTION]...\n"
        "\n"
        "Runs a history of jobs through a model of the scheduler, and compares plain Slurm,\n"
        "fixed nodes-by-ppn requests, whole nodes and snug.\n",
    .options =
        "      --runs=N                 give the means of N runs, with each job submitted up\n"
        "                               to a minute later in all but the first (default: 1)\n"
        "      --policies=LIST          some of slurm,fixed,whole,snug (default: all)\n"
        "      --events                 print each start, end and preemption instead\n",
};

static void show_progress(enum policy policy, double share)
{
    if (share < 1)
        fprintf(stderr, "\rreplaying with %s: %.0f%% ", policy_titles[policy], 100 * share);
    else
        fprintf(stderr, "\r%40s\r", "");
}

static void compare(const struct history *history, struct comparison *comparison)
{
    const bool shows_progress = !history->options.is_quiet && isatty(STDERR_FILENO);

    for (enum policy policy = 0; policy < POLICIES; policy++) {
        struct result *const result = &comparison->results[comparison->count];
        const struct result *const first = &comparison->results[0];

        if (!history->options.compares[policy])
            continue;
        simulate_runs(&history->scenario, policy, history->options.runs,
                      shows_progress ? show_progress : hide_progress, result);
        if (first->policy == POLICY_SLURM && first->figures[MEAN_WAIT] > 0)
            result->figures[WAIT_AGAINST_SLURM] =
                result->figures[MEAN_WAIT] / first->figures[MEAN_WAIT];
        comparison->count++;
    }
}

static enum exit_code present(const struct history *history, struct result *results)
{
    const struct replay_options *const options = &history->options;
    struct comparison comparison = {
        &history->scenario, history_name(history), options->conf, results, 0, {0}};
    FILE *page;
    enum exit_code code = open_page(history, &page);

    if (code != EXIT_DONE)
        return code;
    compare(history, &comparison);
    measure_reality(&history->scenario, comparison.real);
    if (options->wants_json)
        code = print_json(comparison_as_json(&comparison));
    else
        print_comparison(&comparison);
    if (page)
        write_page(page, &comparison);
    return close_page(history, page, code);
}

static enum exit_code replay(struct history *history)
{
    struct result *const results = snug_allocate(POLICIES, sizeof(*results));
    const enum exit_code code =
        history->options.wants_events ? EXIT_DONE : present(history, results);

    if (history->options.wants_events) {
        print_remarks(stderr, "", history->scenario.trace);
        print_assumptions(stderr, "", &history->scenario);
    }
    for (enum policy policy = 0; history->options.wants_events && policy < POLICIES; policy++) {
        if (history->options.compares[policy])
            simulate(&history->scenario, policy, stdout, hide_progress, &results[policy]);
    }
    free(results);
    return code;
}

static enum exit_code run(int argc, char **argv)
{
    return with_history(argc, argv, &usage, replay);
}

const struct command replay_command = {"replay", "try a snug.conf on a history of jobs", run};
