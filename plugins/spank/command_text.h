/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text of what a process runs: a batch script, or a command's words with blanks between. */
#ifndef SNUG_SPANK_COMMAND_TEXT_H
#define SNUG_SPANK_COMMAND_TEXT_H

#include <slurm/spank.h>
#include <stdbool.h>
#include <sys/types.h>

/* Both give the start of a long text, or "" if it cannot be read. It lasts until the next call. */

/* In a task, which has only the user's rights. */
const char *command_text_of_step(spank_t spank, bool is_batch);

const char *command_text_of_process(pid_t pid);

#endif
