/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The index gives what a pass over all jobs gives. */
#include <stdio.h>
#include <stdlib.h>

#include "common/array.h"
#include "plugins/compat/job_hosts.h"
#include "test/unit/unit.h"
#include "tools/snug/why/job_index.h"

enum { JOBS = 60, NODES = 16, CORES = 4 };

struct queue {
    job_info_msg_t message;
    job_info_t jobs[JOBS];
    int32_t ranges[JOBS][NODES + 1];
    uint32_t node_sets[JOBS];
    uint32_t preemptors[JOBS];
    char comments[JOBS][64];
};

/* The fields of ids and cores differ between releases, so these two stand in for their readers. */
uint32_t client_job_id(const job_info_t *job)
{
    return job->assoc_id;
}

static unsigned core_on(const job_info_t *job, int32_t node)
{
    return client_job_id(job) / (uint32_t)(node + 1) % CORES;
}

struct snug_allocation *read_job_hosts(const job_info_t *job, struct snug_error *error)
{
    struct snug_allocation *const allocation = snug_allocation_create(job->num_nodes);
    struct snug_host *host = allocation->hosts;
    char name[16];

    (void)error;
    for (const int32_t *range = job->node_inx; client_is_range(range); range += 2) {
        for (int32_t node = range[0]; node <= range[1]; node++, host++) {
            snprintf(name, sizeof(name), "n%d", node);
            *host = (struct snug_host){.name = snug_duplicate(name), .cores = hwloc_bitmap_alloc()};
            hwloc_bitmap_set(host->cores, core_on(job, node));
        }
    }
    return allocation;
}

static void draw_nodes(uint64_t *seed, int32_t *range, uint32_t *set)
{
    for (uint32_t first = random_between(seed, 0, NODES - 1); first < NODES; range += 2) {
        const uint32_t last = first + random_between(seed, 0, 2);

        range[0] = (int32_t)first;
        range[1] = (int32_t)last;
        *set |= (2U << last) - (1U << first);
        first = last + random_between(seed, 2, NODES);
    }
    *range = -1;
}

static void draw_queue(uint64_t seed, struct queue *queue)
{
    static const uint32_t states[] = {JOB_PENDING, JOB_RUNNING, JOB_SUSPENDED, JOB_COMPLETE};

    *queue = (struct queue){.message = {.record_count = JOBS, .job_array = queue->jobs}};
    for (uint32_t i = 0; i < JOBS; i++) {
        queue->preemptors[i] = random_between(&seed, 1, JOBS + 5);
        snprintf(queue->comments[i], sizeof(queue->comments[i]),
                 "[snug-state: v=1 run=0 suspensions=1 for=%u]", queue->preemptors[i]);
        draw_nodes(&seed, queue->ranges[i], &queue->node_sets[i]);
        queue->jobs[i] = (job_info_t){
            .job_state = states[random_between(&seed, 0, COUNT_OF(states) - 1)],
            .assoc_id = i * 7 % JOBS + 1,
            .start_time = random_between(&seed, 1, 3),
            .suspend_time = random_between(&seed, 1, 3),
            .num_nodes = (uint32_t)__builtin_popcount(queue->node_sets[i]),
            .node_inx = queue->ranges[i],
            .system_comment = queue->comments[i],
        };
    }
}

static bool is_in_the_way(const struct queue *queue, int other, int victim)
{
    const job_info_t *const job = &queue->jobs[other];
    const job_info_t *const stopped = &queue->jobs[victim];
    const uint32_t shared = queue->node_sets[other] & queue->node_sets[victim];
    bool shares_a_core = false;

    if (client_job_id(job) == queue->preemptors[victim])
        return job->job_state == JOB_RUNNING || job->job_state == JOB_SUSPENDED;
    for (int32_t node = 0; shared >> node; node++)
        shares_a_core |= (shared >> node & 1) && core_on(job, node) == core_on(stopped, node);
    return job->job_state == JOB_RUNNING && shared &&
           (job->start_time > stopped->suspend_time ||
            (job->start_time == stopped->suspend_time && shares_a_core));
}

static bool is_suspended_for(const struct queue *queue, int other, int preemptor)
{
    return queue->jobs[other].job_state == JOB_SUSPENDED &&
           queue->preemptors[other] == client_job_id(&queue->jobs[preemptor]);
}

static void assert_list(struct job_list list, const struct queue *queue, int subject,
                        bool (*belongs)(const struct queue *queue, int other, int subject))
{
    size_t count = 0;

    for (int other = 0; other < JOBS; other++) {
        if (!belongs(queue, other, subject))
            continue;
        ck_assert_uint_lt(count, list.count);
        ck_assert_ptr_eq(list.items[count++], &queue->jobs[other]);
    }
    ck_assert_uint_eq(list.count, count);
    free(list.items);
}

START_TEST(the_index_agrees_with_a_pass_over_all_jobs)
{
    static struct queue queue;

    draw_queue((uint64_t)_i, &queue);

    struct job_index *const index = job_index_create(&queue.message);

    for (int i = 0; i < JOBS; i++) {
        assert_list(jobs_suspended_for(index, client_job_id(&queue.jobs[i])), &queue, i,
                    is_suspended_for);
        if (queue.jobs[i].job_state == JOB_SUSPENDED)
            assert_list(jobs_in_the_way(index, &queue.jobs[i], queue.preemptors[i]), &queue, i,
                        is_in_the_way);
    }
    job_index_destroy(index);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_index_agrees_with_a_pass_over_all_jobs, 1, 20);
}
