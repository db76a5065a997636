/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a Slurm plugin says about itself. The file is read and not loaded, so none of it runs. */
#ifndef SNUG_PLUGIN_FILE_H
#define SNUG_PLUGIN_FILE_H

#include <stdbool.h>
#include <stdint.h>

struct plugin_file {
    bool exists;
    uint32_t slurm_version; /* as SLURM_VERSION_NUMBER; 0 if the file is no readable plugin */
    bool is_snugs;
};

struct plugin_file read_plugin_file(const char *path);

#endif
