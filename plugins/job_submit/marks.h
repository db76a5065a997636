/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Variables in a job's SPANK environment that tell what snug wrote from what the user gave. */
#ifndef SNUG_JOB_SUBMIT_MARKS_H
#define SNUG_JOB_SUBMIT_MARKS_H

#include <stdint.h>

#define MAX_CPUS_MARK "SNUG_MAX_CPUS"
#define OWN_QOS_MARK "SNUG_OWN_QOS" /* the user has named a QOS */
/* Only in an update, whose environment Slurm ignores. */
#define MIN_CPUS_MARK "SNUG_MIN_CPUS"
#define NEW_QOS_MARK "SNUG_NEW_QOS"

void set_mark(char ***env, uint32_t *size, const char *name, uint32_t value);

/* 0 if there is none. */
unsigned long read_mark(char **env, uint32_t size, const char *name);

#endif
