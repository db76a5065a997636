/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/command.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/array.h"

__attribute__((format(printf, 1, 0))) static void complain(const char *format, va_list arguments)
{
    fputs("snug: ", stderr);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): both callers have run va_start. */
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

enum exit_code command_failed(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    return EXIT_FAILED;
}

enum exit_code command_misused(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    return EXIT_USAGE;
}

bool command_read_flags(int argc, char **argv, const char *help, const struct flag *flags,
                        enum exit_code *code)
{
    size_t count = 0;
    int option;

    while (flags[count].name)
        count++;

    struct option *const options = snug_allocate(count + 2, sizeof(*options));

    for (size_t i = 0; i < count; i++)
        options[i].name = flags[i].name;
    options[count] = (struct option){.name = "help", .val = 'h'};
    for (int index; (option = getopt_long(argc, argv, "h", options, &index)) == 0;)
        *flags[index].is_given = true;
    free(options);
    if (option == 'h')
        fputs(help, stdout);
    *code = option == '?' ? command_misused("see `%s --help`", argv[0]) : EXIT_DONE;
    return option == -1;
}

enum exit_code print_json(json_t *document)
{
    if (!document)
        return command_failed("out of memory");
    json_dumpf(document, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(document);
    return EXIT_DONE;
}

void snug_out_of_memory(void)
{
    exit(command_failed("out of memory"));
}
