/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether Slurm will find and accept the plugins when it next starts on this host. */
#include <glob.h>
#include <limits.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/array.h"
#include "common/names.h"
#include "common/text.h"
#include "snug_config.h"
#include "tools/snug/check/audit.h"
#include "tools/snug/check/plugin_file.h"
#include "tools/snug/lines.h"
#include "tools/snug/output.h"

#define SELECT_FILE "select_cons_tres.so"
#define SPANK_FILE "spank_snug.so"
#define REBUILD "Rebuild snug for that Slurm, as tools/package does, and install it."
#define PUT_FIRST "Put snug's folder first: PluginDir=" SNUG_PLUGINDIR ":" SLURM_PLUGINDIR

enum { DEEPEST_INCLUDE = 16 };

struct found {
    char path[PATH_MAX];
    struct plugin_file plugin;
    bool comes_after_slurms;
    bool is_in_last_folder;
};

static const char *plugin_path(const struct audit *audit)
{
    const char *const path = slurm_conf_get(&audit->slurm, "PluginDir").value;

    return *path ? path : SLURM_PLUGINDIR;
}

/* The first file of that name along PluginDir; for the select plugin, the first that is snug's. */
static struct found find_plugin(const struct audit *audit, const char *name)
{
    char *const folders = snug_duplicate(plugin_path(audit));
    struct found found = {0};

    for (char *rest = folders, *folder; !found.plugin.exists && (folder = strsep(&rest, ":"));) {
        snprintf(found.path, sizeof(found.path), "%s/%s", folder, name);
        found.plugin = read_plugin_file(found.path);
        found.is_in_last_folder = found.plugin.exists && !rest;
        if (found.plugin.slurm_version && !found.plugin.is_snugs &&
            strcmp(name, SELECT_FILE) == 0) {
            found.comes_after_slurms = true;
            found.plugin.exists = false;
        }
    }
    free(folders);
    return found;
}

/* By Slurm's own plugin: after an upgrade, what this command was built for and with is stale. */
uint32_t installed_slurm_version(const struct audit *audit)
{
    char *const folders = snug_duplicate(plugin_path(audit));
    uint32_t version = 0;
    char path[PATH_MAX];

    for (char *rest = folders, *folder; !version && (folder = strsep(&rest, ":"));) {
        snprintf(path, sizeof(path), "%s/" SELECT_FILE, folder);

        const struct plugin_file plugin = read_plugin_file(path);

        version = plugin.is_snugs ? 0 : plugin.slurm_version;
    }
    free(folders);
    return version ? version : SLURM_VERSION_NUMBER;
}

/* A SPANK plugin need only be for the same release, but the others for the same patch level. */
static bool check_version(struct audit *audit, const struct found *found, bool is_spank,
                          const char *consequence)
{
    const uint32_t built = found->plugin.slurm_version;
    const uint32_t installed = audit->slurm_version;
    const struct place place = {found->path, 0};

    if (!built)
        add_finding(audit, SEVERITY_ERROR, place, REBUILD,
                    "this is no plugin that can be read, so %s", consequence);
    else if (is_spank ? built >> 8 != installed >> 8 : built != installed)
        add_finding(audit, SEVERITY_ERROR, place, REBUILD,
                    "built for Slurm %u.%02u.%u, but Slurm is %u.%02u.%u, so %s",
                    SLURM_VERSION_MAJOR(built), SLURM_VERSION_MINOR(built),
                    SLURM_VERSION_MICRO(built), SLURM_VERSION_MAJOR(installed),
                    SLURM_VERSION_MINOR(installed), SLURM_VERSION_MICRO(installed), consequence);
    else
        return true;
    return false;
}

static bool is_controller_host(const struct audit *audit)
{
    for (size_t i = 0; i < audit->slurm.setting_count; i++) {
        const struct site_setting *const setting = &audit->slurm.settings[i];
        char name[sizeof(audit->host)];

        snprintf(name, sizeof(name), "%.*s", (int)strcspn(setting->value, ".("), setting->value);
        if (snug_names_have("SlurmctldHost,ControlMachine,BackupController", setting->key) &&
            (snug_names_have(name, audit->host) || strcmp(name, "localhost") == 0))
            return true;
    }
    return false;
}

static void check_folders(struct audit *audit)
{
    char *const folders = snug_duplicate(plugin_path(audit));

    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        if (*folder && access(folder, F_OK) != 0)
            add_finding(audit, SEVERITY_ERROR, place_of(audit, "PluginDir"),
                        "Create it on every host that reads slurm.conf; it may be empty.",
                        "PluginDir has %s, which does not exist here, so Slurm refuses slurm.conf",
                        shown(folder).text);
    }
    free(folders);
}

static void check_wrapper(struct audit *audit)
{
    const struct found found = find_plugin(audit, SELECT_FILE);
    const struct site_setting type = slurm_conf_get(&audit->slurm, "SelectType");
    const enum severity severity = needs_wrapper(audit) ? SEVERITY_ERROR : SEVERITY_WARNING;
    const struct place place = place_of(audit, "PluginDir");

    /* cons_tres is the default from 23.11 on. */
    if (*type.value ? !strcasestr(type.value, "cons_tres")
                    : audit->slurm_version < SLURM_VERSION_NUM(23, 11, 0))
        add_finding(audit, severity, type.place, "Set SelectType=select/cons_tres.",
                    "snug's select plugin works only with select/cons_tres");
    else if (!found.plugin.exists)
        add_finding(audit, severity, place, PUT_FIRST,
                    "no folder of PluginDir has snug's select plugin, so there are no caps, no "
                    "MaxSpread, no suspension and no choice of nodes");
    else if (found.comes_after_slurms)
        add_finding(
            audit, SEVERITY_ERROR, place, PUT_FIRST,
            "PluginDir has Slurm's folder before snug's, so snug's select plugin is not used");
    else
        audit->will_load_wrapper = check_version(
            audit, &found, false, "Slurm skips it and enforces none of snug's policy");
}

