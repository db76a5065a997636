/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/value.h"
#include "common/victims/victims.h"
#include "test/unit/unit.h"

enum { MOST_NODES = 40, MOST_JOBS = 160, RANKS = 3 };

static struct snug_victim_node nodes[MOST_NODES];
static struct snug_candidate jobs[MOST_JOBS];
static struct snug_candidate_alloc allocs[MOST_JOBS][2];
static struct snug_preemption problem;
static bool chosen[MOST_JOBS];

/* Full nodes of `cores` cores, without budgets or caps. */
static void start(uint32_t node_count, uint32_t cores, uint32_t tasks)
{
    problem = (struct snug_preemption){.demand = {.cpus_per_task = 1},
                                       .request = {.tasks = tasks},
                                       .nodes = nodes,
                                       .node_count = node_count,
                                       .candidates = jobs,
                                       .most_cores_stopped = UINT64_MAX};
    for (uint32_t i = 0; i < node_count; i++) {
        nodes[i] = (struct snug_victim_node){
            .supply = {.all_cores = cores, .threads = 1, .memory = SNUG_MEMORY_NOT_SCHEDULED},
            .is_usable = true,
            .cap = SNUG_UNLIMITED,
            .memory_budget = UINT64_MAX,
            .suspensions_left = SNUG_UNLIMITED};
    }
}

static void hold(uint32_t job, uint32_t node, uint32_t cores, uint64_t memory)
{
    allocs[job][jobs[job].alloc_count++] = (struct snug_candidate_alloc){.node = node,
                                                                         .cap = SNUG_UNLIMITED,
                                                                         .cores = cores,
                                                                         .cores_freed = cores,
                                                                         .memory = memory};
    nodes[node].jobs++;
}

static uint32_t add_job(uint32_t rank, uint32_t node, uint32_t cores, uint64_t memory)
{
    const uint32_t job = problem.candidate_count++;

    jobs[job] =
        (struct snug_candidate){.rank = rank, .is_suspended_in_place = true, .allocs = allocs[job]};
    hold(job, node, cores, memory);
    return job;
}

static int chosen_count(void)
{
    int count = 0;

    for (uint32_t i = 0; i < problem.candidate_count; i++)
        count += chosen[i];
    return count;
}

static void assert_only(uint32_t job)
{
    ck_assert(snug_choose_victims(&problem, chosen) == SNUG_VICTIMS_CHOSEN);
    ck_assert(chosen[job]);
    ck_assert_int_eq(chosen_count(), 1);
}

START_TEST(one_core_costs_one_small_job_of_the_lowest_rank)
{
    start(3, 4, 1);
    add_job(1, 0, 4, 0);
    add_job(2, 1, 1, 0);
    add_job(1, 1, 1, 200);

    const uint32_t leanest = add_job(1, 1, 1, 100);

    assert_only(leanest);
}
END_TEST

START_TEST(among_many_jobs_one_that_is_just_enough_spares_two_smaller)
{
    start(MOST_NODES, 4, 3);
    for (uint32_t i = 0; i < 2 * (MOST_NODES - 1); i++)
        add_job(1, i / 2, 2, 0);
    assert_only(add_job(1, MOST_NODES - 1, 3, 0));
}
END_TEST

START_TEST(among_many_jobs_small_ones_do_not_use_up_the_budget)
{
    start(MOST_NODES, 8, 4);
    problem.request.max_nodes = 1;
    for (uint32_t node = 0; node < MOST_NODES; node++) {
        nodes[node].suspensions_left = 1;
        add_job(1, node, 1, 0);
    }
    assert_only(add_job(1, 7, 4, 0));
}
END_TEST

START_TEST(of_equal_choices_the_one_with_the_even_layout_is_taken)
{
    int freed[3] = {0};

    start(3, 8, 13);
    for (uint32_t i = 0; i < 24; i++)
        add_job(1, i % 3, 1, 0);
    ck_assert(snug_choose_victims(&problem, chosen) == SNUG_VICTIMS_CHOSEN);
    for (uint32_t i = 0; i < 24; i++)
        freed[i % 3] += chosen[i];
    ck_assert(freed[0] == 7 && freed[1] == 6 && freed[2] == 0);
}
END_TEST

