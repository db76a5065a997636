/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `snug why`: explains one job in plain words. */
#ifndef SNUG_WHY_COMMAND_H
#define SNUG_WHY_COMMAND_H

#include "tools/snug/command.h"

extern const struct command why_command;

#endif
