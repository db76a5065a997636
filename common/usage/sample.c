/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/usage/sample.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/bind/user_bind_options.h"

/* Reads the first `count` numbers, which have a blank between them. */
static bool read_numbers(const char *text, uint64_t *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        char *end;

        numbers[i] = strtoull(text, &end, 10);
        if (end == text)
            return false;
        text = end;
    }
    return true;
}

bool snug_parse_stat(const char *line, struct snug_stat *stat)
{
    /* The places after the state; see proc_pid_stat(5). */
    enum { UTIME = 10, STIME, CUTIME, CSTIME, THREADS = 16, NUMBERS };
    /* The name may hold brackets and line breaks, but nothing after it does. */
    const char *const start = strchr(line, '(');
    const char *const end = strrchr(line, ')');
    uint64_t numbers[NUMBERS];

    if (!start || !end || end < start || end[1] != ' ' || !end[2] ||
        !read_numbers(end + 3, numbers, NUMBERS))
        return false;
    *stat = (struct snug_stat){.state = end[2],
                               .own_ticks = numbers[UTIME] + numbers[STIME],
                               .children_ticks = numbers[CUTIME] + numbers[CSTIME],
                               .threads = numbers[THREADS]};
    snprintf(stat->name.text, sizeof(stat->name.text), "%.*s", (int)(end - start - 1), start + 1);
    return true;
}

bool snug_parse_schedstat(const char *line, struct snug_thread_sample *thread)
{
    uint64_t numbers[3];

    if (!read_numbers(line, numbers, 3))
        return false;
    thread->ran = (double)numbers[0] / 1e9;
    thread->waited = (double)numbers[1] / 1e9;
    thread->turns = numbers[2];
    return true;
}

void snug_sample_note_process(struct snug_sample *sample, const struct snug_stat *process)
{
    const char *const name = process->name.text;

    sample->has_stopped |= process->state == 'T' || process->state == 't';
    sample->has_srun |= strcmp(name, "srun") == 0;
    sample->has_mpirun |= strncmp(name, "mpirun", 6) == 0 || strncmp(name, "mpiexec", 7) == 0 ||
                          strcmp(name, "orterun") == 0 || strcmp(name, "prterun") == 0 ||
                          snug_is_mpi_launcher(name);
}

static int by_id(const void *first, const void *second)
{
    const struct snug_thread_sample *const a = first;
    const struct snug_thread_sample *const b = second;

    return (a->id > b->id) - (a->id < b->id);
}

void snug_sample_finish(struct snug_sample *sample)
{
    uint32_t kept = 0;

    qsort(sample->threads, sample->count, sizeof(*sample->threads), by_id);
    for (uint32_t i = 0; i < sample->count; i++) {
        if (!kept || sample->threads[kept - 1].id != sample->threads[i].id)
            sample->threads[kept++] = sample->threads[i];
    }
    sample->count = kept;
}

const struct snug_thread_sample *snug_sample_find(const struct snug_sample *sample, uint32_t id)
{
    const struct snug_thread_sample key = {.id = id};

    return bsearch(&key, sample->threads, sample->count, sizeof(key), by_id);
}
