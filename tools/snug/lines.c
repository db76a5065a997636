/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/lines.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "tools/snug/output.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool check_encoding(const char *start, struct snug_error *error)
{
    static const char *const foreign[][2] = {
        {"\xff\xfe", "UTF-16; save it as UTF-8"},
        {"\xfe\xff", "UTF-16; save it as UTF-8"},
        {"\xfd\x37zXZ", "compressed with xz; pipe it through xzcat, and give - as its name"},
        {"BZh", "compressed with bzip2; pipe it through bzcat, and give - as its name"},
        {"\x28\xb5\x2f\xfd",
         "compressed with zstd; pipe it through zstdcat, and give - as its name"},
        {"PK\x03\x04", "a zip archive or a workbook; save it as text"},
    };

    for (size_t i = 0; i < sizeof(foreign) / sizeof(foreign[0]); i++) {
        if (strncmp(start, foreign[i][0], strlen(foreign[i][0])) == 0)
            return snug_fail(error, "this file is %s", foreign[i][1]);
    }
    return true;
}

/* Returns the byte that ended the line: a line end, -1 for the file's, or any other past the limit.
 */
static int next_line(gzFile file, char *line, size_t *zeros)
{
    size_t length = 0;
    int byte;

    while ((byte = gzgetc(file)) != -1 && byte != '\n' && byte != '\r' && length < LONGEST_LINE) {
        /* A crash, or logrotate's copytruncate, leaves a run of zeros before the next line. */
        if (byte)
            line[length++] = (char)byte;
        else
            *zeros += length > 0;
    }
    line[length] = '\0';
    if (byte == '\r') {
        const int next = gzgetc(file);

        if (next != '\n' && next != -1)
            gzungetc(next, file);
    }
    return byte;
}

static bool check_stream(gzFile file, struct snug_error *error)
{
    int code;

    gzerror(file, &code);
    if (code == Z_ERRNO)
        return snug_fail(error, "%s", strerror(errno));
    return code == Z_OK || snug_fail(error, "the gzipped data is %s",
                                     code == Z_BUF_ERROR ? "cut short" : "damaged");
}

static bool read_stream(gzFile file, char *line, size_t *number, line_reader *take, void *context,
                        struct snug_error *error)
{
    for (int ending = 0; ending != -1;) {
        size_t zeros = 0;

        ending = next_line(file, line, &zeros);
        ++*number;
        if ((ending == -1 && !check_stream(file, error)) ||
            (*number == 1 && !check_encoding(line, error)))
            return false;
        if (*number == 1 && zeros)
            return snug_fail(error, "a zero byte, as in UTF-16; save the file as UTF-8");
        if (ending != -1 && ending != '\n' && ending != '\r')
            return snug_fail(error, "the line is longer than the limit of %d bytes", LONGEST_LINE);

        /* Files that were joined each bring their own mark. */
        const bool is_marked = strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;

        if (!take(context, line + (is_marked ? strlen(BYTE_ORDER_MARK) : 0), *number, error))
            return false;
    }
    return true;
}

bool read_lines(const char *path, line_reader *take, void *context, struct snug_error *error)
{
    gzFile file = strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rb");
    size_t number = 0;

    if (!file)
        return snug_fail(error, "%s: %s", shown(path).text, strerror(errno));

    char *const line = malloc(LONGEST_LINE + 1);
    const bool is_read = line ? read_stream(file, line, &number, take, context, error)
                              : snug_fail(error, "out of memory");

    free(line);
    gzclose(file);
    return is_read || snug_fail_within(error, "%s:%zu", shown(path).text, number);
}

bool read_slurm_command(const char *command, const char *slurm_conf, line_reader *take,
                        void *context, struct snug_error *error)
{
    const int name_length = (int)strcspn(command, " ");
    char path[32];

    if (slurm_conf)
        setenv("SLURM_CONF", slurm_conf, 1);
    unsetenv("SLURM_TIME_FORMAT");

    /* NOLINTNEXTLINE(cert-env33-c): the command is a constant. */
    FILE *const output = popen(command, "r");

    if (!output)
        return snug_fail(error, "%.*s cannot be started", name_length, command);
    snprintf(path, sizeof(path), "/dev/fd/%d", fileno(output));

    const bool is_read = read_lines(path, take, context, error);

    return (pclose(output) == 0 || !is_read ||
            snug_fail(error, "%.*s gives no answer", name_length, command)) &&
           is_read;
}
