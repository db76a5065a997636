/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/compat/controller.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "common/conf/describe.h"
#include "plugins/compat/identity.h"
#include "plugins/controller/policy.h"

static struct snug_digest digest_in_force(void)
{
    return policy_in_force() ? snug_conf_digest(policy_in_force()) : (struct snug_digest){"none"};
}

#if IDENTITY_IS_A_PARAMETER

void identity_publish(void)
{
    /* Some of Slurm's threads read the parameters without a lock, so the old text must stay. */
    static char *replaced;
    char *const former = slurm_conf.slurmctld_params;
    char *const parameters =
        xstrdup_printf("%s%s" IDENTITY_WORD_START "%s/%s", former ? former : "", former ? "," : "",
                       (long long)slurmctld_config.boot_time, SNUG_VERSION, digest_in_force().text);

    xfree(replaced);
    replaced = former;
    slurm_conf.slurmctld_params = parameters;
}

#else

void identity_publish(void)
{
}

typedef int info_function(enum select_plugindata_info question, job_record_t *job, void *answer);

info_function select_p_get_info_from_plugin;

static info_function *stock_info;

static void find_stock_info(void)
{
    void *const address = dlsym(RTLD_NEXT, "select_p_get_info_from_plugin");

    memcpy(&stock_info, &address, sizeof(address));
}

/* Not Slurm's own: taking its address would fail the load in a client that lacks it. */
static void free_pair(void *item)
{
    config_key_pair_t *pair = item;

    xfree(pair->name);
    xfree(pair->value);
    xfree(pair);
}

static void add_pair(list_t *pairs, const char *name, const char *value)
{
    config_key_pair_t *const pair = xmalloc(sizeof(*pair));

    pair->name = xstrdup(name);
    pair->value = xstrdup(value);
    list_append(pairs, pair);
}

/* Slurm asks for the configuration under its read lock, so the policy cannot change meanwhile. */
int select_p_get_info_from_plugin(enum select_plugindata_info question, job_record_t *job,
                                  void *answer)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, find_stock_info);

    const int result = stock_info ? stock_info(question, job, answer) : SLURM_ERROR;

    if (result == SLURM_SUCCESS && question == SELECT_CONFIG_INFO) {
        list_t **const pairs = answer;

        if (!*pairs)
            *pairs = list_create(free_pair);
        add_pair(*pairs, IDENTITY_VERSION, SNUG_VERSION);
        add_pair(*pairs, IDENTITY_POLICY, digest_in_force().text);
    }
    return result;
}

#endif
