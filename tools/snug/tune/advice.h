/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The result of `snug tune` as a snug.conf, as JSON and as a page. */
#ifndef SNUG_TUNE_ADVICE_H
#define SNUG_TUNE_ADVICE_H

#include <stdio.h>

#include "tools/snug/tune/search.h"

extern const char *const contender_titles[CONTENDERS];

/* The figures that are shown of a sample. */
struct columns {
    struct column {
        enum figure figure;
        double value;
    } items[4];
    size_t count;
};

struct columns columns_of(struct sample sample);

const char *verdict_on(const struct tuning *tuning);

/* The tuned snug is left out unless it is advised. */
static inline enum contender contenders_of(const struct tuning *tuning)
{
    return tuning->is_confirmed ? CONTENDERS : TUNED;
}

static inline bool is_advised(const struct tuning *tuning, const struct attempt *attempt)
{
    return tuning->is_confirmed && attempt->is_kept;
}

void print_tuned_conf(const struct comparison *setting, const struct tuning *tuning,
                      const char *untuned);
json_t *tuning_as_json(const struct comparison *setting, const struct tuning *tuning);
void write_tuning_page(FILE *page, const struct comparison *setting, const struct tuning *tuning);

#endif
