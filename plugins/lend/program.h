/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How the SPANK plugin runs snug-lend, which lies beside it: with the job's id and the journal's
 * path as arguments, the job's socket as standard input, a pipe to slurmd's log as output, and the
 * job's standard error as LEND_JOB_STDERR.
 */
#ifndef SNUG_LEND_PROGRAM_H
#define SNUG_LEND_PROGRAM_H

#define LEND_PROGRAM "snug-lend"

enum { LEND_JOB_STDERR = 3 };

#endif
