/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/request_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/minmax.h"
#include "common/names.h"

uint64_t snug_gpus_in(const char *tres)
{
    uint64_t count = 0;

    for (const char *gpu = tres, *end; gpu && (gpu = strstr(gpu, "gpu")); gpu = end) {
        const char *digits = end = gpu + strcspn(gpu, ",");

        /* Another GRES may have those letters in its name, as gpumem has. */
        if ((gpu > tres && !strchr(",:/", gpu[-1])) || !strchr(",:=", gpu[strlen("gpu")]))
            continue;
        while (digits[-1] >= '0' && digits[-1] <= '9')
            digits--;
        count += digits < end && strchr(":=", digits[-1])
                     ? snug_min64(strtoull(digits, NULL, 10), UINT32_MAX)
                     : 1;
    }
    return count;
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
