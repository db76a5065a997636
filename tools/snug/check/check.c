/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/check/check.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/conf/store.h"
#include "common/text.h"
#include "tools/snug/check/audit.h"
#include "tools/snug/check/cluster.h"
#include "tools/snug/output.h"

static const char help[] =
    "Usage: snug check [FILE] [OPTION]...\n"
    "\n"
    "Checks snug.conf, slurm.conf, the plugins and the running controller, and says how\n"
    "to mend what it finds. It changes nothing. FILE is the snug.conf to check (default:\n"
    "the one beside slurm.conf).\n"
    "\n"
    "      --slurm-conf=FILE   check against this one (default: Slurm's own)\n"
    "      --slurm-version=V   tell if the plugins would load in Slurm V, such as 24.11.6\n"
    "      --offline           do not ask the running controller\n"
    "      --file-only         check only snug.conf, as where there is no slurm.conf\n"
    "      --show              print the settings in force for the cluster,\n"
    "      --node=NAME         or on this node,\n"
    "      --partition=NAME    for jobs of this partition\n"
    "      --qos=NAME          and of this QOS\n"
    "      --cluster           print the nodes and partitions as snug reads them\n"
    "      --json              print JSON\n"
    "\n"
    "Exits with 0 if there are warnings at most, 1 for errors, and 2 for a bad option.\n";

