/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The settings in force for a node, a partition or a QOS, with all overrides applied. */
#include <string.h>
#include <strings.h>

#include "common/array.h"
#include "common/conf/describe.h"
#include "common/rules/cap.h"
#include "tools/snug/check/audit.h"
#include "tools/snug/output.h"

struct node_view *node_view_create(const struct audit *audit)
{
    struct node_view *const view = snug_allocate(1, sizeof(*view));

    for (size_t i = 0; i < audit->slurm.partition_count; i++)
        view->partitions[i] = snug_conf_for_job(audit->conf, audit->slurm.partitions[i].name, NULL);
    return view;
}

void node_view_set_node(struct node_view *view, const struct audit *audit, const char *name,
                        const struct site_node *node)
{
    view->own = snug_conf_for_node(audit->conf, name);
    view->settings = (struct snug_node_settings){&view->own, view->pointers, 0};
    for (size_t i = 0; node && i < audit->slurm.partition_count; i++) {
        if (audit->slurm.partitions[i].has_node[node - audit->slurm.nodes])
            view->pointers[view->settings.partition_count++] = &view->partitions[i];
    }
}

/* A preemptor must be in every PreemptorQOS list of the node, so one list has all candidates. */
static void list_preemptors(const struct snug_node_settings *settings, struct snug_text *text)
{
    const char *list = settings->node->preemptor_qos;

    /* "=" is no valid QOS name, so it passes only where every list is "all". */
    if (snug_may_preempt_on(settings, "=")) {
        snug_text_add(text, "all");
        return;
    }
    for (size_t i = 0; i < settings->partition_count; i++) {
        const struct snug_settings *const partition = settings->partitions[i];

        if (snug_is_scoped(partition, SNUG_KEY_PREEMPTOR_QOS) &&
            strcasecmp(partition->preemptor_qos, "all") != 0)
            list = partition->preemptor_qos;
    }

    char *const copy = snug_duplicate(list);

    for (char *rest = copy, *qos; (qos = strsep(&rest, ","));) {
        if (snug_may_preempt_on(settings, qos))
            snug_text_add(text, "%s%s", text->length ? "," : "", qos);
    }
    if (text->length == 0)
        snug_text_add(text, "none");
    free(copy);
}

static void apply_node(const struct audit *audit, const char *name, struct snug_settings *settings,
                       struct snug_text *preemptors)
{
    const struct site_node *const node = slurm_conf_node(&audit->slurm, name);
    struct node_view *const view = node_view_create(audit);

    node_view_set_node(view, audit, name, node);
    /* Without slurm.conf, the partition that was asked about is the only one known. */
    if (!node)
        view->pointers[view->settings.partition_count++] = settings;

    const struct snug_node_limits limits =
        snug_node_limits(&view->settings, node ? node->memory : 0);

    list_preemptors(&view->settings, preemptors);
    settings->preemptor_qos = preemptors->data;

    /* Mode is shown beside it, so the cap is the one that enforce would give. */
    struct snug_settings enforced = *settings;

    enforced.mode = SNUG_MODE_ENFORCE;
    settings->jobs_per_node = snug_cap_for(&enforced, &view->own, SNUG_UNLIMITED);
    settings->fill_node = snug_cap_fills(settings, &view->own);
    settings->max_suspended = limits.max_suspended;
    settings->cores_per_gpu = limits.cores_per_gpu;
    settings->memory_per_gpu = limits.memory_per_gpu;
    settings->hwloc_file = view->own.hwloc_file;
    settings->lend_memory = limits.lends_memory;
    settings->lend_gpus = limits.lends_gpus;
    if (node)
        settings->suspend_memory = (struct snug_memory_budget){limits.memory_budget, false};
    else if (snug_is_scoped(&view->own, SNUG_KEY_SUSPEND_MEMORY))
        settings->suspend_memory = view->own.suspend_memory;
    free(view);
}

json_t *settings_in_force(const struct audit *audit, const char *node, const char *partition,
                          const char *qos)
{
    struct snug_settings settings = snug_conf_for_job(audit->conf, partition, qos);
    json_t *const object = json_object();
    char *const value = snug_allocate(SNUG_CONF_MOST_BYTES, 1);
    char *const names = snug_allocate(SNUG_CONF_MOST_BYTES, 1);
    struct snug_text preemptors = snug_text_over(names, SNUG_CONF_MOST_BYTES);

    if (node)
        apply_node(audit, node, &settings, &preemptors);
    for (enum snug_key key = 0; key < SNUG_KEY_COUNT; key++) {
        struct snug_text text = snug_text_over(value, SNUG_CONF_MOST_BYTES);

        snug_say_setting(&text, &settings, key);
        json_object_set_new(object, snug_key_name(key), json_text(value));
    }
    free(value);
    free(names);
    return object;
}
