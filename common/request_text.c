/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/request_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/names.h"

uint64_t snug_gpus_in(const char *tres)
{
    const char *const gpu = tres ? strstr(tres, "gpu") : NULL;

    if (!gpu)
        return 0;

    const char *const end = gpu + strcspn(gpu, ",");
    const char *digits = end;

    while (digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    return digits < end && strchr(":=", digits[-1]) ? strtoull(digits, NULL, 10) : 1;
}

/* Slurm reads & and | from left to right. */
bool snug_meets_constraint(const char *features, const char *constraint)
{
    char name[SNUG_LONGEST_CONSTRAINT + 1];
    bool holds = true;

    /* The length comes first: this runs for every node, on a text of any size. */
    if (!constraint || strnlen(constraint, sizeof(name)) == sizeof(name) ||
        strpbrk(constraint, "[("))
        return true;
    for (char joint = '&'; joint; joint = *constraint++) {
        const size_t length = strcspn(constraint, "&|,");

        snprintf(name, sizeof(name), "%.*s", (int)length, constraint);

        const bool has_it = features && snug_names_have(features, name);

        holds = joint == '|' ? holds || has_it : holds && has_it;
        constraint += length;
    }
    return holds;
}
