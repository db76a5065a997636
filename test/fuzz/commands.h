/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What lets the whole `snug` command run inside the fuzzer. */
#ifndef SNUG_TEST_FUZZ_COMMANDS_H
#define SNUG_TEST_FUZZ_COMMANDS_H

/* The command's main(), which Makefile.inc renames. */
int snug_main(int argc, char **argv);

/* Texts that the commands get in place of a controller's answers. */
struct answers {
    char *system_comment;
    char *array_tasks;
    char *slurmctld_parameters;
};

extern struct answers answers;

#endif
