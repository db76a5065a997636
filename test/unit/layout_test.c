/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/decision.h"
#include "common/place/layout.h"
#include "common/rules/max_spread.h"
#include "common/value.h"
#include "test/unit/unit.h"

static struct snug_node nodes[64];
static size_t node_count;
static const struct snug_tree *tree;
static struct snug_arena arena;
static char text[SNUG_DECISION_SIZE];

/* Adds `count` nodes like `node`, with `room` cores free. */
static void add(uint32_t count, uint32_t room, struct snug_node node)
{
    for (node.room = node.free_cpus = room; count > 0; count--) {
        node.id = (uint32_t)node_count;
        nodes[node_count++] = node;
    }
}

static void add_free(uint32_t count, uint32_t room)
{
    add(count, room, (struct snug_node){0});
}

/* "7@2+6@3 (fewest nodes)": tasks at node; "!" marks a share that is exact. */
static const char *plan(struct snug_request request)
{
    struct snug_text words = snug_text_over(text, sizeof(text));
    const struct snug_layout layout = snug_layout_plan(&request, nodes, node_count, tree, &arena);

    if (!layout.count)
        return "no fit";
    for (uint32_t i = 0; i < layout.count; i++) {
        snug_text_add(&words, "%s%u@%u%s", i ? "+" : "", layout.shares[i].tasks,
                      layout.shares[i].id, layout.shares[i].is_exact ? "!" : "");
    }
    snug_text_add(&words, " (%s)", layout.reason);
    return text;
}

static const char *balanced(uint32_t tasks)
{
    return plan((struct snug_request){.tasks = tasks});
}

static const char *split_of(uint32_t tasks)
{
    const struct snug_request request = {.tasks = tasks};
    struct snug_text words = snug_text_over(text, sizeof(text));
    struct snug_layout layout;

    layout = snug_layout_plan(&request, nodes, node_count, NULL, &arena);
    snug_say_split(&words, &layout);
    return text;
}

START_TEST(idle_nodes_are_filled_evenly)
{
    add_free(4, 8);
    ck_assert_str_eq(split_of(4), "4");
    ck_assert_str_eq(split_of(12), "6,6");
    ck_assert_str_eq(split_of(13), "7,6");
    ck_assert_str_eq(split_of(18), "6,6,6");
    ck_assert_str_eq(split_of(23), "8,8,7");
    ck_assert_str_eq(split_of(32), "8,8,8,8");
    ck_assert_str_eq(balanced(33), "no fit");
    ck_assert_str_eq(balanced(0), "no fit");
    ck_assert_str_eq(balanced(UINT32_MAX), "no fit");
}
END_TEST

START_TEST(a_wide_split_is_written_in_runs)
{
    add_free(32, 40);
    ck_assert_str_eq(split_of(90), "30,30,30");
    ck_assert_str_eq(split_of(1176), "40(x6),39(x24)");
}
END_TEST

START_TEST(a_fragmented_cluster_gives_the_fewest_then_the_tightest_nodes)
{
    add_free(2, 2);
    add_free(2, 8);
    add_free(1, 3);
    add_free(1, 8);
    ck_assert_str_eq(balanced(13), "7@2+6@3 (fewest nodes)");
    ck_assert_str_eq(balanced(3), "3@4 (fewest nodes)");
    add_free(1, 6);
    ck_assert_str_eq(balanced(13), "7@2+6@6 (fewest nodes)");
    ck_assert_str_eq(balanced(14), "7@2+7@3 (fewest nodes)");
}
END_TEST

START_TEST(of_two_equal_fits_the_empty_node_stays_whole)
{
    add(1, 8, (struct snug_node){.is_empty = true});
    add_free(1, 8);
    ck_assert_str_eq(balanced(4), "4@1 (fewest nodes)");
}
END_TEST

START_TEST(pack_fills_in_turn_and_fits_the_rest_tightly)
{
    add_free(3, 8);
    ck_assert_str_eq(plan((struct snug_request){.tasks = 18, .style = SNUG_STYLE_PACK}),
                     "8@0+8@1+2@2! (fewest nodes)");
    add_free(1, 2);
    ck_assert_str_eq(plan((struct snug_request){.tasks = 18, .style = SNUG_STYLE_PACK}),
                     "8@0+8@1+2@3 (fewest nodes)");
}
END_TEST

