/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parts: slurm.conf, and a file named "part" that it may include. */
#include "tools/snug/site/slurm_conf.h"
#include "common/layout/layout.h"
#include "common/names.h"
#include "test/fuzz/fuzz.h"

enum { MOST_HOSTS = 200 };

/* A million nodes are valid, and take seconds. */
static bool names_many_hosts(const char *text)
{
    char *const copy = strdup(text);
    bool is_many = false;

    for (char *rest = copy; rest && !is_many;) {
        const char *const word = strsep(&rest, " \t\v\r\n=\"'#");

        is_many = snug_hosts_within(word, SITE_MOST_NODES) && !snug_hosts_within(word, MOST_HOSTS);
    }
    free(copy);
    return is_many;
}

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

void fuzz_slurm_conf(const struct input *input)
{
    static const char *const names[] = {"slurm.conf", "part"};
    struct snug_error error = {""};
    struct slurm_conf conf;

    for (int i = 0; i < 2; i++) {
        const char *const text = input->parts[i];

        /* With no slash, plain or gzipped, an Include cannot lead out of this folder. */
        if (strpbrk(text, "/\x1f") || names_many_hosts(text))
            return;
        write_file(names[i], text, strlen(text));
    }
    if (outcome(slurm_conf_read("./slurm.conf", &conf, &error), &error)) {
        check_nodes(&conf);
        check_lines(&conf);
    }
    slurm_conf_release(&conf);
}
