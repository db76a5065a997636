/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/lines.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "common/array.h"
#include "tools/snug/output.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { BLOCK_SIZE = 1 << 16 };

enum ending { LINE_END, FILE_END, TOO_LONG };

struct reader {
    gzFile stream; /* NULL to read `file`, which is not gzipped */
    int file;
    int file_error;
    part_test *takes_parts;        /* or NULL */
    struct line_position position; /* of the next line */
    uint64_t bytes_read;           /* up to the end of the block */
    const char *next;              /* in the block, like `end` */
    const char *end;
    char block[BLOCK_SIZE + 1];
    char line[LONGEST_LINE + 1];
};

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

/* Reads the next block if this one is used up. False at the file's end, and after an error. */
static bool has_bytes(struct reader *reader)
{
    if (reader->next != reader->end)
        return true;

    const ssize_t size =
        reader->stream ? gzread(reader->stream, reader->block, BLOCK_SIZE)
                       : pread(reader->file, reader->block, BLOCK_SIZE, (off_t)reader->bytes_read);

    if (size < 0 && !reader->file_error)
        reader->file_error = errno;
    if (size <= 0)
        return false;
    reader->block[size] = '\0';
    reader->next = reader->block;
    reader->end = reader->block + size;
    reader->bytes_read += (uint64_t)size;
    return true;
}

/* Drops zero bytes: a crash, or logrotate's copytruncate, leaves a run of them before a line. */
static enum ending next_line(struct reader *reader, bool *has_inner_zero)
{
    size_t length = 0;

    *reader->line = '\0';
    while (has_bytes(reader)) {
        const size_t plain = strcspn(reader->next, "\r\n");

        if (plain > LONGEST_LINE - length)
            return TOO_LONG;
        memcpy(reader->line + length, reader->next, plain);
        length += plain;
        reader->line[length] = '\0';
        for (reader->next += plain; reader->next != reader->end && !*reader->next; reader->next++)
            *has_inner_zero |= length > 0;
        if (*reader->next == '\r' || *reader->next == '\n') {
            if (*reader->next++ == '\r' && has_bytes(reader) && *reader->next == '\n')
                reader->next++;
            return LINE_END;
        }
    }
    return FILE_END;
}

static bool check_end(const struct reader *reader, struct snug_error *error)
{
    int code = reader->file_error ? Z_ERRNO : Z_OK;

    if (reader->stream)
        gzerror(reader->stream, &code);
    if (code == Z_ERRNO)
        return snug_fail(error, "%s", strerror(reader->file_error));
    return code == Z_OK || snug_fail(error, "the gzipped data is %s",
                                     code == Z_BUF_ERROR ? "cut short" : "damaged");
}

static bool take_lines(struct reader *reader, bool takes_unended, line_reader *take, void *context,
                       struct snug_error *error)
{
    for (enum ending ending = LINE_END; ending != FILE_END;) {
        const size_t number = reader->position.lines + 1;
        const bool is_start = number == 1 && ending == LINE_END;
        bool has_inner_zero = false;

        ending = next_line(reader, &has_inner_zero);
        if ((ending == FILE_END && !check_end(reader, error)) ||
            (is_start && !check_encoding(reader->line, error)))
            return false;
        if (is_start && has_inner_zero)
            return snug_fail(error, "a zero byte, as in UTF-16; save the file as UTF-8");
        if (ending == FILE_END && !takes_unended)
            break;

        /* Not only the first line can have a mark, since files may have been concatenated. */
        const bool is_marked = strncmp(reader->line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;
        char *const line = reader->line + (is_marked ? strlen(BYTE_ORDER_MARK) : 0);

        if (ending == TOO_LONG && !(reader->takes_parts && reader->takes_parts(context, line)))
            return snug_fail(error, "the line is longer than the limit of %d bytes", LONGEST_LINE);
        if (!take(context, line, number, error))
            return false;
        if (ending != TOO_LONG)
            reader->position = (struct line_position){
                reader->bytes_read - (uint64_t)(reader->end - reader->next), number};
    }
    return true;
}

static struct reader *reader_create(gzFile stream, int file, struct line_position start)
{
    struct reader *const reader = snug_allocate(1, sizeof(*reader));

    reader->stream = stream;
    reader->file = file;
    reader->position = start;
    reader->bytes_read = start.offset;
    reader->next = reader->end = reader->block;
    return reader;
}

bool read_lines(const char *path, line_reader *take, void *context, struct snug_error *error)
{
    return read_long_lines(path, take, NULL, context, error);
}

bool read_long_lines(const char *path, line_reader *take, part_test *takes_parts, void *context,
                     struct snug_error *error)
{
    gzFile stream = strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rb");

    if (!stream)
        return snug_fail(error, "%s: %s", shown(path).text, strerror(errno));

    struct reader *const reader = reader_create(stream, -1, (struct line_position){0});

    reader->takes_parts = takes_parts;

    const bool is_read = take_lines(reader, true, take, context, error);
    const size_t number = reader->position.lines + 1;

    free(reader);
    gzclose(stream);
    return is_read || snug_fail_within(error, "%s:%zu", shown(path).text, number);
}

bool read_ended_lines(int file, struct line_position *position, line_reader *take, void *context,
                      struct snug_error *error)
{
    struct reader *const reader = reader_create(NULL, file, *position);
    const bool is_read = take_lines(reader, false, take, context, error);

    *position = reader->position;
    free(reader);
    return is_read;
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
