/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/job_set.h"

#include <stdlib.h>

void job_set_add_id(struct job_set *set, uint32_t id)
{
    if (set->count == set->capacity) {
        set->capacity = 2 * set->capacity + 16;
        set->ids = xrecalloc(set->ids, set->capacity, sizeof(*set->ids));
    }
    set->ids[set->count++] = id;
}

static int add_component(void *component, void *set)
{
    job_set_add_id(set, ((const job_record_t *)component)->job_id);
    return 0;
}

void job_set_add(struct job_set *set, const job_record_t *job)
{
    if (job->het_job_list)
        list_for_each(job->het_job_list, add_component, set);
    else
        job_set_add_id(set, job->job_id);
}

static int compare_ids(const void *first, const void *second)
{
    const uint32_t *const a = first;
    const uint32_t *const b = second;

    return (*a > *b) - (*a < *b);
}

void job_set_sort(struct job_set *set)
{
    uint32_t kept = 0;

    if (!set->count)
        return;
    qsort(set->ids, set->count, sizeof(*set->ids), compare_ids);
    for (uint32_t i = 0; i < set->count; i++) {
        if (i == 0 || set->ids[i] != set->ids[kept - 1])
            set->ids[kept++] = set->ids[i];
    }
    set->count = kept;
}

bool job_set_has(const struct job_set *set, uint32_t id)
{
    return set->count && bsearch(&id, set->ids, set->count, sizeof(*set->ids), compare_ids) != NULL;
}

void job_set_clear(struct job_set *set)
{
    xfree(set->ids);
    *set = (struct job_set){0};
}
