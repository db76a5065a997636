/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/draw.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/bind/machine.h"
#include "common/text.h"

enum { PAGE_WIDTH = 80, MARGIN = 18, MOST_IN_A_LINE = PAGE_WIDTH / 2 };

struct canvas {
    hwloc_topology_t machine;
    hwloc_const_cpuset_t step;
    const struct snug_plan *plan;
    int cell_width;
    bool has_colour;
};

struct cell {
    char text[24];
    int length;
    int colour; /* an ANSI code, or 0 */
};

static struct cell cell_of(const struct canvas *canvas, hwloc_obj_t core)
{
    struct cell cell = {0};
    struct snug_text text = snug_text_over(cell.text, sizeof(cell.text));
    uint32_t count = 0;
    uint32_t first = 0;
    uint32_t last = 0;

    for (uint32_t task = 0; task < canvas->plan->tasks; task++) {
        if (!hwloc_bitmap_intersects(canvas->plan->shares[task].cpus, core->cpuset))
            continue;
        first = count++ ? first : task;
        last = task;
    }
    if (count == 0)
        snug_text_add(&text, hwloc_bitmap_intersects(canvas->step, core->cpuset) ? "-" : ".");
    else if (count == 1)
        snug_text_add(&text, "%u", first);
    else if (last - first + 1 == count)
        snug_text_add(&text, "%u-%u", first, last);
    else
        snug_text_add(&text, "%u+", first);
    cell.length = (int)text.length;
    cell.colour = count && canvas->has_colour ? 31 + (int)(first % 6) : 0;
    return cell;
}

static bool share_last_cache(hwloc_topology_t machine, hwloc_obj_t one, hwloc_obj_t other)
{
    return hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_L3CACHE, one) ==
           hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_L3CACHE, other);
}

static void draw_line(const struct canvas *canvas, const hwloc_obj_t *cores, int count,
                      bool with_tasks)
{
    for (int i = 0; i < count; i++) {
        const bool starts_cache =
            i > 0 && !share_last_cache(canvas->machine, cores[i - 1], cores[i]);
        const struct cell cell = cell_of(canvas, cores[i]);

        fputs(starts_cache ? " |" : "  ", stdout);
        if (!with_tasks)
            printf("%*u", canvas->cell_width, snug_name_core(canvas->machine, cores[i]).core);
        else if (cell.colour)
            printf("\033[%dm%*s\033[0m", cell.colour, canvas->cell_width, cell.text);
        else
            printf("%*s", canvas->cell_width, cell.text);
    }
    putchar('\n');
}

static bool are_drawn_together(hwloc_topology_t machine, hwloc_obj_t one, hwloc_obj_t other)
{
    return snug_local_numa_node(one) == snug_local_numa_node(other) &&
           snug_name_core(machine, one).socket == snug_name_core(machine, other).socket;
}

/* Draws as many cores from `first` on as make one line, and returns the next. */
static hwloc_obj_t draw_cores(const struct canvas *canvas, hwloc_obj_t first)
{
    const int most = (PAGE_WIDTH - MARGIN) / (canvas->cell_width + 2);
    hwloc_obj_t before = first->prev_cousin;
    hwloc_obj_t numa = snug_local_numa_node(first);
    hwloc_obj_t cores[MOST_IN_A_LINE];
    hwloc_obj_t core = first;
    char label[32] = "";
    int count = 0;

    for (; core && count < most && are_drawn_together(canvas->machine, first, core);
         core = core->next_cousin)
        cores[count++] = core;
    if (snug_name_core(canvas->machine, first).core == 0)
        printf("socket %u\n", snug_name_core(canvas->machine, first).socket);
    if (numa && (!before || !are_drawn_together(canvas->machine, before, first)))
        snprintf(label, sizeof(label), "  NUMA %u", numa->os_index);
    printf("%-*score", MARGIN - 6, label);
    draw_line(canvas, cores, count, false);
    printf("%-*stask", MARGIN - 6, "");
    draw_line(canvas, cores, count, true);
    return core;
}

void draw_plan(hwloc_topology_t machine, hwloc_const_cpuset_t step, const struct snug_plan *plan)
{
    const char *const no_colour = getenv("NO_COLOR");
    struct canvas canvas = {machine, step, plan, 1,
                            isatty(STDOUT_FILENO) && !(no_colour && *no_colour)};
    hwloc_obj_t first = snug_next_core(machine, hwloc_topology_get_topology_cpuset(machine), NULL);

    for (hwloc_obj_t core = first; core; core = core->next_cousin) {
        const int task_width = cell_of(&canvas, core).length;
        const int core_width = snprintf(NULL, 0, "%u", snug_name_core(machine, core).core);

        if (task_width > canvas.cell_width)
            canvas.cell_width = task_width;
        if (core_width > canvas.cell_width)
            canvas.cell_width = core_width;
    }
    putchar('\n');
    for (hwloc_obj_t core = first; core;)
        core = draw_cores(&canvas, core);
    puts("\n(-) idle   (.) not the step's   (|) another L3 cache");
}
