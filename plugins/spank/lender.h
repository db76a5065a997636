/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For a batch job of one node and one GPU: waits for the controller's word that the job is to lend
 * that GPU, and then runs snug-lend. Nothing else of a loan happens inside slurmstepd.
 */
#ifndef SNUG_LENDER_H
#define SNUG_LENDER_H

#include <slurm/spank.h>

/* Once the batch script has been forked. It does nothing for any other step. */
void lender_start(spank_t spank);
void lender_stop(void);

#endif
