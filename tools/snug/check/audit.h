/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the checks look at, and what they find. */
#ifndef SNUG_AUDIT_H
#define SNUG_AUDIT_H

#include <jansson.h>

#include "common/cluster/suspension.h"
#include "common/conf/conf.h"
#include "tools/snug/site/slurm_conf.h"

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR };

struct audit {
    const char *conf_path;
    struct snug_conf *conf; /* NULL if the file is bad */
    struct slurm_conf slurm;
    json_t *running; /* from ask_controller(), or NULL */
    json_t *findings;
    size_t counts[SEVERITY_ERROR + 1];
    uint32_t slurm_version; /* that the plugins must suit, as SLURM_VERSION_NUMBER */
    bool will_load_wrapper; /* set by check_plugins(); both are false on another host */
    bool will_lack_wrapper;
    char host[256]; /* without its domain */
};

/* findings.c. Other people's text must have passed through shown(). */
void add_finding(struct audit *audit, enum severity severity, struct place place,
                 const char *remedy, const char *format, ...) __attribute__((format(printf, 5, 6)));
/* For an error that reads "FILE:LINE: cause" or "FILE: cause". */
void add_file_error(struct audit *audit, const char *text, const char *remedy);
void print_findings(const struct audit *audit);

static inline struct place place_of(const struct audit *audit, const char *slurm_key)
{
    return slurm_conf_get(&audit->slurm, slurm_key).place;
}

/* cgroups.c */
void check_cgroups(struct audit *audit);

/* inventory.c */
void check_inventory(struct audit *audit);

/* lending.c */
struct node_view;
/* Sets `view` to the node. */
bool lends_gpus(const struct audit *audit, struct node_view *view, const struct site_node *node);
void check_lending(struct audit *audit);

/* names.c */
void check_names(struct audit *audit);

/* plugins.c */
uint32_t installed_slurm_version(const struct audit *audit);
void check_plugins(struct audit *audit);
void check_plugstack(struct audit *audit);

/* conflicts.c */
bool uses_snug_preemption(const struct audit *audit);
/* Whether the policy has something that only the select plugin can enforce. */
bool needs_wrapper(const struct audit *audit);
void check_conflicts(struct audit *audit);

/* running.c */
void ask_controller(struct audit *audit);
void check_controller(struct audit *audit, bool compares_policy);
/* Whether the running controller has a node, partition or QOS of that name. */
bool controller_knows(const struct audit *audit, enum snug_scope scope, const char *name);
/* False too if the controller does not know it. */
bool qos_preempts_nobody(const struct audit *audit, const char *name);

/* settings.c */
struct node_view {
    struct snug_settings own;
    struct snug_settings partitions[SITE_MOST_PARTITIONS];
    const struct snug_settings *pointers[SITE_MOST_PARTITIONS];
    struct snug_node_settings settings;
};

/* Looks up the partitions' settings once, for reuse with each node. */
struct node_view *node_view_create(const struct audit *audit);
void node_view_set_node(struct node_view *view, const struct audit *audit, const char *name,
                        const struct site_node *node);
/* Each key's value, for a job of that partition and QOS on that node. Any may be NULL. */
json_t *settings_in_force(const struct audit *audit, const char *node, const char *partition,
                          const char *qos);

#endif
