/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `snug replay`: simulates a history of jobs under several policies. */
#ifndef SNUG_REPLAY_COMMAND_H
#define SNUG_REPLAY_COMMAND_H

#include "tools/snug/command.h"

extern const struct command replay_command;

#endif
