/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What snug has done to the jobs of the running cluster, by the notes in their records. */
#ifndef SNUG_JOB_TOTALS_H
#define SNUG_JOB_TOTALS_H

#include "common/decision.h"
#include "tools/snug/site/loads.h"

struct job_totals {
    struct sums nodes; /* by partition, like the next */
    struct sums nodes_over_fewest;
    struct sums seconds_held; /* since they became eligible, by rule */
    double left_to_slurm;
    double suspended;
    double longest_suspension;
};

struct job_totals total_jobs(const struct loads *loads);
void job_totals_release(struct job_totals *totals);

/* Whether a rule of snug's holds the job back now. Then `words` are that decision's. */
bool is_exact(const struct snug_conf *policy, const job_info_t *job,
              char words[SNUG_DECISION_SIZE]);

#endif
