/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parts: a date, one that came before it in its file, and --date-format. */
#include "tools/snug/trace/dates.h"

#include <math.h>
#include <time.h>

#include "test/fuzz/fuzz.h"
#include "tools/snug/report/period.h"

/* What a file has shown of its dates is never revoked, and sacct's own form reads as the same. */
static void try_trace_date(const char *text, const char *earlier, const char *format)
{
    struct date_style style = {.format = format};
    double seconds;
    double again;
    char sacct[32];
    struct tm date;

    read_date(&style, earlier, &seconds);

    const struct date_style before = style;
    const bool is_read = read_date(&style, text, &seconds) == DATE_READ;

    require(before.order == ORDER_UNKNOWN || style.order == before.order);
    require(before.unit == UNIT_UNKNOWN || style.unit == before.unit);
    if (!is_read)
        return;
    require(isfinite(seconds));
    require(read_date(&style, text, &again) == DATE_READ && again == seconds);
    if (seconds < 0 || seconds > 1e11)
        return;
    require(gmtime_r(&(time_t){(time_t)seconds}, &date) &&
            strftime(sacct, sizeof(sacct), "%FT%T", &date));
    require(read_date(&(struct date_style){0}, sacct, &again) == DATE_READ &&
            again == floor(seconds));
}

/* The log's times are compared with these as texts. */
static void try_period(const char *text)
{
    struct snug_error error = {""};
    char first[SNUG_STAMP_SIZE];
    char last[SNUG_STAMP_SIZE];
    char again[SNUG_STAMP_SIZE];

    if (!outcome(read_end_of_period(text, false, first, &error), &error))
        return;
    require(strlen(first) == SNUG_STAMP_SIZE - 1);
    require(read_end_of_period(first, true, again, &error) && strcmp(again, first) == 0);
    /* The others depend on the clock. */
    if (*text >= '0' && *text <= '9')
        require(read_end_of_period(text, true, last, &error) && strcmp(first, last) <= 0);
}

void fuzz_dates(const struct input *input)
{
    try_trace_date(input->parts[0], input->parts[1], *input->parts[2] ? input->parts[2] : NULL);
    try_period(input->parts[0]);
}
