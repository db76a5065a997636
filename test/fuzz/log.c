/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parts: slurmctld's log, and a user's text. The totals add up, and that text never counts. */
#include "common/text.h"
#include "test/fuzz/fuzz.h"
#include "tools/snug/report/totals.h"

static uint64_t sum_of(const struct snug_tallies *tallies, const char *only)
{
    uint64_t sum = 0;

    require(tallies->count <= SNUG_MOST_TALLIES);
    for (uint32_t i = 0; i < tallies->count; i++) {
        require(is_plain(tallies->items[i].name) && tallies->items[i].count > 0);
        if (!only || strcmp(tallies->items[i].name, only) == 0)
            sum += tallies->items[i].count;
    }
    return sum;
}

static uint64_t count_decisions(const struct snug_decision_totals *decisions)
{
    const struct snug_layout_totals *const layouts = &decisions->layouts;

    require(sum_of(&decisions->waits, NULL) == sum_of(&decisions->actions, "wait"));
    require(layouts->jobs == sum_of(&decisions->actions, "layout"));
    require(layouts->even <= layouts->on_several_nodes &&
            layouts->on_several_nodes <= layouts->jobs);
    require(layouts->nodes >= layouts->jobs + layouts->on_several_nodes);
    return sum_of(&decisions->actions, NULL);
}

static void try_log(char *log)
{
    struct snug_totals totals = {0};

    while (log) {
        char *const line = strdup(strsep(&log, "\n"));

        snug_totals_add(&totals, line);
        free(line);
    }
    require(count_decisions(&totals.enforced) + count_decisions(&totals.advised) + totals.errors +
                totals.unreadable <=
            totals.lines);
    require(totals.actual.jobs == totals.advised.layouts.jobs);
    require(totals.would_use_fewer_nodes + totals.would_use_more_nodes <= totals.would_differ &&
            totals.would_differ <= totals.actual.jobs);
    require(is_plain(totals.first) && is_plain(totals.last) &&
            strcmp(totals.first, totals.last) <= 0);
    snug_totals_release(&totals);
}

/* Quoted in a line of ours, and as it is in one of Slurm's. */
static void try_users_text(const char *prefix, const char *raw)
{
    struct snug_totals totals = {0};
    char *ours = NULL;
    char *slurms = NULL;

    require(asprintf(&ours, "%ssnug: action=rewrite user=u name=%s tasks=2 reason=\"r\"", prefix,
                     snug_quote(raw).text) > 0);
    require(asprintf(&slurms, "%s_update_job: setting comment to %s for JobId=1", prefix, raw) > 0);
    snug_totals_add(&totals, ours);
    snug_totals_add(&totals, slurms);
    require(count_decisions(&totals.enforced) == 1 && count_decisions(&totals.advised) == 0);
    require(sum_of(&totals.enforced.actions, "rewrite") == 1);
    require(totals.errors == 0 && totals.unreadable == 0);
    snug_totals_release(&totals);
    free(ours);
    free(slurms);
}

void fuzz_log(const struct input *input)
{
    try_log(input->parts[0]);
    try_users_text("[2026-01-02T03:04:05.678] ", input->parts[1]);
    try_users_text("Jan  2 03:04:05 head slurmctld[99]: ", input->parts[1]);
    try_users_text("slurmctld: ", input->parts[1]);
    try_users_text("", input->parts[1]);
}
