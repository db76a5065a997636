/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef SNUG_COMMAND_BIND_H
#define SNUG_COMMAND_BIND_H

#include "tools/snug/command.h"

extern const struct command bind_command;

#endif
