/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/report/logs.h"

#include <glob.h>
#include <limits.h>
#include <string.h>

#include "common/array.h"
#include "common/text.h"
#include "tools/snug/lines.h"
#include "tools/snug/site/slurm_conf.h"

/* NOLINTNEXTLINE(readability-non-const-parameter): it is a line_reader. */
static bool take_line(void *context, char *line, size_t number, struct snug_error *error)
{
    (void)number;
    (void)error;
    snug_totals_add(context, line);
    return true;
}

/* A file that is named twice, as by a wildcard and by --rotated, counts once. */
static bool read_once(struct logs *logs, const char *path, struct snug_error *error)
{
    struct stat status = {0};

    stat(path, &status);
    for (size_t i = 0; status.st_ino && i < logs->count; i++) {
        if (logs->items[i].st_dev == status.st_dev && logs->items[i].st_ino == status.st_ino)
            return true;
    }
    SNUG_APPEND(*logs, status);
    return read_lines(path, take_line, logs->totals, error);
}

static bool read_rotated(struct logs *logs, const char *path, struct snug_error *error)
{
    char pattern[2 * PATH_MAX];
    struct snug_text text = snug_text_over(pattern, sizeof(pattern));
    glob_t found = {0};
    bool is_read = true;

    for (const char *cursor = path; *cursor; cursor++)
        snug_text_add(&text, "%s%c", strchr("*?[\\", *cursor) ? "\\" : "", *cursor);
    snug_text_add(&text, "[._-][0-9]*");
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; is_read && i < found.gl_pathc; i++)
        is_read = read_once(logs, found.gl_pathv[i], error);
    globfree(&found);
    return is_read;
}

bool read_log(struct logs *logs, const char *path, bool with_rotations, struct snug_error *error)
{
    return read_once(logs, path, error) && (!with_rotations || read_rotated(logs, path, error));
}

char *find_controllers_log(struct snug_error *error)
{
    const char *const path = slurm_conf_find();
    struct slurm_conf conf;
    char *found = NULL;

    if (!path) {
        snug_fail(error, "there is no slurm.conf here, so name slurmctld's log");
        return NULL;
    }
    if (slurm_conf_read(path, &conf, error)) {
        const char *const log = slurm_conf_get(&conf, "SlurmctldLogFile").value;

        if (*log)
            found = snug_duplicate(log);
        else
            snug_fail(error, "slurm.conf has no SlurmctldLogFile, so pipe in "
                             "`journalctl -o short-iso -u slurmctld`, and give -");
    }
    slurm_conf_release(&conf);
    return found;
}

bool read_controllers_log(struct logs *logs, struct snug_error *error)
{
    char *const path = find_controllers_log(error);
    const bool is_read = path && read_log(logs, path, true, error);

    free(path);
    return is_read;
}
