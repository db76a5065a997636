/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `snug status`: each node's jobs and suspended memory against its limits. */
#ifndef SNUG_STATUS_COMMAND_H
#define SNUG_STATUS_COMMAND_H

#include "tools/snug/command.h"

extern const struct command status_command;

#endif
