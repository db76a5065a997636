/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "config.h"

#include "plugins/compat/client.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "plugins/compat/identity.h"
#include "src/common/job_resources.h"
#include "src/common/read_config.h"

#define SLURM_SINCE(year, month) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, 0))

/* libslurm exports these, and no header has them under these names. */
extern bitoff_t slurm_bit_ffs(bitstr_t *bits);
extern char *slurm_job_state_string(uint32_t state);
extern char *slurm_node_state_string(uint32_t state);
#if SLURM_SINCE(24, 5)
extern const char *slurm_job_state_reason_string(enum job_state_reason reason);
#else
extern char *slurm_job_reason_string(enum job_state_reason reason);
#define slurm_job_state_reason_string slurm_job_reason_string
#endif

int client_load_job(uint32_t id, job_info_msg_t **jobs)
{
#if SLURM_SINCE(26, 5)
    slurm_step_id_t step = SLURM_STEP_ID_INITIALIZER;

    step.job_id = id;
    return slurm_load_job(jobs, step, SHOW_ALL);
#else
    return slurm_load_job(jobs, id, SHOW_ALL);
#endif
}

uint32_t client_job_id(const job_info_t *job)
{
#if SLURM_SINCE(26, 5)
    return job->step_id.job_id;
#else
    return job->job_id;
#endif
}

const char *client_job_state(const job_info_t *job)
{
    return slurm_job_state_string(job->job_state);
}

const char *client_job_reason(const job_info_t *job)
{
    return job->state_desc ? job->state_desc : slurm_job_state_reason_string(job->state_reason);
}

const char *client_node_state(const node_info_t *node)
{
    return slurm_node_state_string(node->node_state);
}

void client_for_each(void *list, void (*visit)(void *item, void *context), void *context)
{
    void *const items = list ? slurm_list_iterator_create(list) : NULL;

    for (void *item; items && (item = slurm_list_next(items));)
        visit(item, context);
    if (items)
        slurm_list_iterator_destroy(items);
}

bool client_lists_victims(const slurmdb_qos_rec_t *qos)
{
    return qos->preempt_bitstr && slurm_bit_ffs(qos->preempt_bitstr) >= 0;
}

struct preemptor {
    const char *name;
    bool preempts;
};

static void match_qos(void *item, void *context)
{
    const slurmdb_qos_rec_t *const qos = item;
    struct preemptor *const wanted = context;

    wanted->preempts |=
        qos->name && strcasecmp(qos->name, wanted->name) == 0 && client_lists_victims(qos);
}

bool client_qos_preempts(const char *name)
{
    assoc_mgr_info_request_msg_t request = {.flags = ASSOC_MGR_INFO_FLAG_QOS};
    assoc_mgr_info_msg_t *answer = NULL;
    struct preemptor wanted = {name, false};

    if (slurm_load_assoc_mgr_info(&request, &answer) != SLURM_SUCCESS || !answer)
        return false;
    client_for_each(answer->qos_list, match_qos, &wanted);
    slurm_free_assoc_mgr_info_msg(answer);
    return wanted.preempts;
}

bool client_priority_heeds_qos(const slurm_conf_t *conf)
{
    return conf->priority_type && strstr(conf->priority_type, "multifactor") &&
           conf->priority_weight_qos;
}

void client_free_conf(slurm_conf_t *conf)
{
#if SLURM_SINCE(26, 5)
    slurm_free_conf(conf);
#else
    slurm_free_ctl_conf(conf);
#endif
}

#if IDENTITY_IS_A_PARAMETER

struct client_wrapper client_wrapper_of(const slurm_conf_t *conf)
{
    struct client_wrapper wrapper = {0};
    char start[64];

    snprintf(start, sizeof(start), IDENTITY_WORD_START, (long long)conf->boot_time);
    /* The last word is the latest. */
    for (const char *word = conf->slurmctld_params; word && (word = strstr(word, start));) {
        word += strlen(start);
        if (sscanf(word, "%63[^/,]/%63[^,]", wrapper.version, wrapper.policy) != 2)
            wrapper = (struct client_wrapper){0};
    }
    return wrapper;
}

#else

static void read_pair(void *item, void *context)
{
    const config_key_pair_t *const pair = item;
    struct client_wrapper *const wrapper = context;

    if (!pair->name || !pair->value)
        return;
    if (strcmp(pair->name, IDENTITY_VERSION) == 0)
        snprintf(wrapper->version, sizeof(wrapper->version), "%s", pair->value);
    if (strcmp(pair->name, IDENTITY_POLICY) == 0)
        snprintf(wrapper->policy, sizeof(wrapper->policy), "%s", pair->value);
}

struct client_wrapper client_wrapper_of(const slurm_conf_t *conf)
{
    struct client_wrapper wrapper = {0};

    client_for_each(conf->select_conf_key_pairs, read_pair, &wrapper);
    return wrapper;
}

#endif

struct client_alloc client_alloc_of(const job_info_t *job, uint32_t node_index)
{
    const job_resources_t *const resources = job->job_resrcs;

    if (!resources || node_index >= resources->nhosts)
        return (struct client_alloc){0};
    return (struct client_alloc){
        resources->cpus ? resources->cpus[node_index] : 0,
        resources->memory_allocated ? resources->memory_allocated[node_index] : 0};
}
