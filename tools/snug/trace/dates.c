/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/trace/dates.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "tools/snug/trace/field.h"

/* Spreadsheets count days from the end of 1899. These are 1970, 2000 and 2100. */
enum { DAY_OF_EPOCH = 25569, FIRST_LIKELY_DAY = 36526, LAST_LIKELY_DAY = 73051, DAY = 86400 };

static bool read_number(const char *text, double *number)
{
    char copy[48];
    char *const comma =
        snprintf(copy, sizeof(copy), "%s", text) < (int)sizeof(copy) ? strchr(copy, ',') : NULL;

    if (comma)
        *comma = '.';

    const char *const rest = trace_decimal(comma ? copy : text, number);

    return rest && !*rest;
}

bool read_days(const char *text, double *seconds)
{
    const bool is_read = read_number(text, seconds);

    *seconds = round(*seconds * DAY);
    return is_read;
}

static enum date_outcome from_number(struct date_style *style, double number, double *seconds)
{
    const bool may_be_days = number >= FIRST_LIKELY_DAY && number < LAST_LIKELY_DAY;

    if (style->format)
        style->unit = strcmp(style->format, "days") == 0 ? UNIT_DAYS : UNIT_SECONDS;
    if (style->unit == UNIT_UNKNOWN && may_be_days && number == floor(number))
        return DATE_AMBIGUOUS;
    if (style->unit == UNIT_UNKNOWN)
        style->unit = may_be_days ? UNIT_DAYS : UNIT_SECONDS;
    if (style->unit == UNIT_DAYS) {
        *seconds = round((number - DAY_OF_EPOCH) * DAY);
        return may_be_days ? DATE_READ : DATE_UNKNOWN;
    }
    /* Data frames write milliseconds, or still smaller units. */
    for (*seconds = number; *seconds > 1e11;)
        *seconds /= 1000;
    return DATE_READ;
}

/* A date without a time of day is refused: all jobs of a day would arrive at once. */
static bool read_time_of_day(const char *text, struct tm *date)
{
    static const char *const forms[] = {"%I:%M:%S %p", "%I:%M %p", "%T", "%R"};
    const char *rest = NULL;
    struct tm time = {0};

    text += strspn(text, "T, ");
    for (size_t i = 0; !rest && i < sizeof(forms) / sizeof(forms[0]); i++) {
        time = (struct tm){0};
        rest = strptime(text, forms[i], &time);
    }
    if (rest && (*rest == '.' || *rest == ','))
        rest += 1 + strspn(rest + 1, "0123456789");
    if (rest && *rest && strcmp(rest, " UTC") != 0 && strcmp(rest, " GMT") != 0) {
        rest = strptime(rest, " %z", &time);
        if (!rest || *rest)
            return false;
    }
    date->tm_hour = time.tm_hour;
    date->tm_min = time.tm_min;
    date->tm_sec = time.tm_sec - (int)time.tm_gmtoff;
    return rest;
}

static double seconds_of(struct tm date)
{
    const long offset = date.tm_gmtoff;

    /* A year of two digits. */
    if (date.tm_year < 100 - 1900)
        date.tm_year += 2000;
    return (double)(timegm(&date) - offset);
}

static bool read_as(const char *text, const char *form, double *seconds)
{
    struct tm date = {0};
    const char *const rest = strptime(text, form, &date);
    const bool is_read = rest && (strchr(form, 'H') ? !*rest : read_time_of_day(rest, &date));

    *seconds = is_read ? seconds_of(date) : 0;
    return is_read;
}

static enum date_outcome in_either_order(struct date_style *style, const char *text,
                                         double *seconds)
{
    double month_first;
    const bool by_day = read_as(text, "%d/%m/%Y", seconds) || read_as(text, "%d-%m-%Y", seconds);
    const bool by_month =
        read_as(text, "%m/%d/%Y", &month_first) || read_as(text, "%m-%d-%Y", &month_first);

    if (style->order == ORDER_UNKNOWN && by_day != by_month)
        style->order = by_day ? DAY_FIRST : MONTH_FIRST;
    if (style->order == ORDER_UNKNOWN)
        return !by_day ? DATE_UNKNOWN : *seconds == month_first ? DATE_READ : DATE_AMBIGUOUS;
    if (style->order == MONTH_FIRST)
        *seconds = month_first;
    return (style->order == DAY_FIRST ? by_day : by_month) ? DATE_READ : DATE_UNKNOWN;
}

enum date_outcome read_date(struct date_style *style, const char *text, double *seconds)
{
    static const char *const from_year[] = {"%Y-%m-%d",      "%Y/%m/%d",     "%Y.%m.%d",
                                            "%Y%m%dT%H%M%S", "%Y%m%d%H%M%S", NULL};
    static const char *const others[] = {"%d.%m.%Y",
                                         "%d %b %Y",
                                         "%d-%b-%Y",
                                         "%b %d %Y",
                                         "%b %d, %Y",
                                         "%a, %d %b %Y",
                                         "%a %b %d %H:%M:%S %Y",
                                         NULL};
    const size_t digits = strspn(text, "0123456789");
    const bool is_compact = digits == strlen("YYYYMMDDHHMMSS");
    struct tm date = {0};
    double number;

    if (!is_compact && read_number(text, &number))
        return from_number(style, number, seconds);
    if (style->format) {
        const char *const rest = strptime(text, style->format, &date);

        *seconds = seconds_of(date);
        return rest && !*rest ? DATE_READ : DATE_UNKNOWN;
    }
    for (const char *const *form = digits >= 4 ? from_year : others; *form; form++) {
        if (read_as(text, *form, seconds))
            return DATE_READ;
    }
    return digits >= 4 ? DATE_UNKNOWN : in_either_order(style, text, seconds);
}
