/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/site/hosts.h"

#include <slurm/slurm.h>
#include <string.h>
#include <strings.h>

#include "common/array.h"
#include "common/names.h"
#include "common/text.h"
#include "tools/snug/site/conf_records.h"

bool hosts_expand(const char *list, struct hosts *hosts, struct snug_error *error)
{
    *hosts = (struct hosts){0};
    if (!list || !*list)
        return true;
    if (!snug_hosts_check(list, error))
        return false;
    /* Counted first, because libslurm would expand n[1-9999]x[1-9999]y[1-9999] before it answers.
     */
    if (!snug_hosts_within(list, SITE_MOST_NODES))
        return snug_fail(error, "%s is more than the limit of %d nodes", snug_quote(list).text,
                         SITE_MOST_NODES);

    /* Its type is a pointer in some releases and a struct in others. */
    void *const expanded = slurm_hostlist_create(list);

    if (!expanded)
        return snug_fail(error, "Slurm cannot expand the host list %s", snug_quote(list).text);
    for (char *name; (name = slurm_hostlist_shift(expanded));) {
        hosts->names = snug_grow(hosts->names, hosts->count, sizeof(*hosts->names));
        hosts->names[hosts->count++] = name;
    }
    slurm_hostlist_destroy(expanded);
    return true;
}

void hosts_release(struct hosts *hosts)
{
    for (size_t i = 0; i < hosts->count; i++)
        free(hosts->names[i]);
    free(hosts->names);
    *hosts = (struct hosts){0};
}

static int by_name(const void *first, const void *second)
{
    return strcasecmp(**(char *const *const *)first, **(char *const *const *)second);
}

struct name_index name_index_create(const void *items, size_t count, size_t size)
{
    struct name_index index = {snug_allocate(count, sizeof(*index.entries)), 0};

    for (size_t i = 0; i < count; i++) {
        char *const *const name = (const void *)((const char *)items + i * size);

        if (*name)
            index.entries[index.count++] = name;
    }
    qsort(index.entries, index.count, sizeof(*index.entries), by_name);
    return index;
}

void name_index_release(struct name_index *index)
{
    free(index->entries);
}

const void *name_index_find(const struct name_index *index, const char *name)
{
    const char *const *const key = &name;
    char *const *const *const found =
        bsearch(&key, index->entries, index->count, sizeof(*index->entries), by_name);

    return found ? *found : NULL;
}
