/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/site/power_saving.h"

#include <stdio.h>
#include <string.h>

#include "common/array.h"
#include "common/minmax.h"
#include "common/names.h"
#include "tools/snug/output.h"
#include "tools/snug/site/shape.h"
#include "tools/snug/site/slurm_conf.h"

static bool read_seconds(struct site_setting setting, enum power_time time, uint32_t *seconds,
                         struct snug_error *error)
{
    if (snug_is_unlimited(setting.value) || snug_names_have("NONE,-1", setting.value)) {
        *seconds = time == SUSPEND_TIME ? SNUG_UNLIMITED : UINT16_MAX;
        return true;
    }
    return snug_parse_count(setting.value, 0, time == SUSPEND_TIME ? UINT32_MAX : UINT16_MAX,
                            seconds, error) ||
           snug_fail_within(error, "%s:%zu: %s", shown(setting.place.file).text, setting.place.line,
                            power_time_keys[time]);
}

/* For each node, the longest that one of its partitions sets, or else the cluster's. */
static bool read_time(const struct slurm_conf *conf, enum power_time time, uint32_t *by_node,
                      struct snug_error *error)
{
    static const uint32_t defaults[POWER_TIMES] = {
        [SUSPEND_TIME] = SNUG_UNLIMITED, [SUSPEND_TIMEOUT] = 30, [RESUME_TIMEOUT] = 60};
    const struct site_setting of_cluster = slurm_conf_get(conf, power_time_keys[time]);
    bool *const is_set = snug_allocate(conf->node_count, sizeof(bool));
    uint32_t seconds = defaults[time];
    bool is_valid = !*of_cluster.value || read_seconds(of_cluster, time, &seconds, error);

    for (size_t node = 0; node < conf->node_count; node++)
        by_node[node] = seconds;
    for (size_t i = 0; is_valid && i < conf->partition_count; i++) {
        const struct site_partition *const partition = &conf->partitions[i];

        if (!partition->power_times[time].value)
            continue;
        is_valid = read_seconds(partition->power_times[time], time, &seconds, error);
        for (size_t node = 0; node < conf->node_count; node++) {
            if (partition->has_node[node]) {
                by_node[node] = is_set[node] ? snug_max(by_node[node], seconds) : seconds;
                is_set[node] = true;
            }
        }
    }
    free(is_set);
    return is_valid;
}

/* Like strsep() at a comma, but not within brackets. */
static char *next_item(char **list)
{
    char *const item = *list;
    char *end = item;

    if (!item)
        return NULL;
    for (bool is_within = false; *end && (is_within || *end != ','); end++)
        is_within = *end == '[' || (is_within && *end != ']');
    *list = *end ? end + 1 : NULL;
    *end = '\0';
    return item;
}

/* slurmctld goes on too, and the name may be that of a dynamic node. */
static void warn_of(struct site_setting setting, const struct snug_error *cause)
{
    fprintf(stderr, "snug: warning: %s:%zu: a part of %s is ignored: %s\n",
            shown(setting.place.file).text, setting.place.line, shown(setting.key).text,
            cause->text);
}

static void exempt(const struct slurm_conf *conf, const bool *has_node, uint32_t *suspend_times)
{
    for (size_t node = 0; node < conf->node_count; node++) {
        if (has_node[node])
            suspend_times[node] = SNUG_UNLIMITED;
    }
}

static void read_exempt_nodes(const struct slurm_conf *conf, struct power_saving *saving,
                              uint32_t *suspend_times)
{
    const struct site_setting setting = slurm_conf_get(conf, "SuspendExcNodes");
    char *const copy = snug_duplicate(setting.value);
    struct snug_error cause;

    for (char *list = copy, *item; (item = next_item(&list));) {
        const char *const nodes = strsep(&item, ":");
        struct kept_up kept = {.has_node = snug_allocate(conf->node_count, sizeof(bool))};

        if (!shape_mark_nodes(conf, nodes, kept.has_node, &cause) ||
            (item && !snug_parse_count(item, 1, SITE_MOST_NODES, &kept.count, &cause)))
            warn_of(setting, &cause);
        else if (!kept.count)
            exempt(conf, kept.has_node, suspend_times);
        if (kept.count)
            SNUG_APPEND(saving->kept_up, kept);
        else
            free(kept.has_node);
    }
    free(copy);
}

static void read_exempt_partitions(const struct slurm_conf *conf, uint32_t *suspend_times)
{
    const struct site_setting setting = slurm_conf_get(conf, "SuspendExcParts");
    char *const copy = snug_duplicate(setting.value);
    struct snug_error cause;

    for (char *list = copy, *name; (name = next_item(&list));) {
        const struct site_partition *const partition = slurm_conf_partition(conf, name);

        if (partition) {
            exempt(conf, partition->has_node, suspend_times);
        } else if (*name) {
            snug_fail(&cause, "there is no partition %s", shown(name).text);
            warn_of(setting, &cause);
        }
    }
    free(copy);
}

bool power_saving_read(const struct slurm_conf *conf, struct power_saving *saving,
                       struct snug_error *error)
{
    *saving = (struct power_saving){.has_programs = *slurm_conf_get(conf, "SuspendProgram").value &&
                                                    *slurm_conf_get(conf, "ResumeProgram").value};
    if (!saving->has_programs)
        return true;

    uint32_t *times[POWER_TIMES];
    bool is_valid = true;

    for (enum power_time time = 0; time < POWER_TIMES; time++) {
        times[time] = snug_allocate(conf->node_count, sizeof(uint32_t));
        is_valid = is_valid && read_time(conf, time, times[time], error);
    }
    read_exempt_nodes(conf, saving, times[SUSPEND_TIME]);
    read_exempt_partitions(conf, times[SUSPEND_TIME]);

    struct node_power_saving *const nodes = snug_allocate(conf->node_count, sizeof(*nodes));

    for (size_t i = 0; is_valid && i < conf->node_count; i++) {
        nodes[i] = (struct node_power_saving){.suspend_time = conf->nodes[i].is_out_of_service
                                                                  ? SNUG_UNLIMITED
                                                                  : times[SUSPEND_TIME][i],
                                              .suspend_timeout = times[SUSPEND_TIMEOUT][i]};
        if (nodes[i].suspend_time != SNUG_UNLIMITED) {
            saving->nodes = nodes;
            saving->resume_timeout = snug_max(saving->resume_timeout, times[RESUME_TIMEOUT][i]);
        }
    }
    if (!saving->nodes)
        free(nodes);
    for (enum power_time time = 0; time < POWER_TIMES; time++)
        free(times[time]);
    return is_valid;
}

void power_saving_release(struct power_saving *saving)
{
    for (size_t i = 0; i < saving->kept_up.count; i++)
        free(saving->kept_up.items[i].has_node);
    free(saving->kept_up.items);
    free(saving->nodes);
}