START_TEST(a_requested_node_count_stays)
{
    add_free(4, 8);
    ck_assert_str_eq(plan((struct snug_request){.tasks = 13, .min_nodes = 3, .max_nodes = 3}),
                     "5@0+4@1+4@2 (node count requested)");
    ck_assert_str_eq(plan((struct snug_request){.tasks = 17, .max_nodes = 2}), "no fit");
    ck_assert_str_eq(plan((struct snug_request){.tasks = 2, .min_nodes = 3}), "no fit");
}
END_TEST

START_TEST(light_nodes_are_used_up_first_unless_the_count_is_limited)
{
    add(1, 16, (struct snug_node){.weight = 9});
    add(3, 4, (struct snug_node){.weight = 1});
    ck_assert_str_eq(balanced(10), "4@1+3@2+3@3 (lightest nodes)");
    ck_assert_str_eq(balanced(18), "6@0+4@1+4@2+4@3 (lightest nodes)");
    ck_assert_str_eq(plan((struct snug_request){.tasks = 18, .max_nodes = 2}),
                     "14@0+4@1 (fewest nodes)");
}
END_TEST

START_TEST(gpu_nodes_get_only_what_fits_nowhere_else)
{
    add(2, 16, (struct snug_node){.is_avoided = true});
    add_free(2, 8);
    ck_assert_str_eq(balanced(13), "7@2+6@3 (away from GPUs)");
    ck_assert_str_eq(balanced(18), "8@2+8@3+2@0! (away from GPUs)");
    ck_assert_str_eq(balanced(36), "10@0!+10@1!+8@2+8@3 (away from GPUs)");
}
END_TEST

START_TEST(fewer_switches_beat_fewer_nodes)
{
    /* Leaves 0 and 1 hang from switch 4, leaves 2 and 3 from switch 5. */
    static const uint32_t parents[] = {4, 4, 5, 5, 6, 6, SNUG_NO_SWITCH};
    static const struct snug_tree three_levels = {7, parents};

    tree = &three_levels;
    add(1, 8, (struct snug_node){.leaf = 0});
    add(1, 8, (struct snug_node){.leaf = 1});
    add(3, 4, (struct snug_node){.leaf = 2});
    add(1, 16, (struct snug_node){.leaf = SNUG_NO_SWITCH});
    ck_assert_str_eq(balanced(12), "4@2+4@3+4@4 (fewest switches)");
    ck_assert_str_eq(balanced(16), "8@0+8@1 (fewest nodes)");
    ck_assert_str_eq(balanced(29), "no fit");
}
END_TEST

static void use_three_leaves(void)
{
    static const uint32_t parents[] = {3, 3, 3, SNUG_NO_SWITCH};
    static const struct snug_tree three_leaves = {4, parents};

    tree = &three_leaves;
}

/* In each case the second leaf, of nodes 2 and 3, wins on another cost. */
START_TEST(of_leaves_that_suffice_the_one_with_the_best_layout_wins)
{
    static const struct {
        struct snug_node nodes[4];
        enum snug_style style;
        const char *plan;
    } cases[] = {
        {{{.room = 6, .is_avoided = true}, {.room = 6}, {.room = 9}, {.room = 4}},
         .plan = "8@2+4@3 (fewest nodes)"},
        {{{.room = 8}, {.room = 4}, {.room = 7}, {.room = 7}}, .plan = "6@2+6@3 (fewest nodes)"},
        {{{.room = 7}, {.room = 7}, {.room = 7}, {.room = 6}}, .plan = "6@2+6@3 (fewest nodes)"},
        {{{.room = 6, .is_empty = true}, {.room = 6}, {.room = 6}, {.room = 6}},
         .plan = "6@2+6@3 (fewest nodes)"},
        /* Under pack, evenness counts for nothing. */
        {{{.room = 7}, {.room = 7}, {.room = 8}, {.room = 4}},
         SNUG_STYLE_PACK,
         "8@2+4@3 (fewest nodes)"},
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        node_count = 0;
        use_three_leaves();
        for (uint32_t place = 0; place < 4; place++) {
            struct snug_node node = cases[i].nodes[place];

            node.leaf = place / 2;
            add(1, node.room, node);
        }
        ck_assert_str_eq(plan((struct snug_request){.tasks = 12, .style = cases[i].style}),
                         cases[i].plan);
    }
}
END_TEST

