/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The select interface and cons_tres's records of what is in use, alike for every Slurm release. */
#ifndef SNUG_COMPAT_SELECT_H
#define SNUG_COMPAT_SELECT_H

#include "plugins/compat/controller.h"

#if SLURM_SINCE(23, 11)
#include "src/common/core_array.h"
#include "src/plugins/select/cons_tres/node_data.h"
#include "src/plugins/select/cons_tres/part_data.h"
#else
#include "src/plugins/select/cons_common/cons_common.h"
#endif

/* The last arguments of select_p_job_test(): what reservations exclude, and a time window. */
struct job_test_tail {
#if SLURM_SINCE(24, 11)
#define JOB_TEST_TAIL_PARAMETERS resv_exc_t *reserved, will_run_data_t *window
#define JOB_TEST_TAIL(prefix) prefix reserved, prefix window
    resv_exc_t *reserved;
    will_run_data_t *window;
#elif SLURM_SINCE(23, 11)
#define JOB_TEST_TAIL_PARAMETERS resv_exc_t *reserved
#define JOB_TEST_TAIL(prefix) prefix reserved
    resv_exc_t *reserved;
#else
#define JOB_TEST_TAIL_PARAMETERS bitstr_t *reserved
#define JOB_TEST_TAIL(prefix) prefix reserved
    bitstr_t *reserved;
#endif
};

/* One call of select_p_job_test(). */
struct job_test_call {
    job_record_t *job;
    bitstr_t *nodes; /* in: those on offer; out: those chosen */
    uint32_t min_nodes;
    uint32_t max_nodes;
    uint32_t wanted_nodes;
    uint16_t mode;
    list_t *candidates;
    list_t **preemptees;
    struct job_test_tail tail;
};

typedef int job_test_function(job_record_t *job, bitstr_t *nodes, uint32_t min_nodes,
                              uint32_t max_nodes, uint32_t wanted_nodes, uint16_t mode,
                              list_t *candidates, list_t **preemptees, JOB_TEST_TAIL_PARAMETERS);

#if SLURM_SINCE(26, 5)
static inline void set_job_resources_bit(job_resources_t *resources, uint32_t place,
                                         uint16_t socket, uint16_t core)
{
    const int bit = get_job_resources_offset(resources, place, socket, core);

    if (bit >= 0)
        bit_set(resources->core_bitmap, bit);
}
#endif

/* Makes `tasks` the task count of a job that gave none. */
void pin_task_count(job_record_t *job, uint32_t tasks);

/* Whether the job's steps still start once it has more CPUs than it asked for. */
bool survives_filling(const job_record_t *job);

/* Some releases put off redrawing the maps of busy cores, as after a job has shrunk. */
void update_core_usage(void);

/* The cores that reservations deny the job, by node, or NULL. Free with free_core_array(). */
bitstr_t **reserved_cores(const struct job_test_call *call);

/* Makes the call. `excluded`, unless NULL, takes the place of the reserved cores. */
int make_job_test_call(job_test_function *function, const struct job_test_call *call,
                       bitstr_t **excluded);

/*
 * From Slurm 24.11, backfill asks about one stretch of time after another. It moves an earlier
 * start up to `start`, and drops one after `end`. 0 is no bound.
 */
struct window {
    time_t start;
    time_t end;
};

struct window window_asked_about(const struct job_test_call *call);

#endif
