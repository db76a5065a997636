/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/usage/programs.h"

#include <string.h>

/* Metwally's Space-Saving: a new name takes over the least time, so that it can work its way up. */
void snug_programs_add(struct snug_programs *programs, struct snug_program program)
{
    struct snug_program *least = programs->items;

    for (uint32_t i = 0; i < programs->count; i++) {
        struct snug_program *const known = &programs->items[i];

        if (strcmp(known->name.text, program.name.text) == 0) {
            known->ran += program.ran;
            return;
        }
        if (known->ran < least->ran)
            least = known;
    }
    if (programs->count < SNUG_MOST_PROGRAMS)
        programs->items[programs->count++] = program;
    else
        *least = (struct snug_program){program.name, least->ran + program.ran};
}

const char *snug_busiest_program(const struct snug_programs *programs)
{
    const struct snug_program *most = programs->items;

    for (uint32_t i = 1; i < programs->count; i++) {
        if (programs->items[i].ran > most->ran)
            most = &programs->items[i];
    }
    return most->name.text;
}
