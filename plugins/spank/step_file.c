/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/step_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

bool step_file_name(struct step_file *file, const char *start, struct snug_error *error)
{
    uint64_t secret;

    if (getrandom(&secret, sizeof(secret), GRND_NONBLOCK) != sizeof(secret))
        return snug_fail(error, "%s: no random name: %s", start, strerror(errno));
    snprintf(file->path, sizeof(file->path), "%s%016" PRIx64, start, secret);
    return true;
}

/* Tasks race to write the same text. Renaming lets none of them read a part of it. */
bool step_file_write(const struct step_file *file,
                     bool (*fill)(FILE *stream, const void *context, struct snug_error *error),
                     const void *context, struct snug_error *error)
{
    char draft[] = "/tmp/snug_draft.XXXXXX";
    struct stat status;

    if (lstat(file->path, &status) == 0 && status.st_uid == geteuid())
        return true;

    const int descriptor = mkstemp(draft);

    if (descriptor < 0)
        return snug_fail(error, "%s: %s", file->path, strerror(errno));

    FILE *const stream = fdopen(descriptor, "w");
    const bool is_filled = stream && fill(stream, context, error);
    const bool is_whole = stream && !ferror(stream);
    const bool is_closed = (stream ? fclose(stream) : close(descriptor)) == 0;

    if (is_filled && is_whole && is_closed && rename(draft, file->path) == 0)
        return true;
    if (is_filled || !stream)
        snug_fail(error, "%s: %s", file->path, strerror(errno));
    unlink(draft);
    return false;
}

void step_file_remove(struct step_file *file)
{
    /* unlink() follows no link in the last part of a path, whatever the user has put there. */
    if (*file->path)
        unlink(file->path);
    *file->path = '\0';
}
