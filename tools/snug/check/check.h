/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `snug check`: validates snug.conf and the set-up around it. */
#ifndef SNUG_CHECK_COMMAND_H
#define SNUG_CHECK_COMMAND_H

#include "tools/snug/command.h"

extern const struct command check_command;

#endif
