/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The partitions, nodes and QOS that snug.conf names. A line for a wrong name does nothing. */
#include <string.h>
#include <strings.h>

#include "common/array.h"
#include "common/names.h"
#include "tools/snug/check/audit.h"
#include "tools/snug/output.h"
#include "tools/snug/site/hosts.h"

static void check_nodes(struct audit *audit, const struct name_index *index, const char *list,
                        struct place place)
{
    /* Dynamic nodes come and go. */
    const bool may_come = *slurm_conf_get(&audit->slurm, "MaxNodeCount").value;
    const char *first = NULL;
    size_t missing = 0;
    struct snug_error error;
    struct hosts hosts;

    if (strcasecmp(list, "ALL") == 0)
        return;
    if (!hosts_expand(list, &hosts, &error))
        add_finding(audit, SEVERITY_ERROR, place, "Shorten the list.", "%s", error.text);
    for (size_t i = 0; i < hosts.count; i++) {
        if (!name_index_find(index, hosts.names[i]) &&
            !controller_knows(audit, SNUG_SCOPE_NODE, hosts.names[i]) && missing++ == 0)
            first = hosts.names[i];
    }
    if (missing == 1)
        add_finding(audit, may_come ? SEVERITY_WARNING : SEVERITY_ERROR, place,
                    "Correct the name; `sinfo --Node` lists the nodes.", "there is no node %s",
                    first);
    if (missing > 1)
        add_finding(audit, may_come ? SEVERITY_WARNING : SEVERITY_ERROR, place,
                    "Correct the list; `sinfo --Node` lists the nodes.",
                    "there is no node %s, nor %zu more of this list", first, missing - 1);
    hosts_release(&hosts);
}

/* Returns false if the names cannot be checked. */
static bool check_list(struct audit *audit, enum snug_scope scope, const char *list,
                       struct place place)
{
    const bool is_qos = scope == SNUG_SCOPE_QOS;

    if (is_qos && !audit->running)
        return false;

    char *const copy = snug_duplicate(list);

    for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
        if (controller_knows(audit, scope, name) ||
            (!is_qos && slurm_conf_partition(&audit->slurm, name)))
            continue;
        add_finding(audit, SEVERITY_ERROR, place,
                    is_qos ? "Correct the name, or create it with `sacctmgr add qos`."
                           : "Correct the name; `sinfo --all` lists the partitions.",
                    "there is no %s %s", is_qos ? "QOS" : "partition", shown(name).text);
    }
    free(copy);
    return true;
}

static void check_preemptors(struct audit *audit, const char *list, struct place place)
{
    char *const copy = snug_duplicate(list);

    for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
        if (qos_preempts_nobody(audit, name))
            add_finding(audit, SEVERITY_WARNING, place,
                        "List its victims with `sacctmgr modify qos NAME set Preempt=QOS`.",
                        "PreemptorQOS names %s, which may preempt no QOS", shown(name).text);
    }
    free(copy);
}

static bool check_qos_values(struct audit *audit, const struct snug_settings *settings,
                             struct place place)
{
    const char *const preemptors = settings->preemptor_qos;

    if (preemptors)
        check_preemptors(audit, preemptors, place);
    return (!settings->default_qos ||
            check_list(audit, SNUG_SCOPE_QOS, settings->default_qos, place)) &&
           (!preemptors || snug_names_have("all,none", preemptors) ||
            check_list(audit, SNUG_SCOPE_QOS, preemptors, place));
}

void check_names(struct audit *audit)
{
    const struct snug_conf *const conf = audit->conf;
    const struct place file = {audit->conf_path, 0};
    struct name_index index =
        name_index_create(audit->slurm.nodes, audit->slurm.node_count, sizeof(struct site_node));
    bool is_complete = check_qos_values(audit, &conf->cluster, file);

    for (size_t i = 0; i < conf->rule_count; i++) {
        const struct snug_conf_rule *const rule = &conf->rules[i];
        const struct place place = {audit->conf_path, rule->line};

        if (rule->scope == SNUG_SCOPE_NODE)
            check_nodes(audit, &index, rule->names, place);
        else
            is_complete &= check_list(audit, rule->scope, rule->names, place);
        is_complete &= check_qos_values(audit, &rule->settings, place);
    }
    name_index_release(&index);
    if (!is_complete)
        add_finding(
            audit, SEVERITY_NOTE, file, NULL,
            "the names of QOS were not checked, because only a running controller has them");
}
