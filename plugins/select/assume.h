/* SPDX-License-Identifier: GPL-2.0-or-later */
/* cons_tres knows no what-if. So its records, and those of other jobs, show one for a single call.
 */
#ifndef SNUG_SELECT_ASSUME_H
#define SNUG_SELECT_ASSUME_H

#include "plugins/select/loan_counts.h"
#include "plugins/select/shared_gpus.h"

struct assumption {
    const struct snug_query *query;
    struct snug_what_if what_if;
    struct hidden_shares hidden_shares;
    struct hidden_gres hidden_lenders;
    struct assumed_loans loans;
    bool is_for_now;
    struct {
        job_record_t **items; /* whose cores are out of cons_tres's rows */
        size_t count;
    } released;
    struct {
        struct moved_end *items;
        size_t count;
    } moved_ends;
};

/* False if cons_tres does not let us. Take it back in any case. */
bool assume(const struct snug_query *query, struct snug_what_if what_if,
            const struct snug_offer *offer, struct assumption *assumption);
void take_back(struct assumption *assumption);

/* Takes the memory that is lent to the job out of cons_tres's count, or puts it back. */
void lend_memory(const struct snug_query *query, struct snug_what_if what_if, bool lends);

/* By node, for free_core_array(). NULL if there is none but those of reservations. */
bitstr_t **cores_to_exclude(const struct snug_query *query, struct snug_what_if what_if,
                            const struct snug_offer *offer);

#endif
