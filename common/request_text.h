/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Estimates from the texts of a submission, which Slurm has not yet parsed or checked. */
#ifndef SNUG_REQUEST_TEXT_H
#define SNUG_REQUEST_TEXT_H

#include <stdbool.h>
#include <stdint.h>

#define SNUG_LONGEST_CONSTRAINT 127

/* The count in "gres:gpu:a100:2" or "gres/gpu=2", of all types. 0 without GPUs, and for NULL. */
uint64_t snug_gpus_in(const char *tres);

/*
 * Whether a node's comma-separated features meet a --constraint. Either may be NULL. A constraint
 * that has brackets, or is longer than the limit, is taken to allow every node.
 */
bool snug_meets_constraint(const char *features, const char *constraint);

#endif
