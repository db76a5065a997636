/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The core's rules for GPUs and sockets, on small nodes that have a GPU on each of two sockets. */
#include "common/place/supply.h"
#include "test/unit/small_cluster.h"

enum { GPUS = 2, NICS = 1 };

/* Like Slurm, these count what is in use now, whatever the decision assumes. */
static uint64_t alloc_gres(const struct snug_query *asking, uint32_t kind,
                           const struct snug_alloc *alloc)
{
    (void)asking;
    return kind ? alloc->job->id % 2 : alloc->gpus;
}

static uint64_t node_gres(const struct snug_query *asking, uint32_t kind, uint32_t node,
                          bool only_free)
{
    uint64_t count = kind ? NICS : GPUS;

    for (const struct snug_alloc *alloc = cluster->nodes[node].allocs; only_free && alloc;
         alloc = alloc->next)
        count -= alloc_gres(asking, kind, alloc);
    return count;
}

/* Jobs take the lowest. */
static uint32_t list_gpus(const struct snug_query *asking, uint32_t node,
                          struct snug_gpu gpus[SNUG_MOST_GPUS])
{
    const uint64_t free_gpus = node_gres(asking, 0, node, true);

    gpus[0] = (struct snug_gpu){0, 2, free_gpus > 1};
    gpus[1] = (struct snug_gpu){2, 4, free_gpus > 0};
    return GPUS;
}

static void given_gpus(const char *snug_conf, uint32_t nodes)
{
    given(snug_conf, nodes);
    for (uint32_t node = 0; node < nodes; node++) {
        struct snug_node_facts facts = cluster->nodes[node].facts;

        facts.idle.gpus = GPUS;
        snug_cluster_update_node(cluster, node, &facts);
    }
    backend.node_gres = node_gres;
    backend.alloc_gres = alloc_gres;
    backend.list_gpus = list_gpus;
}

/* A job with an odd id has its nodes' NICs. */
static void running_with(uint32_t id, const char *cores, uint32_t gpus, time_t end)
{
    struct snug_job *const job = job_on(id, cores, end);

    for (uint32_t i = 0; i < job->alloc_count; i++)
        job->allocs[i].gpus = gpus;
    snug_cluster_add_job(cluster, job, NULL);
}

static struct snug_demand *ask_for_gpus(uint32_t tasks, enum snug_purpose purpose)
{
    struct snug_pending_job *const job = ask(100, tasks, purpose);

    job->wants_gpus = job->shape.demand.gres_is_gpu = true;
    job->gres_kinds = 1;
    return &job->shape.demand;
}

START_TEST(the_tightest_fit_is_by_gpus_then_cores_then_memory)
{
    given_gpus("", 4);
    running_with(2, "3000", 0, 2000);
    running_with(4, "0100", 1, 2000);
    ask_for_gpus(1, SNUG_TO_START)->gres_per_node = 1;
    assert_answer("0100");
    running_with(6, "0033", 1, 2000);
    ask_for_gpus(1, SNUG_TO_START)->gres_per_node = 1;
    assert_answer("0010");
    cluster->usage.nodes[3].allocated_memory += 1;
    ask_for_gpus(1, SNUG_TO_START)->gres_per_node = 1;
    assert_answer("0001");
}

START_TEST(a_total_of_gpus_sets_the_nodes_too)
{
    given_gpus("", 4);
    running_with(2, "1100", 1, 2000);
    ask_for_gpus(2, SNUG_TO_START)->gres_per_job = 2;
    assert_answer("0020");
    ask_for_gpus(4, SNUG_TO_START)->gres_per_job = 4;
    assert_answer("0022");
    ask_for_gpus(6, SNUG_TO_START)->gres_per_job = 2;
    assert_answer("3300");
    ask_for_gpus(4, SNUG_TO_ESTIMATE)->gres_per_job = 8;
    assert_answer("at 2000 on 1111");
}

START_TEST(each_kind_of_gres_must_be_free)
{
    given_gpus("", 2);
    running_with(1, "10", 1, 2000);
    ask_for_gpus(1, SNUG_TO_START)->gres_per_node = 1;
    asked.job.other_gres[asked.job.gres_kinds++ - 1].per_node = 1;
    assert_answer("01");
    ask_for_gpus(2, SNUG_TO_ESTIMATE)->gres_per_node = 1;
    asked.job.other_gres[asked.job.gres_kinds++ - 1].per_task = 1;
    assert_answer("at 2000 on 11");
}

START_TEST(a_job_with_gpus_stays_even_under_load)
{
    given_gpus("", 3);
    running_with(2, "00f", 2, 2000);
    ask_for_gpus(6, SNUG_TO_START)->gres_per_node = 2;
    assert_answer("330");
}

START_TEST(no_gpu_is_stranded_unless_that_takes_a_further_node)
{
    given_gpus("", 3);
    running_with(2, "310", 1, 2000);
    running_with(4, "00f", 2, 2000);
    assert_start(100, 2, "020");
    assert_start(100, 3, "030");
    ask_for_gpus(2, SNUG_TO_START)->gres_per_node = 1;
    assert_answer("200");
}

