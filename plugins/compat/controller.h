/* SPDX-License-Identifier: GPL-2.0-or-later */
/* slurmctld's private headers, under the same names for every Slurm release. */
#ifndef SNUG_COMPAT_CONTROLLER_H
#define SNUG_COMPAT_CONTROLLER_H

#include "config.h"

#include "slurm/slurm.h"
#include "slurm/slurm_errno.h"

#include "src/common/assoc_mgr.h"
#include "src/common/bitstring.h"
#include "src/common/job_resources.h"
#include "src/common/list.h"
#include "src/common/log.h"
#include "src/common/node_conf.h"
#include "src/common/parse_time.h"
#include "src/common/read_config.h"
#include "src/common/run_in_daemon.h"
#include "src/common/uid.h"
#include "src/common/xmalloc.h"
#include "src/common/xstring.h"
#include "src/slurmctld/acct_policy.h"
#include "src/slurmctld/locks.h"
#include "src/slurmctld/reservation.h"
#include "src/slurmctld/slurmctld.h"
#include "src/slurmctld/state_save.h"

#include "plugins/compat/conf_rules.h"
#include "plugins/compat/release.h"

#if SLURM_SINCE(23, 2)
#include "src/interfaces/gres.h"
#include "src/interfaces/mcs.h"
#include "src/interfaces/preempt.h"
#include "src/interfaces/select.h"
#else
#include "src/common/gres.h"
#include "src/common/select.h"
#include "src/common/slurm_mcs.h"
#include "src/slurmctld/preempt.h"

typedef struct job_details job_details_t;
typedef struct xlist list_t;
typedef struct listIterator list_itr_t;
#endif

/*
 * Clients load the select plugin too, and lack the controller's variables. Functions bind lazily,
 * but a missing variable, or a function whose address is taken, would fail the load.
 */
#pragma weak accounting_enforce
#pragma weak acct_db_conn
#pragma weak assoc_mgr_qos_list
#pragma weak default_part_loc
#pragma weak default_slurm_config_file
#pragma weak g_qos_count
#pragma weak gres_find_id
#pragma weak idle_node_bitmap
#pragma weak job_list
#pragma weak last_job_update
#pragma weak last_node_update
#pragma weak part_list
#pragma weak resv_list
#pragma weak slurmctld_config
#pragma weak slurmctld_tres_cnt
#pragma weak up_node_bitmap
#ifndef NDEBUG
#pragma weak verify_lock
#endif

#if SLURM_SINCE(23, 2)
#define JOB_MODIFY_MESSAGE_PARAMETER , char **message
#define JOB_MODIFY_MESSAGE message
#else
#define JOB_MODIFY_MESSAGE_PARAMETER
#define JOB_MODIFY_MESSAGE NULL
#endif

#if SLURM_SINCE(25, 11)
#define CR_CORE SELECT_CORE
#define CR_CORE_DEFAULT_DIST_BLOCK SELECT_CORE_DEFAULT_DIST_BLOCK
#define CR_LLN SELECT_LLN
#define CR_MEMORY SELECT_MEMORY
#define CR_ONE_TASK_PER_CORE SELECT_ONE_TASK_PER_CORE
#define CR_SOCKET SELECT_SOCKET
#endif

static inline bool takes_whole_nodes(const job_details_t *details)
{
#if SLURM_SINCE(24, 5)
    return details->whole_node & (WHOLE_NODE_REQUIRED | WHOLE_TOPO);
#else
    return details->whole_node == WHOLE_NODE_REQUIRED;
#endif
}

/* Whether the job keeps other users' jobs off its nodes. */
static inline bool is_exclusive_to_user(const job_record_t *job)
{
    return (job->details && (job->details->whole_node & WHOLE_NODE_USER) &&
            (SLURM_SINCE(24, 5) || job->details->whole_node == WHOLE_NODE_USER)) ||
           (job->part_ptr && (job->part_ptr->flags & PART_FLAG_EXCLUSIVE_USER));
}

