/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/hwloc_files.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

#include "plugins/compat/controller.h"
#include "plugins/controller/policy.h"
#include "plugins/controller/report.h"

/* Never freed, because nobody can wait for a reader that has stalled. */
struct reading {
    struct reading *next;
    char *path;
    bool is_under_way;
    bool has_result;
    struct snug_hwloc_file result;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct reading *readings;
static atomic_bool has_news;

static void *read_file(void *argument)
{
    struct reading *const reading = argument;
    const struct snug_hwloc_file result = snug_read_hwloc_file(reading->path);

    pthread_mutex_lock(&mutex);
    reading->result = result;
    reading->has_result = true;
    has_news = true;
    reading->is_under_way = false;
    pthread_mutex_unlock(&mutex);
    debug("snug: HwlocFile %s has been read", reading->path);
    return NULL;
}

static struct reading *reading_of(const char *path)
{
    struct reading *reading = readings;

    while (reading && strcmp(reading->path, path) != 0)
        reading = reading->next;
    if (reading)
        return reading;
    reading = snug_allocate(1, sizeof(*reading));
    *reading = (struct reading){.next = readings, .path = snug_duplicate(path)};
    return readings = reading;
}

static void start_reading(const char *path)
{
    struct reading *const reading = path ? reading_of(path) : NULL;
    pthread_t thread;

    if (!reading || reading->is_under_way)
        return;
    /* The thread may outlive Slurm's use of this plugin, so its code must stay loaded. */
    (void)dlopen(SNUG_WRAPPER_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    reading->is_under_way = pthread_create(&thread, NULL, read_file, reading) == 0;
    if (reading->is_under_way)
        pthread_detach(thread);
    else
        log_internal_error(NULL, "cannot start a thread");
}

void hwloc_files_read_again(void)
{
    const struct snug_conf *const policy = policy_in_force();

    if (!policy)
        return;
    pthread_mutex_lock(&mutex);
    start_reading(policy->cluster.hwloc_file);
    for (size_t i = 0; i < policy->rule_count; i++)
        start_reading(policy->rules[i].settings.hwloc_file);
    pthread_mutex_unlock(&mutex);
}

struct snug_hwloc_files hwloc_files_so_far(void)
{
    struct snug_hwloc_files files = {0};

    pthread_mutex_lock(&mutex);
    for (const struct reading *reading = readings; reading; reading = reading->next) {
        if (reading->has_result)
            SNUG_APPEND(files, reading->result);
    }
    has_news = false;
    pthread_mutex_unlock(&mutex);
    return files;
}

bool hwloc_files_have_news(void)
{
    return has_news;
}
