/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/signal_log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "common/array.h"
#include "common/conf/store.h"
#include "common/text.h"
#include "common/value.h"
#include "plugins/compat/controller.h"

#define FIRST_LINE "v=1\n"

enum { LONGEST_LINE = sizeof("4294967295\n") };

struct path {
    char text[PATH_MAX];
};

static struct path locate(void)
{
    struct path path;

    snprintf(path.text, sizeof(path.text), "%s/snug.signalled", slurm_conf.state_save_location);
    return path;
}

bool signal_log_read(struct job_ids *ids)
{
    FILE *const file = fopen(locate().text, "re");
    char line[LONGEST_LINE];
    bool is_whole = file && fgets(line, sizeof(line), file) && strcmp(line, FIRST_LINE) == 0;
    struct snug_error ignored;
    uint32_t id;

    *ids = (struct job_ids){0};
    while (is_whole && fgets(line, sizeof(line), file)) {
        char *const end = strchr(line, '\n');

        if (end)
            *end = '\0';
        is_whole = end && snug_parse_count(line, 1, UINT32_MAX - 1, &id, &ignored);
        if (is_whole)
            SNUG_APPEND(*ids, id);
    }
    is_whole = is_whole && !ferror(file);
    if (file)
        fclose(file);
    return is_whole;
}

/* Free its data. */
static struct snug_text lines_of(const char *first_line, struct job_ids ids)
{
    const size_t size = (ids.count + 1) * LONGEST_LINE;
    struct snug_text text = snug_text_over(snug_allocate(size, 1), size);

    snug_text_add(&text, "%s", first_line);
    for (size_t i = 0; i < ids.count; i++)
        snug_text_add(&text, "%u\n", ids.items[i]);
    return text;
}

static void give_up(const char *cause)
{
    if (unlink(locate().text) != 0 && errno != ENOENT)
        error("snug: cannot write or remove %s: %s. If the controller is killed now, a job may be "
              "left stopped",
              locate().text, cause);
}

void signal_log_append(struct job_ids ids)
{
    const struct snug_text text = lines_of("", ids);
    const int file = open(locate().text, O_WRONLY | O_APPEND | O_DSYNC | O_CLOEXEC | O_NONBLOCK);

    errno = file < 0 ? errno : ENOSPC; /* a short write sets none */
    if (file < 0 || TEMP_FAILURE_RETRY(write(file, text.data, text.length)) != (ssize_t)text.length)
        give_up(strerror(errno));
    if (file >= 0)
        close(file);
    free(text.data);
}

void signal_log_replace(struct job_ids ids)
{
    const struct snug_text text = lines_of(FIRST_LINE, ids);
    struct snug_error ignored;

    /* On failure the old file stays, which only lists more jobs than it need. */
    snug_replace_file(locate().text, text.data, text.length, &ignored);
    free(text.data);
}
