/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/strategy.h"

#include <string.h>

#include "common/options.h"
#include "common/text.h"
#include "common/value.h"

const char *const snug_strategy_names[] = {"auto",     "spread", "linear", "striding",
                                           "explicit", "none",   NULL};

static bool read_pair(char *text, const char *separator, uint32_t least, uint32_t *first,
                      uint32_t *second, struct snug_error *error)
{
    const char *const head = strsep(&text, separator);

    if (!text)
        return snug_fail(error, "two numbers must be given, with \"%s\" between them", separator);
    return snug_parse_count(head, least, UINT16_MAX, first, error) &&
           snug_parse_count(text, least, UINT16_MAX, second, error);
}

static bool read_named_cores(char *list, struct snug_strategy *strategy, struct snug_error *error)
{
    while (list) {
        struct snug_core_name name = {0};

        if (strategy->amount == SNUG_MOST_EXPLICIT_CORES)
            return snug_fail(error, "at most %d cores may be named", SNUG_MOST_EXPLICIT_CORES);
        if (!read_pair(strsep(&list, ":"), ",", 0, &name.socket, &name.core, error))
            return false;
        for (uint32_t i = 0; i < strategy->amount; i++) {
            if (strategy->named[i].socket == name.socket && strategy->named[i].core == name.core)
                return snug_fail(error, "core %u,%u is named twice", name.socket, name.core);
        }
        strategy->named[strategy->amount++] = name;
    }
    return true;
}

/* `arguments` is what follows the first colon, or NULL. */
static bool read_arguments(char *arguments, struct snug_strategy *strategy,
                           struct snug_error *error)
{
    char nothing[] = "";

    switch (strategy->kind) {
    case SNUG_BIND_LINEAR:
        return !arguments || snug_parse_count(arguments, 1, UINT16_MAX, &strategy->amount, error) ||
               snug_fail_within(error, "expected linear or linear:N");
    case SNUG_BIND_STRIDING:
        return read_pair(arguments ? arguments : nothing, ":", 1, &strategy->amount,
                         &strategy->stride, error) ||
               snug_fail_within(error, "expected striding:N:STEP");
    case SNUG_BIND_EXPLICIT:
        return read_named_cores(arguments ? arguments : nothing, strategy, error) ||
               snug_fail_within(error, "expected explicit:SOCKET,CORE[:SOCKET,CORE...]");
    default:
        return !arguments ||
               snug_fail(error, "nothing may follow %s", snug_strategy_names[strategy->kind]);
    }
}

bool snug_parse_strategy(const char *text, struct snug_strategy *strategy, struct snug_error *error)
{
    char copy[SNUG_LONGEST_OPTION + 1];
    char *rest = copy;
    uint32_t kind;

    if (!snug_check_option_length(text, error))
        return false;
    memcpy(copy, text, strlen(text) + 1);
    if (!snug_parse_choice(strsep(&rest, ":"), snug_strategy_names, &kind, error))
        return false;

    struct snug_strategy parsed = {.kind = (enum snug_strategy_kind)kind};

    if (!read_arguments(rest, &parsed, error))
        return false;
    *strategy = parsed;
    return true;
}
