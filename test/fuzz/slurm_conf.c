/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parts: slurm.conf, a file named "part" that may be included, plugstack.conf and topology.conf. */
#include "tools/snug/site/slurm_conf.h"
#include "common/place/layout.h"
#include "test/fuzz/fuzz.h"
#include "tools/snug/check/audit.h"
#include "tools/snug/site/power_saving.h"
#include "tools/snug/site/switches.h"

static void check_nodes(const struct slurm_conf *conf)
{
    for (size_t i = 0; i < conf->node_count; i++) {
        const struct site_node *const node = &conf->nodes[i];

        require(*node->name && is_plain(node->name) && is_plain(node->host));
        require(node->cpus >= 1 && node->cpus <= SNUG_MOST_ROOM && node->features && node->gres);
        require(i == 0 || strverscmp(node[-1].name, node->name) <= 0);
    }
    require(!conf->node_count || slurm_conf_node(conf, conf->nodes[conf->node_count - 1].name));
}

static void check_lines(const struct slurm_conf *conf)
{
    for (size_t i = 0; i < conf->partition_count; i++) {
        const struct site_partition *const partition = &conf->partitions[i];

        require(slurm_conf_partition(conf, partition->name) && partition->place.line > 0);
        for (size_t j = 0; j < conf->node_count; j++)
            require(partition->has_node[j]
                        ? *partition->nodes != '\0'
                        : strcmp(partition->nodes, "ALL") != 0 || slurm_conf_node(conf, "ALL"));
    }
    for (size_t i = 0; i < conf->setting_count; i++) {
        const struct site_setting *const setting = &conf->settings[i];

        require(*setting->key && !strpbrk(setting->key, " =") && !strpbrk(setting->value, "\r\n"));
        require(slurm_conf_get(conf, setting->key).place.line > 0);
    }
}

/* This folder has no plugin, so every plugstack.conf has a fault. */
static void try_plugstack(const struct slurm_conf *conf)
{
    struct audit audit = {.slurm = *conf, .findings = json_array()};

    check_plugstack(&audit);
    require(json_array_size(audit.findings) > 0);
    require(json_array_size(audit.findings) ==
            audit.counts[SEVERITY_WARNING] + audit.counts[SEVERITY_ERROR]);
    for (size_t i = 0; i < json_array_size(audit.findings); i++) {
        const json_t *const finding = json_array_get(audit.findings, i);

        require(is_plain(json_string_value(json_object_get(finding, "message"))));
    }
    json_decref(audit.findings);
}

static void try_power_and_switches(const struct slurm_conf *conf)
{
    struct snug_error error = {""};
    struct power_saving saving;
    struct site_switches switches;

    if (outcome(power_saving_read(conf, &saving, &error), &error))
        require(saving.has_programs || !saving.nodes);
    power_saving_release(&saving);
    if (outcome(site_switches_read(conf, &switches, &error), &error)) {
        for (uint32_t id = 0; id < switches.tree.count; id++)
            require(switches.tree.parents[id] == SNUG_NO_SWITCH ||
                    switches.levels[switches.tree.parents[id]] > switches.levels[id]);
    }
    site_switches_release(&switches);
}

void fuzz_slurm_conf(const struct input *input)
{
    static const char *const names[] = {"slurm.conf", "part", "plugstack.conf", "topology.conf"};
    struct snug_error error = {""};
    struct slurm_conf conf;

    for (int i = 0; i < 4; i++) {
        const char *const text = input->parts[i];

        if (could_leave_folder(text) || names_many_hosts(text))
            return;
        write_file(names[i], text, strlen(text));
    }
    if (outcome(slurm_conf_read("./slurm.conf", &conf, &error), &error)) {
        check_nodes(&conf);
        check_lines(&conf);
        try_plugstack(&conf);
        try_power_and_switches(&conf);
    }
    slurm_conf_release(&conf);
}
