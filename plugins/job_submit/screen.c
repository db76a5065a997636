/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/job_submit/screen.h"

#include <string.h>

/*
 * Slurm logs a new name, an unknown partition and many more as they are, some of them two to a
 * line. So one field could supply the line break and another the "snug:" prefix.
 */
bool screen_request(const job_desc_msg_t *request, struct snug_error *fault)
{
    /* All but the script, its arguments and its environment, which Slurm does not log. */
    const char *const texts[] = {
        request->account,
        request->acctg_freq,
        request->alloc_node,
        request->array_inx,
        request->batch_features,
        request->burst_buffer,
        request->cluster_features,
        request->clusters,
        request->comment,
        request->container,
        request->cpu_bind,
        request->cpus_per_tres,
        request->dependency,
        request->exc_nodes,
        request->extra,
        request->features,
        request->licenses,
        request->mail_user,
        request->mcs_label,
        request->mem_bind,
        request->mem_per_tres,
        request->name,
        request->network,
        request->origin_cluster,
        request->partition,
        request->prefer,
        request->qos,
        request->req_context,
        request->req_nodes,
        request->reservation,
        request->resp_host,
        request->std_err,
        request->std_in,
        request->std_out,
        request->tres_bind,
        request->tres_freq,
        request->tres_per_job,
        request->tres_per_node,
        request->tres_per_socket,
        request->tres_per_task,
        request->wckey,
        request->work_dir,
    };
    bool breaks_a_line = false;
    bool has_log_prefix = false;

    for (size_t i = 0; i < sizeof(texts) / sizeof(texts[0]); i++) {
        breaks_a_line |= texts[i] && strpbrk(texts[i], "\r\n");
        has_log_prefix |= texts[i] && strstr(texts[i], "snug:");
    }
    return !breaks_a_line || !has_log_prefix ||
           snug_fail(fault, "a job's name and options may not hold both a line break and the "
                            "prefix of snug's log lines");
}
