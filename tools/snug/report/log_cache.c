/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/report/log_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

/* In the order in which they are tried. The user `slurm` usually has no home. */
enum folder { IN_HOME, IN_VAR_TMP, FOLDERS };

struct path {
    char text[PATH_MAX];
};

static struct path path_in_var_tmp(void)
{
    struct path path;

    snprintf(path.text, sizeof(path.text), "/var/tmp/snug-%u", geteuid());
    return path;
}

/* Hosts may share a home, and have logs of the same path. */
static struct path name_of_entry(const char *log)
{
    char host[HOST_NAME_MAX + 1] = "";
    struct path name;
    const char *const path = realpath(log, name.text) ? name.text : log;
    const uLong hash = crc32(0, (const Bytef *)path, (uInt)strlen(path));

    gethostname(host, sizeof(host) - 1);
    snprintf(name.text, sizeof(name.text), "metrics-%s-%08lx.json", host, hash);
    return name;
}

/*
 * Returns -1 for a link, and for what another user owns or may write. The check is on the open
 * descriptor, so nobody can swap the file after it.
 */
static int open_own(int folder, const char *name, int flags)
{
    const int file = openat(folder, name, flags | O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;

    if (file < 0 || (fstat(file, &status) == 0 && status.st_uid == geteuid() &&
                     !(status.st_mode & (S_IWGRP | S_IWOTH))))
        return file;
    close(file);
    errno = EPERM;
    return -1;
}

/* Closes `parent`. Returns -1 if that is -1. */
static int enter(int parent, const char *name, bool makes_it)
{
    if (parent == -1)
        return -1;

    const bool may_exist = !makes_it || mkdirat(parent, name, S_IRWXU) == 0 || errno == EEXIST;
    const int folder = may_exist ? open_own(parent, name, O_DIRECTORY) : -1;

    if (parent != AT_FDCWD)
        close(parent);
    return folder;
}

static int enter_folder_of(const char *variable)
{
    const char *const path = getenv(variable);

    return path && *path == '/' ? enter(AT_FDCWD, path, false) : -1;
}

/* Each folder from the home down is checked, since sudo may keep another user's variables. */
static int open_folder(enum folder where, bool makes_it)
{
    if (where == IN_VAR_TMP)
        return enter(AT_FDCWD, path_in_var_tmp().text, makes_it);

    const int cache = enter_folder_of("XDG_CACHE_HOME");

    return enter(cache != -1 ? cache : enter(enter_folder_of("HOME"), ".cache", makes_it), "snug",
                 makes_it);
}

static json_t *tallies_to_json(const struct snug_tallies *tallies)
{
    json_t *const list = json_array();

    for (uint32_t i = 0; i < tallies->count; i++)
        json_array_append_new(
            list, json_pack("[s, I]", tallies->items[i].name, (json_int_t)tallies->items[i].count));
    return list;
}

static bool tallies_from_json(const json_t *list, struct snug_tallies *tallies)
{
    for (; tallies->count < json_array_size(list); tallies->count++) {
        const char *name;
        json_int_t count;

        if (tallies->count == SNUG_MOST_TALLIES ||
            json_unpack(json_array_get(list, tallies->count), "[s, I]", &name, &count) != 0)
            return false;
        snprintf(tallies->items[tallies->count].name, SNUG_TALLY_NAME_SIZE, "%s", name);
        tallies->items[tallies->count].count = (uint64_t)count;
    }
    return true;
}

static json_t *amounts_to_json(const struct sums *sums)
{
    json_t *const list = json_array();

    for (size_t i = 0; i < sums->count; i++)
        json_array_append_new(list,
                              json_pack("[s, f]", sums->items[i].name, sums->items[i].amount));
    return list;
}

static bool amounts_from_json(const json_t *list, struct sums *sums)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name;
        double amount;

        if (json_unpack(json_array_get(list, i), "[s, f]", &name, &amount) != 0 ||
            !sums_add(sums, name, amount))
            return false;
    }
    return true;
}

static json_t *entry_to_json(const struct log_mark *mark, const struct snug_totals *totals)
{
    return json_pack("{s:s, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:o, s:o, s:o, s:o, s:o}",
                     "version", SNUG_VERSION, "offset", (json_int_t)mark->position.offset, "lines",
                     (json_int_t)mark->position.lines, "inode", (json_int_t)mark->inode,
                     "log_checksum", (json_int_t)mark->checksum, "errors",
                     (json_int_t)totals->errors, "internal_errors",
                     (json_int_t)totals->internal_errors, "seconds_suspended",
                     (json_int_t)totals->seconds_suspended, "seconds_lent",
                     (json_int_t)totals->loans.seconds_lent, "milliseconds_copying",
                     (json_int_t)totals->loans.milliseconds_copying, "actions",
                     tallies_to_json(&totals->enforced.actions), "waits",
                     tallies_to_json(&totals->enforced.waits), "advised_actions",
                     tallies_to_json(&totals->advised.actions), "advised_waits",
                     tallies_to_json(&totals->advised.waits), "seconds_held",
                     amounts_to_json(&totals->seconds_held));
}

