/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/conf/store.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/array.h"

struct contents {
    char *bytes;
    size_t length;
};

void snug_conf_locate(const char *default_slurm_conf, char *path, size_t size)
{
    const char *const from_environment = getenv("SLURM_CONF");
    const char *const slurm_conf = from_environment ? from_environment : default_slurm_conf;
    const char *const slash = strrchr(slurm_conf, '/');

    snprintf(path, size, "%.*ssnug.conf", slash ? (int)(slash - slurm_conf + 1) : 0, slurm_conf);
}

/* Reads one byte past the limit at most, which the parser then refuses. */
static bool read_file(const char *path, struct contents *contents, struct snug_error *error)
{
    /* Without O_NONBLOCK, a FIFO in the file's place would hang the controller. */
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    ssize_t got = 1;

    *contents = (struct contents){0};
    if (file < 0)
        return snug_fail(error, "%s: %s", path, strerror(errno));
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(file);
        return snug_fail(error, "%s: not a regular file", path);
    }
    contents->bytes = snug_allocate(SNUG_CONF_MOST_BYTES + 1, 1);
    while (got > 0) {
        got = TEMP_FAILURE_RETRY(read(file, contents->bytes + contents->length,
                                      SNUG_CONF_MOST_BYTES + 1 - contents->length));
        contents->length += got > 0 ? (size_t)got : 0;
    }
    if (got != 0)
        snug_fail(error, "%s: %s", path, strerror(errno));
    close(file);
    return got == 0;
}

struct snug_conf *snug_conf_read(const char *path, struct snug_error *error)
{
    struct contents contents;
    struct snug_conf *const conf =
        read_file(path, &contents, error)
            ? snug_conf_parse(contents.bytes, contents.length, path, error)
            : NULL;

    free(contents.bytes);
    return conf;
}

static bool file_holds(const char *path, const char *bytes, size_t length)
{
    struct contents contents;
    struct snug_error ignored;
    const bool same = read_file(path, &contents, &ignored) && contents.length == length &&
                      (length == 0 || memcmp(contents.bytes, bytes, length) == 0);

    free(contents.bytes);
    return same;
}

bool snug_replace_file(const char *path, const char *bytes, size_t length, struct snug_error *error)
{
    char draft[PATH_MAX];

    snprintf(draft, sizeof(draft), "%s.XXXXXX", path);

    const int file = mkostemp(draft, O_CLOEXEC);

    if (file < 0)
        return snug_fail(error, "%s: %s", path, strerror(errno));
    errno = ENOSPC; /* a short write sets none */

    const bool is_replaced = TEMP_FAILURE_RETRY(write(file, bytes, length)) == (ssize_t)length &&
                             fsync(file) == 0 && rename(draft, path) == 0;

    if (!is_replaced) {
        snug_fail(error, "%s: %s", path, strerror(errno));
        unlink(draft);
    }
    close(file);
    return is_replaced;
}

static struct snug_conf *checked(struct snug_conf *conf, snug_conf_check *check, const char *path,
                                 struct snug_error *error)
{
    if (!conf || !check || check(conf, error))
        return conf;
    snug_fail_within(error, "%s", path);
    snug_conf_free(conf);
    return NULL;
}

struct snug_conf_loaded snug_conf_load(const char *path, const char *copy_path,
                                       snug_conf_check *check)
{
    struct snug_conf_loaded loaded = {0};
    struct contents contents = {0};
    struct stat status;
    /* A dangling link is a fault, not an absent file. */
    const bool is_absent = lstat(path, &status) != 0 && errno == ENOENT;

    if (is_absent || read_file(path, &contents, &loaded.fault)) {
        const char *const bytes = contents.bytes ? contents.bytes : "";

        loaded.conf = checked(snug_conf_parse(bytes, contents.length, path, &loaded.fault), check,
                              path, &loaded.fault);
        loaded.is_new = loaded.conf && !file_holds(copy_path, bytes, contents.length);
        if (loaded.is_new)
            snug_replace_file(copy_path, bytes, contents.length, &loaded.copy_fault);
    }
    free(contents.bytes);
    if (loaded.conf) {
        loaded.origin = is_absent ? SNUG_CONF_FROM_DEFAULTS : SNUG_CONF_FROM_FILE;
    } else {
        struct snug_error ignored;

        loaded.conf = checked(snug_conf_read(copy_path, &ignored), check, copy_path, &ignored);
        loaded.origin = loaded.conf ? SNUG_CONF_FROM_LAST_GOOD : SNUG_CONF_FROM_NOWHERE;
    }
    return loaded;
}
