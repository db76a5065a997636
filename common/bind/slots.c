/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/slots.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/bind/plan.h"

static const char saved_job[] = "SLURM_SNUG_JOB_ID";
static const char saved_slots[] = "SLURM_SNUG_JOB_TASKS_PER_NODE";
static const char backup_slots[] = "SLURM_SNUG_SCRIPT_TASKS_PER_NODE";
static const char per_node[] = "SLURM_NTASKS_PER_NODE";
static const char per_node_marker[] = "SLURM_SNUG_SET_NTASKS_PER_NODE";

static bool is_remembered(const struct snug_env *env)
{
    return strcmp(snug_env_text(env, saved_job), snug_env_text(env, "SLURM_JOB_ID")) == 0;
}

void snug_remember_job_slots(const struct snug_env *env)
{
    if (!*snug_env_text(env, "SLURM_JOB_ID") || is_remembered(env))
        return;
    env->put(env->context, saved_job, snug_env_text(env, "SLURM_JOB_ID"));
    env->put(env->context, saved_slots, snug_env_text(env, "SLURM_TASKS_PER_NODE"));
}

void snug_back_up_job_slots(const struct snug_env *env)
{
    env->put(env->context, backup_slots, snug_env_text(env, "SLURM_TASKS_PER_NODE"));
}

/* Reads a number from 1 to `most` and moves past it. Anything else gives 0. */
static uint32_t take_count(const char **cursor, uint32_t most)
{
    char *end;

    if (!isdigit((unsigned char)**cursor))
        return 0;

    const unsigned long count = strtoul(*cursor, &end, 10);

    *cursor = end;
    return count <= most ? (uint32_t)count : 0;
}

/* Slurm's format is 12(x3),11,7. */
static uint32_t read_slots(const char *cursor, uint32_t hosts, uint32_t host)
{
    uint32_t hosts_seen = 0;
    uint32_t found = 0;

    for (;; cursor++) {
        const uint32_t tasks = take_count(&cursor, SNUG_MOST_TASKS);
        uint32_t repeats = 1;

        if (strncmp(cursor, "(x", 2) == 0) {
            cursor += 2;
            repeats = take_count(&cursor, hosts);
            if (*cursor++ != ')')
                return 0;
        }
        if (tasks == 0 || repeats == 0 || repeats > hosts - hosts_seen)
            return 0;
        if (host >= hosts_seen && host - hosts_seen < repeats)
            found = tasks;
        hosts_seen += repeats;
        if (*cursor != ',')
            return *cursor == '\0' && hosts_seen == hosts ? found : 0;
    }
}

uint32_t snug_job_slots(const struct snug_env *env, uint32_t hosts, uint32_t host)
{
    const char *const name = is_remembered(env) ? saved_slots : "SLURM_TASKS_PER_NODE";
    const uint32_t slots = read_slots(snug_env_text(env, name), hosts, host);

    return slots ? slots : read_slots(snug_env_text(env, backup_slots), hosts, host);
}

uint32_t snug_tasks_on_host(const struct snug_env *env, uint32_t hosts, uint32_t host)
{
    /* Without a task count, Slurm lists as many tasks as would fit, though the job has one. */
    if (hosts == 1 && !*snug_env_text(env, "SLURM_NTASKS") &&
        !*snug_env_text(env, "SLURM_NTASKS_PER_NODE"))
        return 1;

    const uint32_t slots = snug_job_slots(env, hosts, host);

    return MAX(1, slots);
}

void snug_offer_tasks_per_node(const struct snug_env *env)
{
    const uint32_t all = snug_env_number(env, "SLURM_NTASKS");
    const char *cursor = snug_env_text(env, "SLURM_TASKS_PER_NODE");
    const uint32_t tasks = take_count(&cursor, SNUG_MOST_TASKS);
    uint32_t hosts = 1;

    if (strncmp(cursor, "(x", 2) == 0) {
        cursor += 2;
        hosts = take_count(&cursor, UINT32_MAX);
    }
    /* One task needs none, and Lightning would refuse it more than one device. */
    if (all < 2 || (uint64_t)tasks * hosts != all || *snug_env_text(env, per_node) ||
        *snug_env_text(env, "SLURM_HET_SIZE"))
        return;
    snug_env_put_number(env, per_node, tasks);
    snug_env_put_number(env, per_node_marker, tasks);
}

void snug_withdraw_tasks_per_node(const struct snug_env *env)
{
    snug_env_unset_default(env, per_node_marker, per_node);
    env->put(env->context, per_node_marker, NULL);
}