START_TEST(the_largest_leaves_are_gathered_first)
{
    use_three_leaves();
    add(1, 4, (struct snug_node){.leaf = 0});
    add(3, 4, (struct snug_node){.leaf = 1});
    add(2, 4, (struct snug_node){.leaf = 2});
    add(1, 16, (struct snug_node){.leaf = 4});
    ck_assert_str_eq(balanced(20), "4@1+4@2+4@3+4@4+4@5 (fewest nodes)");
    ck_assert_str_eq(balanced(16), "4@0+4@1+4@2+4@3 (fewest nodes)");
}
END_TEST

START_TEST(a_heavy_node_comes_from_the_leaf_of_the_light_ones)
{
    use_three_leaves();
    add(1, 4, (struct snug_node){.leaf = 0, .weight = 2});
    add(1, 8, (struct snug_node){.leaf = 1, .weight = 2});
    add(1, 8, (struct snug_node){.leaf = 1, .weight = 1});
    ck_assert_str_eq(balanced(12), "6@1+6@2 (fewest nodes)");
}
END_TEST

START_TEST(a_share_is_held_back_only_where_an_even_split_would_differ)
{
    add(2, 8, (struct snug_node){.is_avoided = true});
    ck_assert_str_eq(balanced(13), "7@0+6@1 (fewest nodes)");
    ck_assert_str_eq(plan((struct snug_request){.tasks = 5, .style = SNUG_STYLE_PACK}),
                     "5@0 (fewest nodes)");
    add_free(1, 8);
    ck_assert_str_eq(plan((struct snug_request){.tasks = 6, .min_nodes = 2}),
                     "5@2+1@0! (node count requested)");
}
END_TEST

START_TEST(of_many_nodes_the_tightest_are_taken)
{
    uint64_t seed = 5;

    for (int round = 0; round < 200; round++) {
        const struct snug_request request = {.tasks = 80};
        struct snug_layout layout;

        node_count = 0;
        add_free(40, 4);
        for (uint32_t i = 0; i < 40; i++) {
            const uint32_t other = random_between(&seed, 0, i);

            nodes[i].free_cpus = nodes[other].free_cpus;
            nodes[other].free_cpus = 4 + i;
        }
        layout = snug_layout_plan(&request, nodes, node_count, NULL, &arena);
        ck_assert_uint_eq(layout.count, 20);
        for (uint32_t i = 0; i < layout.count; i++)
            ck_assert_uint_lt(nodes[layout.shares[i].id].free_cpus, 4 + 20);
    }
}
END_TEST

START_TEST(a_job_stays_under_one_root)
{
    static const uint32_t parents[] = {SNUG_NO_SWITCH, SNUG_NO_SWITCH};
    static const struct snug_tree islands = {2, parents};

    tree = &islands;
    add(1, 8, (struct snug_node){.leaf = 0});
    add(2, 5, (struct snug_node){.leaf = 1});
    ck_assert_str_eq(balanced(10), "5@1+5@2 (fewest nodes)");
    ck_assert_str_eq(balanced(11), "no fit");
}
END_TEST

START_TEST(max_spread_rounds_down)
{
    ck_assert_uint_eq(snug_spread_limit(1000, 3), 3);
    ck_assert_uint_eq(snug_spread_limit(1500, 3), 4);
    ck_assert_uint_eq(snug_spread_limit(1100, 10), 11);
    ck_assert_uint_eq(snug_spread_limit(SNUG_UNLIMITED, 1), SNUG_UNLIMITED);
}
END_TEST

static void add_threaded(uint32_t count, uint32_t room, uint16_t threads)
{
    add(count, room, (struct snug_node){.cpus_per_core = threads});
}

