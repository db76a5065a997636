/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who may displace whom, and how, under PreemptType=preempt/snug. Both plugins go by this. */
#ifndef SNUG_CONTROLLER_PREEMPTION_H
#define SNUG_CONTROLLER_PREEMPTION_H

#include "common/cluster/suspension.h"
#include "plugins/compat/controller.h"

/* Whether slurm.conf hands preemption to snug. Gang scheduling would resume its victims. */
bool snug_preempts(void);

/* Whether it lists any under Preempt=. It may be NULL. */
bool qos_may_preempt(const slurmdb_qos_rec_t *qos);

/* Either may be NULL. */
bool qos_outranks(const slurmdb_qos_rec_t *higher, const slurmdb_qos_rec_t *lower);
/* By QOS and, under PreemptMode=PRIORITY, by the jobs' priorities. */
bool outranks(const job_record_t *preemptor, const job_record_t *victim);

bool preempts_youngest_first(void);

/* The QOS's own PreemptMode if that is cancel or requeue; else 0, and snug suspends the job. */
uint16_t own_preempt_mode(const job_record_t *job);

struct snug_suspension_state suspension_state(const job_record_t *job);
struct snug_loan loan_of(const job_record_t *job);

struct snug_job_facts facts_of(const job_record_t *job);

/* Unlike settings_of_job(), without the user's options, which have no say in preemption. */
struct snug_settings site_settings_of(const job_record_t *job);

#endif
