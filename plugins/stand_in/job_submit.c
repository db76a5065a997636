/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stand-in for job_submit/snug lets every request pass. It reads no argument, as they vary. */
#include <slurm/slurm_errno.h>

const char plugin_type[] = "job_submit/snug";

int job_submit(void);
int job_modify(void);

int job_submit(void)
{
    return SLURM_SUCCESS;
}

int job_modify(void)
{
    return SLURM_SUCCESS;
}
