/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "config.h"

#include "plugins/compat/loaded_jobs.h"

#include "plugins/compat/release.h"
#include "src/common/xmalloc.h"

void free_loaded_jobs(job_info_msg_t *jobs)
{
#if !SLURM_SINCE(23, 2)
    /* This libslurm forgets these. */
    for (uint32_t i = 0; jobs && i < jobs->record_count; i++) {
        job_info_t *const job = &jobs->job_array[i];

        xfree(job->admin_comment);
        xfree(job->system_comment);
        xfree(job->cluster_features);
        xfree(job->cronspec);
        xfree(job->prefer);
    }
#endif
    slurm_free_job_info_msg(jobs);
}
