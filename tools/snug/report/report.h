/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `snug report`: totals from slurmctld's log. */
#ifndef SNUG_REPORT_COMMAND_H
#define SNUG_REPORT_COMMAND_H

#include "tools/snug/command.h"

extern const struct command report_command;

#endif
