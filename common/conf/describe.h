/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Settings as text again. */
#ifndef SNUG_DESCRIBE_H
#define SNUG_DESCRIBE_H

#include "common/conf/conf.h"
#include "common/text.h"

/* The value of `key`, as snug.conf would have it. */
void snug_say_setting(struct snug_text *text, const struct snug_settings *settings,
                      enum snug_key key);

struct snug_digest {
    char text[17];
};

/* Tells one policy from another. Comments, spacing and the spelling of values do not count. */
struct snug_digest snug_conf_digest(const struct snug_conf *conf);

#endif
