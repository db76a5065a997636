/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/tune/trials.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/array.h"
#include "tools/snug/replay/runs.h"
#include "tools/snug/replay/simulate.h"

enum { MOST_JOBS_OF_PART = 20000, RESERVATIONS = 4, BAR_WIDTH = 40 };

/* The time for one job grows with the nodes, from about this many. */
enum { JOBS_REPLAYED = 2000000, NODES_THAT_COST_NOTHING = 1000, FEWEST_JOBS_OF_PART = 500 };

/* The check has few trials, and so can afford longer parts. */
enum { LONGER_IN_CHECK = 3 };

struct bench bench_for(struct scenario *scenario, size_t trials, bool shows_progress)
{
    const size_t in_all = (size_t)JOBS_REPLAYED * NODES_THAT_COST_NOTHING /
                          MAX(scenario->node_count, NODES_THAT_COST_NOTHING);
    const size_t affordable = MAX(in_all / (trials * PARTS / 2), FEWEST_JOBS_OF_PART);
    const size_t whole = MIN(scenario->job_count / PARTS, MOST_JOBS_OF_PART);
    const size_t searched = MIN(whole, affordable);
    const uint32_t runs = (uint32_t)MIN(affordable / searched, MOST_RUNS);

    if (!scenario->has_given_reservations)
        scenario->reservations = RESERVATIONS;
    return (struct bench){.scenario = scenario,
                          .jobs_of_part = {searched, MIN(whole, LONGER_IN_CHECK * searched)},
                          .runs = runs,
                          .replays_planned = trials * PARTS / 2 * runs,
                          .shows_progress = shows_progress};
}

static void add_job(struct scenario *part, struct snug_trace_job *records, struct scenario_job job,
                    int64_t begins)
{
    struct snug_trace_job *const record = &records[part->job_count];
    const int64_t start =
        job.record->submit + (job.record->wait == SNUG_TRACE_UNKNOWN_WAIT ? 0 : job.record->wait);

    if (start + job.record->run <= begins)
        return;
    *record = *job.record;
    record->submit = MAX(record->submit, begins);
    if (start < begins) {
        record->run -= (uint32_t)(begins - start);
        record->limit -= (uint32_t)(begins - start);
    }
    job.record = record;
    part->jobs[part->job_count++] = job;
}

/*
 * A part starts with the jobs that were running or waiting then, or it would find the cluster
 * empty. This is a process of its own, so the scenario is changed and nothing is freed.
 */
static struct sample replay_part(const struct bench *bench, const struct snug_conf *conf,
                                 size_t part, uint32_t run)
{
    struct scenario *const scenario = bench->scenario;
    const struct scenario_job *const all = scenario->jobs;
    const size_t first = scenario->job_count / PARTS * part;
    const size_t end = first + bench->jobs_of_part[part % HALVES];
    struct snug_trace_job *const records = snug_allocate(end, sizeof(*records));
    struct result result = {0};

    scenario->jobs = snug_allocate(end, sizeof(*scenario->jobs));
    scenario->job_count = 0;
    for (size_t i = 0; i < end; i++)
        add_job(scenario, records, all[i], all[first].record->submit);
    if (run)
        delay_submissions(scenario, run, records);
    if (conf)
        scenario_use_conf(scenario, conf);
    simulate(scenario, conf ? POLICY_SNUG : POLICY_SLURM, NULL, hide_progress, &result);

    const double nodes = result.figures[NODES_AGAINST_FEWEST];

    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the process ends. */
    return (struct sample){.nodes = isnan(nodes) ? 1 : nodes,
                           .wait = result.figures[MEAN_WAIT],
                           .utilisation = result.figures[UTILISATION],
                           .awake = result.figures[AWAKE_NODE_HOURS] * PARTS / HALVES};
}

static bool await_replay(struct bench *bench, struct snug_error *error)
{
    int status;

    if (wait(&status) < 0 || status != 0)
        return snug_fail(error, "a replay has failed");
    bench->replays_done++;

    const size_t share =
        100 * MIN(bench->replays_done, bench->replays_planned) / bench->replays_planned;
    char bar[BAR_WIDTH + 1] = "";

    memset(bar, '#', share * BAR_WIDTH / 100);
    if (bench->shows_progress)
        fprintf(stderr, "\r[%-*s] %3zu%% ", BAR_WIDTH, bar, share);
    return true;
}

static int usable_cores(void)
{
    cpu_set_t cpus;

    return sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

bool run_trials(struct bench *bench, enum half half, uint32_t runs, struct trial *trials,
                size_t count, struct snug_error *error)
{
    const size_t each = (size_t)PARTS / 2 * runs;
    const size_t size = count * each * sizeof(struct sample);
    struct sample *const samples =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    bool is_sound = true;
    int running = 0;

    if (samples == MAP_FAILED)
        return snug_fail(error, "out of memory");
    fflush(NULL);
    for (size_t i = 0; is_sound && i < count * each; i++) {
        const pid_t child = fork();

        if (child == 0) {
            samples[i] = replay_part(bench, trials[i / each].conf, i % (PARTS / 2) * 2 + half,
                                     (uint32_t)(i % each / (PARTS / 2)));
            _exit(0);
        }
        is_sound = child > 0 || snug_fail(error, "cannot start a replay: %s", strerror(errno));
        for (running += child > 0; running >= usable_cores(); running--)
            is_sound &= await_replay(bench, error);
    }
    for (; running > 0; running--)
        is_sound &= await_replay(bench, error);
    for (size_t i = 0; i < count; i++) {
        trials[i].runs = runs;
        memcpy(trials[i].samples, &samples[i * each], each * sizeof(*samples));
    }
    munmap(samples, size);
    return is_sound;
}

void bench_close(const struct bench *bench)
{
    if (bench->shows_progress)
        fprintf(stderr, "\r%*s\r", BAR_WIDTH + (int)strlen("[] 100% "), "");
}
