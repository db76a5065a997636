/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moves a what-if forward in time: jobs end at their limits, guards run out and rules end. */
#ifndef SNUG_TIMELINE_H
#define SNUG_TIMELINE_H

#include "common/place/survey.h"

/* Anything but the end of a running job. */
struct timeline_event {
    time_t at;
    enum { RULE_CHANGES, VICTIM_GOES, NODE_LIMIT_ENDS } kind;
    struct snug_victim victim; /* of a rule's change, only the job if there is one */
    uint32_t nodes;            /* that the limit allowed */
};

struct timeline {
    const struct snug_query *query;
    struct snug_what_if what_if; /* its usage changes as the timeline advances */
    struct snug_usage *usage;
    const struct timeline_event *events; /* the earliest first */
    size_t event_count;
    size_t events_past;
    size_t jobs_ended;

    /* Once it surveys: the offered nodes at that time, and those that have changed since. */
    struct snug_survey survey;
    snug_bits *changed;
    struct snug_like_nodes *changed_nodes;
};

/* `victims` go when their guards run out. */
struct timeline timeline_open(const struct snug_query *query, struct snug_what_if what_if,
                              struct snug_victims victims);

/* Another with the same events, back at the present. */
struct timeline timeline_from_now(const struct timeline *timeline);

/* When the next thing happens, or SNUG_NEVER. */
time_t timeline_next(const struct timeline *timeline);

void timeline_advance(struct timeline *timeline, time_t until);

/* From here on, the survey's tally follows the timeline. */
void timeline_survey(struct timeline *timeline);

bool timeline_has_room(const struct timeline *timeline);

#endif
