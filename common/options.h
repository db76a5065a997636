/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The options with which a user steers placement. The client checks them for a quick answer, and
 * the controller checks them again, because a user can send it anything.
 */
#ifndef SNUG_OPTIONS_H
#define SNUG_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

enum snug_mode { SNUG_MODE_ENFORCE, SNUG_MODE_ADVISE, SNUG_MODE_OFF };
enum snug_style { SNUG_STYLE_BALANCED, SNUG_STYLE_PACK, SNUG_STYLE_OFF, SNUG_STYLE_AUTO };

/* In the order of the enums, and NULL-terminated. */
extern const char *const snug_mode_names[];
extern const char *const snug_style_names[];

/* How long a job may wait for the fewest nodes. */
struct snug_patience {
    uint32_t seconds;
    uint32_t percent; /* of its time limit; one of the two is 0 */
};

#define SNUG_MOST_JOBS_PER_NODE 65535
#define SNUG_LONGEST_OPTION 8192

/* For the value of any --snug-* option or plugstack.conf argument. Reads no further than that. */
bool snug_check_option_length(const char *text, struct snug_error *error);

bool snug_parse_layout_option(const char *text, enum snug_style *style, struct snug_error *error);
bool snug_parse_patience(const char *text, struct snug_patience *patience,
                         struct snug_error *error);
bool snug_parse_patience_option(const char *text, struct snug_patience *patience,
                                struct snug_error *error);
bool snug_parse_jobs_per_node_option(const char *text, uint32_t *cap, struct snug_error *error);
bool snug_parse_own_jobs_option(const char *text, uint32_t *jobs, struct snug_error *error);

#endif
