/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/lend/memory.h"

#include <errno.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/minmax.h"
#include "common/names.h"
#include "plugins/lend/journal.h"

/* In the order in which they can be raised. Each is followed by the file with the use. */
static const char *const limit_files[][2] = {
    {"memory.memsw.limit_in_bytes", "memory.memsw.usage_in_bytes"},
    {"memory.limit_in_bytes", "memory.usage_in_bytes"},
    {"memory.max", "memory.current"},
    {"memory.high", "memory.current"},
};

/* cgroup v1 shows no limit as a number near 2 to the 63. */
static const unsigned long long NO_LIMIT = 1ULL << 62;

uint64_t memory_to_spare(void)
{
    FILE *const file = fopen("/proc/meminfo", "re");
    uint64_t all = 0;
    uint64_t available = 0;
    char line[128];

    while (file && fgets(line, sizeof(line), file)) {
        if (strstr(line, "MemTotal:") == line)
            all = strtoull(strchr(line, ' '), NULL, 10);
        if (strstr(line, "MemAvailable:") == line)
            available = strtoull(strchr(line, ' '), NULL, 10);
    }
    if (file)
        fclose(file);
    return snug_left(available, all / 20) / 1024;
}

/* NO_LIMIT if there is no such file, or no number in it. */
static unsigned long long read_bytes(const char *path)
{
    FILE *const file = fopen(path, "re");
    char line[32] = "";
    char *end;

    if (file && !fgets(line, sizeof(line), file))
        *line = '\0';
    if (file)
        fclose(file);

    const unsigned long long bytes = strtoull(line, &end, 10);

    return end == line || bytes > NO_LIMIT ? NO_LIMIT : bytes;
}

static bool write_bytes(const char *path, unsigned long long bytes)
{
    FILE *const file = fopen(path, "we");

    if (!file)
        return false;
    fprintf(file, "%llu\n", bytes);
    return fclose(file) == 0;
}

/* The process's memory cgroup within its hierarchy. Returns whether that is of version 1. */
static bool read_cgroup(pid_t pid, char cgroup[PATH_MAX])
{
    char line[PATH_MAX];
    bool is_version_1 = false;

    snprintf(line, sizeof(line), "/proc/%d/cgroup", pid);

    FILE *const file = fopen(line, "re");

    *cgroup = '\0';
    while (file && !is_version_1 && fgets(line, sizeof(line), file)) {
        char *rest = line;

        strsep(&rest, ":");

        const char *const controllers = strsep(&rest, ":");

        is_version_1 = rest && *controllers && snug_names_have(controllers, "memory");
        if (rest && (is_version_1 || !*controllers))
            snprintf(cgroup, PATH_MAX, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    if (file)
        fclose(file);
    return is_version_1;
}

/* False if that hierarchy is not mounted. */
static bool find_directory(const char *cgroup, bool is_version_1, char directory[PATH_MAX])
{
    FILE *const mounts = setmntent("/proc/self/mounts", "re");
    bool is_found = false;

    for (const struct mntent *mount; mounts && !is_found && (mount = getmntent(mounts));) {
        is_found = strcmp(mount->mnt_type, is_version_1 ? "cgroup" : "cgroup2") == 0 &&
                   (!is_version_1 || hasmntopt(mount, "memory")) &&
                   snprintf(directory, PATH_MAX, "%s%s", mount->mnt_dir, cgroup) < PATH_MAX;
    }
    if (mounts)
        endmntent(mounts);
    return is_found;
}

static bool raise_limit(const char *path, uint32_t megabytes, struct snug_error *error)
{
    const unsigned long long bytes = read_bytes(path);

    for (size_t i = 0; i < journal.limits.count; i++) {
        if (strcmp(journal.limits.items[i].path, path) == 0)
            return true;
    }
    return bytes == NO_LIMIT ||
           (journal_add("limit %llu %s", bytes, path) &&
            write_bytes(path, bytes + ((unsigned long long)megabytes << 20))) ||
           snug_fail(error, "its memory limit cannot be raised: %s", strerror(errno));
}

bool memory_raise_limits(struct process process, uint32_t megabytes, struct snug_error *error)
{
    char cgroup[PATH_MAX];
    char directory[PATH_MAX];
    char path[PATH_MAX + 32];
    const bool is_version_1 = read_cgroup(process.pid, cgroup);
    /* Slurm names a job's cgroup in several ways, and those of its steps in one. */
    const char *const step = strstr(cgroup, "/step_");

    if (!step)
        return true;
    if (!find_directory(cgroup, is_version_1, directory))
        return snug_fail(error, "its memory cgroup is not mounted");
    for (const char *end = directory + strlen(directory) - strlen(step);;
         end = strchrnul(end + 1, '/')) {
        for (size_t i = 0; i < sizeof(limit_files) / sizeof(*limit_files); i++) {
            snprintf(path, sizeof(path), "%.*s/%s", (int)(end - directory), directory,
                     limit_files[i][0]);
            if (!raise_limit(path, megabytes, error))
                return false;
        }
        if (!*end)
            return true;
    }
}

/* Under cgroup v2 a limit below the use kills at once, so the driver gets time to free the copy. */
static void wait_until_within(const struct memory_limit *limit, int *tenths_left)
{
    const char *const name = strrchr(limit->path, '/') + 1;
    char path[PATH_MAX + 32] = "";

    for (size_t i = 0; i < sizeof(limit_files) / sizeof(*limit_files); i++) {
        if (strcmp(name, limit_files[i][0]) == 0)
            snprintf(path, sizeof(path), "%.*s%s", (int)(name - limit->path), limit->path,
                     limit_files[i][1]);
    }
    for (; *tenths_left && read_bytes(path) != NO_LIMIT && read_bytes(path) > limit->bytes;
         --*tenths_left)
        usleep(100000);
}

void memory_lower_limits(void)
{
    int tenths_left = 50;

    for (size_t i = journal.limits.count; i-- > 0;) {
        const struct memory_limit *const limit = &journal.limits.items[i];

        wait_until_within(limit, &tenths_left);
        /* The cgroup of a step goes with that step. */
        if (!write_bytes(limit->path, limit->bytes) && errno != ENOENT)
            printf("cannot lower %s again: %s\n", limit->path, strerror(errno));
    }
}
