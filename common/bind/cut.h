/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cutting a row of cores into one run for each task, along the hardware's own boundaries. */
#ifndef SNUG_BIND_CUT_H
#define SNUG_BIND_CUT_H

#include <stdbool.h>
#include <stdint.h>

/* What lies between a place in the row and the one before it. */
struct snug_seam {
    int depth;     /* of the smallest part that holds both: the lower, the farther apart */
    bool is_major; /* worth shrinking a task to its least */
};

/*
 * Task t gets the places from starts[t] to just before starts[t + 1], and at least `least` of
 * them. For the sake of a minor seam it loses at most a quarter of what its neighbours would
 * share evenly. `starts` has room for tasks + 1 numbers, and 1 <= tasks * least <= places.
 */
void snug_cut_row(const struct snug_seam *seams, uint32_t places, uint32_t tasks, uint32_t least,
                  uint32_t *starts);

/* Task t's run when `places` are dealt evenly. With too few places, tasks share them. */
struct snug_run {
    uint32_t first;
    uint32_t end;
};
struct snug_run snug_even_run(uint32_t places, uint32_t tasks, uint32_t task);

#endif
