/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `snug metrics`: the running cluster and the log's totals, in Prometheus's text format. */
#ifndef SNUG_METRICS_H
#define SNUG_METRICS_H

#include "tools/snug/command.h"

extern const struct command metrics_command;

#endif
