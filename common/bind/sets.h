/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets of CPUs, cores, NUMA nodes or GPUs as text, such as 0-3,36-39. */
#ifndef SNUG_BIND_SETS_H
#define SNUG_BIND_SETS_H

#include <hwloc.h>

#include "common/error.h"

/* Members run from 0 to 65535. The caller frees the set with hwloc_bitmap_free(). */
hwloc_bitmap_t snug_parse_set(const char *text, struct snug_error *error);

/* Long enough for every other one of 8192 CPUs. */
struct snug_set_text {
    char text[20480];
};

/* May be used within the calling expression, like snug_quote(). */
struct snug_set_text snug_format_set(hwloc_const_bitmap_t set);

#endif
