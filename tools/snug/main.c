/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The `snug` command: finds the subcommand and runs it. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"
#include "snug_config.h"
#include "tools/snug/bind.h"
#include "tools/snug/check/check.h"
#include "tools/snug/command.h"
#include "tools/snug/hostfile.h"
#include "tools/snug/layout/layout.h"
#include "tools/snug/metrics.h"
#include "tools/snug/replay/replay.h"
#include "tools/snug/report/report.h"
#include "tools/snug/resume/resume.h"
#include "tools/snug/status.h"
#include "tools/snug/tune/tune.h"
#include "tools/snug/why/why.h"

static const struct command *const commands[] = {
    &layout_command,  &bind_command,   &hostfile_command, &check_command,
    &why_command,     &status_command, &resume_command,   &report_command,
    &metrics_command, &replay_command, &tune_command,     NULL,
};

static void print_usage(FILE *stream)
{
    fputs("Usage: snug COMMAND [OPTION]...\n\nCommands:\n", stream);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(stream, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs("\n`snug COMMAND --help` describes one. `snug --version` prints the version.\n", stream);
}

static enum exit_code dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_usage(stdout);
        return EXIT_DONE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts(PACKAGE_STRING);
        return EXIT_DONE;
    }
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp(argv[1], (*command)->name) == 0) {
            static char full_name[32];

            snprintf(full_name, sizeof(full_name), "snug %s", (*command)->name);
            argv[1] = full_name;
            return (*command)->run(argc - 1, argv + 1);
        }
    }
    return command_misused("there is no command %s; see `snug --help`", snug_quote(argv[1]).text);
}

int main(int argc, char **argv)
{
    const enum exit_code code = dispatch(argc, argv);

    if (fflush(stdout) != 0 || ferror(stdout))
        return command_failed("cannot write the output: %s", strerror(errno));
    return code;
}
