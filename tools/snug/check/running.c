/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the running controller has. A child asks, since libslurm exits on a bad slurm.conf. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <slurm/slurmdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/conf/describe.h"
#include "common/text.h"
#include "plugins/compat/client.h"
#include "plugins/compat/loaded_jobs.h"
#include "snug_config.h"
#include "tools/snug/check/audit.h"
#include "tools/snug/output.h"
#include "tools/snug/resume/victims.h"

enum { PATIENCE_SECONDS = 30, NO_ANSWER = 3 };

static struct shown key_of(enum snug_scope scope, const char *name)
{
    struct shown key;

    snprintf(key.text, sizeof(key.text), "%d %.400s", scope, shown(name).text);
    for (char *cursor = key.text; *cursor; cursor++)
        *cursor = (char)tolower((unsigned char)*cursor);
    return key;
}

bool controller_knows(const struct audit *audit, enum snug_scope scope, const char *name)
{
    return json_object_get(audit->running, key_of(scope, name).text);
}

bool qos_preempts_nobody(const struct audit *audit, const char *name)
{
    return json_is_false(json_object_get(audit->running, key_of(SNUG_SCOPE_QOS, name).text));
}

static void add_qos(void *item, void *answer)
{
    const slurmdb_qos_rec_t *const qos = item;

    json_object_set(answer, key_of(SNUG_SCOPE_QOS, qos->name).text,
                    json_boolean(client_lists_victims(qos)));
}

