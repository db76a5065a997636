/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each QOS's priority and victims, as sacctmgr prints or dumps them. */
#ifndef SNUG_REPLAY_QOS_FILE_H
#define SNUG_REPLAY_QOS_FILE_H

#include "tools/snug/replay/scenario.h"

/* Fills in the scenario's QOS. Without a path it runs sacctmgr. */
bool read_qos_file(const char *path, struct scenario *scenario, struct snug_error *error);

#endif
