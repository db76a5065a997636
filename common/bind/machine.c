/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/text.h"

enum { LARGEST_TOPOLOGY_MB = 16, LONGEST_TRIAL_SECONDS = 60 };

/* The memory that loading a topology may take: this much, and this many times its size. */
enum { TRIAL_BASE_KB = 64 << 10, TRIAL_SIZE_FACTOR = 32 };

static long trial_limit_kb; /* set in the trial's process only */

static bool refuse_xml(struct snug_error *error)
{
    return snug_fail(error, "hwloc cannot read it as a topology; write one with `lstopo --of xml` "
                            "(from hwloc 3, add `--export-xml-flags v2`)");
}

static bool discover(hwloc_topology_t machine, const char *xml, bool with_gpus)
{
    if (xml && hwloc_topology_set_xmlbuffer(machine, xml, (int)strlen(xml) + 1) != 0)
        return false;
    /* This backend visits every CPU, other jobs' too, to learn what Linux has already told. */
    hwloc_topology_set_components(machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (with_gpus)
        hwloc_topology_set_type_filter(machine, HWLOC_OBJ_PCI_DEVICE,
                                       HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    return hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) == 0 &&
           hwloc_topology_load(machine) == 0;
}

hwloc_topology_t snug_load_machine(const char *xml, bool with_gpus, struct snug_error *error)
{
    hwloc_topology_t machine;

    if (hwloc_topology_init(&machine) != 0) {
        snug_fail(error, "hwloc cannot start: %s", strerror(errno));
        return NULL;
    }
    if (discover(machine, xml, with_gpus))
        return machine;
    if (xml)
        refuse_xml(error);
    else
        snug_fail(error, "hwloc cannot read this host's topology: %s", strerror(errno));
    hwloc_topology_destroy(machine);
    return NULL;
}

/* hwloc's built-in XML reader takes only what hwloc wrote: no byte-order mark, and no CR. */
static const char *without_bom_and_cr(char *text)
{
    char *kept = text;

    for (const char *byte = text + strspn(text, "\xef\xbb\xbf \t\r\n"); *byte; byte++) {
        if (*byte != '\r')
            *kept++ = *byte;
        else if (byte[1] != '\n')
            *kept++ = '\n';
    }
    *kept = '\0';
    return text;
}

static void end_trial(int signal)
{
    _exit(signal);
}

static long peak_memory_kb(void)
{
    struct rusage usage = {0};

    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): a bare system call on Linux. */
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void end_trial_if_too_large(int signal)
{
    if (peak_memory_kb() > trial_limit_kb)
        _exit(signal);
}

/*
 * A missing or huge os_index makes hwloc fill gigabytes. An rlimit would not do: hwloc passes over
 * the failed allocation, and the parent would then make it.
 */
static void limit_trial_memory(const char *xml)
{
    const struct timeval interval = {.tv_usec = 2000};

    trial_limit_kb =
        peak_memory_kb() + TRIAL_BASE_KB + (long)(strlen(xml) * TRIAL_SIZE_FACTOR >> 10);
    signal(SIGPROF, end_trial_if_too_large);
    setitimer(ITIMER_PROF, &(struct itimerval){interval, interval}, NULL);
}

/* Writes a byte if the topology is sound. It leaves no core file, and no line in its parent's log.
 */
static _Noreturn void run_trial(const char *xml, int verdict)
{
    static const int endings[] = {SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGSEGV};
    struct snug_error ignored;
    sigset_t none;

    for (size_t i = 0; i < sizeof(endings) / sizeof(endings[0]); i++)
        signal(endings[i], end_trial);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(LONGEST_TRIAL_SECONDS);
    limit_trial_memory(xml);
    if (verdict != STDERR_FILENO)
        close(STDERR_FILENO);

    hwloc_topology_t machine = snug_load_machine(xml, true, &ignored);

    /* hwloc loads what precedes a stray character, and its own queries crash on the result. */
    if (!machine || hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PU) < 1)
        _exit(EXIT_FAILURE);
    hwloc_topology_check(machine);
    end_trial_if_too_large(SIGPROF);
    _exit(write(verdict, "", 1) != 1);
}

