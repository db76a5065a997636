/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The reader under logs, traces and slurm.conf: it loses no byte, whether plain or gzipped. */
#include <zlib.h>

#include "test/fuzz/fuzz.h"
#include "tools/snug/lines.h"

/* NOLINTNEXTLINE(readability-non-const-parameter): it is a line_reader. */
static bool collect(void *stream, char *line, size_t number, struct snug_error *error)
{
    (void)error;
    require(number > 0 && !strpbrk(line, "\r\n"));
    return fprintf(stream, "%s\n", line) > 0;
}

/* The file's lines, each ended by a line feed. NULL if it is refused. */
static char *lines_of(const char *path)
{
    struct snug_error error = {""};
    char *text = NULL;
    size_t size;
    FILE *const stream = open_memstream(&text, &size);
    const bool is_read = outcome(read_lines(path, collect, stream, &error), &error);

    fclose(stream);
    if (is_read)
        return text;
    free(text);
    return NULL;
}

static bool is_dropped(char byte)
{
    return byte == '\0' || strchr("\r\n\xef\xbb\xbf", byte);
}

static void require_same_bytes(const struct input *input, const char *text)
{
    for (size_t i = 0; i < input->size; i++) {
        while (*text && is_dropped(*text))
            text++;
        require(is_dropped(input->bytes[i]) || input->bytes[i] == *text++);
    }
    while (*text)
        require(is_dropped(*text++));
}

static void write_gzipped(const char *path, const struct input *input)
{
    remove(path);

    gzFile file = gzopen(path, "wb1");

    require(file && gzwrite(file, input->bytes, (unsigned)input->size) == (int)input->size);
    require(gzclose(file) == Z_OK);
}

void fuzz_lines(const struct input *input)
{
    write_file("plain", input->bytes, input->size);

    char *const text = lines_of("plain");

    if (input->size < 2 || memcmp(input->bytes, "\x1f\x8b", 2) != 0) {
        write_gzipped("gzipped", input);

        char *const unpacked = lines_of("gzipped");

        require(text ? unpacked && strcmp(text, unpacked) == 0 : !unpacked);
        if (text)
            require_same_bytes(input, text);
        free(unpacked);
    }
    free(text);
}
