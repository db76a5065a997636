/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/report/waste.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/array.h"
#include "common/usage/advice.h"
#include "tools/snug/output.h"
#include "tools/snug/report/groups.h"

enum { MOST_ROWS_PRINTED = 10, SECONDS_PER_HOUR = 3600 };

static const char *const culprit_names[CULPRITS] = {"users", "programs"};

struct row {
    size_t place; /* in the sums */
    double core_seconds;
};

static int costliest_first(const void *first, const void *second)
{
    const struct row *const a = first;
    const struct row *const b = second;
    const int order = (a->core_seconds < b->core_seconds) - (a->core_seconds > b->core_seconds);

    return order ? order : (a->place > b->place) - (a->place < b->place);
}

/* `sums` has one for each finding. Release the rows with free(). */
static struct row *rank(const struct sums *sums)
{
    struct row *const rows = snug_allocate(sums->count, sizeof(*rows));

    for (size_t i = 0; i < sums->count; i++) {
        rows[i] = (struct row){.place = i};
        for (enum snug_finding finding = 0; finding < SNUG_FINDINGS; finding++)
            rows[i].core_seconds += sums[finding].items[i].amount;
    }
    qsort(rows, sums->count, sizeof(*rows), costliest_first);
    return rows;
}

static const char *name_of(enum culprit culprit, const struct sum *sum)
{
    return culprit == CULPRIT_USER ? name_of_group(BY_USER, sum->name) : sum->name;
}

static void print_culprits(const struct sums *sums, enum culprit culprit)
{
    struct row *const rows = rank(sums);

    printf("\n%sCore-hours of %-10s %10s", tone(TONE_BOLD), culprit_names[culprit], "all");
    for (enum snug_finding finding = 0; finding < SNUG_FINDINGS; finding++)
        printf(" %14s", snug_finding_names[finding]);
    printf(" %9s%s\n", "findings", tone(TONE_PLAIN));
    for (size_t i = 0; i < sums->count && i < MOST_ROWS_PRINTED; i++) {
        const struct sum *const first = &sums->items[rows[i].place];

        printf("  %-22s %10.2f", shown(name_of(culprit, first)).text,
               rows[i].core_seconds / SECONDS_PER_HOUR);
        for (enum snug_finding finding = 0; finding < SNUG_FINDINGS; finding++)
            printf(" %14.2f", sums[finding].items[rows[i].place].amount / SECONDS_PER_HOUR);
        printf(" %9" PRIu64 "\n", first->count);
    }
    if (sums->count > MOST_ROWS_PRINTED)
        printf("  and %zu more, which --json lists\n", sums->count - MOST_ROWS_PRINTED);
    free(rows);
}

void print_waste(const struct snug_totals *totals)
{
    if (!totals->culprits[CULPRIT_USER]->count)
        return;
    printf("\n%sSteps that used their cores badly%s\n", tone(TONE_BOLD), tone(TONE_PLAIN));
    for (enum snug_finding finding = 0; finding < SNUG_FINDINGS; finding++)
        printf("  %-22s %" PRIu64 ", with %.2f core-hours\n", snug_finding_names[finding],
               totals->findings[finding], totals->core_seconds_lost[finding] / SECONDS_PER_HOUR);
    for (enum culprit culprit = 0; culprit < CULPRITS; culprit++)
        print_culprits(totals->culprits[culprit], culprit);
}

static json_t *culprits_as_json(const struct sums *sums, enum culprit culprit)
{
    struct row *const rows = rank(sums);
    json_t *const list = json_array();

    for (size_t i = 0; i < sums->count; i++) {
        const struct sum *const first = &sums->items[rows[i].place];
        json_t *const parts = json_object();

        for (enum snug_finding finding = 0; finding < SNUG_FINDINGS; finding++)
            json_object_set_new(
                parts, snug_finding_names[finding],
                json_real(sums[finding].items[rows[i].place].amount / SECONDS_PER_HOUR));
        json_array_append_new(
            list, json_pack("{s:o, s:I, s:f, s:o}", "name", json_text(name_of(culprit, first)),
                            "findings", (json_int_t)first->count, "core_hours",
                            rows[i].core_seconds / SECONDS_PER_HOUR, "by_finding", parts));
    }
    free(rows);
    return list;
}

json_t *waste_as_json(const struct snug_totals *totals)
{
    json_t *const usage = json_object();

    for (enum snug_finding finding = 0; finding < SNUG_FINDINGS; finding++)
        json_object_set_new(usage, snug_finding_names[finding],
                            json_pack("{s:I, s:f}", "findings",
                                      (json_int_t)totals->findings[finding], "core_hours",
                                      totals->core_seconds_lost[finding] / SECONDS_PER_HOUR));
    for (enum culprit culprit = 0; culprit < CULPRITS; culprit++)
        json_object_set_new(usage, culprit_names[culprit],
                            culprits_as_json(totals->culprits[culprit], culprit));
    return usage;
}
