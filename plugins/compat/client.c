/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "config.h"

#include "plugins/compat/client.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "plugins/compat/identity.h"
#include "plugins/compat/release.h"
#include "src/common/job_resources.h"
#include "src/common/read_config.h"
#include "src/common/xmalloc.h"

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

#if SLURM_SINCE(25, 11)
static slurm_step_id_t all_steps_of(uint32_t id)
{
    slurm_step_id_t step = SLURM_STEP_ID_INITIALIZER;

    step.job_id = id;
    return step;
}
#endif

#if SLURM_SINCE(26, 5)
#define JOB(id) all_steps_of(id)
#else
#define JOB(id) (id)
#endif

int client_load_job(uint32_t id, job_info_msg_t **jobs)
{
    return slurm_load_job(jobs, JOB(id), SHOW_ALL);
}

int client_set_admin_comment(uint32_t id, const char *comment)
{
    job_desc_msg_t update;

    slurm_init_job_desc_msg(&update);
#if SLURM_SINCE(25, 11)
    update.step_id.job_id = id;
#else
    update.job_id = id;
#endif
    update.admin_comment = (char *)comment;
    return slurm_update_job(&update);
}

int client_requeue_job(uint32_t id)
{
    return slurm_requeue(JOB(id), 0);
}

int client_load_steps(uint32_t id, job_step_info_response_msg_t **steps)
{
#if SLURM_SINCE(25, 11)
    slurm_step_id_t all = all_steps_of(id);

    return slurm_get_job_steps(&all, steps, SHOW_ALL);
#else
    return slurm_get_job_steps(0, id, NO_VAL, steps, SHOW_ALL);
#endif
}

void client_free_steps(job_step_info_response_msg_t *steps)
{
    /* libslurm forgets these in every release. */
    for (uint32_t i = 0; i < steps->job_step_count; i++) {
        xfree(steps->job_steps[i].cpus_per_tres);
        xfree(steps->job_steps[i].submit_line);
    }
    slurm_free_job_step_info_response_msg(steps);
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

bool client_schedules_memory(const slurm_conf_t *conf)
{
#if SLURM_SINCE(25, 11)
    return conf->select_type_param & SELECT_MEMORY;
#else
    return conf->select_type_param & CR_MEMORY;
#endif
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
    /* Each change of policy appends a word, so the last one counts. */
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

struct client_alloc client_alloc_on(const node_info_t *node)
{
#if SLURM_SINCE(25, 5)
    return (struct client_alloc){.cpus = node->alloc_cpus, .memory = node->alloc_memory};
#else
    uint16_t cpus = 0;
    uint64_t memory = 0;

    if (node->name && node->select_nodeinfo) {
        slurm_get_select_nodeinfo(node->select_nodeinfo, SELECT_NODEDATA_SUBCNT,
                                  NODE_STATE_ALLOCATED, &cpus);
        slurm_get_select_nodeinfo(node->select_nodeinfo, SELECT_NODEDATA_MEM_ALLOC,
                                  NODE_STATE_ALLOCATED, &memory);
    }
    return (struct client_alloc){.cpus = cpus, .memory = memory};
#endif
}