/* PreemptMode=PRIORITY, of the cluster or of the job's QOS. */
static inline bool preempts_only_lower_priority(const job_record_t *job)
{
#ifdef PREEMPT_MODE_PRIORITY
    return (slurm_conf.preempt_mode | (job->qos_ptr ? job->qos_ptr->preempt_mode : 0)) &
           PREEMPT_MODE_PRIORITY;
#else
    (void)job;
    return false;
#endif
}

/* With --constraint='[a|b]', while Slurm asks about any alternative but the last. */
static inline bool has_untried_features(const job_record_t *job)
{
#ifdef NEED_MORE_FEATURES
    return job->bit_flags & NEED_MORE_FEATURES;
#else
    (void)job;
    return false;
#endif
}

/* MaxCPUsPerSocket, or 0. */
static inline uint32_t most_cpus_on_a_socket(const part_record_t *partition)
{
#if SLURM_SINCE(23, 2)
    return partition->max_cpus_per_socket == INFINITE ? 0 : partition->max_cpus_per_socket;
#else
    (void)partition;
    return 0;
#endif
}

/* Whether the job lists the node counts that it accepts, as in --nodes=2,4,8. */
static inline bool lists_node_counts(const job_details_t *details)
{
#if SLURM_SINCE(23, 2)
    return details->job_size_bitmap != NULL;
#else
    (void)details;
    return false;
#endif
}

/* 0 if the job gave none. Slurm 26.05 then fills in its task count. */
static inline uint32_t requested_max_nodes(const job_record_t *job)
{
#ifdef JOB_IMPLICIT_MAX_NODES
    if (job->bit_flags & JOB_IMPLICIT_MAX_NODES)
        return 0;
#endif
    return job->details->max_nodes;
}

/* Whether the job's script will see the SLURM_NTASKS that it was submitted with, despite updates.
 */
static inline bool keeps_submitted_ntasks(const job_record_t *job)
{
    return !SLURM_SINCE(23, 2) && job->batch_flag && (job->bit_flags & JOB_NTASKS_SET);
}

/* The cores that a node keeps for GPU jobs are clear in this map. NULL if it keeps none. */
static inline bitstr_t *cores_open_to_cpu_jobs(const node_record_t *node)
{
#if SLURM_SINCE(24, 5)
    return node->gpu_spec_bitmap;
#else
    (void)node;
    return NULL;
#endif
}

static inline void names_to_nodes(char *names, bitstr_t **nodes)
{
#if SLURM_SINCE(24, 11)
    node_name2bitmap(names, true, nodes, NULL);
#else
    node_name2bitmap(names, true, nodes);
#endif
}

static inline bool coordinates_account(uint32_t user, char *account)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 6)
    return assoc_mgr_is_user_acct_coord(acct_db_conn, user, account, false);
#else
    return assoc_mgr_is_user_acct_coord(acct_db_conn, user, account);
#endif
}

/* The QOS priority or the partition tier by which Slurm's own preempt plugin orders victims. */
static inline uint32_t slurms_preempt_level(job_record_t *job)
{
#if SLURM_SINCE(25, 5)
    if (xstrcasestr(slurm_conf.preempt_type, "partition_prio"))
        return job->part_ptr ? job->part_ptr->priority_tier : 0;
    return job->qos_ptr ? job->qos_ptr->priority : 0;
#else
    uint32_t priority = 0;

    /* The lower half is the job's size. */
    preempt_g_get_data(job, PREEMPT_DATA_PRIO, &priority);
    return priority >> 16;
#endif
}

/* True unless Slurm can tell otherwise, which only a build with assertions can. */
static inline bool holds_job_write_lock(void)
{
#ifdef NDEBUG
    return true;
#else
    return !verify_lock || verify_lock(JOB_LOCK, WRITE_LOCK);
#endif
}

/* False in a backup controller that stands by, and from the start of a shutdown. */
static inline bool controller_is_in_charge(void)
{
    return slurmctld_config.thread_id_save && !slurmctld_config.shutdown_time;
}

#endif
