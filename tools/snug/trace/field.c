/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/trace/field.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

const char *trace_decimal(const char *text, double *value)
{
    const bool is_negative = *text == '-';
    const char *const digits = text + is_negative;
    double place = 1;

    *value = 0;
    for (text = digits; *text >= '0' && *text <= '9'; text++)
        *value = *value * 10 + (*text - '0');
    if (text == digits || text - digits > 20)
        return NULL;
    if (*text == '.') {
        for (text++; *text >= '0' && *text <= '9'; text++)
            *value += (*text - '0') * (place /= 10);
    }
    /* As a spreadsheet writes a number in a narrow column. */
    if ((*text == 'E' || *text == 'e') && (text[1] == '+' || text[1] == '-') &&
        strspn(text + 2, "0123456789") == 2) {
        *value *= pow(10, (double)strtol(text + 1, NULL, 10));
        *value = fabs(*value - round(*value)) < 1e-9 * *value ? round(*value) : *value;
        text += strlen("E+00");
    }
    if (is_negative)
        *value = -*value;
    return text;
}

char *trace_trim(char *text)
{
    char *end = text + strlen(text);

    while (end > text && (end[-1] == ' ' || end[-1] == '\t'))
        *--end = '\0';
    return text + strspn(text, " \t");
}
