/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tries values for one key of one partition after another, and keeps those that gain. */
#ifndef SNUG_TUNE_SEARCH_H
#define SNUG_TUNE_SEARCH_H

#include "tools/snug/tune/trials.h"

enum { LINE_SIZE = SNUG_TRACE_LONGEST_NAME + 64 };

/* A line of snug.conf, tried on top of those that were kept before it. */
struct attempt {
    char line[LINE_SIZE];
    struct sample mean;
    bool is_kept;
};

enum contender { PLAIN, UNTUNED, TUNED, CONTENDERS };

struct tuning {
    struct {
        struct attempt *items; /* for free() */
        size_t count;
    } attempts;
    struct sample searched[TUNED];
    struct sample checked[CONTENDERS];
    size_t jobs_of_half;
    bool has_found;    /* some line is kept */
    bool is_confirmed; /* and the check bears that out */
};

/* `untuned` is the text of the scenario's snug.conf. */
bool search_settings(struct scenario *scenario, const char *untuned, bool shows_progress,
                     struct tuning *tuning, struct snug_error *error);

#endif
