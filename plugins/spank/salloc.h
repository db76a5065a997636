/* SPDX-License-Identifier: GPL-2.0-or-later */
/* salloc's command, which runs where no hook of slurmstepd can reach it. */
#ifndef SNUG_SPANK_SALLOC_H
#define SNUG_SPANK_SALLOC_H

/* In salloc, after its options. Has the command get what a batch script gets, but for binding. */
void prepare_salloc(void);

void finish_salloc(void);

#endif
