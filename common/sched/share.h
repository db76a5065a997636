/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts a job with shards or MPS on the nodes and GPUs that snug picks. Slurm lays its tasks out.
 */
#ifndef SNUG_SHARE_H
#define SNUG_SHARE_H

#include "common/place/survey.h"

/* NULL leaves the search to Slurm. */
const struct snug_grant *snug_grant_share(const struct snug_query *query,
                                          const struct snug_survey *survey);

#endif
