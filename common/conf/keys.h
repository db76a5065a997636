/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The keys of snug.conf: their names, where each may stand, and how its value is read. */
#ifndef SNUG_KEYS_H
#define SNUG_KEYS_H

#include "common/conf/settings.h"
#include "common/error.h"

enum snug_scope { SNUG_SCOPE_CLUSTER, SNUG_SCOPE_PARTITION, SNUG_SCOPE_NODE, SNUG_SCOPE_QOS };

/* The scope that a line starting with `name` opens, or SNUG_SCOPE_CLUSTER if it opens none. */
enum snug_scope snug_scope_named(const char *name);
const char *snug_scope_name(enum snug_scope scope);

/* Fails on an unknown name, and then suggests the nearest. */
bool snug_key_named(const char *name, enum snug_key *key, struct snug_error *error);
const char *snug_key_name(enum snug_key key);

/* Reads `value`, which must outlive `settings`, for a key that stands on a line of `scope`. */
bool snug_key_read(enum snug_key key, enum snug_scope scope, const char *value,
                   struct snug_settings *settings, struct snug_error *error);

bool snug_key_is_default(enum snug_key key, const struct snug_settings *settings);
void snug_key_copy(enum snug_key key, const struct snug_settings *from, struct snug_settings *to);

#endif
