/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Parts: the arguments of `snug`, one a line; slurm.conf; snug.conf; and files named a and b, which
 * are also a job's SystemComment and its array tasks. Whatever happens, the command says so, in
 * text that cannot steer a terminal.
 */
#include "test/fuzz/commands.h"

#include <dirent.h>
#include <getopt.h>

#include "test/fuzz/fuzz.h"
#include "tools/snug/command.h"

enum { MOST_ARGUMENTS = 16 };

struct printed {
    char *text;
    size_t size;
};

/* An earlier input may have left a page. */
static void empty_folder(void)
{
    DIR *const folder = opendir(".");

    require(folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_type != DT_DIR)
            remove(entry->d_name);
    }
    closedir(folder);
}

static void hide_this_host(void)
{
    setenv("SLURM_CONF", "slurm.conf", 1);
    setenv("HWLOC_SYNTHETIC", "pack:2 l3:2 [numa] core:2 pu:2", 1);
    unsetenv("SLURM_JOB_ID");
}

static int run_command(char *lines, struct printed *output, struct printed *errors)
{
    char *arguments[MOST_ARGUMENTS + 1] = {(char *)"snug"};
    FILE *const real_output = stdout;
    FILE *const real_errors = stderr;
    int count = 1;

    while (lines && count < MOST_ARGUMENTS)
        arguments[count++] = strsep(&lines, "\n");
    optind = opterr = 0;
    stdout = open_memstream(&output->text, &output->size);
    stderr = open_memstream(&errors->text, &errors->size);

    const int code = snug_main(count, arguments);

    fclose(stdout);
    fclose(stderr);
    stdout = real_output;
    stderr = real_errors;
    return code;
}

static void require_no_control_bytes(struct printed printed)
{
    for (size_t i = 0; i < printed.size; i++)
        require((unsigned char)printed.text[i] >= ' ' || printed.text[i] == '\n');
}

void fuzz_commands(const struct input *input)
{
    static const char *const files[MOST_PARTS] = {NULL, "slurm.conf", "snug.conf", "a", "b"};
    char *const tasks = input->parts[4];
    struct printed output = {0};
    struct printed errors = {0};

    for (int i = 0; i < MOST_PARTS; i++) {
        if (could_leave_folder(input->parts[i]) || names_many_hosts(input->parts[i]))
            return;
    }
    hide_this_host();
    empty_folder();
    for (int i = 1; i < MOST_PARTS; i++) {
        if (*input->parts[i])
            write_file(files[i], input->parts[i], strlen(input->parts[i]));
    }
    /* libslurm writes that list itself. */
    tasks[strspn(tasks, "0123456789,-:%.")] = '\0';
    answers = (struct answers){input->parts[3], tasks, input->parts[3]};

    const int code = run_command(input->parts[0], &output, &errors);

    require(code == EXIT_DONE || code == EXIT_FAILED || code == EXIT_USAGE);
    require(code == EXIT_DONE || output.size || errors.size);
    require(code != EXIT_USAGE || (errors.size && !output.size));
    /* That is what it says of a text that jansson refuses. */
    require(strcmp(errors.text, "snug: out of memory\n") != 0);
    require_no_control_bytes(output);
    require_no_control_bytes(errors);
    free(output.text);
    free(errors.text);
}
