/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/options.h"

#include <string.h>

#include "common/text.h"
#include "common/value.h"

const char *const snug_mode_names[] = {"enforce", "advise", "off", NULL};
const char *const snug_style_names[] = {"balanced", "pack", "off", "auto", NULL};

bool snug_check_option_length(const char *text, struct snug_error *error)
{
    return strnlen(text, SNUG_LONGEST_OPTION + 1) <= SNUG_LONGEST_OPTION ||
           snug_fail(error, "the value is longer than the limit of %d bytes", SNUG_LONGEST_OPTION);
}

bool snug_parse_layout_option(const char *text, enum snug_style *style, struct snug_error *error)
{
    uint32_t index;

    if (!snug_check_option_length(text, error) ||
        !snug_parse_choice(text, snug_style_names, &index, error))
        return snug_fail_within(error, "--snug-layout");
    *style = (enum snug_style)index;
    return true;
}

bool snug_parse_patience(const char *text, struct snug_patience *patience, struct snug_error *error)
{
    struct snug_patience read = {0};

    if (!snug_parse_percent(text, &read.percent) && !snug_parse_time(text, &read.seconds, error))
        return snug_fail(error, "%s is neither a time such as 2:00:00 nor a share such as 25%%",
                         snug_quote(text).text);
    *patience = read;
    return true;
}

bool snug_parse_patience_option(const char *text, struct snug_patience *patience,
                                struct snug_error *error)
{
    return (snug_check_option_length(text, error) && snug_parse_patience(text, patience, error)) ||
           snug_fail_within(error, "--snug-patience");
}

static bool parse_jobs(const char *text, uint32_t *jobs, struct snug_error *error)
{
    return snug_check_option_length(text, error) &&
           snug_parse_count(text, 1, SNUG_MOST_JOBS_PER_NODE, jobs, error);
}

bool snug_parse_jobs_per_node_option(const char *text, uint32_t *cap, struct snug_error *error)
{
    return parse_jobs(text, cap, error) || snug_fail_within(error, "--snug-jobs-per-node");
}

bool snug_parse_own_jobs_option(const char *text, uint32_t *jobs, struct snug_error *error)
{
    return parse_jobs(text, jobs, error) || snug_fail_within(error, "--snug-own-jobs-per-node");
}
