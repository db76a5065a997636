/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/spread.h"

#include "common/minmax.h"
#include "plugins/select/survey.h"

/* Slurm sets begin_time when a job becomes eligible, so a hold or a dependency is not waiting. */
static time_t waiting_since(const struct attempt *attempt)
{
    const job_details_t *const details = attempt->job->details;

    return details->begin_time ? details->begin_time : attempt->now;
}

static uint32_t fewest_when_idle(const struct attempt *attempt)
{
    struct trial idle = {.nodes = eligible_nodes(attempt), .ignores_usage = true};
    uint32_t fewest = nodes_needed(attempt, idle.nodes, SURVEY_IDLE_ROOM);

    /* With GRES the estimate can be too low, and a limit that cannot be met only wastes time. */
    if (fewest && attempt->job->gres_list_req) {
        const uint32_t enough = run_trial(attempt, &idle) == SLURM_SUCCESS
                                    ? (uint32_t)bit_set_count(attempt->call.nodes)
                                    : 0;

        fewest = least_node_count(attempt, idle, fewest, enough);
    }
    FREE_NULL_BITMAP(idle.nodes);
    return fewest;
}

struct spread spread_impose(struct attempt *attempt)
{
    const struct snug_settings *const settings = &attempt->settings;
    struct spread spread = {0};

    if (settings->max_spread == SNUG_UNLIMITED || attempt->left_alone ||
        requested_max_nodes(attempt->job) || attempt->shape.request.tasks == 1)
        return spread;
    if (settings->spread_after != SNUG_UNLIMITED) {
        spread.ends = waiting_since(attempt) + settings->spread_after;
        if (spread.ends <= attempt->now)
            return spread;
    }
    spread.fewest = fewest_when_idle(attempt);
    spread.limit = snug_spread_limit(settings->max_spread, spread.fewest);
    if (spread.limit)
        attempt->shape.request.max_nodes = snug_min(spread.limit, attempt->call.max_nodes);
    return spread;
}

void spread_lift(struct attempt *attempt)
{
    attempt->shape.request.max_nodes = attempt->call.max_nodes;
}

bool spread_holds_back(struct attempt *attempt, const struct spread *spread, bitstr_t *nodes,
                       struct snug_text *reason)
{
    const uint32_t imposed = attempt->shape.request.max_nodes;

    if (!spread->limit)
        return false;
    spread_lift(attempt);

    const uint32_t needed = nodes_needed(attempt, nodes, SURVEY_FREE_ROOM);

    attempt->shape.request.max_nodes = imposed;
    if (needed <= spread->limit)
        return false;
    snug_text_add(reason, "it needs %u node%s when they are idle and may have %u", spread->fewest,
                  snug_plural(spread->fewest), spread->limit);
    if (spread->ends) {
        char when[32];

        slurm_make_time_str(&(time_t){spread->ends}, when, sizeof(when));
        snug_text_add(reason, " until %s", when);
    }
    snug_text_add(reason, ", but the free cores are more scattered");
    return true;
}