START_TEST(a_task_goes_where_a_socket_holds_it_unless_the_sites_ordering_forbids)
{
    given("", 2);
    running(1, "50", 2000);
    ask(100, 1, SNUG_TO_START)->shape.demand.cpus_per_task = 2;
    assert_answer("01");
    ask(100, 1, SNUG_TO_START)->shape.demand.cpus_per_task = 2;
    asked.job.knows_only_counts = true;
    assert_answer("10");

    struct snug_node_facts facts = cluster->nodes[1].facts;

    facts.weight = 2;
    snug_cluster_update_node(cluster, 1, &facts);
    ask(100, 1, SNUG_TO_START)->shape.demand.cpus_per_task = 2;
    assert_answer("10");
}

START_TEST(a_job_goes_where_its_gpu_has_cores_beside_it)
{
    given_gpus("", 2);
    running_with(2, "c0", 1, 2000);
    ask_for_gpus(1, SNUG_TO_START)->gres_per_node = 1;
    assert_answer("01");
}

START_TEST(cores_per_gpu_holds_a_job_until_enough_are_free)
{
    given_gpus("CoresPerGPU=1", 2);
    running_with(2, "30", 0, 3000);
    running_with(4, "03", 1, 2000);
    assert_start(100, 1, "01");
    assert_start(100, 2, "waits CoresPerGPU");
    assert_estimate(100, 2, "at 2000 on 01");
    assert_estimate(100, 3, "at 3000 on 11");
    ask_for_gpus(2, SNUG_TO_START)->gres_per_node = 2;
    assert_answer("20");
}

START_TEST(cores_per_gpu_spares_a_job_that_it_would_hold_for_ever)
{
    given_gpus("CoresPerGPU=1\nQOS=mid Mode=off", 2);
    running_with(2, "10", 0, 2000);
    assert_start(100, 4, "waits CoresPerGPU");
    assert_start(100, 5, "32");
    assert_start(200, 4, "31");
}

START_TEST(a_job_takes_the_least_memory_that_holds_it)
{
    given("", 3);

    struct snug_node_facts facts = cluster->nodes[0].facts;

    facts.idle.memory = facts.idle.all_memory = 64000;
    snug_cluster_update_node(cluster, 0, &facts);
    ask(100, 4, SNUG_TO_START)->shape.demand.memory_per_node = 1000;
    assert_answer("040");
    ask(100, 4, SNUG_TO_START)->shape.demand.memory_per_node = 5000;
    assert_answer("400");
    ask(100, 8, SNUG_TO_START)->shape.demand.memory_per_node = 1000;
    assert_answer("044");
    ask(100, 1, SNUG_TO_START)->shape.demand.whole_node = true;
    asked.job.shape.chose[SNUG_CHOSE_WHOLE_NODES] = true;
    assert_answer("010");
}

/* Each node has a free GPU. The first has 1000 MB free, and the second 3500. */
static void given_little_memory(const char *snug_conf)
{
    given_gpus(snug_conf, 2);

    struct snug_job *const job = job_on(2, "10", 3000);

    job->allocs->gpus = 1;
    job->allocs->memory = 3000;
    snug_cluster_add_job(cluster, job, NULL);
    running_with(4, "01", 1, 2000);
}

START_TEST(a_job_leaves_a_free_gpu_its_memory_if_another_node_will_do)
{
    given_little_memory("");
    ask(100, 1, SNUG_TO_START)->shape.demand.memory_per_node = 1000;
    assert_answer("01");
    ask(100, 1, SNUG_TO_START)->shape.demand.memory_per_node = 3500;
    assert_answer("01");
    ask_for_gpus(1, SNUG_TO_START)->gres_per_node = 1;
    asked.job.shape.demand.memory_per_node = 1000;
    assert_answer("10");
    ck_assert_uint_eq(snug_stranded_gpus(cluster, 0), 0);
    running_with(6, "20", 0, 2000);
    ck_assert_uint_eq(snug_stranded_gpus(cluster, 0), 1);
}

START_TEST(memory_per_gpu_holds_a_job_until_enough_is_free)
{
    snug_bits kept = 0;

    given_little_memory("MemoryPerGPU=1000");
    ask(100, 1, SNUG_TO_START)->shape.demand.memory_per_node = 2500;
    assert_answer("01");
    ask(100, 3, SNUG_TO_START)->shape.demand.memory_per_cpu = 1000;
    assert_answer("waits MemoryPerGPU");
    ck_assert(snug_find_kept_cores(decision.query, decision.what_if, 1, &kept));
    ck_assert_uint_eq(snug_bits_count(&kept, CORES), 1);
    ask(100, 3, SNUG_TO_ESTIMATE)->shape.demand.memory_per_cpu = 1000;
    assert_answer("at 3000 on 11");
    ask_for_gpus(1, SNUG_TO_START)->gres_per_node = 1;
    asked.job.shape.demand.memory_per_node = 2900;
    assert_answer("01");
    /* Idle nodes have 2000 MB beside what is kept. */
    ask(100, 1, SNUG_TO_START)->shape.demand.memory_per_node = 3500;
    assert_answer("01");
}

