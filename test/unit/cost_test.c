/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/place/cost.h"
#include "test/unit/unit.h"

enum { LIGHT, OTHER_LIGHT, HEAVY, FAR, AVOIDED, TIGHT, FREE_SOONER, NODES };

static const uint32_t parents[] = {2, 2, SNUG_NO_SWITCH};
static const struct snug_tree tree = {3, parents};
static const struct snug_node nodes[NODES] = {
    [LIGHT] = {.weight = 1, .free_cpus = 8},
    [OTHER_LIGHT] = {.weight = 1, .free_cpus = 8},
    [HEAVY] = {.weight = 2, .free_cpus = 8},
    [FAR] = {.weight = 1, .free_cpus = 8, .leaf = 1},
    [AVOIDED] = {.weight = 1, .free_cpus = 8, .is_avoided = true},
    [TIGHT] = {.weight = 1, .free_cpus = 6},
    [FREE_SOONER] = {.weight = 1, .free_cpus = 6, .cores_free_sooner = 1},
};

/* Six tasks: so many on the first node, and the rest on the second. */
static struct snug_cost cost_of(uint32_t first, uint32_t tasks, uint32_t second)
{
    const struct snug_share shares[] = {{first, tasks, false}, {second, 6 - tasks, false}};

    return snug_cost_of(nodes, shares, tasks < 6 ? 2 : 1, &tree, true);
}

START_TEST(each_term_outweighs_all_that_follow_it)
{
    const struct snug_cost best_first[] = {
        cost_of(TIGHT, 6, 0),           cost_of(LIGHT, 6, 0),     cost_of(FREE_SOONER, 6, 0),
        cost_of(LIGHT, 3, OTHER_LIGHT), cost_of(LIGHT, 4, TIGHT), cost_of(LIGHT, 5, AVOIDED),
        cost_of(AVOIDED, 6, 0),         cost_of(LIGHT, 3, FAR),   cost_of(FAR, 3, HEAVY),
        cost_of(HEAVY, 6, 0),
    };

    for (size_t i = 0; i < sizeof(best_first) / sizeof(*best_first); i++) {
        for (size_t j = 0; j < sizeof(best_first) / sizeof(*best_first); j++)
            ck_assert_int_eq(snug_cost_compare(&best_first[i], &best_first[j], SNUG_COST_TERMS),
                             (i > j) - (i < j));
    }
    ck_assert_int_eq(snug_cost_compare(&best_first[3], &best_first[4], SNUG_COST_UNEVENNESS), 0);
}
END_TEST

START_TEST(single_nodes_compare_as_layouts_of_them_do)
{
    ck_assert_int_lt(snug_compare_fit(&nodes[TIGHT], &nodes[LIGHT]), 0);
    ck_assert_int_gt(snug_compare_fit(&nodes[FREE_SOONER], &nodes[LIGHT]), 0);
    ck_assert_int_eq(snug_compare_fit(&nodes[LIGHT], &nodes[OTHER_LIGHT]), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_term_outweighs_all_that_follow_it);
    tcase_add_test(tests, single_nodes_compare_as_layouts_of_them_do);
}
