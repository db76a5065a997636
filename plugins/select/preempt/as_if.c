/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/preempt/as_if.h"

#include "plugins/select/capping.h"
#include "plugins/select/fit.h"
#include "plugins/select/preempt/protect.h"
#include "plugins/select/stock.h"

/* Takes a victim's cores and lent memory out of cons_tres's books, or puts them back. */
static void lift(struct attempt *attempt, const struct prospect *victim, bool lifts)
{
    job_record_t **components = components_of(victim->job);

    for (job_record_t **job = components; *job; job++) {
        const bool has_lent = job_set_has(&attempt->yielding, (*job)->job_id);

        if (victim->is_suspended_in_place)
            (lifts ? stock.job_suspend : stock.job_resume)(*job, true);
        for (struct seat seat = {.job = *job}; next_seat(&seat);) {
            /* cons_tres itself takes away the memory of a victim that leaves, so none is lent. */
            if (victim->is_suspended_in_place || has_lent)
                lend_seat(attempt, &seat, victim->is_suspended_in_place == lifts);
            if (lifts && !may_preempt_on(attempt, seat.node))
                exclude_seat(attempt, &seat);
        }
    }
    xfree(components);
}

static bool fits_now(struct attempt *attempt, bitstr_t *nodes, list_t *leaving)
{
    if (!leaving)
        return fit_planned(attempt, nodes) || fit_searched(attempt, nodes, NULL) == SLURM_SUCCESS;
    return fit_searched(attempt, nodes, leaving) == SLURM_SUCCESS &&
           (attempt->call.mode == SELECT_MODE_RUN_NOW || attempt->job->start_time <= time(NULL));
}

/* cons_tres names only the victims whose cores it needs, and none of those that a cap does. */
static void name_preemptees(const struct attempt *attempt, const struct prospects *victims)
{
    list_t **const preemptees = attempt->call.preemptees;

    if (!preemptees)
        return;
    FREE_NULL_LIST(*preemptees);
    for (uint32_t i = 0; i < victims->count; i++) {
        /* In an estimate the list only informs, so it has everyone. */
        if (victims->items[i].is_suspended_in_place && attempt->call.mode == SELECT_MODE_RUN_NOW)
            continue;
        if (!*preemptees)
            *preemptees = list_create(NULL);
        list_append(*preemptees, victims->items[i].job);
    }
}

bool fits_without(struct attempt *attempt, const struct prospects *victims)
{
    bitstr_t **const excluded = attempt->excluded;
    struct job_set absent = {0};
    list_t *leaving = NULL;

    attempt->excluded = copy_core_array(excluded);
    lend_memory(attempt, true);
    for (uint32_t i = 0; i < victims->count; i++) {
        job_set_add(&absent, victims->items[i].job);
        lift(attempt, &victims->items[i], true);
        if (victims->items[i].is_suspended_in_place)
            continue;
        if (!leaving)
            leaving = list_create(NULL);
        list_append(leaving, victims->items[i].job);
    }
    job_set_sort(&absent);

    bitstr_t *open = open_nodes(attempt, &absent);
    const bool fits = fits_now(attempt, open, leaving);

    for (uint32_t i = victims->count; i-- > 0;)
        lift(attempt, &victims->items[i], false);
    lend_memory(attempt, false);
    free_core_array(&attempt->excluded);
    attempt->excluded = excluded;
    if (fits)
        name_preemptees(attempt, victims);
    FREE_NULL_BITMAP(open);
    FREE_NULL_LIST(leaving);
    job_set_clear(&absent);
    return fits;
}