START_TEST(a_wait_that_takes_both_keys_to_explain_names_one)
{
    given_gpus("CoresPerGPU=1 MemoryPerGPU=1000", 1);
    running_with(2, "3", 0, 2000);
    ask(100, 1, SNUG_TO_START)->shape.demand.memory_per_node = 1500;
    assert_answer("waits MemoryPerGPU");
}

START_TEST(kept_cores_are_the_last_of_each_socket)
{
    snug_bits kept = 0;

    given_gpus("NodeName=n0 CoresPerGPU=1", 2);
    running_with(2, "80", 0, 2000);
    assert_start(100, 1, "10");
    ck_assert(snug_find_kept_cores(decision.query, decision.what_if, 0, &kept));
    ck_assert_uint_eq(kept, 0x3);
    ck_assert(!snug_find_kept_cores(decision.query, decision.what_if, 1, &kept));
    running_with(4, "30", 0, 2000);
    ck_assert_uint_eq(snug_stranded_gpus(cluster, 0), 1);
    ck_assert_uint_eq(snug_stranded_gpus(cluster, 1), 0);
}

START_TEST(room_counts_the_cores_and_memory_that_go_with_gpus)
{
    const struct snug_supply supply = {
        .cores = 12, .threads = 1, .memory = 9000, .gres = 4, .gpus = 4, .cores_per_gpu = 2};
    const struct {
        struct snug_demand demand;
        uint32_t room;
    } cases[] = {
        {{0}, 4},
        {{.gres_per_node = 1}, 6},
        {{.gres_per_node = 4}, 12},
        {{.gres_per_node = 2, .cpus_per_gres = 5}, 0},
        {{.gres_per_task = 1, .cpus_per_gres = 4}, 2},
        {{.gres_per_task = 1, .memory_per_gres = 3000}, 3},
        {{.gres_per_job = 2, .job_tasks = 16}, 6},
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct snug_demand demand = cases[i].demand;

        demand.cpus_per_task = 1;
        demand.gres_is_gpu = true;
        ck_assert_msg(snug_room(&demand, &supply) == cases[i].room, "case %d", i);
    }
    ck_assert_uint_eq(
        snug_cores_not_kept(&(struct snug_supply){.cores = 3, .gpus = 4, .cores_per_gpu = 2}, 1),
        2);
}

START_TEST(tasks_follow_uneven_gpus_where_that_pays)
{
    const struct {
        uint32_t tasks[2], gpus[2], room, first_after;
    } cases[] = {
        {{3, 2}, {4, 1}, 16, 4}, {{4, 4}, {4, 1}, 16, 7}, {{6, 6}, {4, 2}, 16, 8},
        {{6, 6}, {4, 2}, 7, 6},  {{7, 6}, {2, 1}, 8, 7},  {{2, 2}, {2, 2}, 16, 2},
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct snug_share shares[] = {{0, cases[i].tasks[0], false}, {1, cases[i].tasks[1], false}};
        struct snug_layout layout = {.shares = shares, .count = 2};
        const struct snug_node nodes[] = {{.room = cases[i].room, .free_gres = cases[i].gpus[0]},
                                          {.room = cases[i].room, .free_gres = cases[i].gpus[1]}};

        ck_assert_int_eq(snug_layout_follow_gpus(&layout, nodes),
                         cases[i].first_after != cases[i].tasks[0]);
        ck_assert_uint_eq(shares[0].tasks, cases[i].first_after);
        ck_assert_uint_eq(shares[0].tasks + shares[1].tasks, cases[i].tasks[0] + cases[i].tasks[1]);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_tightest_fit_is_by_gpus_then_cores_then_memory);
    tcase_add_test(tests, a_total_of_gpus_sets_the_nodes_too);
    tcase_add_test(tests, each_kind_of_gres_must_be_free);
    tcase_add_test(tests, a_job_with_gpus_stays_even_under_load);
    tcase_add_test(tests, no_gpu_is_stranded_unless_that_takes_a_further_node);
    tcase_add_test(tests, a_task_goes_where_a_socket_holds_it_unless_the_sites_ordering_forbids);
    tcase_add_test(tests, a_job_goes_where_its_gpu_has_cores_beside_it);
    tcase_add_test(tests, cores_per_gpu_holds_a_job_until_enough_are_free);
    tcase_add_test(tests, a_job_takes_the_least_memory_that_holds_it);
    tcase_add_test(tests, a_job_leaves_a_free_gpu_its_memory_if_another_node_will_do);
    tcase_add_test(tests, memory_per_gpu_holds_a_job_until_enough_is_free);
    tcase_add_test(tests, a_wait_that_takes_both_keys_to_explain_names_one);
    tcase_add_test(tests, cores_per_gpu_spares_a_job_that_it_would_hold_for_ever);
    tcase_add_test(tests, kept_cores_are_the_last_of_each_socket);
    tcase_add_test(tests, room_counts_the_cores_and_memory_that_go_with_gpus);
    tcase_add_test(tests, tasks_follow_uneven_gpus_where_that_pays);
}
