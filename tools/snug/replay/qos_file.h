/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Each QOS's priority and victims, as sacctmgr prints or dumps them. */
#ifndef SNUG_REPLAY_QOS_FILE_H
#define SNUG_REPLAY_QOS_FILE_H

#include "tools/snug/replay/scenario.h"

/* Both fill in the scenario's QOS. */
bool read_qos_file(const char *path, struct scenario *scenario, struct snug_error *error);
bool ask_slurmdbd_for_qos(struct scenario *scenario, struct snug_error *error);

#endif
