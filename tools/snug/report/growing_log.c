/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/report/growing_log.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "common/minmax.h"
#include "tools/snug/output.h"
#include "tools/snug/report/log_cache.h"

enum { SAMPLE_SIZE = 1 << 16, MOST_TRIES = 3 };

/* No CRC-32 has this value. */
static const uint64_t TOO_SHORT = UINT64_MAX;

/* NOLINTNEXTLINE(readability-non-const-parameter): it is a line_reader. */
static bool take_line(void *context, char *line, size_t number, struct snug_error *error)
{
    struct log_count *const count = context;

    (void)number;
    (void)error;
    count->lines_read += *line != '\0';
    if (strstr(line, "snug: "))
        snug_totals_add(&count->totals, line);
    return true;
}

/*
 * Of the start and the end of the file's first `length` bytes. Every line has its time, so both
 * differ once the file has been truncated and has grown again, or its inode is another file's.
 */
static uint64_t checksum_of(int file, uint64_t length)
{
    const size_t size = snug_min64(length, SAMPLE_SIZE);
    const uint64_t starts[] = {0, length - size};
    Bytef sample[SAMPLE_SIZE];
    uLong checksum = 0;

    for (size_t i = 0; i < sizeof(starts) / sizeof(starts[0]); i++) {
        if (pread(file, sample, size, (off_t)starts[i]) != (ssize_t)size)
            return TOO_SHORT;
        checksum = crc32(checksum, sample, (uInt)size);
    }
    return checksum;
}

/* Where `*totals` end, which is the file's start unless the cache fits the file. */
static struct line_position load_counted(const char *path, int file, uint64_t inode,
                                         struct snug_totals *totals)
{
    struct log_mark mark;

    if (log_cache_load(path, &mark, totals) && mark.inode == inode &&
        mark.checksum == checksum_of(file, mark.position.offset))
        return mark.position;
    snug_totals_release(totals);
    return (struct line_position){0};
}

static bool count_file(const char *path, int file, struct log_count *count,
                       struct snug_error *error)
{
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        struct stat status;

        if (fstat(file, &status) != 0)
            return snug_fail(error, "%s: %s", shown(path).text, strerror(errno));

        const uint64_t before = checksum_of(file, (uint64_t)status.st_size);
        struct log_mark mark = {.position = load_counted(path, file, status.st_ino, &count->totals),
                                .inode = status.st_ino};

        count->totals.omits_groups = true;

        const bool is_read = read_ended_lines(file, &mark.position, take_line, count, error);

        mark.checksum = checksum_of(file, mark.position.offset);
        /* After a truncation in between, the totals would mix the old contents with the new. */
        if (before == TOO_SHORT || mark.checksum == TOO_SHORT ||
            before != checksum_of(file, (uint64_t)status.st_size)) {
            snug_totals_release(&count->totals);
            continue;
        }

        struct snug_error fault;

        /* Also after a bad line, so that each run does not read its way there again. */
        if (mark.position.offset >= SHORTEST_CACHED_LOG &&
            !log_cache_save(path, &mark, &count->totals, &fault))
            count->cache_fault = fault;
        return is_read || snug_fail_within(error, "%s:%llu", shown(path).text,
                                           (unsigned long long)mark.position.lines + 1);
    }
    return snug_fail(error, "%s: it keeps being truncated, or cannot be read to its end",
                     shown(path).text);
}

/* -1 if it is anything else. A pipe is not even opened, since closing it would end its writer. */
static int open_plain_file(const char *path)
{
    struct stat status;
    char start[2];

    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;

    const int file = open(path, O_RDONLY | O_CLOEXEC);

    if (file < 0 || pread(file, start, sizeof(start), 0) != sizeof(start) ||
        memcmp(start, "\x1f\x8b", sizeof(start)) != 0)
        return file;
    close(file);
    return -1;
}

bool count_growing_log(const char *path, struct log_count *count, struct snug_error *error)
{
    const int file = open_plain_file(path);

    *count = (struct log_count){.totals.omits_groups = true};
    if (file < 0)
        return read_lines(path, take_line, count, error);

    const bool is_read = count_file(path, file, count, error);

    close(file);
    return is_read;
}