static void check_named_plugin(struct audit *audit, const char *key, const char *name,
                               const char *stand_in_name)
{
    const struct found found = find_plugin(audit, name);
    const uint32_t stand_in = find_plugin(audit, stand_in_name).plugin.slurm_version;
    /* plugins/stand_in/stand_in.c tells when Slurm takes one. */
    const bool is_replaced =
        stand_in && stand_in != audit->slurm_version && !found.is_in_last_folder;
    const char *const consequence =
        is_replaced ? "slurmctld will run without it" : "slurmctld will not start";

    if (found.plugin.exists)
        check_version(audit, &found, false, consequence);
    else
        add_finding(audit, SEVERITY_ERROR, place_of(audit, key), PUT_FIRST,
                    "no folder of PluginDir has %s, so %s", name, consequence);
}

static void check_job_submit_line(struct audit *audit)
{
    for (size_t i = 0; audit->conf && i < audit->conf->rule_count; i++) {
        if (audit->conf->rules[i].settings.default_qos)
            add_finding(audit, SEVERITY_ERROR,
                        (struct place){audit->conf_path, audit->conf->rules[i].line},
                        "Add snug to JobSubmitPlugins in slurm.conf.",
                        "DefaultQOS does nothing without job_submit/snug");
    }
    add_finding(audit, SEVERITY_WARNING, place_of(audit, "JobSubmitPlugins"),
                "Add snug to JobSubmitPlugins.",
                "JobSubmitPlugins lacks snug, so the controller checks no --snug-* option at "
                "submission");
}

void check_plugins(struct audit *audit)
{
    const char *const submit_plugins = slurm_conf_get(&audit->slurm, "JobSubmitPlugins").value;
    const bool has_job_submit = snug_names_have(submit_plugins, "snug") ||
                                snug_names_have(submit_plugins, "job_submit/snug");

    check_folders(audit);
    if (!has_job_submit)
        check_job_submit_line(audit);
    if (!is_controller_host(audit)) {
        add_finding(
            audit, SEVERITY_NOTE, place_of(audit, "SlurmctldHost"), NULL,
            "this host is no controller, so the controller's plugin files were not checked");
        return;
    }
    check_wrapper(audit);
    audit->will_lack_wrapper = !audit->will_load_wrapper;
    if (has_job_submit)
        check_named_plugin(audit, "JobSubmitPlugins", "job_submit_snug.so",
                           "libjob_submit_stand_in.so");
    if (uses_snug_preemption(audit))
        check_named_plugin(audit, "PreemptType", "preempt_snug.so", "libpreempt_stand_in.so");
}

struct stack {
    struct audit *audit;
    const char *path;
    int depth;
    size_t *lines_found;
};

static void check_spank_file(struct audit *audit, const char *name, bool is_required,
                             struct place place)
{
    const char *const consequence = is_required ? "sbatch, srun and slurmd fail here"
                                                : "there is no binding and no --snug-* option";
    struct found found = find_plugin(audit, name);

    if (*name == '/') {
        snprintf(found.path, sizeof(found.path), "%s", name);
        found.plugin = read_plugin_file(name);
    }
    if (found.plugin.exists)
        check_version(audit, &found, true, consequence);
    else
        add_finding(audit, SEVERITY_ERROR, place, "Install snug on this host, or correct the path.",
                    "%s does not exist, so %s", shown(name).text, consequence);
}

static bool read_stack_line(void *context, char *line, size_t number, struct snug_error *error)
{
    const struct stack *const stack = context;
    char *rest = NULL;

    line[strcspn(line, "#")] = '\0';

    const char *const word = strtok_r(line, " \t", &rest);
    const char *const name = word ? strtok_r(NULL, " \t", &rest) : NULL;
    char pattern[PATH_MAX];
    glob_t found = {0};
    bool is_read = true;

    if (name && snug_names_have("optional,required", word) && !strcmp(basename(name), SPANK_FILE)) {
        ++*stack->lines_found;
        check_spank_file(stack->audit, name, strcmp(word, "required") == 0,
                         (struct place){stack->path, number});
    }
    if (!name || strcmp(word, "include") != 0)
        return true;
    if (stack->depth == DEEPEST_INCLUDE)
        return snug_fail(error, "more than %d files include each other", DEEPEST_INCLUDE);
    path_beside(stack->path, name, pattern, sizeof(pattern));
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; is_read && i < found.gl_pathc; i++) {
        struct stack inner = {stack->audit, found.gl_pathv[i], stack->depth + 1,
                              stack->lines_found};

        is_read = read_lines(inner.path, read_stack_line, &inner, error);
    }
    globfree(&found);
    return is_read;
}

void check_plugstack(struct audit *audit)
{
    const char *const name = slurm_conf_get(&audit->slurm, "PlugStackConfig").value;
    char path[PATH_MAX];
    size_t lines_found = 0;
    struct stack stack = {audit, path, 0, &lines_found};
    struct snug_error error;

    path_beside(audit->slurm.path, *name ? name : "plugstack.conf", path, sizeof(path));
    if (access(path, F_OK) == 0 && !read_lines(path, read_stack_line, &stack, &error))
        add_file_error(audit, error.text, "Make it a text file that Slurm can read.");
    else if (lines_found == 0)
        add_finding(audit, SEVERITY_WARNING, (struct place){path, 0},
                    "Add the line: optional " SNUG_PLUGINDIR "/" SPANK_FILE,
                    "no line loads " SPANK_FILE ", so there is no binding and no --snug-* option");
}