START_TEST(the_verdict_names_the_obstacle)
{
    start(1, 4, 4);
    add_job(1, 0, 2, 3000);
    ck_assert(snug_choose_victims(&problem, chosen) == SNUG_VICTIMS_TOO_FEW);
    add_job(1, 0, 2, 3000);
    nodes[0].memory_budget = 5999;
    ck_assert(snug_choose_victims(&problem, chosen) == SNUG_VICTIMS_OVER_MEMORY_BUDGET);
    nodes[0].memory_budget = 6000;
    nodes[0].suspensions_left = 1;
    ck_assert(snug_choose_victims(&problem, chosen) == SNUG_VICTIMS_OVER_MAX_SUSPENDED);
    ck_assert_int_eq(chosen_count(), 0);
    jobs[0].is_suspended_in_place = false;
    ck_assert(snug_choose_victims(&problem, chosen) == SNUG_VICTIMS_CHOSEN);
    ck_assert_int_eq(chosen_count(), 2);
}
END_TEST

static bool needs_job_97(void *calls, const bool *displaced)
{
    ++*(int *)calls;
    return displaced[97];
}

START_TEST(a_need_that_only_slurm_knows_is_found_in_few_questions)
{
    int calls = 0;

    start(MOST_NODES, 4, 1);
    for (uint32_t i = 0; i < MOST_JOBS; i++)
        add_job(1, i / 4, 1, 0);
    problem.confirm = needs_job_97;
    problem.context = &calls;
    assert_only(97);
    ck_assert_int_le(calls, 50);
}
END_TEST

enum { BLOCK_NODES = 10, CORES_OF_A_NODE = 4 };

static uint32_t cleared_block;

/* What the search does not count: the job needs every node of one block. */
static bool clears_a_block(void *calls, const bool *displaced)
{
    ++*(int *)calls;
    for (cleared_block = 0; cleared_block < MOST_NODES / BLOCK_NODES; cleared_block++) {
        bool is_clear = true;

        for (uint32_t i = 0; i < problem.candidate_count; i++)
            is_clear &= displaced[i] || allocs[i][0].node / BLOCK_NODES != cleared_block;
        if (is_clear)
            return true;
    }
    return false;
}

static bool is_in_cleared_block(void *unused, uint32_t candidate)
{
    (void)unused;
    return allocs[candidate][0].node / BLOCK_NODES == cleared_block;
}

/* The jobs take turns between the blocks, and the later a node is in its block the more it holds.
 */
static void fill_blocks(int *calls)
{
    start(MOST_NODES, CORES_OF_A_NODE, BLOCK_NODES * CORES_OF_A_NODE);
    for (uint32_t i = 0; i < MOST_JOBS; i++)
        add_job(1, i % 4 * BLOCK_NODES + i / 4 % BLOCK_NODES, 1, i / 4 % BLOCK_NODES);
    for (uint32_t i = 0; i < MOST_JOBS; i++)
        jobs[i].cores_stopped = 1;
    problem.confirm = clears_a_block;
    problem.is_on_its_nodes = is_in_cleared_block;
    problem.context = calls;
}

START_TEST(a_need_that_is_not_counted_costs_only_the_jobs_in_its_way)
{
    int calls = 0;

    fill_blocks(&calls);
    ck_assert(snug_choose_victims(&problem, chosen) == SNUG_VICTIMS_CHOSEN);
    ck_assert_int_eq(chosen_count(), (intmax_t)BLOCK_NODES * CORES_OF_A_NODE);
    ck_assert_int_le(calls, 20);
}
END_TEST

START_TEST(it_finds_the_one_place_that_is_within_the_bound)
{
    int calls = 0;

    fill_blocks(&calls);
    problem.most_cores_stopped = 50;
    for (uint32_t block = 0; block < 3; block++)
        jobs[block].cores_stopped = 20;
    ck_assert(snug_choose_victims(&problem, chosen) == SNUG_VICTIMS_CHOSEN);
    ck_assert(chosen[3]);
    ck_assert_int_eq(chosen_count(), (intmax_t)BLOCK_NODES * CORES_OF_A_NODE);
    jobs[3].cores_stopped = 20;
    ck_assert(snug_choose_victims(&problem, chosen) == SNUG_VICTIMS_OVER_COLLATERAL);
}
END_TEST

