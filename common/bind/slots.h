/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How many tasks the job, not the current step, has on each of its hosts. */
#ifndef SNUG_BIND_SLOTS_H
#define SNUG_BIND_SLOTS_H

#include <stdint.h>

#include "common/bind/env.h"

/* For srun to call before it replaces the job's SLURM_TASKS_PER_NODE with its step's. */
void snug_remember_job_slots(const struct snug_env *env);

/* For a script. MPICH's mpiexec shortens SLURM_TASKS_PER_NODE to one number before it runs srun. */
void snug_back_up_job_slots(const struct snug_env *env);

/* The tasks on one of the job's `hosts`, or 0 if the environment does not describe that many. */
uint32_t snug_job_slots(const struct snug_env *env, uint32_t hosts, uint32_t host);

/* Among how many tasks a script or an MPI launcher on that host must share its cores. */
uint32_t snug_tasks_on_host(const struct snug_env *env, uint32_t hosts, uint32_t host);

/*
 * Sets SLURM_NTASKS_PER_NODE, which training frameworks insist on, where a job or step of several
 * tasks has equally many on each host. Slurm's own value stands.
 */
void snug_offer_tasks_per_node(const struct snug_env *env);

/* Removes ours. srun would take it for --ntasks-per-node, and warn or start other tasks. */
void snug_withdraw_tasks_per_node(const struct snug_env *env);

#endif
