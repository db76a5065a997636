/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/controller/policy.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "common/array.h"
#include "common/conf/store.h"
#include "common/inventory/inventory.h"
#include "common/text.h"
#include "plugins/compat/controller.h"

static struct snug_conf *in_force;
static bool copy_is_stale; /* the policy in force could not be saved */
static struct snug_error last_fault;
static time_t followed_update;
static time_t followed_at;
static struct snug_unmarked unmarked;

/* In this file, because each of the three plugins links it. */
void snug_out_of_memory(void)
{
    fatal("snug: out of memory");
}

const struct snug_conf *policy_in_force(void)
{
    return in_force;
}

const char *unmodelled_setting(void)
{
    return *unmarked.name ? unmarked.name : NULL;
}

static void find_unmodelled_setting(void)
{
    const char *const lists[] = {slurm_conf.sched_params, preempt_parameters(&slurm_conf),
                                 slurm_conf.topology_param};

    unmarked = snug_unmarked_in_source();
    for (size_t i = 0; !*unmarked.name && i < sizeof(lists) / sizeof(*lists); i++)
        unmarked = snug_unmarked_parameter(lists[i]);
}

void policy_release(void)
{
    snug_conf_free(in_force);
    in_force = NULL;
    copy_is_stale = false;
}

bool wrapper_is_active(void)
{
    void *const wrapper = dlopen(SNUG_WRAPPER_SONAME, RTLD_LAZY | RTLD_NOLOAD);

    if (wrapper)
        dlclose(wrapper);
    /* Some releases load every select plugin that they find, in use or not. */
    return wrapper && xstrcasestr(slurm_conf.select_type, "cons_tres");
}

static bool suits_this_cluster(const struct snug_conf *conf, struct snug_error *fault)
{
    if (!(slurm_conf.preempt_mode & PREEMPT_MODE_GANG) || !snug_conf_has_caps(conf) ||
        !snug_conf_enforces(conf))
        return true;
    return snug_fail(fault, "JobsPerNode and UserJobsPerNode cannot be combined with "
                            "PreemptMode=GANG: a cap would shield jobs from gang suspension");
}

static void locate_copy(char *path, size_t size)
{
    snprintf(path, size, "%s/" SNUG_LAST_GOOD_NAME, slurm_conf.state_save_location);
}

static void log_faults(const struct snug_conf_loaded *loaded, const char *copy_path)
{
    if (loaded->copy_fault.text[0])
        error("snug: cannot keep a copy of the last good snug.conf: %s", loaded->copy_fault.text);
    if (loaded->origin == SNUG_CONF_FROM_LAST_GOOD)
        error("snug: %s. The last good policy stays in force, from %s", loaded->fault.text,
              copy_path);
    else if (!loaded->conf && !controller_is_in_charge())
        fatal("snug: %s. There is no earlier policy to fall back on", loaded->fault.text);
    else if (!loaded->conf)
        error("snug: %s. %s", loaded->fault.text,
              in_force ? "The policy in force stays" : "snug is off until that is mended");
}

static bool load(bool logs_result)
{
    char path[PATH_MAX];
    char copy_path[PATH_MAX];

    snug_conf_locate(default_slurm_config_file, path, sizeof(path));
    locate_copy(copy_path, sizeof(copy_path));

    struct snug_conf_loaded loaded = snug_conf_load(path, copy_path, suits_this_cluster);

    if (loaded.origin == SNUG_CONF_FROM_LAST_GOOD && copy_is_stale) {
        snug_conf_free(loaded.conf);
        loaded.conf = NULL;
        loaded.origin = SNUG_CONF_FROM_NOWHERE;
    }
    if (logs_result || strcmp(loaded.fault.text, last_fault.text) != 0)
        log_faults(&loaded, copy_path);
    last_fault = loaded.fault;
    if (!loaded.conf)
        return false;
    copy_is_stale = loaded.copy_fault.text[0];
    snug_conf_free(in_force);
    in_force = loaded.conf;
    if (logs_result && loaded.origin != SNUG_CONF_FROM_LAST_GOOD)
        info("snug: policy read from %s%s", path,
             loaded.origin == SNUG_CONF_FROM_DEFAULTS ? ", which is absent: all defaults" : "");
    return loaded.is_new;
}

bool policy_load(void)
{
    find_unmodelled_setting();
    if (unmodelled_setting())
        error("snug: %s is unknown to snug, so Slurm places every job. Caps and budgets still hold",
              snug_quote(unmarked.name).text);
    return load(true);
}

static void load_without_wrapper(bool logs_result)
{
    load(logs_result);
    if (!logs_result || !in_force || !snug_conf_enforces(in_force))
        return;

    const bool keeps_cores = snug_conf_changes(in_force, SNUG_KEY_CORES_PER_GPU);
    const bool keeps_memory = snug_conf_changes(in_force, SNUG_KEY_MEMORY_PER_GPU);
    const bool has_patience = snug_conf_changes(in_force, SNUG_KEY_PATIENCE);

    if (snug_conf_has_caps(in_force) || snug_conf_bounds_spread(in_force) || keeps_cores ||
        keeps_memory)
        error("snug: snug.conf sets %s%s%sa cap or MaxSpread, but snug's select plugin is not "
              "loaded, so they are NOT enforced. Put snug's folder first in PluginDir, and check "
              "that it was built for Slurm " SLURM_VERSION_STRING,
              keeps_cores ? "CoresPerGPU, " : "", keeps_memory ? "MemoryPerGPU, " : "",
              has_patience ? "Patience, " : "");
}

/* The policy is passed as text, since the two plugins may be of different builds. */
static void take_wrappers_policy(void)
{
    void *const wrapper = dlopen(SNUG_WRAPPER_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    void *const address = dlsym(wrapper, "select_p_snug_policy");
    policy_text_function *policy_text;
    struct snug_error ignored;
    size_t length = 0;

    memcpy((void *)&policy_text, (const void *)&address, sizeof(address));

    const char *const text = policy_text ? policy_text(&length) : NULL;
    struct snug_conf *const conf = text ? snug_conf_parse(text, length, "", &ignored) : NULL;

    dlclose(wrapper);
    if (conf) {
        snug_conf_free(in_force);
        in_force = conf;
    }
}

void policy_start_following(void)
{
    if (!wrapper_is_active())
        load_without_wrapper(true);
}

void policy_follow(void)
{
    const bool was_reconfigured = followed_update != slurm_conf.last_update;

    /* last_update is in whole seconds, so look again until that second is over. */
    if (!was_reconfigured && followed_at > followed_update)
        return;

    const bool logs_result = was_reconfigured && followed_at;

    followed_update = slurm_conf.last_update;
    followed_at = time(NULL);
    find_unmodelled_setting();
    if (!wrapper_is_active())
        load_without_wrapper(logs_result);
    else
        take_wrappers_policy();
}
