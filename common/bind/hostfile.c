/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/hostfile.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/bind/partition_cores.h"
#include "common/bind/slots.h"

const char *const snug_hostfile_names[] = {"pe",       "pbs",  "openmpi", "mpich",
                                           "rankfile", "none", NULL};

struct snug_allocation *snug_allocation_create(uint32_t host_count)
{
    struct snug_allocation *const allocation =
        calloc(1, sizeof(*allocation) + host_count * sizeof(allocation->hosts[0]));

    if (allocation)
        allocation->host_count = host_count;
    return allocation;
}

void snug_allocation_destroy(struct snug_allocation *allocation)
{
    if (!allocation)
        return;
    for (uint32_t i = 0; i < allocation->host_count; i++) {
        free(allocation->hosts[i].name);
        hwloc_bitmap_free(allocation->hosts[i].cores);
    }
    free(allocation->partition);
    free(allocation);
}

/* Gives each host one task, then adds the rest round-robin on hosts that have CPUs left. */
static void count_slots_by_cpus(struct snug_allocation *allocation)
{
    const uint32_t cpus_per_task = MAX(1, allocation->cpus_per_task);
    uint32_t left = allocation->tasks ? allocation->tasks : UINT32_MAX;

    for (uint32_t i = 0; i < allocation->host_count; i++)
        allocation->hosts[i].slots = 1;
    left -= MIN(left, allocation->host_count);
    for (uint32_t before = 0; left > 0 && left != before;) {
        before = left;
        for (uint32_t i = 0; i < allocation->host_count && left > 0; i++) {
            if (allocation->hosts[i].slots < allocation->hosts[i].cpus / cpus_per_task) {
                allocation->hosts[i].slots++;
                left--;
            }
        }
    }
}

void snug_allocation_count_slots(struct snug_allocation *allocation, const struct snug_env *env)
{
    for (uint32_t i = 0; i < allocation->host_count; i++)
        allocation->hosts[i].slots = snug_job_slots(env, allocation->host_count, i);
    if (allocation->host_count > 0 && allocation->hosts[0].slots == 0)
        count_slots_by_cpus(allocation);
}

static void write_pe_line(FILE *stream, const struct snug_host *host, const char *partition)
{
    char separator = ' ';

    fprintf(stream, "%s %u %s@%s", host->name, host->slots, partition, host->name);
    for (int core = -1; (core = hwloc_bitmap_next(host->cores, core)) >= 0; separator = ':')
        fprintf(stream, "%c%u,%u", separator, (uint32_t)core / host->cores_per_socket,
                (uint32_t)core % host->cores_per_socket);
    fputc('\n', stream);
}

static void write_rank(FILE *stream, const struct snug_host *host, uint32_t slot, uint64_t rank,
                       bool only_own_cores)
{
    const struct snug_range range =
        snug_even_range((uint32_t)hwloc_bitmap_weight(host->cores), host->slots, slot);
    int core = -1;

    fprintf(stream, "rank %llu=%s slot=", (unsigned long long)rank, host->name);
    for (uint32_t position = 0; position < range.end; position++) {
        core = hwloc_bitmap_next(host->cores, core);
        if (position >= range.first)
            fprintf(stream, "%s%u", position > range.first ? "," : "",
                    only_own_cores ? position : (uint32_t)core);
    }
    fputc('\n', stream);
}

void snug_write_hostfile(FILE *stream, const struct snug_allocation *allocation,
                         enum snug_hostfile_format format, bool only_own_cores)
{
    uint64_t rank = 0;

    for (uint32_t i = 0; i < allocation->host_count; i++) {
        const struct snug_host *const host = &allocation->hosts[i];

        switch (format) {
        case SNUG_HOSTFILE_PE:
            write_pe_line(stream, host, allocation->partition);
            break;
        case SNUG_HOSTFILE_PBS:
            for (uint32_t slot = 0; slot < host->slots; slot++)
                fprintf(stream, "%s\n", host->name);
            break;
        case SNUG_HOSTFILE_OPENMPI:
            fprintf(stream, "%s slots=%u\n", host->name, host->slots);
            break;
        case SNUG_HOSTFILE_MPICH:
            fprintf(stream, "%s:%u\n", host->name, host->slots);
            break;
        case SNUG_HOSTFILE_RANKFILE:
            for (uint32_t slot = 0; slot < host->slots; slot++)
                write_rank(stream, host, slot, rank++, only_own_cores);
            break;
        case SNUG_HOSTFILE_NONE:
            break;
        }
    }
}

bool snug_has_confusable_hosts(const struct snug_allocation *allocation)
{
    const struct snug_host *const hosts = allocation->hosts;

    /* Each host need only be compared with the first that has as many cores. */
    for (uint32_t i = 1; i < allocation->host_count; i++) {
        uint32_t first = 0;

        while (hwloc_bitmap_weight(hosts[first].cores) != hwloc_bitmap_weight(hosts[i].cores))
            first++;
        if (!hwloc_bitmap_isequal(hosts[first].cores, hosts[i].cores))
            return true;
    }
    return false;
}

const char *snug_hostfile_variable(enum snug_hostfile_format format)
{
    if (format == SNUG_HOSTFILE_PE)
        return "PE_HOSTFILE";
    return format == SNUG_HOSTFILE_PBS ? "PBS_NODEFILE" : NULL;
}
