/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/command.h"

#include <stdarg.h>
#include <stdio.h>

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

enum exit_code print_json(json_t *document)
{
    if (!document)
        return command_failed("out of memory");
    json_dumpf(document, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(document);
    return EXIT_DONE;
}
