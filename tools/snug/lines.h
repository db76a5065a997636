/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a text file line by line: plain or gzipped, with any line ends and a byte-order mark. */
#ifndef SNUG_LINES_H
#define SNUG_LINES_H

#include <stddef.h>

#include "common/error.h"

enum { LONGEST_LINE = 1 << 20 };

/* May edit `line`, which has no ending. Failing stops the reading. */
typedef bool line_reader(void *context, char *line, size_t number, struct snug_error *error);

/* "-" is standard input. An error reads "PATH:LINE: cause" or "PATH: cause". */
bool read_lines(const char *path, line_reader *take, void *context, struct snug_error *error);

/* The same for what a constant shell command prints. `slurm_conf` may be NULL for Slurm's own. */
bool read_slurm_command(const char *command, const char *slurm_conf, line_reader *take,
                        void *context, struct snug_error *error);

#endif