static uint32_t count_victims(void)
{
    job_info_msg_t *jobs = NULL;
    uint32_t count = 0;

    if (slurm_load_jobs(0, &jobs, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS)
        return 0;
    for (uint32_t i = 0; i < jobs->record_count; i++)
        count += is_victim(&jobs->job_array[i]);
    free_loaded_jobs(jobs);
    return count;
}

/* In the child, which need not free anything. */
static json_t *gather(void)
{
    assoc_mgr_info_request_msg_t request = {.flags = ASSOC_MGR_INFO_FLAG_QOS};
    assoc_mgr_info_msg_t *accounting = NULL;
    partition_info_msg_t *partitions;
    node_info_msg_t *nodes;
    slurm_conf_t *conf;

    if (slurm_load_ctl_conf(0, &conf) || slurm_load_partitions(0, &partitions, SHOW_ALL) ||
        slurm_load_node(0, &nodes, SHOW_ALL) || slurm_load_assoc_mgr_info(&request, &accounting))
        return NULL;

    const struct client_wrapper wrapper = client_wrapper_of(conf);
    json_t *const answer =
        json_pack("{s:o, s:o, s:o}", "version", json_text(wrapper.version), "policy",
                  json_text(wrapper.policy), "plugin_dir", json_text(conf->plugindir));

    for (uint32_t i = 0; i < partitions->record_count; i++)
        json_object_set(answer,
                        key_of(SNUG_SCOPE_PARTITION, partitions->partition_array[i].name).text,
                        json_true());
    for (uint32_t i = 0; i < nodes->record_count; i++)
        json_object_set(answer, key_of(SNUG_SCOPE_NODE, nodes->node_array[i].name).text,
                        json_true());
    client_for_each(accounting ? accounting->qos_list : NULL, add_qos, answer);
    json_object_set_new(answer, "priority_heeds_qos",
                        json_boolean(client_priority_heeds_qos(conf)));
    json_object_set_new(answer, "victims", json_integer(count_victims()));
    return answer;
}

static _Noreturn void answer_and_exit(const char *slurm_conf_path, int output, int complaints)
{
    alarm(PATIENCE_SECONDS);
    dup2(complaints, STDERR_FILENO);
    setenv("SLURM_CONF", slurm_conf_path, 1);
    slurm_init(slurm_conf_path);

    const json_t *const answer = gather();

    if (!answer)
        dprintf(complaints, "%s\n", slurm_strerror(errno));
    _exit(answer && json_dumpfd(answer, output, 0) == 0 ? EXIT_SUCCESS : NO_ANSWER);
}

static void report_no_answer(struct audit *audit, int status, int complaints)
{
    const struct place place = {audit->slurm.path, 0};
    char cause[sizeof(struct shown)] = "";

    if (pread(complaints, cause, sizeof(cause) - 1, 0) <= 0)
        snprintf(cause, sizeof(cause), "it did not answer within %d s", PATIENCE_SECONDS);
    cause[strcspn(cause, "\n")] = '\0';
    if (WIFEXITED(status) && WEXITSTATUS(status) != NO_ANSWER)
        add_finding(audit, SEVERITY_ERROR, place,
                    "Mend that first: no Slurm command or daemon starts.",
                    "Slurm refuses its configuration: %s", shown(cause).text);
    else
        add_finding(audit, SEVERITY_WARNING, place,
                    "Check again once it runs, or leave it out with --offline.",
                    "the running controller was not checked: %s", shown(cause).text);
}

void ask_controller(struct audit *audit)
{
    const int output = memfd_create("answer", MFD_CLOEXEC);
    const int complaints = memfd_create("complaints", MFD_CLOEXEC);
    const pid_t child = output < 0 || complaints < 0 ? -1 : fork();
    int status = 0;

    if (child == 0)
        answer_and_exit(audit->slurm.path, output, complaints);
    if (child < 0 || waitpid(child, &status, 0) < 0)
        add_finding(audit, SEVERITY_WARNING, (struct place){audit->slurm.path, 0}, "Try again.",
                    "the running controller was not checked: %s", strerror(errno));
    else if (status != 0 || lseek(output, 0, SEEK_SET) != 0 ||
             !(audit->running = json_loadfd(output, 0, NULL)))
        report_no_answer(audit, status, complaints);
    close(output);
    close(complaints);
}

static const char *running_value(const struct audit *audit, const char *key)
{
    return json_string_value(json_object_get(audit->running, key));
}

static void report_unresumable_jobs(struct audit *audit)
{
    const size_t count = (size_t)json_integer_value(json_object_get(audit->running, "victims"));

    if (count)
        add_finding(audit, SEVERITY_ERROR, place_of(audit, "PluginDir"),
                    "Run `snug resume --wait`.",
                    "snug has suspended %zu job%s, and only its select plugin resumes any", count,
                    snug_plural(count));
}

static void report_absent_wrapper(struct audit *audit)
{
    const struct site_setting folders = slurm_conf_get(&audit->slurm, "PluginDir");
    const char *const in_use = running_value(audit, "plugin_dir");
    /* The plugin is expected to be absent until the restart that enables snug. */
    const bool awaits_restart = *folders.value && in_use && strcmp(folders.value, in_use) != 0;
    const bool is_expected = needs_wrapper(audit) || audit->will_load_wrapper;

    add_finding(audit, is_expected && !awaits_restart ? SEVERITY_ERROR : SEVERITY_WARNING,
                folders.place,
                awaits_restart ? "Restart slurmctld: it still has the former PluginDir."
                               : "Mend what else is found on the controller's host, and restart "
                                 "slurmctld; its log names a plugin that it skips.",
                "the running controller has not loaded snug's select plugin");
}

void check_controller(struct audit *audit, bool compares_policy)
{
    const char *const version = running_value(audit, "version");
    const char *const policy = running_value(audit, "policy");

    if (!version || !*version || !policy) {
        report_absent_wrapper(audit);
        report_unresumable_jobs(audit);
        return;
    }
    add_finding(audit, SEVERITY_NOTE, place_of(audit, "PluginDir"), NULL,
                "the running controller has loaded the select plugin of snug %s",
                shown(version).text);
    if (audit->will_lack_wrapper)
        report_unresumable_jobs(audit);
    if (strcmp(version, SNUG_VERSION) != 0)
        add_finding(audit, SEVERITY_WARNING, place_of(audit, "PluginDir"),
                    "Install the same snug on every host, and restart slurmctld.",
                    "this host has snug " SNUG_VERSION ", and the running controller another");
    /* Another version may have other defaults, which no reconfigure would mend. */
    else if (compares_policy && audit->conf &&
             strcmp(policy, snug_conf_digest(audit->conf).text) != 0)
        add_finding(audit, SEVERITY_WARNING, (struct place){audit->conf_path, 0},
                    "Run `scontrol reconfigure`, and keep snug.conf the same on all hosts.",
                    "the running controller has another policy in force than this");
}
