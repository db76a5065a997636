/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Settings that are each valid, but conflict with one another. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/sysinfo.h>

#include "common/cluster/hwloc_file.h"
#include "common/names.h"
#include "common/request_text.h"
#include "tools/snug/check/audit.h"
#include "tools/snug/output.h"

static const char *setting(const struct audit *audit, const char *key)
{
    return slurm_conf_get(&audit->slurm, key).value;
}

bool uses_snug_preemption(const struct audit *audit)
{
    return snug_names_have("preempt/snug,snug", setting(audit, "PreemptType"));
}

bool needs_wrapper(const struct audit *audit)
{
    const struct snug_conf *const conf = audit->conf;

    return uses_snug_preemption(audit) ||
           (conf && snug_conf_enforces(conf) &&
            (snug_conf_has_caps(conf) || snug_conf_bounds_spread(conf) ||
             snug_conf_changes(conf, SNUG_KEY_CORES_PER_GPU) ||
             snug_conf_changes(conf, SNUG_KEY_MEMORY_PER_GPU)));
}

static void check_gang(struct audit *audit)
{
    const struct place place = place_of(audit, "PreemptMode");

    if (!snug_names_have(setting(audit, "PreemptMode"), "GANG"))
        return;
    if (uses_snug_preemption(audit))
        add_finding(audit, SEVERITY_ERROR, place,
                    "Set PreemptMode=REQUEUE; snug suspends all the same.",
                    "preempt/snug preempts no job under gang scheduling");
    if (snug_conf_has_caps(audit->conf) && snug_conf_enforces(audit->conf))
        add_finding(
            audit, SEVERITY_ERROR, place,
            "Take GANG out and suspend with PreemptType=preempt/snug, or take out the caps.",
            "the controller refuses JobsPerNode and UserJobsPerNode under gang scheduling");
}

static void check_oversubscription(struct audit *audit, const struct site_partition *partition)
{
    const char *const value = partition->oversubscribe;
    const char *const count = strchr(value, ':');
    const struct snug_settings settings = snug_conf_for_job(audit->conf, partition->name, NULL);

    if ((strncasecmp(value, "FORCE", strlen("FORCE")) != 0 &&
         strncasecmp(value, "YES", strlen("YES")) != 0) ||
        (count && strtol(count + 1, NULL, 10) <= 1) || settings.mode == SNUG_MODE_OFF)
        return;
    if (uses_snug_preemption(audit) || settings.layout != SNUG_STYLE_OFF)
        add_finding(audit, SEVERITY_WARNING, partition->place,
                    "Set OverSubscribe=NO, or Mode=off for this partition in snug.conf.",
                    "partition %s has OverSubscribe=%s, so jobs share cores: %s",
                    shown(partition->name).text, shown(value).text,
                    uses_snug_preemption(audit)
                        ? "a high job may run on top of a low one instead of suspending it"
                        : "the fewest nodes and an even split give a job no cores of its own");
}

static void check_unused_suspension_keys(struct audit *audit)
{
    for (enum snug_key key = SNUG_KEY_SUSPEND_MEMORY; key <= SNUG_KEY_PREEMPTOR_QOS; key++) {
        const bool is_set = key == SNUG_KEY_PREEMPTOR_QOS
                                ? strcasecmp(audit->conf->cluster.preemptor_qos, "all") != 0
                                : snug_conf_changes(audit->conf, key);

        if (is_set || snug_conf_scopes(audit->conf, key))
            add_finding(audit, SEVERITY_WARNING, place_of(audit, "PreemptType"),
                        "Set PreemptType=preempt/snug and PreemptMode=REQUEUE.",
                        "%s in snug.conf does nothing without PreemptType=preempt/snug",
                        snug_key_name(key));
    }
}

static void check_preemption(struct audit *audit)
{
    const char *const mode = setting(audit, "PreemptMode");

    if (!*mode || strcasecmp(mode, "OFF") == 0)
        add_finding(audit, SEVERITY_ERROR, place_of(audit, *mode ? "PreemptMode" : "PreemptType"),
                    "Set PreemptMode=REQUEUE; snug suspends all the same.",
                    "preempt/snug preempts no job while PreemptMode is OFF");
    if (!strcasestr(setting(audit, "AccountingStorageType"), "slurmdbd"))
        add_finding(audit, SEVERITY_ERROR, place_of(audit, "PreemptType"),
                    "Set up slurmdbd, and AccountingStorageType=accounting_storage/slurmdbd.",
                    "preempt/snug goes by QOS, and without slurmdbd there are none");
    if (audit->running && json_is_false(json_object_get(audit->running, "priority_heeds_qos")))
        add_finding(audit, SEVERITY_WARNING, place_of(audit, "PriorityType"),
                    "Set PriorityType=priority/multifactor, and a PriorityWeightQOS.",
                    "QOS has no weight in the job priority, so a job that may preempt can wait "
                    "behind older ones that may not");
    if (!snug_conf_enforces(audit->conf))
        add_finding(audit, SEVERITY_WARNING, place_of(audit, "PreemptType"),
                    "Keep your former PreemptType until snug has Mode=enforce.",
                    "preempt/snug preempts no job under Mode=%s",
                    snug_mode_names[audit->conf->cluster.mode]);
}

