/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads the policy's HwlocFiles in threads that hold none of slurmctld's locks, since a file system
 * may stall. Until a file is read, its nodes' cores are chosen by socket only.
 */
#ifndef SNUG_SELECT_HWLOC_FILES_H
#define SNUG_SELECT_HWLOC_FILES_H

#include "common/cluster/hwloc_file.h"

/* After the policy has been read. */
void hwloc_files_read_again(void);

/* Those that have been read. Free its items. */
struct snug_hwloc_files hwloc_files_so_far(void);

/* Whether one has been read since that call. */
bool hwloc_files_have_news(void);

#endif
