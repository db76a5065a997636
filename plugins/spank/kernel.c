/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/kernel.h"

#include <errno.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/bind/sets.h"

enum {
    /* Linux cannot be built for more CPUs than this, nor for as many NUMA nodes. */
    MASK_BITS = 8192,
    MASK_WORDS = MASK_BITS / (CHAR_BIT * sizeof(unsigned long)),
    /* MPOL_PREFERRED_MANY, which came with Linux 5.15 and which older headers lack. */
    PREFERRED_MANY = 5,
};

bool kernel_set_cpus(hwloc_topology_t machine, hwloc_const_cpuset_t cpus, struct snug_error *error)
{
    if (hwloc_set_cpubind(machine, cpus, HWLOC_CPUBIND_THREAD) == 0)
        return true;

    const char *const cause = strerror(errno);

    return snug_fail(error, "the kernel refuses CPUs %.200s: %s", snug_format_set(cpus).text,
                     cause);
}

/* hwloc_get_cpubind() needs this host's topology; with another it reports every CPU. */
bool kernel_get_cpus(hwloc_cpuset_t cpus)
{
    unsigned long mask[MASK_WORDS] = {0};

    return sched_getaffinity(0, sizeof(mask), (cpu_set_t *)mask) == 0 &&
           hwloc_bitmap_from_ulongs(cpus, MASK_WORDS, mask) == 0;
}

/* Before Linux 5.15, hwloc_set_membind() narrows a preference for several nodes to the first. */
bool kernel_set_memory(enum snug_membind membind, hwloc_const_nodeset_t mems,
                       struct snug_error *error)
{
    const int preferred = hwloc_bitmap_weight(mems) == 1 ? MPOL_PREFERRED : PREFERRED_MANY;
    const int mode = membind == SNUG_MEMBIND_STRICT ? MPOL_BIND : preferred;
    unsigned long mask[MASK_WORDS];

    hwloc_bitmap_to_ulongs(mems, MASK_WORDS, mask);
    if (syscall(SYS_set_mempolicy, mode, mask, MASK_BITS) == 0)
        return true;
    /* No policy means the node that the thread runs on, which is one of those preferred. */
    if (mode == PREFERRED_MANY && errno == EINVAL)
        return true;

    const char *const cause = strerror(errno);

    return snug_fail(error, "the kernel refuses NUMA nodes %.200s: %s", snug_format_set(mems).text,
                     cause);
}

/* hwloc_get_membind() does not tell a preference from a strict binding. */
const char *kernel_get_memory(hwloc_nodeset_t mems)
{
    unsigned long mask[MASK_WORDS] = {0};
    int mode = MPOL_DEFAULT;

    if (syscall(SYS_get_mempolicy, &mode, mask, MASK_BITS, NULL, 0) != 0)
        return "unknown";
    mode &= ~MPOL_MODE_FLAGS;
    if (mode == MPOL_DEFAULT || mode == MPOL_LOCAL)
        syscall(SYS_get_mempolicy, NULL, mask, MASK_BITS, NULL, MPOL_F_MEMS_ALLOWED);
    hwloc_bitmap_from_ulongs(mems, MASK_WORDS, mask);

    switch (mode) {
    case MPOL_DEFAULT:
    case MPOL_LOCAL:
        return "default";
    case MPOL_PREFERRED:
    case PREFERRED_MANY:
        return "prefer";
    case MPOL_BIND:
        return "strict";
    default:
        return "interleave";
    }
}
