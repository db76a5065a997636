/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Lets slurmctld start after Slurm was upgraded and snug was not. When Slurm has refused a plugin
 * and finds no file of that name in the last folder of PluginDir, it tries all files for one of
 * the same type. That is a stand-in, which does nothing but say so. It uses none of Slurm's
 * structures and only a public function, and so can claim any version.
 */
#include <dlfcn.h>
#include <link.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurm_version.h>
#include <slurm/spank.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

extern const char plugin_type[];

const char plugin_name[] = "stand-in for a plugin of snug";
/* `snug check` reads this value from the file. Slurm sees that of claim_running_version(). */
uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init(void);

static uint32_t built_for;

/* Every release has accepted a plugin of one of these kinds by the time that it needs ours. */
static bool is_loaded_early(const char *type)
{
    return strncmp(type, "auth/", strlen("auth/")) == 0 ||
           strncmp(type, "cred/", strlen("cred/")) == 0;
}

/* 0 for any other file. */
static uint32_t version_of_early_plugin(const char *path)
{
    void *const file = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);

    if (!file)
        return 0;

    const char *const type = dlsym(file, "plugin_type");
    const uint32_t *const stamp = dlsym(file, "plugin_version");
    const uint32_t version = type && stamp && is_loaded_early(type) ? *stamp : 0;

    dlclose(file);
    return version;
}

/* Slurm has no function for its version. A constructor runs under the lock of this list. */
__attribute__((constructor)) static void claim_running_version(void)
{
    void *const program = dlopen(NULL, RTLD_LAZY);
    const struct link_map *loaded = NULL;
    uint32_t running = 0;

    built_for = plugin_version;
    if (!program)
        return;
    dlinfo(program, RTLD_DI_LINKMAP, &loaded);
    for (; loaded && !running; loaded = loaded->l_next)
        running = version_of_early_plugin(loaded->l_name);
    dlclose(program);
    if (running)
        plugin_version = running;
}

int init(void)
{
    if (built_for == plugin_version) {
        slurm_error("snug: the file of %s is missing or damaged. Install snug again, or take it "
                    "out of slurm.conf",
                    plugin_type);
        return SLURM_ERROR;
    }
    slurm_error("snug: %s was built for Slurm %u.%02u.%u, but this is Slurm %u.%02u.%u, so snug is "
                "OFF: no layout, no caps, no preemption, and no suspended job is resumed. Rebuild "
                "snug, install it and restart slurmctld",
                plugin_type, SLURM_VERSION_MAJOR(built_for), SLURM_VERSION_MINOR(built_for),
                SLURM_VERSION_MICRO(built_for), SLURM_VERSION_MAJOR(plugin_version),
                SLURM_VERSION_MINOR(plugin_version), SLURM_VERSION_MICRO(plugin_version));
    return SLURM_SUCCESS;
}
