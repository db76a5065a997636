/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/layout/print.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/bind/gpus.h"
#include "common/decision.h"
#include "tools/snug/output.h"

/* Numbered among the job's own on that node. */
static struct snug_set_text gpus_of_task(const struct preview *preview, uint32_t share,
                                         uint32_t task)
{
    const snug_gpu_set all = UINT64_MAX >> (SNUG_MOST_GPUS - preview->gpus[share]);

    return snug_format_gpus(snug_part_of_gpus(all, preview->layout.shares[share].tasks, task));
}

static json_t *as_json(const struct preview *preview)
{
    const struct snug_layout *const layout = &preview->layout;
    json_t *const split = json_array();
    json_t *const node_indexes = json_array();
    json_t *const names = preview->nodes->name ? json_array() : NULL;
    json_t *const gpus = preview->gpus ? json_array() : NULL;
    json_t *const task_gpus = preview->gpus ? json_array() : NULL;

    for (uint32_t i = 0; i < layout->count; i++) {
        if (names)
            json_array_append_new(names, json_text(preview->nodes[layout->shares[i].id].name));
        json_array_append_new(split, json_integer(layout->shares[i].tasks));
        json_array_append_new(node_indexes, json_integer(layout->shares[i].id));
        if (!preview->gpus)
            continue;
        json_array_append_new(gpus, json_integer(preview->gpus[i]));
        for (uint32_t task = 0; task < layout->shares[i].tasks; task++)
            json_array_append_new(task_gpus, json_string(gpus_of_task(preview, i, task).text));
    }
    return json_pack("{s:I, s:I, s:I, s:o, s:o, s:s, s:o*, s:o*, s:o*}", "tasks",
                     (json_int_t)preview->shape.request.tasks, "cpus_per_task",
                     (json_int_t)preview->shape.demand.cpus_per_task, "nodes",
                     (json_int_t)layout->count, "split", split, "node_indexes", node_indexes,
                     "reason", layout->reason, "gpus", gpus, "task_gpus", task_gpus, "node_names",
                     names);
}

static void print_sbatch(const struct preview *preview)
{
    const struct snug_layout *const layout = &preview->layout;
    const struct snug_demand *const demand = &preview->shape.demand;
    const uint32_t largest = layout->shares[0].tasks;

    printf("--nodes=%u --ntasks=%u", layout->count, preview->shape.request.tasks);
    /* For an uneven split, Slurm 22.05 would round the task count up to fill every node. */
    if (layout->shares[layout->count - 1].tasks == largest)
        printf(" --ntasks-per-node=%u", largest);
    if (demand->cpus_per_task > 1)
        printf(" --cpus-per-task=%u", demand->cpus_per_task);
    if (demand->gres_per_node)
        printf(" --gres=gpu:%" PRIu64, demand->gres_per_node);
    if (demand->gres_per_task)
        printf(" --gpus-per-task=%" PRIu64, demand->gres_per_task);
    if (demand->gres_per_job)
        printf(" --gpus=%" PRIu64, demand->gres_per_job);
    putchar('\n');
}

static void print_torque(const struct preview *preview)
{
    printf("nodes=%u:ppn=%u", preview->layout.count,
           preview->layout.shares[0].tasks * preview->shape.demand.cpus_per_task);
    if (preview->gpus)
        printf(":gpus=%u", preview->gpus[0]);
    putchar('\n');
}

static void print_text(const struct preview *preview)
{
    const struct snug_layout *const layout = &preview->layout;
    char line[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(line, sizeof(line));

    snug_say_layout(&text, layout);
    fputs(line + strlen(" "), stdout);
    for (uint32_t i = 0; preview->nodes->name && i < layout->count; i++)
        printf("%s%s", i ? "," : " on=", shown(preview->nodes[layout->shares[i].id].name).text);
    putchar('\n');
    for (uint32_t i = 0, rank = 0; preview->gpus && i < layout->count; i++) {
        for (uint32_t task = 0; task < layout->shares[i].tasks; task++)
            printf("task=%u node=%u gpus=%s\n", rank++, layout->shares[i].id,
                   gpus_of_task(preview, i, task).text);
    }
}

enum exit_code print_layout(const struct preview *preview, enum format format)
{
    if (format == FORMAT_JSON)
        return print_json(as_json(preview));
    if (format == FORMAT_TORQUE)
        print_torque(preview);
    else if (format == FORMAT_SBATCH)
        print_sbatch(preview);
    else
        print_text(preview);
    return EXIT_DONE;
}
