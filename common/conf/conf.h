/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A parsed snug.conf, and the settings that it gives a job or a node. */
#ifndef SNUG_CONF_H
#define SNUG_CONF_H

#include <stddef.h>

#include "common/conf/keys.h"
#include "common/conf/settings.h"
#include "common/error.h"

#define SNUG_CONF_MOST_BYTES ((size_t)1 << 20)

/* A line that starts with PartitionName=, NodeName= or QOS=. */
struct snug_conf_rule {
    enum snug_scope scope;
    const char *names;
    size_t line;
    struct snug_settings settings; /* only its `scoped` keys count */
};

struct snug_conf {
    struct snug_settings cluster;
    struct snug_conf_rule *rules;
    size_t rule_count;
    char *storage;
    const char *text; /* as it was parsed, within `storage` */
    size_t length;
};

/*
 * Parses `length` bytes. Returns NULL unless all of them are valid, with an error that reads
 * "FILE:LINE: cause", where FILE is `file_name`. Free the result with snug_conf_free().
 */
struct snug_conf *snug_conf_parse(const char *text, size_t length, const char *file_name,
                                  struct snug_error *error);
void snug_conf_free(struct snug_conf *conf);

/* The cluster's settings, overridden by the partition's, then by the QOS's. Either may be NULL. */
struct snug_settings snug_conf_for_job(const struct snug_conf *conf, const char *partition,
                                       const char *qos);

/* The cluster's settings, overridden by the node's. */
struct snug_settings snug_conf_for_node(const struct snug_conf *conf, const char *node);

/* Whether any job on any node can come under a jobs-per-node cap, its own or the site's. */
bool snug_conf_has_caps(const struct snug_conf *conf);

/* Whether any line sets MaxSpread or Patience. */
bool snug_conf_bounds_spread(const struct snug_conf *conf);

/* Whether Mode is enforce for the cluster, or for any partition or QOS. */
bool snug_conf_enforces(const struct snug_conf *conf);

/* Whether any line gives `key` a value other than its default. Not for keys that hold names. */
bool snug_conf_changes(const struct snug_conf *conf, enum snug_key key);

/* Whether a PartitionName=, NodeName= or QOS= line sets `key`. */
bool snug_conf_scopes(const struct snug_conf *conf, enum snug_key key);

#endif
