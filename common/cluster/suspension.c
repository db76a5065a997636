/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/cluster/suspension.h"

#include <strings.h>

#include "common/conf/keys.h"
#include "common/minmax.h"
#include "common/names.h"
#include "common/note.h"

/*
 * Steps through the settings whose value of `key` holds on the node: all that have it on a scoped
 * line or, if none has, the node's, where it is the cluster's. `*cursor` starts at 0.
 */
static const struct snug_settings *next_in_force(const struct snug_node_settings *settings,
                                                 enum snug_key key, size_t *cursor)
{
    const bool is_first = *cursor == 0;

    while (*cursor < settings->partition_count) {
        const struct snug_settings *const partition = settings->partitions[(*cursor)++];

        if (snug_is_scoped(partition, key))
            return partition;
    }
    if ((*cursor)++ > settings->partition_count)
        return NULL;
    return is_first || snug_is_scoped(settings->node, key) ? settings->node : NULL;
}

static uint64_t megabytes_of(struct snug_memory_budget budget, uint64_t real_memory)
{
    if (!budget.is_percent)
        return budget.amount;
    return budget.amount && real_memory > UINT64_MAX / budget.amount
               ? UINT64_MAX
               : real_memory * budget.amount / 100;
}

struct snug_node_limits snug_node_limits(const struct snug_node_settings *settings,
                                         uint64_t real_memory)
{
    struct snug_node_limits limits = {.memory_budget = UINT64_MAX,
                                      .max_suspended = SNUG_UNLIMITED,
                                      .lends_memory = true,
                                      .lends_gpus = true};
    const struct snug_settings *one;

    for (size_t i = 0; (one = next_in_force(settings, SNUG_KEY_SUSPEND_MEMORY, &i));)
        limits.memory_budget =
            snug_min64(limits.memory_budget, megabytes_of(one->suspend_memory, real_memory));
    for (size_t i = 0; (one = next_in_force(settings, SNUG_KEY_MAX_SUSPENDED, &i));)
        limits.max_suspended = snug_min(limits.max_suspended, one->max_suspended);
    for (size_t i = 0; (one = next_in_force(settings, SNUG_KEY_LEND_MEMORY, &i));)
        limits.lends_memory &= one->lend_memory;
    for (size_t i = 0; (one = next_in_force(settings, SNUG_KEY_LEND_GPUS, &i));)
        limits.lends_gpus &= one->lend_gpus;
    for (size_t i = 0; (one = next_in_force(settings, SNUG_KEY_CORES_PER_GPU, &i));)
        limits.cores_per_gpu = snug_max(limits.cores_per_gpu, one->cores_per_gpu);
    for (size_t i = 0; (one = next_in_force(settings, SNUG_KEY_MEMORY_PER_GPU, &i));)
        limits.memory_per_gpu = snug_max(limits.memory_per_gpu, one->memory_per_gpu);
    return limits;
}

bool snug_may_preempt_on(const struct snug_node_settings *settings, const char *qos)
{
    const struct snug_settings *one;

    for (size_t i = 0; (one = next_in_force(settings, SNUG_KEY_PREEMPTOR_QOS, &i));) {
        const char *const list = one->preemptor_qos;

        if (strcasecmp(list, "all") != 0 &&
            (strcasecmp(list, "none") == 0 || !snug_names_have(list, qos)))
            return false;
    }
    return true;
}

bool snug_is_owner_of(const struct snug_node_settings *settings, const char *qos)
{
    const struct snug_settings *one;

    for (size_t i = 0; (one = next_in_force(settings, SNUG_KEY_PREEMPTOR_QOS, &i));) {
        if (snug_is_scoped(one, SNUG_KEY_PREEMPTOR_QOS) && snug_names_have(one->preemptor_qos, qos))
            return snug_may_preempt_on(settings, qos);
    }
    return false;
}

uint64_t snug_budgeted_memory(const struct snug_memory_use *use)
{
    if (!use->has_request)
        return use->node_memory * use->cores / snug_max(use->node_cores, 1);
    if (use->allocated)
        return use->allocated;
    if (!use->requested)
        return use->node_memory;
    if (!use->is_per_cpu)
        return use->requested;
    /* FillNode adds CPUs, but no memory. */
    return use->requested *
           (use->cpus_requested ? snug_min(use->cpus, use->cpus_requested) : use->cpus);
}

bool snug_outranks(struct snug_qos preemptor, struct snug_qos victim, bool lists_victim)
{
    return lists_victim && preemptor.id != victim.id && preemptor.priority >= victim.priority;
}

time_t snug_time_after(time_t start, uint32_t seconds)
{
    return seconds == SNUG_UNLIMITED ? SNUG_NEVER : start + seconds;
}

struct snug_guard snug_guard(const struct snug_job_facts *victim, enum snug_job_state state,
                             uint32_t suspensions, time_t now)
{
    const uint32_t min_run_time = victim->settings.min_run_time;
    const time_t until = snug_time_after(victim->since, min_run_time);

    /* The guards are against suspension. A job in its grace time must stay the chosen one. */
    if (victim->has_own_preempt_mode || victim->is_being_preempted || state != SNUG_JOB_RUNNING)
        return (struct snug_guard){0};
    if (suspensions >= victim->settings.max_suspensions)
        return (struct snug_guard){snug_key_name(SNUG_KEY_MAX_SUSPENSIONS), SNUG_NEVER};
    if (min_run_time && now < until)
        return (struct snug_guard){snug_key_name(SNUG_KEY_MIN_RUN_TIME), until};
    return (struct snug_guard){0};
}

time_t snug_cores_kept_from(const struct snug_settings *victim, time_t since)
{
    return snug_time_after(since, victim->max_suspend_time);
}

struct snug_suspension_state snug_state_read(const char *comment, uint32_t run)
{
    struct snug_suspension_state state = {.run = run};
    char words[SNUG_LONGEST_NOTE + 1];
    uint32_t noted_run;

    if (comment && snug_note_read(comment, SNUG_NOTE_STATE, words, sizeof(words)) &&
        snug_words_number(words, "run", &noted_run) && noted_run == run) {
        snug_words_number(words, "suspensions", &state.suspensions);
        snug_words_number(words, "for", &state.preemptor);
    }
    return state;
}

void snug_state_say(struct snug_text *text, const struct snug_suspension_state *state)
{
    snug_text_add(text, "v=1 run=%u suspensions=%u", state->run, state->suspensions);
    if (state->preemptor)
        snug_text_add(text, " for=%u", state->preemptor);
}
