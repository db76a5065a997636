/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/capping.h"

#include "common/cap.h"
#include "common/minmax.h"
#include "plugins/select/survey.h"

uint32_t own_cap(const struct attempt *attempt, const node_record_t *node)
{
    if (attempt->settings.mode == SNUG_MODE_OFF)
        return SNUG_UNLIMITED;
    return snug_cap_for(&attempt->settings, &attempt->cluster->settings[node->index],
                        attempt->options.jobs_per_node);
}

uint32_t residents_cap(const struct attempt *attempt, const struct resident *resident)
{
    return resident->is_enforced || attempt->settings.mode == SNUG_MODE_ADVISE ? resident->cap
                                                                               : SNUG_UNLIMITED;
}

static bool counts(const struct attempt *attempt, const node_record_t *node,
                   const struct resident *resident, const struct job_set *absent)
{
    const bool is_away = (absent && job_set_has(absent, resident->job_id)) ||
                         job_set_has(&attempt->yielding, resident->job_id);

    return !is_away || !may_preempt_on(attempt, node);
}

struct occupancy occupancy_of(const struct attempt *attempt, const node_record_t *node,
                              const struct job_set *absent)
{
    struct occupancy occupancy = {.cap = own_cap(attempt, node)};
    uint32_t count;
    const struct resident *const residents = residents_on(node, &count);

    /* Backfill itself waits for completing jobs, whose end nobody knows. */
    if (attempt->call.mode == SELECT_MODE_RUN_NOW)
        occupancy.jobs = node->comp_job_cnt;
    for (uint32_t i = 0; i < count; i++) {
        if (counts(attempt, node, &residents[i], absent)) {
            occupancy.jobs++;
            occupancy.cap = snug_min(occupancy.cap, residents_cap(attempt, &residents[i]));
        }
    }
    return occupancy;
}

bitstr_t *open_nodes(const struct attempt *attempt, const struct job_set *absent)
{
    bitstr_t *const open = bit_copy(attempt->offered);
    const node_record_t *node;

    for (int i = 0; attempt->cluster->has_caps && (node = next_node_in(open, &i)); i++) {
        const struct occupancy occupancy = occupancy_of(attempt, node, absent);

        if (occupancy.jobs >= occupancy.cap)
            bit_clear(open, i);
    }
    return open;
}

time_t node_opens_at(const struct attempt *attempt, const node_record_t *node,
                     const struct job_set *absent)
{
    uint32_t count;
    const struct resident *const residents = residents_on(node, &count);
    struct snug_resident *staying = xcalloc(count + 1, sizeof(*staying));
    size_t staying_count = 0;

    for (uint32_t i = 0; i < count; i++) {
        const job_record_t *const job = find_job_record(residents[i].job_id);

        if (!job || !counts(attempt, node, &residents[i], absent))
            continue;

        /* A suspended job's end_time dates from before its clock stopped. */
        const time_t stopped_for = IS_JOB_SUSPENDED(job) ? attempt->now - job->suspend_time : 0;

        staying[staying_count++] = (struct snug_resident){residents_cap(attempt, &residents[i]),
                                                          job->end_time + stopped_for};
    }

    const time_t opens = snug_cap_opens_at(own_cap(attempt, node), staying, staying_count);

    xfree(staying);
    return opens > attempt->now ? opens : attempt->now + 1;
}

struct closure {
    uint32_t nodes;
    uint32_t closed;
    uint32_t cap; /* of the closed nodes; 0 if they differ */
};

/* Clears the closed nodes in `nodes`. */
static struct closure close_nodes(const struct attempt *attempt, bitstr_t *nodes)
{
    struct closure closure = {0};
    const node_record_t *node;

    for (int i = 0; (node = next_node_in(nodes, &i)); i++) {
        const struct occupancy occupancy = occupancy_of(attempt, node, NULL);

        closure.nodes++;
        if (occupancy.jobs < occupancy.cap)
            continue;
        closure.cap = closure.closed++ == 0 || closure.cap == occupancy.cap ? occupancy.cap : 0;
        bit_clear(nodes, i);
    }
    return closure;
}

/* The words are logged once, so for a wide job they hold no count that changes as nodes drain. */
static void say_closure(const struct closure *closure, uint32_t needed, struct snug_text *reason)
{
    if (needed > 1)
        snug_text_add(reason, "it needs %u nodes, and too many are at their cap", needed);
    else if (closure->nodes == 1)
        snug_text_add(reason, "its only node is at its cap");
    else if (closure->closed == closure->nodes)
        snug_text_add(reason, "all %u nodes are at their cap", closure->nodes);
    else
        snug_text_add(reason, "every node is full or at its cap");
    if (closure->cap)
        snug_text_add(reason, " of %u", closure->cap);
}

bool caps_hold_back(const struct attempt *attempt, struct snug_text *reason)
{
    if (!attempt->cluster->has_caps)
        return false;

    bitstr_t *const required = attempt->job->details->req_node_bitmap;
    bitstr_t *nodes = required ? bit_copy(required) : NULL;
    struct closure closure = required ? close_nodes(attempt, nodes) : (struct closure){0};
    uint32_t needed = closure.nodes;

    if (!closure.closed) {
        FREE_NULL_BITMAP(nodes);
        nodes = eligible_nodes(attempt);
        needed = nodes_needed(attempt, nodes, SURVEY_IDLE_ROOM);
        closure = close_nodes(attempt, nodes);
        if (required || !needed || nodes_needed(attempt, nodes, SURVEY_FREE_ROOM))
            closure.closed = 0;
    }
    FREE_NULL_BITMAP(nodes);
    if (closure.closed)
        say_closure(&closure, needed, reason);
    return closure.closed > 0;
}
