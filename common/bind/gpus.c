/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/gpus.h"

#include <stdlib.h>
#include <string.h>

#include "common/bind/partition_cores.h"
#include "common/bind/sets.h"
#include "common/text.h"

struct gpu_list {
    uint32_t count;
    hwloc_obj_t devices[SNUG_MOST_GPUS];
};

struct task_affinity {
    uint32_t task;
    hwloc_cpuset_t near; /* the CPUs beside the task's GPUs */
    bool has_share;
};

static snug_gpu_set gpu_bit(uint32_t gpu)
{
    return (snug_gpu_set)1 << gpu;
}

bool snug_parse_gpus(const char *text, snug_gpu_set *gpus, struct snug_error *error)
{
    hwloc_bitmap_t set = snug_parse_set(text, error);

    if (!set)
        return false;

    const bool fits = hwloc_bitmap_last(set) < SNUG_MOST_GPUS;

    *gpus = 0;
    for (int gpu = -1; fits && (gpu = hwloc_bitmap_next(set, gpu)) >= 0;)
        *gpus |= gpu_bit((uint32_t)gpu);
    hwloc_bitmap_free(set);
    return fits || snug_fail(error, "GPUs are numbered from 0 to %d", SNUG_MOST_GPUS - 1);
}

struct snug_set_text snug_format_gpus(snug_gpu_set gpus)
{
    hwloc_bitmap_t set = hwloc_bitmap_alloc();

    if (!set)
        return (struct snug_set_text){"?"};
    for (uint32_t gpu = 0; gpu < SNUG_MOST_GPUS; gpu++) {
        if (gpus & gpu_bit(gpu))
            hwloc_bitmap_set(set, gpu);
    }

    const struct snug_set_text text = snug_format_set(set);

    hwloc_bitmap_free(set);
    return text;
}

/* Excludes the BMC's video adapter, which is of another vendor, and Intel's integrated VGA. */
static bool is_gpu(const struct hwloc_pcidev_attr_s *device)
{
    enum { NVIDIA = 0x10de, AMD = 0x1002, INTEL = 0x8086 };
    enum { DISPLAY = 0x03, ACCELERATOR = 0x12, OTHER_DISPLAY = 0x0380 };
    const int base_class = device->class_id >> 8;

    if (device->vendor_id == INTEL)
        return device->class_id == OTHER_DISPLAY;
    return (device->vendor_id == NVIDIA || device->vendor_id == AMD) &&
           (base_class == DISPLAY || base_class == ACCELERATOR);
}

static uint64_t bus_address(hwloc_obj_t device)
{
    const struct hwloc_pcidev_attr_s *const pci = &device->attr->pcidev;

    return (uint64_t)pci->domain << 24 | (uint64_t)pci->bus << 16 | (uint64_t)pci->dev << 8 |
           pci->func;
}

static int by_bus_address(const void *one, const void *other)
{
    const uint64_t a = bus_address(*(const hwloc_obj_t *)one);
    const uint64_t b = bus_address(*(const hwloc_obj_t *)other);

    return (a > b) - (a < b);
}

static void list_gpus(hwloc_topology_t machine, struct gpu_list *gpus)
{
    gpus->count = 0;
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(machine, device));) {
        if (gpus->count < SNUG_MOST_GPUS && is_gpu(&device->attr->pcidev))
            gpus->devices[gpus->count++] = device;
    }
    qsort(gpus->devices, gpus->count, sizeof(hwloc_obj_t), by_bus_address);
}

snug_gpu_set snug_part_of_gpus(snug_gpu_set all, uint32_t tasks, uint32_t task)
{
    const struct snug_range range =
        snug_even_range((uint32_t)__builtin_popcountll(all), tasks, task);
    snug_gpu_set part = 0;

    for (uint32_t gpu = 0, position = 0; gpu < SNUG_MOST_GPUS; gpu++) {
        if (!(all & gpu_bit(gpu)))
            continue;
        if (position >= range.first && position < range.end)
            part |= gpu_bit(gpu);
        position++;
    }
    return part;
}

snug_gpu_set snug_gpus_of_task(const snug_gpu_set *visible, uint32_t tasks, uint32_t task)
{
    for (uint32_t other = 1; other < tasks; other++) {
        if (visible[other] != visible[0])
            return visible[task];
    }
    return snug_part_of_gpus(visible[0], tasks, task);
}

static bool find_affinities(hwloc_topology_t machine, const snug_gpu_set *visible, uint32_t tasks,
                            struct task_affinity *affinities, struct snug_error *error)
{
    struct gpu_list gpus;

