/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/tally.h"

#include "common/minmax.h"

static uint64_t room_of_roomiest(const struct snug_tally *tally, uint32_t nodes)
{
    uint64_t total = 0;

    for (uint32_t room = tally->most_room; room > 0 && nodes > 0; room--) {
        const uint32_t used = snug_min(nodes, tally->nodes_with_room[room]);

        total += (uint64_t)used * room;
        nodes -= used;
    }
    return total;
}

bool snug_tally_suffices(const struct snug_tally *tally, const struct snug_request *request,
                         uint64_t gres)
{
    if (tally->room < request->tasks || tally->nodes < request->min_nodes || tally->gres < gres)
        return false;
    return !request->max_nodes || tally->nodes <= request->max_nodes ||
           room_of_roomiest(tally, request->max_nodes) >= request->tasks;
}
