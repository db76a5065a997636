/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef SNUG_RESUME_H
#define SNUG_RESUME_H

#include "tools/snug/command.h"

extern const struct command resume_command;

#endif
