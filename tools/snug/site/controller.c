/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/site/controller.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/conf/describe.h"
#include "common/conf/store.h"
#include "tools/snug/site/slurm_conf.h"

bool controller_failed(struct snug_error *error)
{
    return snug_fail(error, "cannot ask the controller: %s", slurm_strerror(errno));
}

/*
 * Returns whether `conf`, which may be NULL, is the policy in force. Keeps it if so, or if there is
 * no policy yet, and frees it otherwise.
 */
static bool consider(struct controller *controller, struct snug_conf *conf, const char *digest)
{
    const bool is_in_force = conf && (!digest || strcmp(snug_conf_digest(conf).text, digest) == 0);

    if (is_in_force || !controller->policy) {
        snug_conf_free(controller->policy);
        controller->policy = conf;
    } else {
        snug_conf_free(conf);
    }
    return is_in_force;
}

/* snug.conf may have been edited since the controller read it, and only root can read its copy. */
static void find_policy(struct controller *controller)
{
    const struct client_wrapper wrapper = client_wrapper_of(controller->slurm);
    const char *const digest = *wrapper.policy ? wrapper.policy : NULL;
    const char *const slurm_conf_path = slurm_conf_find();
    struct snug_error ignored;
    char path[PATH_MAX];
    char copy[PATH_MAX];

    path_beside(slurm_conf_path ? slurm_conf_path : "", "snug.conf", path, sizeof(path));
    snprintf(copy, sizeof(copy), "%s/" SNUG_LAST_GOOD_NAME, controller->slurm->state_save_location);

    struct snug_conf *const file = access(path, F_OK) != 0 && errno == ENOENT
                                       ? snug_conf_parse("", 0, "", &ignored)
                                       : snug_conf_read(path, &ignored);

    controller->is_file_valid = file;
    controller->is_file_in_force = consider(controller, file, digest);
    if (!controller->is_file_in_force &&
        !consider(controller, snug_conf_read(copy, &ignored), digest) &&
        !consider(controller, snug_conf_parse("", 0, "", &ignored), digest))
        controller->doubt =
            strcmp(wrapper.version, SNUG_VERSION) == 0
                ? "the controller has another policy in force than this host's snug.conf"
                : "the controller has another version of snug, with other defaults or another "
                  "snug.conf";
    controller->lacks_wrapper = !digest;
    if (controller->lacks_wrapper)
        controller->doubt = "the controller has not loaded snug's select plugin, so it enforces no "
                            "cap and suspends no job";
}

bool controller_open(struct controller *controller, struct snug_error *error)
{
    *controller = (struct controller){0};
    slurm_init(NULL);
    if (slurm_load_ctl_conf(0, &controller->slurm) != SLURM_SUCCESS)
        return controller_failed(error);
    find_policy(controller);
    return true;
}

void controller_close(struct controller *controller)
{
    if (controller->slurm)
        client_free_conf(controller->slurm);
    snug_conf_free(controller->policy);
}

bool controller_has_snug_preemption(const struct controller *controller)
{
    return controller->slurm->preempt_type && strstr(controller->slurm->preempt_type, "snug");
}

struct shown name_of_job(const job_info_t *job)
{
    struct shown name;

    if (job->array_task_str)
        snprintf(name.text, sizeof(name.text), "%u_[%s]", job->array_job_id, job->array_task_str);
    else if (job->array_task_id != NO_VAL)
        snprintf(name.text, sizeof(name.text), "%u_%u", job->array_job_id, job->array_task_id);
    else if (job->het_job_id)
        snprintf(name.text, sizeof(name.text), "%u+%u", job->het_job_id, job->het_job_offset);
    else
        snprintf(name.text, sizeof(name.text), "%u", client_job_id(job));
    return name;
}