/* hwloc trusts its XML, and crashes if an attribute is missing. That must not end slurmctld. */
static bool loads_in_a_child(const char *xml, struct snug_error *error)
{
    int ends[2];
    ssize_t length = 0;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return snug_fail(error, "it cannot be tried out: %s", strerror(errno));

    const pid_t child = fork();

    if (child == 0)
        run_trial(xml, ends[1]);
    if (child < 0)
        snug_fail(error, "it cannot be tried out: %s", strerror(errno));
    close(ends[1]);
    if (child > 0) {
        length = TEMP_FAILURE_RETRY(read(ends[0], (char[1]){0}, 1));
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    }
    close(ends[0]);
    return length == 1 || (child > 0 && refuse_xml(error));
}

/* Read here, because hwloc gives one error for every cause, and takes a file of any size. */
hwloc_topology_t snug_load_machine_file(const char *path, struct snug_error *error)
{
    const size_t limit = (size_t)LARGEST_TOPOLOGY_MB << 20;
    char *const text = calloc(limit + 2, 1);
    FILE *const stream = fopen(path, "re");
    const size_t length = text && stream ? fread(text, 1, limit + 1, stream) : 0;
    hwloc_topology_t machine = NULL;

    if (!text || !stream || ferror(stream))
        snug_fail(error, "%s", strerror(errno));
    else if (length == 0)
        snug_fail(error, "the file is empty");
    else if (length > limit)
        snug_fail(error, "a topology may have at most %d MB", LARGEST_TOPOLOGY_MB);
    else if (strlen(text) < length)
        snug_fail(error, "this is not text in UTF-8; is it compressed, or saved as UTF-16?");
    else if (loads_in_a_child(without_bom_and_cr(text), error))
        machine = snug_load_machine(text, true, error);
    if (!machine)
        snug_fail_within(error, "%s", snug_quote(path).text);
    if (stream)
        fclose(stream);
    free(text);
    return machine;
}

hwloc_obj_t snug_next_core(hwloc_topology_t machine, hwloc_const_cpuset_t cpus,
                           hwloc_obj_t previous)
{
    const int depth = hwloc_get_type_or_below_depth(machine, HWLOC_OBJ_CORE);

    return hwloc_get_next_obj_covering_cpuset_by_depth(machine, cpus, depth, previous);
}

uint32_t snug_count_cores(hwloc_topology_t machine, hwloc_const_cpuset_t cpus)
{
    uint32_t count = 0;

    for (hwloc_obj_t core = NULL; (core = snug_next_core(machine, cpus, core));)
        count++;
    return count;
}

struct snug_core_name snug_name_core(hwloc_topology_t machine, hwloc_obj_t core)
{
    hwloc_obj_t socket = hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_PACKAGE, core);

    if (!socket)
        return (struct snug_core_name){.core = core->logical_index};
    return (struct snug_core_name){
        .socket = socket->logical_index,
        .core = core->logical_index - snug_next_core(machine, socket->cpuset, NULL)->logical_index,
    };
}

hwloc_obj_t snug_local_numa_node(hwloc_obj_t core)
{
    hwloc_obj_t holder = core;

    while (holder && !holder->memory_first_child)
        holder = holder->parent;
    /* High-bandwidth and GPU memory have higher numbers than DRAM, so they come after it. */
    while (holder && holder->type != HWLOC_OBJ_NUMANODE)
        holder = holder->memory_first_child;
    return holder;
}

void snug_limit_threads(hwloc_topology_t machine, hwloc_cpuset_t cpus, uint32_t most)
{
    for (hwloc_obj_t core = NULL; (core = snug_next_core(machine, cpus, core));) {
        uint32_t seen = 0;

        for (int cpu = -1; (cpu = hwloc_bitmap_next(core->cpuset, cpu)) >= 0;) {
            if (hwloc_bitmap_isset(cpus, (unsigned)cpu) && ++seen > most)
                hwloc_bitmap_clr(cpus, (unsigned)cpu);
        }
    }
}
