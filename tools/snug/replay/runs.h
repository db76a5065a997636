/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One job that starts earlier changes all that follow, so one run's waits are partly chance. This
 * repeats a simulation with slightly other submit times.
 */
#ifndef SNUG_REPLAY_RUNS_H
#define SNUG_REPLAY_RUNS_H

#include "tools/snug/replay/figures.h"

/* Writes the jobs' records with later submit times, in the same order. They may be the jobs' own.
 */
void delay_submissions(const struct scenario *scenario, uint32_t run,
                       struct snug_trace_job *records);

/* The first run is of the trace as it is. Each policy gets the same runs. */
void simulate_runs(const struct scenario *scenario, enum policy policy, uint32_t runs,
                   void (*progress)(enum policy policy, double share), struct result *result);

#endif
