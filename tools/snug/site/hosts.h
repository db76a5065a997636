/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Expanding Slurm's host lists, and finding a name among many. */
#ifndef SNUG_HOSTS_H
#define SNUG_HOSTS_H

#include <stddef.h>

#include "common/error.h"

struct hosts {
    char **names;
    size_t count;
};

/* `*hosts` is empty on failure, and for a list that is NULL or empty. */
bool hosts_expand(const char *list, struct hosts *hosts, struct snug_error *error);
void hosts_release(struct hosts *hosts);

/* An index of the `count` items of `size` bytes at `items`, each of which begins with its name. */
struct name_index {
    char *const **entries;
    size_t count;
};

struct name_index name_index_create(const void *items, size_t count, size_t size);
void name_index_release(struct name_index *index);

/* The item of that name in any letter case, or NULL. */
const void *name_index_find(const struct name_index *index, const char *name);

#endif
