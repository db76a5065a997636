/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A cluster for the tests of the scheduling core. Nodes n0 and on have 4 cores and 4000 MB. A job's
 * QOS priority is the hundreds of its id, and it outranks the jobs of all lower hundreds.
 */
#ifndef SNUG_TEST_SMALL_CLUSTER_H
#define SNUG_TEST_SMALL_CLUSTER_H

#include "common/sched/decide.h"
#include "test/unit/unit.h"

enum { CORES = 4, NOW = 1000 };

extern struct snug_cluster *cluster;
extern struct snug_backend backend;
extern struct snug_query asked;
extern struct snug_decision decision; /* the last */
extern snug_bits *offered;
extern uint32_t backend_tests; /* since the last ask() */

/* What the backend says. given() resets it. */
extern bool refuses_plans;
extern time_t search_finds; /* the start without a plan; 0 for the time that is asked about */
extern struct snug_offer last_offer;

void given(const char *snug_conf, uint32_t nodes);
void given_threads(const char *snug_conf, uint32_t nodes, uint32_t threads);

/* `cores` has a hexadecimal map of cores for each node, as in "f03". Each core takes 500 MB. */
struct snug_job *job_on(uint32_t id, const char *cores, time_t end);
struct snug_job *running(uint32_t id, const char *cores, time_t end);
struct snug_job *suspended(uint32_t id, const char *cores, time_t end, uint32_t preemptor);
struct snug_job *completing(uint32_t id, const char *cores, time_t overdue_at);

/* For `backend.deny_cores`: as a reservation of the first node's first core would. */
void deny_first_core(const struct snug_query *asking, uint32_t node, snug_bits *cores);

/* Describes a pending job to `asked`, where a test may change it before the answer. */
struct snug_pending_job *ask(uint32_t id, uint32_t tasks, enum snug_purpose purpose);

const struct snug_decision *decide(void);

/* After a decision. */
struct snug_wait explain(void);

/*
 * "402" for a start with so many tasks on each node, followed by " suspend 101" or " requeue 101"
 * for each victim; "at 1500 on 101" for an estimate; else "waits", and the rule if there is one.
 */
const char *answer(void);

#define assert_start(id, tasks, expected) \
    ck_assert_str_eq((ask(id, tasks, SNUG_TO_START), answer()), expected)
#define assert_estimate(id, tasks, expected) \
    ck_assert_str_eq((ask(id, tasks, SNUG_TO_ESTIMATE), answer()), expected)
#define assert_answer(expected) ck_assert_str_eq(answer(), expected)

#endif
