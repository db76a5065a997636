/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/report/period.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "common/names.h"
#include "common/text.h"

/* "now", or as sacct has it, "now-7days". */
static bool read_relative(const char *text, struct tm *date)
{
    static const struct {
        const char *names;
        time_t seconds;
    } units[] = {{"second,seconds", 1},
                 {"minute,minutes", 60},
                 {"hour,hours", 3600},
                 {"day,days", 86400},
                 {"week,weeks", 604800}};
    char *unit = NULL;
    const long count = strncasecmp(text, "now-", strlen("now-")) == 0
                           ? strtol(text + strlen("now-"), &unit, 10)
                           : 0;
    time_t when = strcasecmp(text, "now") == 0 ? time(NULL) : 0;

    for (size_t i = 0; count > 0 && count < INT32_MAX && i < sizeof(units) / sizeof(units[0]);
         i++) {
        if (snug_names_have(units[i].names, unit))
            when = time(NULL) - count * units[i].seconds;
    }
    return when > 0 && localtime_r(&when, date);
}

static bool read_absolute(const char *text, bool is_last, struct tm *date)
{
    static const char *const forms[] = {"%FT%T", "%F %T", "%FT%R", "%F %R", "%F"};
    const struct tm start =
        is_last ? (struct tm){.tm_hour = 23, .tm_min = 59, .tm_sec = 59} : (struct tm){0};
    char day[SNUG_STAMP_SIZE];

    if (snug_names_have("today,yesterday", text) &&
        read_relative(strcasecmp(text, "today") == 0 ? "now" : "now-1day", date) &&
        strftime(day, sizeof(day), "%F", date))
        text = day;
    for (size_t i = 0; i < sizeof(forms) / sizeof(forms[0]); i++) {
        *date = start;

        const char *const rest = strptime(text, forms[i], date);

        if (rest && !*rest && date->tm_year >= 70)
            return true;
    }
    return false;
}

bool read_end_of_period(const char *text, bool is_last, char stamp[SNUG_STAMP_SIZE],
                        struct snug_error *error)
{
    struct tm date;

    return ((read_relative(text, &date) || read_absolute(text, is_last, &date)) &&
            strftime(stamp, SNUG_STAMP_SIZE, "%FT%T", &date)) ||
           snug_fail(error, "%s is not like 2026-03-02, 2026-03-02T09:30, today or now-7days",
                     snug_quote(text).text);
}
