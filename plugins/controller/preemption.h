/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who may displace whom, and how, under PreemptType=preempt/snug. Both plugins go by this. */
#ifndef SNUG_CONTROLLER_PREEMPTION_H
#define SNUG_CONTROLLER_PREEMPTION_H

#include "common/sched/suspension.h"
#include "plugins/compat/controller.h"

/* Whether slurm.conf hands preemption to snug. Gang scheduling would resume its victims. */
bool snug_preempts(void);

/* Either may be NULL. */
bool qos_outranks(const slurmdb_qos_rec_t *higher, const slurmdb_qos_rec_t *lower);
/* By QOS alone. */
bool outranks(const job_record_t *preemptor, const job_record_t *victim);

/* The QOS's own PreemptMode if that is cancel or requeue; else 0, and snug suspends the job. */
uint16_t own_preempt_mode(const job_record_t *job);

struct snug_suspension_state suspension_state(const job_record_t *job);

struct snug_job_facts facts_of(const job_record_t *job);

/* Unlike settings_of_job(), without the user's options, which have no say in preemption. */
struct snug_settings site_settings_of(const job_record_t *job);

#endif
