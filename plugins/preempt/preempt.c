/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The entry points of preempt/snug. It tells Slurm which jobs a job may displace, and in which
 * order. The select plugin picks among them and carries the suspension out.
 */
#include <pthread.h>

#include "common/minmax.h"
#include "plugins/compat/preempt.h"
#include "plugins/controller/policy.h"
#include "plugins/controller/preemption.h"
#include "src/slurmctld/job_scheduler.h"

/* Not a name with "qos" in it: cons_tres would then keep a spare row of cores for gang scheduling.
 */
const char plugin_name[] = "snug preemption plugin";
const char plugin_type[] = "preempt/snug";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init(void);
int fini(void);
bool preempt_p_preemptable(job_record_t *victim, job_record_t *preemptor);
bool preempt_p_job_preempt_check(job_queue_rec_t *preemptor, job_queue_rec_t *victim);

static pthread_mutex_t policy_mutex = PTHREAD_MUTEX_INITIALIZER;
static bool has_wrapper;

int init(void)
{
    has_wrapper = wrapper_is_active();
    if (!has_wrapper)
        error("snug: PreemptType=preempt/snug needs snug's select plugin, which is not loaded, so "
              "NO job will be preempted. Put snug's folder first in PluginDir");
    else if (slurm_conf.preempt_mode & PREEMPT_MODE_GANG)
        error("snug: preempt/snug cannot work with PreemptMode=GANG, so NO job will be preempted. "
              "Set PreemptMode=REQUEUE; snug suspends all the same");
    return SLURM_SUCCESS;
}

int fini(void)
{
    policy_release();
    return SLURM_SUCCESS;
}

static bool may_displace(const job_record_t *preemptor, const job_record_t *victim)
{
    if (!has_wrapper || !outranks(preemptor, victim) || !snug_preempts())
        return false;
    pthread_mutex_lock(&policy_mutex);
    policy_follow();

    bool allowed = policy_in_force() && site_settings_of(preemptor).mode == SNUG_MODE_ENFORCE;

    if (allowed) {
        const struct snug_job_facts facts = facts_of(victim);
        const uint32_t suspensions = facts.settings.max_suspensions == SNUG_UNLIMITED
                                         ? 0
                                         : suspension_state(victim).suspensions;

        allowed = facts.settings.mode == SNUG_MODE_ENFORCE &&
                  !(IS_JOB_RUNNING(victim) &&
                    snug_guard(&facts, SNUG_JOB_RUNNING, suspensions, time(NULL)).rule);
    }
    pthread_mutex_unlock(&policy_mutex);
    return allowed;
}

/* Slurm asks this of every job that it knows, so the waiting and the ended go first. */
bool preempt_p_preemptable(job_record_t *victim, job_record_t *preemptor)
{
    /* All components of a heterogeneous job must pass, so one that has ended must not object. */
    if (victim->het_job_offset && victim->het_job_id && IS_JOB_FINISHED(victim))
        return true;
    return (IS_JOB_RUNNING(victim) || IS_JOB_SUSPENDED(victim)) && may_displace(preemptor, victim);
}

/* Sorts the queue: a job goes before those that it could displace a moment later. */
bool preempt_p_job_preempt_check(job_queue_rec_t *preemptor, job_queue_rec_t *victim)
{
    return may_displace(preemptor->job_ptr, victim->job_ptr);
}

bool preemption_is_enabled(void)
{
    return has_wrapper && snug_preempts();
}

/* Never SUSPEND: without gang scheduling, Slurm kills a victim of that mode. */
uint16_t preempt_p_get_mode(job_record_t *job)
{
    return job && own_preempt_mode(job) ? own_preempt_mode(job) : PREEMPT_MODE_REQUEUE;
}

uint32_t preempt_p_get_prio(job_record_t *job)
{
    if (!job || !job->qos_ptr)
        return 0;
    return snug_min(job->qos_ptr->priority, UINT16_MAX) << 16 |
           snug_min(job->total_cpus, UINT16_MAX);
}

uint32_t preempt_p_get_grace_time(job_record_t *job)
{
    return job && job->qos_ptr ? job->qos_ptr->grace_time : 0;
}
