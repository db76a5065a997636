/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The choice among nodes that power down. */
#include "common/minmax.h"
#include "common/place/layout.h"
#include "test/unit/small_cluster.h"

static const enum snug_power powers[] = {['n'] = SNUG_NEVER_POWERS_DOWN,
                                         ['u'] = SNUG_POWERED_UP,
                                         ['b'] = SNUG_POWERING_UP,
                                         ['d'] = SNUG_POWERED_DOWN};

/* A letter for each node's state, and a digit for its cores and for its weight. */
static void given_nodes(const char *states, const char *cores, const char *weights)
{
    given("", (uint32_t)strlen(states));
    for (uint32_t node = 0; states[node]; node++) {
        struct snug_node_facts facts = cluster->nodes[node].facts;

        facts.power = powers[(int)states[node]];
        facts.idle.cores = facts.idle.all_cores = (uint32_t)(cores[node] - '0');
        facts.weight = (uint64_t)(weights[node] - '0');
        snug_cluster_update_node(cluster, node, &facts);
    }
}

static struct snug_pending_job *ask_now(uint32_t tasks)
{
    struct snug_pending_job *const job = ask(100, tasks, SNUG_TO_START);

    job->nodes_power_down = true;
    return job;
}

#define assert_nodes(tasks, expected) ck_assert_str_eq((ask_now(tasks), answer()), expected)

START_TEST(the_lightest_node_is_booted_and_only_if_those_that_are_up_will_not_do)
{
    given_nodes("ddu", "444", "219");
    assert_nodes(4, "004");
    assert_nodes(5, "014");
    given_nodes("dd", "14", "21");
    assert_nodes(1, "01");
}

START_TEST(the_fewest_cores_are_booted_and_then_the_fewest_nodes)
{
    given_nodes("dddd", "4112", "1111");
    assert_nodes(1, "0100");
    assert_nodes(2, "0002");
    assert_nodes(3, "0102");
    ck_assert_str_eq(decision.layout_reason, "fewest cores to boot");
    assert_nodes(4, "4000");
    ask_now(3)->shape.request.max_nodes = 1;
    assert_answer("3000");
}

START_TEST(a_job_that_pays_for_each_node_gets_no_further_one)
{
    given_nodes("ddd", "412", "111");
    ask_now(3)->shape.demand.memory_per_node = 100;
    assert_answer("300");
}

START_TEST(a_job_that_has_a_node_booted_takes_only_the_gaps_that_it_needs)
{
    given_nodes("uudd", "4444", "1111");
    running(1, "77", 2000);
    assert_nodes(4, "0040");
    ck_assert_str_eq(decision.layout_reason, "fewest nodes");
    assert_nodes(5, "1040");
    assert_nodes(6, "1140");
}

START_TEST(a_node_that_has_a_job_counts_as_booting)
{
    given_nodes("dd", "44", "12");
    running(1, "01", 2000);
    assert_nodes(1, "01");
    given_nodes("bu", "44", "11");
    running(1, "10", 2000);
    assert_nodes(1, "01");
}

START_TEST(a_node_that_never_powers_down_comes_first_at_equal_weight)
{
    given_nodes("uun", "444", "111");
    running(1, "100", 2000);
    assert_nodes(1, "001");
    assert_nodes(7, "304");
    given_nodes("un", "44", "12");
    assert_nodes(1, "10");
}

START_TEST(at_equal_fit_a_job_joins_the_node_that_it_keeps_up_the_least)
{
    given_nodes("uuu", "444", "111");
    running(1, "300", NOW + 600);
    running(2, "030", NOW + 90000);
    running(3, "001", NOW + 900000);
    ask_now(1)->time_limit = 7 * 86400;
    assert_answer("010");
    ask_now(1)->time_limit = 60;
    assert_answer("100");
    assert_nodes(1, "010");
}

START_TEST(whole_nodes_are_chosen_by_the_same_rules)
{
    given_nodes("ddd", "422", "111");
    ask_now(2)->shape.demand.whole_node = true;
    asked.job.shape.chose[SNUG_CHOSE_WHOLE_NODES] = true;
    assert_answer("020");
}

/* The booted CPUs, and below them the nodes. */
static uint64_t best_of_all_subsets(const struct snug_request *request,
                                    const struct snug_node *nodes, uint32_t count)
{
    uint64_t best = UINT64_MAX;

    for (uint32_t set = 1; set < 1U << count; set++) {
        const uint32_t taken = (uint32_t)__builtin_popcount(set);
        uint64_t cpus = 0;
        uint32_t room = 0;

        for (uint32_t i = 0; i < count; i++) {
            room += set >> i & 1 ? nodes[i].room : 0;
            cpus += set >> i & 1 && nodes[i].power == SNUG_POWERED_DOWN ? nodes[i].free_cpus : 0;
        }
        if (room >= request->tasks && taken >= request->min_nodes && taken <= request->tasks &&
            (!request->max_nodes || taken <= request->max_nodes))
            best = snug_min64(best, cpus << 8 | taken);
    }
    return best;
}

START_TEST(no_other_nodes_boot_fewer_cpus)
{
    enum { NODES = 8 };
    uint64_t seed = (uint64_t)_i + 1;
    struct snug_arena arena = {0};

    for (int round = 0; round < 500; round++) {
        /* With nodes that are up, a limit on nodes is left to the comparison with Slurm's choice.
         */
        const uint32_t up = round % 2 ? random_between(&seed, 1, 3) : 0;
        const struct snug_request request = {.tasks = random_between(&seed, 3, 60),
                                             .min_nodes = up ? 0 : random_between(&seed, 0, 3),
                                             .max_nodes = up ? 0 : 3 * random_between(&seed, 0, 2),
                                             .style =
                                                 round % 3 ? SNUG_STYLE_AUTO : SNUG_STYLE_BALANCED};
        struct snug_node nodes[NODES];

        for (uint32_t i = 0; i < NODES; i++) {
            const uint32_t room = random_between(&seed, 1, i < up ? 4 : 16);

            nodes[i] = (struct snug_node){.id = i,
                                          .room = room,
                                          .free_cpus = room + random_between(&seed, 0, 1),
                                          .power = i < up ? SNUG_POWERED_UP : SNUG_POWERED_DOWN,
                                          .is_empty = i >= up};
        }

        const struct snug_layout plan = snug_layout_plan(&request, nodes, NODES, NULL, &arena);
        const uint64_t best = best_of_all_subsets(&request, nodes, NODES);
        const uint64_t cpus = plan.cost.terms[SNUG_COST_BOOTED_CPUS];

        ck_assert_uint_eq(plan.count ? cpus : UINT64_MAX >> 8, best >> 8);
        ck_assert(up || !plan.count || plan.count == (best & 0xff));
        snug_arena_clear(&arena);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_lightest_node_is_booted_and_only_if_those_that_are_up_will_not_do);
    tcase_add_test(tests, the_fewest_cores_are_booted_and_then_the_fewest_nodes);
    tcase_add_test(tests, a_job_that_pays_for_each_node_gets_no_further_one);
    tcase_add_test(tests, a_job_that_has_a_node_booted_takes_only_the_gaps_that_it_needs);
    tcase_add_test(tests, a_node_that_has_a_job_counts_as_booting);
    tcase_add_test(tests, a_node_that_never_powers_down_comes_first_at_equal_weight);
    tcase_add_test(tests, at_equal_fit_a_job_joins_the_node_that_it_keeps_up_the_least);
    tcase_add_test(tests, whole_nodes_are_chosen_by_the_same_rules);
    tcase_add_loop_test(tests, no_other_nodes_boot_fewer_cpus, 0, 8);
}