static bool some_qos_requeues(const struct snug_conf *conf)
{
    for (size_t i = 0; i < conf->rule_count; i++) {
        if (conf->rules[i].scope == SNUG_SCOPE_QOS &&
            conf->rules[i].settings.when_blocked == SNUG_BLOCKED_REQUEUE)
            return true;
    }
    return false;
}

static void check_gpus(struct audit *audit, const struct site_partition *partition)
{
    const struct snug_settings settings = snug_conf_for_job(audit->conf, partition->name, NULL);

    if (settings.mode != SNUG_MODE_ENFORCE || settings.when_blocked == SNUG_BLOCKED_REQUEUE ||
        strcasecmp(settings.preemptor_qos, "none") == 0 || some_qos_requeues(audit->conf))
        return;

    struct node_view *const view = node_view_create(audit);

    for (size_t i = 0; i < audit->slurm.node_count; i++) {
        const struct site_node *const node = &audit->slurm.nodes[i];

        if (!partition->has_node[i] || !snug_gpus_in(node->gres) || lends_gpus(audit, view, node) ||
            strcasecmp(snug_conf_for_node(audit->conf, node->name).preemptor_qos, "none") == 0)
            continue;
        add_finding(
            audit, SEVERITY_WARNING, partition->place,
            "Set LendGPUs=yes or WhenBlocked=requeue in snug.conf, or give the low QOS a "
            "PreemptMode "
            "of requeue or cancel.",
            "a suspended job keeps its GPUs, so in partition %s no job can be preempted for "
            "the GPUs of nodes such as %s",
            shown(partition->name).text, shown(node->name).text);
        break;
    }
    free(view);
}

static void check_swap(struct audit *audit)
{
    struct node_view *const view = node_view_create(audit);
    struct sysinfo system;

    for (size_t i = 0; i < audit->slurm.node_count; i++) {
        const struct site_node *const node = &audit->slurm.nodes[i];

        if (strcasecmp(node->host, audit->host) != 0 || sysinfo(&system) != 0)
            continue;
        node_view_set_node(view, audit, node->name, node);

        const struct snug_node_limits limits = snug_node_limits(&view->settings, node->memory);
        const uint64_t swap = (uint64_t)system.totalswap * system.mem_unit >> 20;
        char budget[32] = "unlimited";

        if (!limits.lends_memory || limits.memory_budget <= swap)
            continue;
        if (limits.memory_budget != UINT64_MAX)
            snprintf(budget, sizeof(budget), "%" PRIu64 "M", limits.memory_budget);
        add_finding(audit, SEVERITY_ERROR, (struct place){audit->conf_path, 0},
                    "Add swap, lower SuspendMemory, or set LendMemory=no for this node.",
                    "node %s lends memory with a budget of %s, but has %" PRIu64
                    "M of swap, so the "
                    "kernel may kill suspended jobs",
                    shown(node->name).text, budget, swap);
        break;
    }
    free(view);
}

static void check_hwloc_files(struct audit *audit)
{
    struct snug_hwloc_files files = {0};

    for (size_t i = 0; i < audit->slurm.node_count; i++) {
        const struct site_node *const node = &audit->slurm.nodes[i];
        const char *const path = snug_conf_for_node(audit->conf, node->name).hwloc_file;
        struct snug_node_facts facts = {.core_count = node->cores, .cores_per_socket = 1};
        struct snug_error error;

        if (path && !snug_apply_hwloc_file(&files, path, &facts, &error))
            add_finding(audit, SEVERITY_ERROR, (struct place){audit->conf_path, 0},
                        "Write the file on such a node with `lstopo --disallowed FILE.xml`, and "
                        "copy it to the controllers.",
                        "HwlocFile of node %s: %s", shown(node->name).text, error.text);
    }
    free(files.items);
}

void check_conflicts(struct audit *audit)
{
    check_gang(audit);
    if (uses_snug_preemption(audit))
        check_preemption(audit);
    else if (snug_conf_enforces(audit->conf))
        check_unused_suspension_keys(audit);
    for (size_t i = 0; i < audit->slurm.partition_count; i++) {
        check_oversubscription(audit, &audit->slurm.partitions[i]);
        if (uses_snug_preemption(audit))
            check_gpus(audit, &audit->slurm.partitions[i]);
    }
    check_swap(audit);
    check_hwloc_files(audit);
}
