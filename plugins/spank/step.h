/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A step on this host. slurmstepd prepares it once, as root, and changes nothing; each task
 * inherits the result through the fork and carries out its part as the user.
 */
#ifndef SNUG_SPANK_STEP_H
#define SNUG_SPANK_STEP_H

#include <slurm/spank.h>
#include <stdbool.h>

#include "common/bind/binding.h"
#include "plugins/spank/gpu_barrier.h"
#include "plugins/spank/host_file.h"

struct step {
    bool is_prepared;
    bool is_batch;
    char name[48]; /* "JobId=12 StepId=0" */
    struct snug_step info;
    struct snug_binding binding;
    struct snug_error refusal; /* why the tasks must not start, or empty */
    bool is_confined;
    struct gpu_barrier *gpu_barrier; /* NULL unless the tasks are placed by their GPUs */
    struct host_file host_file;
    struct step_file topology_file; /* unnamed where mpirun needs none */
};

/* `step` starts as all zero. Nothing here fails the hook: Slurm could drain the node for that. */
void prepare_step(spank_t spank, struct step *step);
void finish_step(struct step *step);

#endif