static const struct option known[] = {
    {"slurm-conf", required_argument, NULL, 's'},
    {"slurm-version", required_argument, NULL, 'v'},
    {"offline", no_argument, NULL, 'o'},
    {"file-only", no_argument, NULL, 'f'},
    {"show", no_argument, NULL, 'S'},
    {"node", required_argument, NULL, 'n'},
    {"partition", required_argument, NULL, 'p'},
    {"qos", required_argument, NULL, 'q'},
    {"cluster", no_argument, NULL, 'c'},
    {"json", no_argument, NULL, 'j'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

struct options {
    const char *file;
    const char *slurm_conf;
    uint32_t slurm_version; /* 0 for the installed one */
    const char *node;
    const char *partition;
    const char *qos;
    bool is_offline;
    bool is_file_only;
    bool shows_settings;
    bool shows_cluster;
    bool wants_json;
};

static void read_option(int option, struct options *options)
{
    options->slurm_conf = option == 's' ? optarg : options->slurm_conf;
    options->node = option == 'n' ? optarg : options->node;
    options->partition = option == 'p' ? optarg : options->partition;
    options->qos = option == 'q' ? optarg : options->qos;
    options->is_offline |= option == 'o';
    options->is_file_only |= option == 'f';
    options->shows_settings |= strchr("Snpq", option) != NULL;
    options->shows_cluster |= option == 'c';
    options->wants_json |= option == 'j';
}

static bool read_version(const char *text, uint32_t *version)
{
    char parts[3][4];
    int length = 0;

    if (sscanf(text, "%3[0-9].%3[0-9].%3[0-9]%n", parts[0], parts[1], parts[2], &length) != 3 ||
        (text[length] && text[length] != '-'))
        return false;
    *version = 0;
    for (size_t i = 0; i < 3; i++) {
        const unsigned long part = strtoul(parts[i], NULL, 10);

        if (part > UINT8_MAX)
            return false;
        *version = *version << 8 | (uint32_t)part;
    }
    return *version != 0;
}

static void read_policy(struct audit *audit, bool must_exist)
{
    struct snug_error error;
    struct stat status;

    if (!must_exist && lstat(audit->conf_path, &status) != 0 && errno == ENOENT) {
        add_finding(audit, SEVERITY_NOTE, (struct place){audit->conf_path, 0}, NULL,
                    "there is no such file, so the defaults hold");
        audit->conf = snug_conf_parse("", 0, "", &error);
    } else {
        audit->conf = snug_conf_read(audit->conf_path, &error);
    }
    if (!audit->conf)
        add_file_error(audit, error.text,
                       "Correct it, and check again. Until then a controller keeps its last good "
                       "policy, and one that has none does not start.");
}

static void check_set_up(struct audit *audit, const struct options *options)
{
    struct snug_error error;

    if (!slurm_conf_read(options->slurm_conf, &audit->slurm, &error)) {
        add_file_error(audit, error.text, "Correct it, or name another with --slurm-conf.");
        slurm_conf_release(&audit->slurm);
        return;
    }
    gethostname(audit->host, sizeof(audit->host) - 1);
    audit->host[strcspn(audit->host, ".")] = '\0';

    const uint32_t installed = installed_slurm_version(audit);

    audit->slurm_version = options->slurm_version ? options->slurm_version : installed;
    /* libslurm would refuse the other release's plugins, and blame slurm.conf. */
    if (!options->is_offline && installed >> 8 != SLURM_VERSION_NUMBER >> 8)
        add_finding(audit, SEVERITY_WARNING, (struct place){audit->slurm.path, 0},
                    "Rebuild snug for the installed Slurm.",
                    "the running controller was not checked: this command is for another Slurm "
                    "release");
    else if (!options->is_offline)
        ask_controller(audit);
    check_cluster(audit);
    if (audit->conf) {
        check_names(audit);
        check_conflicts(audit);
        check_lending(audit);
    }
    check_plugins(audit);
    check_plugstack(audit);
    check_cgroups(audit);
    check_inventory(audit);
    if (audit->running)
        check_controller(audit, !options->file);
}

static void check_asked_name(struct audit *audit, enum snug_scope scope, const char *name,
                             bool is_in_slurm_conf)
{
    static const char *const nouns[] = {"", "partition", "node", "QOS"};
    const bool can_tell =
        scope == SNUG_SCOPE_QOS ? audit->running != NULL : audit->slurm.path != NULL;

    if (name && can_tell && !is_in_slurm_conf && !controller_knows(audit, scope, name))
        add_finding(audit, SEVERITY_ERROR, (struct place){audit->slurm.path, 0},
                    "Correct the name on the command line.", "there is no %s %s", nouns[scope],
                    shown(name).text);
}

static json_t *asked_settings(struct audit *audit, const struct options *options)
{
    const size_t errors = audit->counts[SEVERITY_ERROR];

    check_asked_name(audit, SNUG_SCOPE_NODE, options->node,
                     options->node && slurm_conf_node(&audit->slurm, options->node));
    check_asked_name(audit, SNUG_SCOPE_PARTITION, options->partition,
                     options->partition && slurm_conf_partition(&audit->slurm, options->partition));
    check_asked_name(audit, SNUG_SCOPE_QOS, options->qos, false);
    if (!options->shows_settings || !audit->conf || audit->counts[SEVERITY_ERROR] > errors)
        return json_null();
    return settings_in_force(audit, options->node, options->partition, options->qos);
}

static enum exit_code present(struct audit *audit, const struct options *options)
{
    json_t *const settings = asked_settings(audit, options);
    json_t *const cluster = options->shows_cluster ? describe_cluster(&audit->slurm) : NULL;
    const enum exit_code verdict = audit->counts[SEVERITY_ERROR] ? EXIT_FAILED : EXIT_DONE;
    const char *key;
    json_t *value;

    if (options->wants_json) {
        const enum exit_code printed = print_json(json_pack(
            "{s:I, s:I, s:O, s:o, s:o*}", "errors", (json_int_t)audit->counts[SEVERITY_ERROR],
            "warnings", (json_int_t)audit->counts[SEVERITY_WARNING], "findings", audit->findings,
            "settings", settings, "cluster", cluster));

        return printed == EXIT_DONE ? verdict : printed;
    }
    json_object_foreach(settings, key, value) printf("%s=%s\n", key, json_string_value(value));
    json_decref(settings);
    for (size_t i = 0; i < json_array_size(cluster); i++)
        puts(json_string_value(json_array_get(cluster, i)));
    json_decref(cluster);
    print_findings(audit);
    return verdict;
}

static enum exit_code check(const struct options *options)
{
    char beside[PATH_MAX];
    struct audit audit = {.conf_path = options->file, .findings = json_array()};

    if (!options->file) {
        path_beside(options->slurm_conf, "snug.conf", beside, sizeof(beside));
        audit.conf_path = beside;
    }
    read_policy(&audit, options->file != NULL);
    if (options->slurm_conf && !options->is_file_only)
        check_set_up(&audit, options);
    else if (!options->is_file_only)
        add_finding(&audit, SEVERITY_NOTE, (struct place){audit.conf_path, 0}, NULL,
                    "there is no slurm.conf here, so only this file was checked");

    const enum exit_code code = present(&audit, options);

    json_decref(audit.findings);
    json_decref(audit.running);
    slurm_conf_release(&audit.slurm);
    snug_conf_free(audit.conf);
    return code;
}

static enum exit_code run(int argc, char **argv)
{
    struct options options = {.slurm_conf = slurm_conf_find()};

    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (option == '?')
            return command_misused("see `snug check --help`");
        if (option == 'h') {
            fputs(help, stdout);
            return EXIT_DONE;
        }
        if (option == 'v' && !read_version(optarg, &options.slurm_version))
            return command_misused("%s is not a Slurm version such as 24.11.6",
                                   snug_quote(optarg).text);
        read_option(option, &options);
    }
    if (argc - optind > 1)
        return command_misused("give one file; see `snug check --help`");
    options.file = argv[optind];
    if (!options.file && !options.slurm_conf)
        return command_failed("there is no slurm.conf here; give --slurm-conf, or a snug.conf to "
                              "check alone");
    return check(&options);
}

const struct command check_command = {"check", "check snug.conf and the set-up around it", run};
