/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A shared object, in which `snug check` looks for a plugin's version and name. */
#include "tools/snug/check/plugin_file.h"

#include "test/fuzz/fuzz.h"

static bool has(const struct input *input, const void *bytes, size_t size)
{
    return memmem(input->bytes, input->size, bytes, size);
}

void fuzz_plugin_file(const struct input *input)
{
    write_file("plugin", input->bytes, input->size);

    const struct plugin_file plugin = read_plugin_file("plugin");

    require(plugin.exists);
    require(!plugin.slurm_version || has(input, "plugin_version", strlen("plugin_version")));
    require(!plugin.is_snugs || has(input, "plugin_name", strlen("plugin_name")));
}
