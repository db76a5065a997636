/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/site/node_line.h"

#include <errno.h>
#include <hwloc.h>

#include "common/array.h"
#include "common/names.h"
#include "common/place/layout.h"
#include "common/text.h"
#include "common/value.h"
#include "tools/snug/site/slurm_conf.h"

/* Slurm reads them as C does, and takes a k only in those of 32 bits or more. */
static bool read_number(const char *text, uint64_t most, uint64_t *number, struct snug_error *error)
{
    char *end;

    errno = 0;
    *number = strtoull(text, &end, 0);
    if (most > UINT16_MAX && (*end == 'k' || *end == 'K')) {
        *number *= 1024;
        end++;
    }
    if (snug_is_unlimited(text))
        *number = most;
    else if (*end || errno || *text == '-' || *number > most)
        return snug_fail(error, "%s is not a whole number from 0 to %llu", snug_quote(text).text,
                         (unsigned long long)most);
    return true;
}

bool state_takes_jobs(const char *state)
{
    return !state || !snug_names_have("DOWN,DRAIN,DRAINED,DRAINING,FAIL,FAILING,FUTURE", state);
}

bool node_line_read(struct node_line *line, const struct site_setting *pair,
                    struct snug_error *error)
{
    static const char *const keys[NUMBERS] = {
        "CPUs",           "Procs",         "Boards", "Sockets", "SocketsPerBoard", "CoresPerSocket",
        "ThreadsPerCore", "CoreSpecCount", "Weight", "TmpDisk", "RealMemory",      "MemSpecLimit"};
    const struct {
        const char *keys;
        const char **value;
    } texts[] = {{"Feature,Features", &line->features},
                 {"NodeHostname", &line->hosts},
                 {"Gres", &line->gres},
                 {"CpuSpecList", &line->special_cpus},
                 {"State", &line->state}};

    for (size_t i = 0; i < sizeof(texts) / sizeof(texts[0]); i++) {
        if (snug_names_have(texts[i].keys, pair->key))
            *texts[i].value = pair->value;
    }
    for (enum node_number i = 0; i < NUMBERS; i++) {
        const uint64_t most = i < WEIGHT ? UINT16_MAX : i < MEMORY ? UINT32_MAX : UINT64_MAX;

        if (!snug_names_have(keys[i], pair->key))
            continue;
        line->is_given[i] = true;
        if (!read_number(pair->value, most, &line->numbers[i], error))
            return snug_fail_within(error, "%s", pair->key);
    }
    return true;
}

static uint64_t at_least_one(const struct node_line *line, enum node_number number)
{
    return line->numbers[number] ? line->numbers[number] : 1;
}

/* `cpus` is 0 if they are not given. */
static uint64_t sockets_of(const struct node_line *line, uint64_t cpus)
{
    const uint64_t cpus_of_socket = at_least_one(line, CORES) * at_least_one(line, THREADS);

    if (line->is_given[SOCKETS_PER_BOARD])
        return at_least_one(line, BOARDS) * at_least_one(line, SOCKETS_PER_BOARD);
    if (line->is_given[SOCKETS])
        return at_least_one(line, SOCKETS);
    return cpus && cpus % cpus_of_socket == 0 ? cpus / cpus_of_socket : at_least_one(line, BOARDS);
}

/* Slurm ignores a list that it cannot read, or that names a CPU which the node lacks. */
static uint32_t cores_in_list(const char *list, uint32_t cpus, uint32_t cpus_of_core)
{
    hwloc_bitmap_t listed = hwloc_bitmap_alloc();
    uint32_t cores = 0;
    bool is_valid = list && !list[strspn(list, "0123456789,-")];

    if (!listed)
        snug_out_of_memory();
    for (const char *number = list; is_valid && *number; number++)
        is_valid = *number < '0' || strtoull(number, NULL, 10) < cpus;
    if (is_valid && hwloc_bitmap_list_sscanf(listed, list) == 0 &&
        hwloc_bitmap_weight(listed) > 0) {
        for (int cpu = hwloc_bitmap_first(listed); cpu >= 0; cores++)
            cpu = hwloc_bitmap_next(listed, (cpu / (int)cpus_of_core + 1) * (int)cpus_of_core - 1);
    }
    hwloc_bitmap_free(listed);
    return cores;
}

static uint32_t special_cpus_of(const struct node_line *line, const struct site_node *node)
{
    const uint32_t cpus_of_core = threads_of_core(node);
    const uint32_t listed = cores_in_list(line->special_cpus, node->cpus, cpus_of_core);
    const uint64_t counted = line->numbers[SPECIAL_CORES];

    return cpus_of_core * (listed ? listed : counted < node->cores ? (uint32_t)counted : 1);
}

bool node_line_describe(const struct node_line *line, struct site_node *node,
                        struct snug_error *error)
{
    const enum node_number named = line->is_given[CPUS] ? CPUS : PROCS;
    const uint64_t given = line->is_given[named] ? at_least_one(line, named) : 0;
    const uint64_t sockets = sockets_of(line, given);
    const uint64_t cores = sockets * at_least_one(line, CORES);
    /* CPUs may count sockets or cores. Any other number gives way to that of the threads. */
    const uint64_t cpus =
        given == sockets || given == cores ? given : cores * at_least_one(line, THREADS);
    const uint64_t memory = line->is_given[MEMORY] ? line->numbers[MEMORY] : 1;
    const uint64_t weight = line->is_given[WEIGHT] ? line->numbers[WEIGHT] : 1;

    if (cpus > SNUG_MOST_ROOM || cores > SNUG_MOST_ROOM)
        return snug_fail(error, "a node must have from 1 to %d CPUs", SNUG_MOST_ROOM);
    *node = (struct site_node){
        .cpus = (uint32_t)cpus,
        .sockets = (uint32_t)sockets,
        .cores = (uint32_t)cores,
        .weight = (uint32_t)(weight - (weight == UINT32_MAX)),
        .memory = memory,
        .special_memory =
            line->numbers[SPECIAL_MEMORY] < memory ? line->numbers[SPECIAL_MEMORY] : 0,
        .features = line->features ? line->features : "",
        .gres = line->gres ? line->gres : "",
        .is_out_of_service = !state_takes_jobs(line->state),
        .is_cloud = line->state && snug_names_have("CLOUD", line->state),
    };
    node->special_cpus = special_cpus_of(line, node);
    if (node->special_cpus > node->cpus)
        node->special_cpus = node->cpus;
    return true;
}
