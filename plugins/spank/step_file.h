/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A file in /tmp that a step's tasks write as the user, and that slurmstepd or salloc removes. No
 * part of its path is the user's choice, because it may be root who removes it.
 */
#ifndef SNUG_SPANK_STEP_FILE_H
#define SNUG_SPANK_STEP_FILE_H

#include <stdbool.h>
#include <stdio.h>

#include "common/error.h"

struct step_file {
    char path[96]; /* empty until it is named */
};

/* The name is `start` and a random number. */
bool step_file_name(struct step_file *file, const char *start, struct snug_error *error);

/* Has `fill` write the text, unless another task has done so. */
bool step_file_write(const struct step_file *file,
                     bool (*fill)(FILE *stream, const void *context, struct snug_error *error),
                     const void *context, struct snug_error *error);

void step_file_remove(struct step_file *file);

#endif
