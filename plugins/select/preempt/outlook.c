/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/preempt/outlook.h"

#include "plugins/select/preempt/holdings.h"
#include "plugins/select/preempt/limits.h"

static bool fits_budgets(job_record_t *job, const struct suspended_load *loads)
{
    for (struct seat seat = {.job = job}; next_seat(&seat);) {
        const struct suspended_load *const load = &loads[seat.node->index];
        const struct snug_node_limits *const limits = limits_of(seat.node);

        if (load->jobs >= limits->max_suspended ||
            load->memory + seat_memory_held(&seat) > limits->memory_budget)
            return false;
    }
    return true;
}

struct prospects future_victims(const struct attempt *attempt)
{
    const bool requeues = attempt->settings.when_blocked == SNUG_BLOCKED_REQUEUE;
    struct prospects all = list_prospects(attempt, requeues ? BY_REQUEUEING : BY_SUSPENDING);
    struct prospects victims = {0};
    struct suspended_load *loads = suspended_loads();

    if (attempt->may_preempt_on)
        add_guarded_prospects(attempt, attempt->offered, &all);
    for (uint32_t i = 0; i < all.count; i++) {
        const struct prospect *const prospect = &all.items[i];
        job_record_t *const job = prospect->job;

        if (prospect->guard.until == SNUG_NEVER || !job->node_bitmap ||
            (attempt->may_preempt_on &&
             !bit_overlap_any(job->node_bitmap, attempt->may_preempt_on)) ||
            (prospect->is_suspended_in_place && !fits_budgets(job, loads)))
            continue;
        for (struct seat seat = {.job = job}; prospect->is_suspended_in_place && next_seat(&seat);)
            add_to_load(loads, &seat);
        prospects_add(&victims, *prospect);
    }
    xfree(loads);
    prospects_clear(&all);
    return victims;
}