static uint64_t number_in(const json_t *entry, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(entry, key));
}

/* Another version may count lines in another way. */
static bool entry_from_json(const json_t *entry, struct log_mark *mark, struct snug_totals *totals)
{
    const char *const version = json_string_value(json_object_get(entry, "version"));
    struct snug_totals read = {
        .errors = number_in(entry, "errors"),
        .internal_errors = number_in(entry, "internal_errors"),
        .seconds_suspended = number_in(entry, "seconds_suspended"),
        .loans = {.seconds_lent = number_in(entry, "seconds_lent"),
                  .milliseconds_copying = number_in(entry, "milliseconds_copying")}};

    if (!version || strcmp(version, SNUG_VERSION) != 0 ||
        !tallies_from_json(json_object_get(entry, "actions"), &read.enforced.actions) ||
        !tallies_from_json(json_object_get(entry, "waits"), &read.enforced.waits) ||
        !tallies_from_json(json_object_get(entry, "advised_actions"), &read.advised.actions) ||
        !tallies_from_json(json_object_get(entry, "advised_waits"), &read.advised.waits) ||
        !amounts_from_json(json_object_get(entry, "seconds_held"), &read.seconds_held)) {
        snug_totals_release(&read);
        return false;
    }
    *mark = (struct log_mark){{number_in(entry, "offset"), number_in(entry, "lines")},
                              number_in(entry, "inode"),
                              number_in(entry, "log_checksum")};
    *totals = read;
    return true;
}

static int add_to_checksum(const char *bytes, size_t size, void *context)
{
    uLong *const checksum = context;

    *checksum = crc32(*checksum, (const Bytef *)bytes, (uInt)size);
    return 0;
}

/* A damaged digit would still be JSON. */
static uint64_t checksum_of(const json_t *entry)
{
    uLong checksum = 0;

    json_dump_callback(entry, add_to_checksum, &checksum, JSON_COMPACT | JSON_SORT_KEYS);
    return checksum;
}

static json_t *read_document(enum folder where, const char *name)
{
    const int folder = open_folder(where, false);

    if (folder < 0)
        return NULL;

    const int file = open_own(folder, name, 0);
    json_t *const document = file < 0 ? NULL : json_loadfd(file, 0, NULL);

    if (file >= 0)
        close(file);
    close(folder);
    return document;
}

bool log_cache_load(const char *log, struct log_mark *mark, struct snug_totals *totals)
{
    const struct path name = name_of_entry(log);
    json_t *latest = NULL;

    /* A home that has filled up keeps its last entry, while newer ones go to the next folder. */
    for (enum folder folder = 0; folder < FOLDERS; folder++) {
        json_t *const document = read_document(folder, name.text);
        const json_t *const entry = json_object_get(document, "entry");
        const bool is_better = entry && checksum_of(entry) == number_in(document, "checksum") &&
                               number_in(document, "saved") > number_in(latest, "saved");

        json_decref(is_better ? latest : document);
        latest = is_better ? document : latest;
    }

    const bool is_loaded = entry_from_json(json_object_get(latest, "entry"), mark, totals);

    json_decref(latest);
    return is_loaded;
}

/* By a rename, so that a run at the same time reads a whole entry. Leaves the cause in errno. */
static bool replace_file(int folder, const char *name, const json_t *document)
{
    char draft[32];

    snprintf(draft, sizeof(draft), "draft-%d", getpid());
    unlinkat(folder, draft, 0);

    const int file =
        openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);

    if (file < 0)
        return false;

    const bool is_written = json_dumpfd(document, file, JSON_COMPACT) == 0;

    if (close(file) == 0 && is_written && renameat(folder, draft, folder, name) == 0)
        return true;

    const int cause = errno;

    unlinkat(folder, draft, 0);
    errno = cause;
    return false;
}

/* Leaves the cause in errno. */
static bool write_document(enum folder where, const char *name, const json_t *document)
{
    const int folder = open_folder(where, true);

    if (folder < 0)
        return false;

    const bool is_written = replace_file(folder, name, document);

    close(folder);
    return is_written;
}

bool log_cache_save(const char *log, const struct log_mark *mark, const struct snug_totals *totals,
                    struct snug_error *error)
{
    const struct path name = name_of_entry(log);
    json_t *const entry = entry_to_json(mark, totals);
    const json_int_t checksum = (json_int_t)checksum_of(entry);
    json_t *const document = json_pack("{s:I, s:I, s:o}", "saved", (json_int_t)time(NULL),
                                       "checksum", checksum, "entry", entry);
    const bool is_saved =
        write_document(IN_HOME, name.text, document) ||
        write_document(IN_VAR_TMP, name.text, document) ||
        snug_fail(error, "%s: %s", path_in_var_tmp().text,
                  errno == EPERM ? "another user owns it or may write to it" : strerror(errno));

    json_decref(document);
    return is_saved;
}