    list_gpus(machine, &gpus);
    for (uint32_t task = 0; task < tasks; task++) {
        const snug_gpu_set own = snug_gpus_of_task(visible, tasks, task);
        hwloc_cpuset_t near = hwloc_bitmap_alloc();

        affinities[task] = (struct task_affinity){.task = task, .near = near};
        if (!near)
            return snug_fail(error, "out of memory");
        for (uint32_t gpu = 0; gpu < SNUG_MOST_GPUS; gpu++) {
            if (!(own & gpu_bit(gpu)))
                continue;
            if (gpu >= gpus.count)
                return snug_fail(error, "there is no GPU %u: the PCI bus has %u GPU%s", gpu,
                                 gpus.count, snug_plural(gpus.count));
            hwloc_bitmap_or(near, near,
                            hwloc_get_non_io_ancestor_obj(machine, gpus.devices[gpu])->cpuset);
        }
    }
    return true;
}

static int by_task(const void *one, const void *other)
{
    return (int)((const struct task_affinity *)one)->task -
           (int)((const struct task_affinity *)other)->task;
}

static int narrowest_first(const void *one, const void *other)
{
    const int wider = hwloc_bitmap_weight(((const struct task_affinity *)one)->near) -
                      hwloc_bitmap_weight(((const struct task_affinity *)other)->near);

    return wider ? wider : by_task(one, other);
}

static bool lies_within(hwloc_const_cpuset_t share, hwloc_const_cpuset_t near,
                        hwloc_topology_t machine)
{
    (void)machine;
    return hwloc_bitmap_isincluded(share, near);
}

static bool touches(hwloc_const_cpuset_t share, hwloc_const_cpuset_t near, hwloc_topology_t machine)
{
    (void)machine;
    return hwloc_bitmap_intersects(share, near);
}

static bool has_same_socket(hwloc_const_cpuset_t share, hwloc_const_cpuset_t near,
                            hwloc_topology_t machine)
{
    for (hwloc_obj_t socket = NULL; (socket = hwloc_get_next_obj_covering_cpuset_by_type(
                                         machine, near, HWLOC_OBJ_PACKAGE, socket));) {
        if (hwloc_bitmap_intersects(share, socket->cpuset))
            return true;
    }
    return false;
}

/* Moves to each task the first unassigned share that `is_near` accepts; NULL accepts any. */
static void assign_shares(struct snug_plan *plan, hwloc_topology_t machine,
                          struct task_affinity *affinities, struct snug_task_share *unassigned,
                          bool (*is_near)(hwloc_const_cpuset_t, hwloc_const_cpuset_t,
                                          hwloc_topology_t))
{
    for (struct task_affinity *affinity = affinities; affinity < affinities + plan->tasks;
         affinity++) {
        for (uint32_t i = 0; !affinity->has_share && i < plan->tasks; i++) {
            if (!unassigned[i].cpus ||
                (is_near && !is_near(unassigned[i].cpus, affinity->near, machine)))
                continue;
            plan->shares[affinity->task] = unassigned[i];
            unassigned[i].cpus = NULL;
            affinity->has_share = true;
        }
    }
}

bool snug_plan_follow_gpus(struct snug_plan *plan, hwloc_topology_t machine,
                           const snug_gpu_set *visible, struct snug_error *error)
{
    /* The work grows with the square of the tasks, and an overcommitted host gains nothing. */
    if (plan->tasks > (uint32_t)hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PU))
        return true;

    struct task_affinity *const affinities = calloc(plan->tasks, sizeof(*affinities));
    struct snug_task_share *const unassigned = calloc(plan->tasks, sizeof(*unassigned));
    bool is_done = false;

    if (!affinities || !unassigned) {
        snug_fail(error, "out of memory");
    } else if (find_affinities(machine, visible, plan->tasks, affinities, error)) {
        memcpy(unassigned, plan->shares, plan->tasks * sizeof(*unassigned));
        qsort(affinities, plan->tasks, sizeof(*affinities), narrowest_first);
        assign_shares(plan, machine, affinities, unassigned, lies_within);
        assign_shares(plan, machine, affinities, unassigned, touches);
        qsort(affinities, plan->tasks, sizeof(*affinities), by_task);
        assign_shares(plan, machine, affinities, unassigned, has_same_socket);
        assign_shares(plan, machine, affinities, unassigned, NULL);
        is_done = true;
    }
    for (uint32_t task = 0; affinities && task < plan->tasks; task++)
        hwloc_bitmap_free(affinities[task].near);
    free(affinities);
    free(unassigned);
    return is_done;
}