START_TEST(scattered_small_jobs_do_not_use_up_the_bound_before_a_node_is_clear)
{
    start(MOST_NODES, CORES_OF_A_NODE, 1);
    problem.demand.cpus_per_task = CORES_OF_A_NODE;
    problem.most_cores_stopped = 10;
    for (uint32_t i = 0; i < MOST_JOBS; i++)
        jobs[add_job(1, i % MOST_NODES, 1, 0)].cores_stopped = 1;
    ck_assert(snug_choose_victims(&problem, chosen) == SNUG_VICTIMS_CHOSEN);
    ck_assert_int_eq(chosen_count(), CORES_OF_A_NODE);
}
END_TEST

/* An independent model: recounts everything from the set of victims. */
static bool would_start(const bool *victims)
{
    uint32_t rooms[MOST_NODES] = {0};
    uint32_t total = 0;
    uint32_t used = 0;

    for (uint32_t node = 0; node < problem.node_count; node++) {
        uint32_t cores = nodes[node].supply.cores;
        uint32_t staying = nodes[node].jobs;
        uint32_t cap = nodes[node].cap;
        uint32_t suspended = 0;
        uint64_t memory = 0;

        for (uint32_t i = 0; i < 2 * problem.candidate_count; i++) {
            const struct snug_candidate_alloc *const alloc = &allocs[i / 2][i % 2];

            if (i % 2 >= jobs[i / 2].alloc_count || alloc->node != node)
                continue;
            if (!victims[i / 2]) {
                cap = alloc->cap < cap ? alloc->cap : cap;
                continue;
            }
            cores += alloc->cores;
            staying--;
            suspended += jobs[i / 2].is_suspended_in_place;
            memory += jobs[i / 2].is_suspended_in_place ? alloc->memory : 0;
        }
        if (memory > nodes[node].memory_budget || suspended > nodes[node].suspensions_left)
            return false;
        rooms[node] =
            nodes[node].is_usable && staying < cap ? cores / problem.demand.cpus_per_task : 0;
    }
    for (; used < problem.request.max_nodes; used++) {
        uint32_t roomiest = 0;

        for (uint32_t node = 1; node < problem.node_count; node++)
            roomiest = rooms[node] > rooms[roomiest] ? node : roomiest;
        if (!rooms[roomiest])
            break;
        total += rooms[roomiest];
        rooms[roomiest] = 0;
    }
    return total >= problem.request.tasks && used >= problem.request.min_nodes;
}

/* Cores by rank, the highest first, then memory, then jobs, as the digits of one number. */
static uint64_t cost_of(const bool *victims)
{
    uint64_t cost = 0;

    for (uint32_t job = 0; job < problem.candidate_count; job++) {
        for (uint32_t i = 0; victims[job] && i < jobs[job].alloc_count; i++) {
            cost += (uint64_t)allocs[job][i].cores << (20 + 10 * jobs[job].rank);
            cost += allocs[job][i].memory << 10;
        }
        cost += victims[job];
    }
    return cost;
}

static void random_problem(uint64_t *seed, uint32_t node_count, uint32_t job_count)
{
    start(node_count, 255, random_between(seed, 1, 8));
    problem.demand.cpus_per_task = random_between(seed, 1, 2);
    problem.request.min_nodes = random_between(seed, 1, 2);
    problem.request.max_nodes = random_between(seed, problem.request.min_nodes, 5);
    for (uint32_t i = 0; i < node_count; i++) {
        nodes[i].supply.cores = random_between(seed, 0, 1);
        nodes[i].is_usable = random_between(seed, 0, 7);
        nodes[i].memory_budget = random_between(seed, 2, 12);
        nodes[i].suspensions_left = random_between(seed, 1, 4);
        nodes[i].cap = random_between(seed, 1, 12);
    }
    for (uint32_t i = 0; i < job_count; i++) {
        const uint32_t node = random_between(seed, 0, node_count - 1);
        const uint32_t rank = random_between(seed, 0, RANKS - 1);
        const uint32_t cores = random_between(seed, 1, 4);
        const uint32_t job = add_job(rank, node, cores, random_between(seed, 0, 5));

        if (!random_between(seed, 0, 3))
            hold(job, (node + 1) % node_count, cores, 2);
        if (!random_between(seed, 0, 5))
            allocs[job][0].cap = random_between(seed, 1, 3);
        jobs[job].is_suspended_in_place = random_between(seed, 0, 5);
    }
}

