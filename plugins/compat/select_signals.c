/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/compat/select_signals.h"

#include "plugins/controller/node_view.h"
#include "src/slurmctld/agent.h"

#ifdef PACK_FANOUT_ADDRS
#pragma weak cloud_dns
#endif

/* Designates the job in a message's initializer. */
#if SLURM_SINCE(25, 11)
#define ABOUT_JOB(job) .step_id = STEP_ID_FROM_JOB_RECORD(job)
#else
#define ABOUT_JOB(job) .job_id = (job)->job_id
#endif

int change_job_state(const job_record_t *job, uint16_t operation)
{
    suspend_msg_t request = {.op = operation, ABOUT_JOB(job)};

#if SLURM_SINCE(24, 11)
    const int result =
        job_suspend(NULL, &request, slurm_conf.slurm_user_id, false, SLURM_PROTOCOL_VERSION);
#else
    const int result =
        job_suspend(&request, slurm_conf.slurm_user_id, -1, false, SLURM_PROTOCOL_VERSION);
#endif

    /* Slurm reports a heterogeneous job's ended component, and goes on with the others. */
    return result == ESLURM_ALREADY_DONE && !IS_JOB_FINISHED(job) ? SLURM_SUCCESS : result;
}

void repeat_to_nodes(const job_record_t *job, uint16_t operation)
{
    if (bit_ffs(job->node_bitmap) < 0)
        return;

    /* The agent frees all of this. */
    suspend_int_msg_t *const message = xmalloc(sizeof(*message));
    agent_arg_t *const request = xmalloc(sizeof(*request));
    const node_record_t *node;

    *message = (suspend_int_msg_t){.op = operation, ABOUT_JOB(job)};
#if !SLURM_SINCE(23, 11)
    message->job_core_spec = job->details->core_spec;
#endif
    request->msg_type = REQUEST_SUSPEND_INT;
    request->msg_args = message;
    request->hostlist = hostlist_create(NULL);
    request->protocol_version = SLURM_PROTOCOL_VERSION;
    for (int i = 0; (node = next_node_in(job->node_bitmap, &i)); i++) {
        hostlist_push_host(request->hostlist, node->name);
        request->node_count++;
        request->protocol_version = MIN(request->protocol_version, node->protocol_version);
#ifdef PACK_FANOUT_ADDRS
        if (PACK_FANOUT_ADDRS(node))
            request->msg_flags |= SLURM_PACK_ADDRS;
#endif
    }
    set_agent_arg_r_uid(request, SLURM_AUTH_UID_ANY);
    agent_queue_request(request);
}
