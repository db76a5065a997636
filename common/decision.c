/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/decision.h"

enum { MOST_NODES_LISTED = 16 };

void snug_say_action(struct snug_text *text, const char *action, enum snug_mode mode)
{
    snug_text_add(text, "action=%s%s", action, mode == SNUG_MODE_ADVISE ? " mode=advise" : "");
}

void snug_say_split(struct snug_text *text, const struct snug_layout *layout)
{
    for (uint32_t i = 0, run; i < layout->count; i += run) {
        const uint32_t tasks = layout->shares[i].tasks;

        run = 1;
        while (layout->count > MOST_NODES_LISTED && i + run < layout->count &&
               layout->shares[i + run].tasks == tasks)
            run++;
        snug_text_add(text, "%s%u", i ? "," : "", tasks);
        if (run > 1)
            snug_text_add(text, "(x%u)", run);
    }
}

void snug_say_layout(struct snug_text *text, const struct snug_layout *layout)
{
    unsigned long long tasks = 0;

    for (uint32_t i = 0; i < layout->count; i++)
        tasks += layout->shares[i].tasks;
    snug_text_add(text, " tasks=%llu nodes=%u split=", tasks, layout->count);
    snug_say_split(text, layout);
}

void snug_say_reason(struct snug_text *text, const char *format, ...)
{
    char reason[sizeof(struct snug_quoted)];
    struct snug_text words = snug_text_over(reason, sizeof(reason));
    va_list arguments;

    va_start(arguments, format);
    snug_text_vadd(&words, format, arguments);
    va_end(arguments);
    snug_text_add(text, " reason=%s", snug_quote(reason).text);
}
