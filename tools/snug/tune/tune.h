/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `snug tune`: finds the settings that suit a history of jobs. */
#ifndef SNUG_TUNE_H
#define SNUG_TUNE_H

#include "tools/snug/command.h"

extern const struct command tune_command;

#endif