START_TEST(small_cases_equal_brute_force)
{
    uint64_t seed = 5;
    int solved = 0;

    for (int number = 0; number < 4000; number++) {
        const uint32_t node_count = random_between(&seed, 2, 4);
        const uint32_t job_count =
            number < 20 ? SNUG_EXACT_CANDIDATES : random_between(&seed, 0, 9);
        uint64_t best = UINT64_MAX;

        random_problem(&seed, node_count, job_count);
        for (unsigned subset = 0; subset < 1U << job_count; subset++) {
            bool victims[MOST_JOBS];

            for (uint32_t i = 0; i < job_count; i++)
                victims[i] = subset >> i & 1U;
            if (cost_of(victims) < best && would_start(victims))
                best = cost_of(victims);
        }

        const bool found = snug_choose_victims(&problem, chosen) == SNUG_VICTIMS_CHOSEN;

        if (found ? !would_start(chosen) || cost_of(chosen) != best : best != UINT64_MAX)
            ck_abort_msg("case %d differs from brute force", number);
        solved += found && chosen_count() > 0;
    }
    ck_assert_int_gt(solved, 1000);
}
END_TEST

START_TEST(in_large_cases_budgets_hold_and_no_victim_is_unnecessary)
{
    uint64_t seed = 7;
    int solved = 0;

    for (int number = 0; number < 500; number++) {
        random_problem(&seed, 12, random_between(&seed, 20, 60));
        if (snug_choose_victims(&problem, chosen) != SNUG_VICTIMS_CHOSEN)
            continue;
        solved += chosen_count() > 1;
        ck_assert_msg(would_start(chosen), "case %d", number);
        for (uint32_t job = 0; job < problem.candidate_count; job++) {
            if (!chosen[job])
                continue;
            chosen[job] = false;
            ck_assert_msg(!would_start(chosen), "case %d can spare job %u", number, job);
            chosen[job] = true;
        }
    }
    ck_assert_int_gt(solved, 100);
}
END_TEST

START_TEST(at_equal_cores_and_memory_one_victim_is_better_than_two)
{
    start(1, 4, 2);
    problem.request.style = SNUG_STYLE_OFF;
    add_job(1, 0, 1, 100);
    add_job(1, 0, 1, 100);
    assert_only(add_job(1, 0, 2, 200));
}
END_TEST

START_TEST(a_victim_is_taken_for_the_gres_that_it_frees)
{
    start(1, 4, 1);
    problem.demand.gres_per_job = 2;
    nodes[0].supply.gres = 1;
    add_job(1, 0, 1, 0);

    const uint32_t with_gres = add_job(1, 0, 2, 0);

    allocs[with_gres][0].gres_freed = 1;
    assert_only(with_gres);
    nodes[0].supply.gres = 2;
    problem.demand.gres_per_job = 3;
    assert_only(with_gres);
}
END_TEST

START_TEST(among_many_jobs_the_leanest_are_taken_where_the_memory_budget_binds)
{
    start(MOST_NODES, 8, 4);
    problem.request.max_nodes = 1;
    for (uint32_t node = 0; node < MOST_NODES; node++) {
        nodes[node].memory_budget = 400;
        add_job(1, node, 2, 300);
    }
    assert_only(add_job(1, 7, 4, 400));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_need_that_is_not_counted_costs_only_the_jobs_in_its_way);
    tcase_add_test(tests, it_finds_the_one_place_that_is_within_the_bound);
    tcase_add_test(tests, scattered_small_jobs_do_not_use_up_the_bound_before_a_node_is_clear);
    tcase_add_test(tests, one_core_costs_one_small_job_of_the_lowest_rank);
    tcase_add_test(tests, among_many_jobs_one_that_is_just_enough_spares_two_smaller);
    tcase_add_test(tests, among_many_jobs_small_ones_do_not_use_up_the_budget);
    tcase_add_test(tests, of_equal_choices_the_one_with_the_even_layout_is_taken);
    tcase_add_test(tests, the_verdict_names_the_obstacle);
    tcase_add_test(tests, a_need_that_only_slurm_knows_is_found_in_few_questions);
    tcase_add_test(tests, small_cases_equal_brute_force);
    tcase_add_test(tests, in_large_cases_budgets_hold_and_no_victim_is_unnecessary);
    tcase_add_test(tests, at_equal_cores_and_memory_one_victim_is_better_than_two);
    tcase_add_test(tests, a_victim_is_taken_for_the_gres_that_it_frees);
    tcase_add_test(tests, among_many_jobs_the_leanest_are_taken_where_the_memory_budget_binds);
}
