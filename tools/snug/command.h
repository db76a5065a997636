/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the subcommands of `snug` share: exit codes, flags, error messages and JSON output. */
#ifndef SNUG_COMMAND_H
#define SNUG_COMMAND_H

#include <jansson.h>
#include <stdbool.h>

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

/* An option without a value. */
struct flag {
    const char *name;
    bool *is_given;
};

/*
 * Reads --help and `flags`, which end with one that has no name, and leaves `optind` at the other
 * arguments. False means that the command is over, with `*code`.
 */
bool command_read_flags(int argc, char **argv, const char *help, const struct flag *flags,
                        enum exit_code *code);

/* Prints and releases `document`. NULL means that building it ran out of memory. */
enum exit_code print_json(json_t *document);

#endif
