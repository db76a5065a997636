/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Collects the findings, and prints them as a compiler would. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"
#include "tools/snug/check/audit.h"
#include "tools/snug/output.h"

static const char *const severity_names[] = {"note", "warning", "error"};

void add_finding(struct audit *audit, enum severity severity, struct place place,
                 const char *remedy, const char *format, ...)
{
    char message[2048];
    struct snug_text text = snug_text_over(message, sizeof(message));
    va_list arguments;

    va_start(arguments, format);
    snug_text_vadd(&text, format, arguments);
    va_end(arguments);
    audit->counts[severity]++;
    json_array_append_new(audit->findings,
                          json_pack("{s:s, s:o, s:o, s:o, s:o}", "severity",
                                    severity_names[severity], "file", json_text(place.file), "line",
                                    json_limit(place.line, 0), "message", json_text(message),
                                    "remedy", json_text(remedy)));
}

void add_file_error(struct audit *audit, const char *text, const char *remedy)
{
    const char *const cause = strstr(text, ": ");
    char file[sizeof(struct snug_error)];
    char *end = NULL;

    snprintf(file, sizeof(file), "%.*s", cause ? (int)(cause - text) : 0, text);

    char *const colon = strrchr(file, ':');
    const size_t line = colon ? strtoul(colon + 1, &end, 10) : 0;

    if (line && !*end)
        *colon = '\0';
    add_finding(audit, SEVERITY_ERROR, (struct place){file, line && !*end ? line : 0}, remedy, "%s",
                cause ? cause + strlen(": ") : text);
}

static const char *text_of(const json_t *finding, const char *key)
{
    return json_string_value(json_object_get(finding, key));
}

void print_findings(const struct audit *audit)
{
    const size_t errors = audit->counts[SEVERITY_ERROR];
    const size_t warnings = audit->counts[SEVERITY_WARNING];

    for (size_t i = 0; i < json_array_size(audit->findings); i++) {
        const json_t *const finding = json_array_get(audit->findings, i);
        const char *const severity = text_of(finding, "severity");
        const json_int_t line = json_integer_value(json_object_get(finding, "line"));
        const enum tone colour = strcmp(severity, "error") == 0     ? TONE_BAD
                                 : strcmp(severity, "warning") == 0 ? TONE_WARNING
                                                                    : TONE_BOLD;

        printf("%s:", shown(text_of(finding, "file")).text);
        if (line)
            printf("%lld:", (long long)line);
        printf(" %s%s%s: %s\n", tone(colour), severity, tone(TONE_PLAIN),
               text_of(finding, "message"));
        if (text_of(finding, "remedy"))
            printf("    %s\n", text_of(finding, "remedy"));
    }
    printf("%s%zu error%s, %zu warning%s%s\n",
           tone(errors     ? TONE_BAD
                : warnings ? TONE_WARNING
                           : TONE_GOOD),
           errors, snug_plural(errors), warnings, snug_plural(warnings), tone(TONE_PLAIN));
}
