/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/job_shape.h"
#include "test/unit/unit.h"

static struct snug_job_shape job_of(uint32_t tasks, uint32_t min_nodes, uint32_t max_nodes)
{
    return (struct snug_job_shape){
        .demand = {.cpus_per_task = 1},
        .request = {.tasks = tasks, .min_nodes = min_nodes, .max_nodes = max_nodes},
        .prefers_most_nodes = max_nodes > min_nodes,
    };
}

START_TEST(each_choice_of_a_shape_leaves_the_job_alone_for_a_reason_of_its_own)
{
    struct snug_job_shape job = job_of(13, 0, 0);
    const char *previous = "";

    ck_assert_ptr_null(snug_skip_layout_reason(&job));
    for (int choice = 0; choice < SNUG_CHOICE_COUNT; choice++) {
        job.chose[choice] = true;
        ck_assert_pstr_ne(snug_skip_layout_reason(&job), NULL);
        ck_assert_str_ne(snug_skip_layout_reason(&job), previous);
        previous = snug_skip_layout_reason(&job);
        job.chose[choice] = false;
    }
    job.request.style = SNUG_STYLE_OFF;
    ck_assert_pstr_eq(snug_skip_layout_reason(&job), "layout is off");
}
END_TEST

START_TEST(a_range_of_more_nodes_than_tasks_is_left_alone)
{
    struct snug_job_shape job = job_of(3, 1, 3);

    ck_assert_ptr_null(snug_skip_layout_reason(&job));
    job.request.max_nodes = 4;
    ck_assert_ptr_nonnull(snug_skip_layout_reason(&job));
    job.prefers_most_nodes = false;
    ck_assert_ptr_null(snug_skip_layout_reason(&job));
}
END_TEST

/* Four of the nodes on offer have room. The last is beyond the count. */
static struct snug_request request_of(struct snug_job_shape job)
{
    static const struct snug_node nodes[] = {{.room = 1}, {.room = 0}, {.room = 8},
                                             {.room = 8}, {.room = 2}, {.room = 8}};

    return snug_request_among(&job, nodes, COUNT_OF(nodes) - 1);
}

START_TEST(within_a_range_a_job_takes_the_most_nodes_that_have_room_and_a_task)
{
    struct snug_job_shape job = job_of(13, 2, 6);

    ck_assert_uint_eq(request_of(job).min_nodes, 4);
    ck_assert_uint_eq(request_of(job).max_nodes, 6);
    ck_assert_uint_eq(request_of(job_of(13, 2, 3)).min_nodes, 3);
    ck_assert_uint_eq(request_of(job_of(3, 2, 6)).min_nodes, 3);
    ck_assert_uint_eq(request_of(job_of(13, 5, 6)).min_nodes, 5);
    job.prefers_most_nodes = false;
    ck_assert_uint_eq(request_of(job).min_nodes, 2);
}
END_TEST

START_TEST(a_job_has_no_more_nodes_than_gpus)
{
    static const struct {
        uint64_t gpus;
        uint32_t max_nodes;
        uint32_t allowed;
    } cases[] = {{0, 0, 0}, {3, 0, 3}, {3, 4, 3},
                 {3, 3, 3}, {3, 2, 2}, {1ULL << 32, 0, UINT32_MAX}};

    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct snug_job_shape job = job_of(13, 1, cases[i].max_nodes);

        job.demand.gres_per_job = cases[i].gpus;
        job.demand.cpus_per_task = 2;
        ck_assert_uint_eq(request_of(job).max_nodes, cases[i].allowed);
        ck_assert_uint_eq(request_of(job).min_nodes, 1);
        ck_assert_uint_eq(request_of(job).cpus_per_task, 2);
    }
}
END_TEST

static uint32_t most_nodes(struct snug_job_shape job, uint32_t room)
{
    return snug_most_nodes_of_a_kind(&job, room);
}

START_TEST(a_plan_needs_only_as_many_like_nodes_as_the_job_can_use)
{
    ck_assert_uint_eq(most_nodes(job_of(16, 0, 0), 8), 2);
    ck_assert_uint_eq(most_nodes(job_of(17, 0, 0), 8), 3);
    ck_assert_uint_eq(most_nodes(job_of(17, 4, 4), 8), 4);
    ck_assert_uint_eq(most_nodes(job_of(17, 1, 20), 8), 17);
    ck_assert_uint_eq(most_nodes(job_of(SNUG_MOST_ROOM + 1, 0, 0), UINT32_MAX), 2);
}
END_TEST

START_TEST(an_even_split_is_free_only_where_no_share_can_end_within_a_core)
{
    static const struct {
        struct snug_demand demand;
        uint32_t threads;
        bool on_like_nodes;
        bool on_mixed_nodes;
    } cases[] = {
        {{.cpus_per_task = 3}, 1, true, true},
        {{.cpus_per_task = 1}, 2, true, false},
        {{.cpus_per_task = 2}, 2, true, true},
        {{.cpus_per_task = 3}, 2, false, false},
        {{.cpus_per_task = 4}, 2, true, true},
        {{.cpus_per_task = 2}, 4, true, false},
        {{.cpus_per_task = 3, .threads_per_core = 1}, 2, true, false},
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        const struct snug_demand *const demand = &cases[i].demand;

        ck_assert(snug_even_split_is_free(demand, cases[i].threads, false) ==
                  cases[i].on_like_nodes);
        ck_assert(snug_even_split_is_free(demand, cases[i].threads, true) ==
                  cases[i].on_mixed_nodes);
    }
}
END_TEST

START_TEST(untrimmed_cpus_leave_room_for_a_whole_last_node)
{
    struct snug_job_shape job = job_of(13, 0, 0);

    ck_assert_uint_eq(snug_untrimmed_cpus(&job, 8), 20);
    job.demand.cpus_per_task = 2;
    ck_assert_uint_eq(snug_untrimmed_cpus(&job, 8), 33);
    job = job_of(13, 3, 0);
    ck_assert_uint_eq(snug_untrimmed_cpus(&job, 8), 24);
    job = job_of(13, 3, 5);
    ck_assert_uint_eq(snug_untrimmed_cpus(&job, 8), 40);
    job = job_of(UINT32_MAX, 0, 0);
    ck_assert_uint_eq(snug_untrimmed_cpus(&job, 8), INT32_MAX);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_choice_of_a_shape_leaves_the_job_alone_for_a_reason_of_its_own);
    tcase_add_test(tests, a_range_of_more_nodes_than_tasks_is_left_alone);
    tcase_add_test(tests, within_a_range_a_job_takes_the_most_nodes_that_have_room_and_a_task);
    tcase_add_test(tests, a_job_has_no_more_nodes_than_gpus);
    tcase_add_test(tests, a_plan_needs_only_as_many_like_nodes_as_the_job_can_use);
    tcase_add_test(tests, an_even_split_is_free_only_where_no_share_can_end_within_a_core);
    tcase_add_test(tests, untrimmed_cpus_leave_room_for_a_whole_last_node);
}
