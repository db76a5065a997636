/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/host_file.h"

#include <errno.h>
#include <inttypes.h>
#include <slurm/spank.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text.h"
#include "plugins/compat/job_hosts.h"

/* Seconds. By default a backup controller takes over after 120. */
enum { LONGEST_OUTAGE = 300 };

static bool needs_own_file(const struct snug_env *env, enum snug_step_kind kind,
                           const struct snug_spank_settings *settings, const char *own_path_start)
{
    if (settings->hostfile == SNUG_HOSTFILE_NONE || kind == SNUG_STEP_LAUNCHER)
        return false;
    if (kind == SNUG_STEP_SCRIPT)
        return true;
    /* Steps inherit the script's option, and would each ask the controller from every host. */
    return settings->given_by_user[SNUG_OPTION_HOSTFILE] &&
           strncmp(snug_env_text(env, "SNUG_HOSTFILE"), own_path_start, strlen(own_path_start)) !=
               0;
}

bool host_file_prepare(struct host_file *file, const struct snug_env *env, uint32_t job_id,
                       enum snug_step_kind kind, const struct snug_spank_settings *settings,
                       struct snug_error *error)
{
    struct snug_text path = snug_text_over(file->path, sizeof(file->path));
    uint64_t secret;

    /* salloc's file may be on none of the job's hosts, so its steps must not take it for theirs. */
    snug_text_add(&path, SNUG_HOSTFILE_START "%s%u.%s.",
                  spank_context() == S_CTX_ALLOCATOR ? "salloc." : "", job_id,
                  snug_hostfile_names[settings->hostfile]);
    if (!needs_own_file(env, kind, settings, file->path))
        return true;
    if (getrandom(&secret, sizeof(secret), GRND_NONBLOCK) != sizeof(secret))
        return snug_fail(error, "cannot name the host file: %s", strerror(errno));
    snug_text_add(&path, "%016" PRIx64, secret);
    file->format = settings->hostfile;

    /* Without the site's file a step goes on, and salloc has somebody to tell. */
    const bool would_fail =
        settings->given_by_user[SNUG_OPTION_HOSTFILE] && spank_context() == S_CTX_REMOTE;

    file->allocation = load_job_hosts(job_id, would_fail ? LONGEST_OUTAGE : 0, error);
    return file->allocation != NULL;
}

static bool fill(int descriptor, const struct host_file *file, bool only_own_cores)
{
    FILE *const stream = fdopen(descriptor, "w");

    if (!stream) {
        close(descriptor);
        return false;
    }
    snug_write_hostfile(stream, file->allocation, file->format, only_own_cores);

    const bool is_written = !ferror(stream);

    return fclose(stream) == 0 && is_written;
}

/* Tasks race to write the same text. Renaming lets none of them read a part of it. */
static bool publish(const struct host_file *file, bool only_own_cores, struct snug_error *error)
{
    char draft[] = SNUG_HOSTFILE_START "XXXXXX";
    const int descriptor = mkstemp(draft);

    if (descriptor >= 0 && fill(descriptor, file, only_own_cores) && rename(draft, file->path) == 0)
        return true;
    snug_fail(error, "cannot write the host file %s: %s", file->path, strerror(errno));
    if (descriptor >= 0)
        unlink(draft);
    return false;
}

bool host_file_write(const struct host_file *file, const struct snug_env *env, bool only_own_cores,
                     struct snug_error *error)
{
    struct stat status;

    if (!file->allocation)
        return true;
    if (lstat(file->path, &status) != 0 || status.st_uid != geteuid()) {
        snug_allocation_count_slots(file->allocation, env);
        if (!publish(file, only_own_cores, error))
            return false;
    }

    const char *const traditional_name = snug_hostfile_variable(file->format);

    env->put(env->context, "SNUG_HOSTFILE", file->path);
    if (traditional_name)
        env->put(env->context, traditional_name, file->path);
    return true;
}

void host_file_remove(struct host_file *file)
{
    /* unlink() follows no link in the last part of a path, whatever the user has put there. */
    if (file->allocation)
        unlink(file->path);
    snug_allocation_destroy(file->allocation);
    file->allocation = NULL;
}
