/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "test/fuzz/fuzz.h"

#include <hwloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "common/names.h"
#include "tools/snug/site/slurm_conf.h"

enum { MOST_HOSTS = 200, CPU_SECONDS_OF_AN_INPUT = 60 };

struct target {
    const char *name;
    parser_test *parser;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct target *chosen_target(void)
{
    static const struct target targets[] = {
        {"commands", fuzz_commands},
        {"conf", fuzz_conf},
        {"dates", fuzz_dates},
        {"environment", fuzz_environment},
        {"hwloc_file", fuzz_hwloc_file},
        {"lines", fuzz_lines},
        {"log", fuzz_log},
        {"names", fuzz_names},
        {"notes", fuzz_notes},
        {"options", fuzz_options},
        {"plugin_file", fuzz_plugin_file},
        {"qos_file", fuzz_qos_file},
        {"replay", fuzz_replay},
        {"slurm_conf", fuzz_slurm_conf},
        {"trace", fuzz_trace},
        {"usage", fuzz_usage},
        {"values", fuzz_values},
    };
    const char *const name = getenv("SNUG_FUZZ_TARGET");

    for (size_t i = 0; name && i < sizeof(targets) / sizeof(targets[0]); i++) {
        if (strcmp(targets[i].name, name) == 0)
            return &targets[i];
    }
    fail(__FILE__, __LINE__, "$SNUG_FUZZ_TARGET names a target");
}

static double cpu_seconds_of(int who)
{
    struct rusage usage;

    require(getrusage(who, &usage) == 0);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static void report_hang(int signal)
{
    (void)signal;
    abort();
}

/* libFuzzer's own limits are in wall time, which says nothing on a loaded machine. */
static void limit_cpu_time(void)
{
    static unsigned calls;
    const char *const budget = getenv("SNUG_FUZZ_CPU_SECONDS");

    if (calls++ % 16)
        return;
    signal(SIGVTALRM, report_hang);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = CPU_SECONDS_OF_AN_INPUT},
              NULL);
    /* At this signal libFuzzer prints its figures and ends. */
    if (budget &&
        cpu_seconds_of(RUSAGE_SELF) + cpu_seconds_of(RUSAGE_CHILDREN) >= strtod(budget, NULL))
        raise(SIGUSR1);
}

static void try_parser(parser_test *parser, const char *bytes, size_t size)
{
    struct input input = {.bytes = bytes, .size = size};
    size_t start = 0;

    for (int i = 0; i < MOST_PARTS; i++) {
        const char *const feed = memchr(bytes + start, '\f', size - start);
        const size_t end = feed ? (size_t)(feed - bytes) : size;

        input.parts[i] = strndup(bytes + start, end - start);
        require(input.parts[i]);
        start = end + (feed != NULL);
    }
    parser(&input);
    for (int i = 0; i < MOST_PARTS; i++)
        free(input.parts[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct target *target;
    static hwloc_topology_t keeps_plugins_loaded;

    if (!target) {
        target = chosen_target();
        require(hwloc_topology_init(&keeps_plugins_loaded) == 0);
    }
    limit_cpu_time();
    try_parser(target->parser, (const char *)data, size);
    return 0;
}

void fail(const char *file, int line, const char *condition)
{
    dprintf(STDERR_FILENO, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

bool is_plain(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return *text == '\0';
}

bool outcome(bool is_accepted, const struct snug_error *error)
{
    require(is_accepted || (*error->text && is_plain(error->text)));
    return is_accepted;
}

void write_file(const char *name, const void *bytes, size_t size)
{
    /* Truncating a file would make some file systems write it out first. */
    remove(name);

    FILE *const stream = fopen(name, "wxe");

    require(stream && fwrite(bytes, 1, size, stream) == size && fclose(stream) == 0);
}

bool could_leave_folder(const char *text)
{
    return strpbrk(text, "/\x1f");
}

bool names_many_hosts(const char *text)
{
    char *const copy = strdup(text);
    bool is_many = false;

    for (char *rest = copy; rest && !is_many;) {
        const char *const word = strsep(&rest, " \t\v\r\n=\"'#");

        is_many = snug_hosts_within(word, SITE_MOST_NODES) && !snug_hosts_within(word, MOST_HOSTS);
    }
    free(copy);
    return is_many;
}
