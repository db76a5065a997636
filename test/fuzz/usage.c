/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Parts: a process's stat line, and twice its threads' schedstat lines. Whatever they hold, a
 * finding is one plain line. The first part, as a name, also changes no other field.
 */
#include "common/usage/advice.h"
#include "test/fuzz/fuzz.h"

static void try_name(const char *name)
{
    struct snug_stat stat;
    char line[128];

    snprintf(line, sizeof(line), "7 (%.15s) R 1 7 7 0 -1 0 0 0 0 0 1 2 3 4 20 0 5 0\n", name);
    require(snug_parse_stat(line, &stat) && strncmp(stat.name.text, name, 15) == 0);
    require(stat.state == 'R' && stat.own_ticks == 3 && stat.threads == 5);
}

static void read_sample(char *lines, const struct snug_stat *process, struct snug_sample *sample)
{
    sample->count = 0;
    while (lines && sample->count < SNUG_MOST_SAMPLED_THREADS) {
        struct snug_thread_sample thread = {.id = sample->count, .program = process->name};

        if (!snug_parse_schedstat(strsep(&lines, "\n"), &thread))
            continue;
        thread.is_runnable = process->state == 'R';
        thread.process = thread.turns % 3;
        thread.mask_hash = thread.turns % 4;
        thread.mask_cpus = (uint32_t)thread.mask_hash + 1;
        sample->threads[sample->count++] = thread;
    }
    snug_sample_finish(sample);
}

void fuzz_usage(const struct input *input)
{
    static struct snug_sample samples[2];
    const struct snug_usage_step step = {.cores = 2, .cpus = 2, .tasks = 1, .cpus_per_task = 2};
    struct snug_step_usage usage = {.seconds = 1};
    struct snug_stat process;
    char buffer[1024];
    struct snug_text text = snug_text_over(buffer, sizeof(buffer));

    try_name(input->parts[0]);
    if (!snug_parse_stat(input->parts[0], &process))
        return;
    read_sample(input->parts[1], &process, &samples[0]);
    read_sample(input->parts[2], &process, &samples[1]);
    samples[1].time = 1;
    samples[1].cpu_seconds = (double)process.own_ticks / 100;

    const struct snug_interval interval = snug_judge_interval(&step, &samples[0], &samples[1]);

    require(interval.cores_lost >= 0 && interval.cores_lost <= step.cores);
    require(interval.scene.processes <= interval.scene.threads);
    snug_usage_add(&usage, &interval);
    snug_say_usage(&text, &step, &usage);
    if (interval.finding != SNUG_NO_FINDING) {
        snug_say_finding(&text, &usage, interval.finding);
        snug_say_advice(&text, &step, &usage, interval.finding);
    }
    require(is_plain(buffer) && !text.truncated);
}
