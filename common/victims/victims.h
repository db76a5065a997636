/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Chooses the jobs to displace so that another can start. Lowest rank first: it loses as little
 * core time as it can of the highest rank, then of the next. Then come the least memory and the
 * fewest jobs. No victim is unnecessary. Among up to SNUG_EXACT_CANDIDATES that matter, the choice
 * is the best there is; among more it is the best of a bounded search and of Slurm's own choice. Of
 * two equal choices it prefers the one that gives the preemptor its layout.
 */
#ifndef SNUG_VICTIMS_H
#define SNUG_VICTIMS_H

#include "common/victims/preemption.h"

/* Fills `chosen`, which has a place for each candidate. All are false unless victims are chosen. */
enum snug_verdict snug_choose_victims(const struct snug_preemption *preemption, bool *chosen);

#endif
