/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Replays parts of a history under several policies at once, on all cores. */
#ifndef SNUG_TUNE_TRIALS_H
#define SNUG_TUNE_TRIALS_H

#include "tools/snug/replay/figures.h"

/* The history is cut into parts, which serve the search and the check in turn. */
enum { PARTS = 8, MOST_RUNS = 4, MOST_SAMPLES = PARTS / 2 * MOST_RUNS };

enum half { SEARCH_HALF, CHECK_HALF, HALVES };

struct sample {
    double nodes; /* against the fewest */
    double wait;
    double utilisation;
    double awake; /* node-hours, scaled to all parts of a half; NAN unless nodes power down */
};

struct trial {
    const struct snug_conf *conf; /* NULL for plain Slurm */
    uint32_t runs;
    struct sample samples[MOST_SAMPLES]; /* by run, and then by part */
};

struct bench {
    struct scenario *scenario;
    size_t jobs_of_part[HALVES]; /* its first so many */
    uint32_t runs;               /* of each part, that a trial can afford */
    size_t replays_done;
    size_t replays_planned;
    bool shows_progress;
};

/* Sizes the parts, so that the time for so many trials does not grow with the history. */
struct bench bench_for(struct scenario *scenario, size_t trials, bool shows_progress);

static inline uint32_t samples_of(const struct trial *trial)
{
    return PARTS / 2 * trial->runs;
}

bool run_trials(struct bench *bench, enum half half, uint32_t runs, struct trial *trials,
                size_t count, struct snug_error *error);

/* Takes the progress bar away. */
void bench_close(const struct bench *bench);

#endif
