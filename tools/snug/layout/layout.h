/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `snug layout`: previews a layout, with no cluster. */
#ifndef SNUG_LAYOUT_COMMAND_H
#define SNUG_LAYOUT_COMMAND_H

#include "tools/snug/command.h"

extern const struct command layout_command;

#endif
