/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef SNUG_COMMAND_HOSTFILE_H
#define SNUG_COMMAND_HOSTFILE_H

#include "tools/snug/command.h"

extern const struct command hostfile_command;

#endif
