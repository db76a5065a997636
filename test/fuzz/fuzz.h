/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the fuzz targets share. One program holds them all, and $SNUG_FUZZ_TARGET picks one. */
#ifndef SNUG_TEST_FUZZ_H
#define SNUG_TEST_FUZZ_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "tools/snug/trace/trace.h"

enum { MOST_PARTS = 5 };

struct input {
    const char *bytes;
    size_t size;
    /*
     * The same, cut at form feeds. Each ends at its first zero byte, and has a block of its own, so
     * that reading past it is found. A target may edit them. Those that are missing are empty.
     */
    char *parts[MOST_PARTS];
};

/* Gives the input to one parser, or to a few that belong together, and checks what comes of it. */
typedef void parser_test(const struct input *input);

parser_test fuzz_commands, fuzz_conf, fuzz_dates, fuzz_environment, fuzz_hwloc_file, fuzz_lines,
    fuzz_log, fuzz_names, fuzz_notes, fuzz_options, fuzz_plugin_file, fuzz_qos_file, fuzz_replay,
    fuzz_slurm_conf, fuzz_trace, fuzz_usage, fuzz_values;

#define require(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
_Noreturn void fail(const char *file, int line, const char *condition);

/* Printable ASCII, and so one line. */
bool is_plain(const char *text);

/* Returns `is_accepted`. A refusal must have a cause that is safe to log. */
bool outcome(bool is_accepted, const struct snug_error *error);

/* Makes `name` a file of these bytes, in the empty folder that the program runs in. */
void write_file(const char *name, const void *bytes, size_t size);

/* Whether the text, plain or gzipped, could name a file in another folder. */
bool could_leave_folder(const char *text);

/* Whether a host list in it is valid, but so long that it takes seconds. */
bool names_many_hosts(const char *text);

/* The finished trace in `text`, or NULL if it is refused. */
struct snug_trace *parse_trace(const char *text, const char *columns, char delimiter);

#endif
