/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the resources whose free parts cannot hold a waiting job. */
#ifndef SNUG_WHY_FRAGMENTS_H
#define SNUG_WHY_FRAGMENTS_H

#include "tools/snug/why/usable.h"

struct fragments {
    bool is_in_the_way;
    uint32_t nodes; /* over which the next two are counted */
    uint64_t free;
    uint64_t most_on_a_node;
};

struct misfit {
    uint32_t nodes; /* that could hold some of the job if they were idle */
    bool cpus_are_cores;
    struct fragments of[RESOURCE_COUNT];
    /*
     * If each resource would do on its own: the one on whose nodes the others are counted.
     * Otherwise RESOURCE_COUNT.
     */
    enum resource beside;
    uint64_t room_for_tasks;
    uint32_t nodes_with_room;
};

/* Returns false if the job may fit now, or would not fit these nodes even if they were idle. */
bool find_misfit(const struct need *need, const struct node_list *usable, bool shares_cores,
                 struct misfit *misfit);

#endif
