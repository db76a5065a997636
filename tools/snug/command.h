/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the subcommands of `snug` share: exit codes, error messages and JSON output. */
#ifndef SNUG_COMMAND_H
#define SNUG_COMMAND_H

#include <jansson.h>

enum exit_code {
    EXIT_DONE = 0,
    EXIT_FAILED = 1, /* the request was understood, and the answer is no */
    EXIT_USAGE = 2,
};

struct command {
    const char *name;
    const char *summary;
    /* argv[0] is "snug NAME", so that getopt_long's own messages name the subcommand. */
    enum exit_code (*run)(int argc, char **argv);
};

/* Print "snug: ..." on standard error, and return EXIT_FAILED or EXIT_USAGE. */
enum exit_code command_failed(const char *format, ...) __attribute__((format(printf, 1, 2)));
enum exit_code command_misused(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints and releases `document`. NULL means that building it ran out of memory. */
enum exit_code print_json(json_t *document);

#endif
