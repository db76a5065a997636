/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a text file line by line: plain or gzipped, with any line ends and a byte-order mark. */
#ifndef SNUG_LINES_H
#define SNUG_LINES_H

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

enum { LONGEST_LINE = 1 << 20 };

/* May edit `line`, which has no ending. Failing stops the reading. */
typedef bool line_reader(void *context, char *line, size_t number, struct snug_error *error);

/* "-" is standard input. An error reads "PATH:LINE: cause" or "PATH: cause". */
bool read_lines(const char *path, line_reader *take, void *context, struct snug_error *error);

/* Whether a line that is past the limit, and goes on so, may be taken in parts with one number. */
typedef bool part_test(const void *context, const char *part);

bool read_long_lines(const char *path, line_reader *take, part_test *takes_parts, void *context,
                     struct snug_error *error);

/* The start of a line. */
struct line_position {
    uint64_t offset;
    uint64_t lines; /* before it */
};

/*
 * Reads an open, plain file from `*position`, and moves that past each line that is taken. A last
 * line without its end is not, since the rest may yet be written. An error has only the cause.
 */
bool read_ended_lines(int file, struct line_position *position, line_reader *take, void *context,
                      struct snug_error *error);

/* As read_lines(), for a constant shell command's output. `slurm_conf` is NULL for Slurm's own. */
bool read_slurm_command(const char *command, const char *slurm_conf, line_reader *take,
                        void *context, struct snug_error *error);

#endif