START_TEST(shares_end_on_whole_cores)
{
    add_threaded(4, 8, 2);
    ck_assert_str_eq(split_of(13), "7,6");
    ck_assert_str_eq(balanced(14), "8@0+6@1 (fewest nodes)");
    ck_assert_str_eq(split_of(21), "8,7,6");
    ck_assert_str_eq(split_of(28), "8,8,6,6");
    ck_assert_str_eq(plan((struct snug_request){.tasks = 14, .cpus_per_task = 2}),
                     "7@0+7@1 (fewest nodes)");
    ck_assert_str_eq(plan((struct snug_request){.tasks = 12, .cpus_per_task = 3}),
                     "6@0+6@1 (fewest nodes)");
    /* cons_tres would distribute these one at a time, so it must be held to the split. */
    ck_assert_str_eq(plan((struct snug_request){.tasks = 14, .cpus_per_task = 3}),
                     "8@0+6@1! (fewest nodes)");
}
END_TEST

START_TEST(filling_a_core_neither_empties_a_node_nor_overfills_one)
{
    add_threaded(2, 7, 2);
    ck_assert_str_eq(split_of(14), "7,7");
    ck_assert_str_eq(plan((struct snug_request){.tasks = 2, .min_nodes = 2}),
                     "1@0+1@1 (node count requested)");
    ck_assert_str_eq(plan((struct snug_request){.tasks = 6, .min_nodes = 2}),
                     "4@0+2@1 (node count requested)");
    nodes[1].room = nodes[1].free_cpus = 8;
    ck_assert_str_eq(balanced(14), "8@1+6@0 (fewest nodes)");
}
END_TEST

START_TEST(cores_of_four_threads_are_filled_too)
{
    add_threaded(3, 16, 4);
    ck_assert_str_eq(split_of(20), "12,8");
    ck_assert_str_eq(split_of(18), "10,8");
    ck_assert_str_eq(split_of(39), "15,12,12");
    ck_assert_str_eq(split_of(44), "16,16,12");
}
END_TEST

START_TEST(a_node_without_hardware_threads_takes_the_odd_task)
{
    add_threaded(1, 12, 2);
    add_free(1, 8);
    ck_assert_str_eq(balanced(14), "8@1+6@0! (fewest nodes)");
    ck_assert_str_eq(balanced(16), "8@0!+8@1 (fewest nodes)");
    /* Where it is full, it gives one up instead. */
    ck_assert_str_eq(balanced(17), "10@0!+7@1! (fewest nodes)");
}
END_TEST

static void reset(void)
{
    node_count = 0;
    tree = NULL;
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, reset, NULL);
    tcase_add_test(tests, idle_nodes_are_filled_evenly);
    tcase_add_test(tests, a_wide_split_is_written_in_runs);
    tcase_add_test(tests, a_fragmented_cluster_gives_the_fewest_then_the_tightest_nodes);
    tcase_add_test(tests, of_two_equal_fits_the_empty_node_stays_whole);
    tcase_add_test(tests, pack_fills_in_turn_and_fits_the_rest_tightly);
    tcase_add_test(tests, a_requested_node_count_stays);
    tcase_add_test(tests, light_nodes_are_used_up_first_unless_the_count_is_limited);
    tcase_add_test(tests, gpu_nodes_get_only_what_fits_nowhere_else);
    tcase_add_test(tests, fewer_switches_beat_fewer_nodes);
    tcase_add_test(tests, of_leaves_that_suffice_the_one_with_the_best_layout_wins);
    tcase_add_test(tests, the_largest_leaves_are_gathered_first);
    tcase_add_test(tests, a_heavy_node_comes_from_the_leaf_of_the_light_ones);
    tcase_add_test(tests, a_share_is_held_back_only_where_an_even_split_would_differ);
    tcase_add_test(tests, of_many_nodes_the_tightest_are_taken);
    tcase_add_test(tests, a_job_stays_under_one_root);
    tcase_add_test(tests, max_spread_rounds_down);
    tcase_add_test(tests, shares_end_on_whole_cores);
    tcase_add_test(tests, filling_a_core_neither_empties_a_node_nor_overfills_one);
    tcase_add_test(tests, cores_of_four_threads_are_filled_too);
    tcase_add_test(tests, a_node_without_hardware_threads_takes_the_odd_task);
}
