/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is said when a job starts: its layout, or under Mode=advise what snug would have done. */
#ifndef SNUG_SELECT_ANNOUNCE_H
#define SNUG_SELECT_ANNOUNCE_H

#include "plugins/select/job_test.h"

/* Logs and notes the split that cons_tres has made.  */
void announce_layout(job_record_t *job, const char *reason);

/* Logs any advice beside the split that the job really got. */
void announce_advice(const job_record_t *job, const struct snug_decision *decision);

/* Notes what `snug why` and `snug status` cannot tell from the record. `asked` is before FillNode.
 */
void note_start(const struct job_test *test, uint32_t asked_cpus);

#endif
