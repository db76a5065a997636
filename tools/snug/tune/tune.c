/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/tune/tune.h"

#include <unistd.h>

#include "common/array.h"
#include "tools/snug/lines.h"
#include "tools/snug/replay/history.h"
#include "tools/snug/tune/advice.h"

enum { FEWEST_JOBS = 400 };

static const struct replay_usage usage = {
    .purpose = "Usage: snug tune [TRACE] [OPTION]...\n"
               "\n"
               "Searches Layout, Patience, MaxCollateral, CoresPerGPU and MemoryPerGPU for each\n"
               "partition on one half of a history of jobs, checks the result on the other, and\n"
               "prints a snug.conf. It changes nothing.\n",
    .options = "",
};

/* NOLINTNEXTLINE(readability-non-const-parameter): it is a line_reader. */
static bool copy_line(void *stream, char *line, size_t number, struct snug_error *error)
{
    return fprintf(stream, "%s%s", number > 1 ? "\n" : "", line) >= 0 ||
           snug_fail(error, "out of memory");
}

/* For free(). NULL if it cannot be read. */
static char *read_untuned(const char *path, struct snug_error *error)
{
    char *text = NULL;
    size_t size;
    FILE *const stream = open_memstream(&text, &size);

    if (!stream)
        snug_out_of_memory();

    const bool is_read = !path || read_lines(path, copy_line, stream, error);

    fclose(stream);
    if (is_read)
        return text;
    free(text);
    return NULL;
}

static enum exit_code tune(struct history *history)
{
    const struct replay_options *const options = &history->options;
    const struct comparison setting = {.scenario = &history->scenario,
                                       .trace_path = history_name(history),
                                       .conf_path = options->conf};
    struct tuning tuning = {0};
    struct snug_error error;
    FILE *page;

    if (history->scenario.job_count < FEWEST_JOBS)
        return command_failed("%s has %zu jobs, and it takes %d to tell a gain from noise",
                              shown(setting.trace_path).text, history->scenario.job_count,
                              FEWEST_JOBS);

    enum exit_code code = open_page(history, &page);

    if (code != EXIT_DONE)
        return code;

    char *const untuned = read_untuned(options->conf, &error);

    if (!untuned || !search_settings(&history->scenario, untuned,
                                     !options->is_quiet && isatty(STDERR_FILENO), &tuning, &error))
        code = command_failed("%s", error.text);
    else if (options->wants_json)
        code = print_json(tuning_as_json(&setting, &tuning));
    else
        print_tuned_conf(&setting, &tuning, untuned);
    if (page && code == EXIT_DONE)
        write_tuning_page(page, &setting, &tuning);
    free(tuning.attempts.items);
    free(untuned);
    return close_page(history, page, code);
}

static enum exit_code run(int argc, char **argv)
{
    return with_history(argc, argv, &usage, tune);
}

const struct command tune_command = {"tune", "find the snug.conf that suits a history of jobs",
                                     run};
