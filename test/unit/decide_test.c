/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a job that preempts nobody does now: its layout, the caps and MaxSpread. */
#include "common/decision.h"
#include "common/place/supply.h"
#include "common/place/survey.h"
#include "common/rules/cap.h"
#include "common/rules/table.h"
#include "test/unit/small_cluster.h"

static const char *reason(void)
{
    static char words[400];
    struct snug_text text = snug_text_over(words, sizeof(words));
    const struct snug_wait wait = explain();

    snug_say_reason(&text, "%s", wait.reason);
    return words;
}

START_TEST(a_job_starts_by_one_confirmed_plan_up_to_the_last_free_core)
{
    given("", 3);
    running(1, "370", 2000);
    assert_start(2, 6, "204");
    ck_assert_uint_eq(backend_tests, 1);
    ck_assert_int_eq(decision.start, NOW);
    ck_assert_ptr_nonnull(decision.layout_reason);
    assert_start(2, 7, "214");
    assert_start(2, 8, "waits");
    ck_assert_int_eq(decision.retry_at, SNUG_NEVER);
    snug_bits_put(offered, 2, false);
    assert_start(2, 3, "210");
    assert_start(2, 4, "waits");
}
END_TEST

START_TEST(a_job_that_is_left_to_slurm_gets_the_backends_layout)
{
    for (int i = 0; i < 4; i++) {
        given((const char *[]){"Layout=off", "Mode=off", "Mode=advise", ""}[i], 2);
        ask(1, 6, SNUG_TO_START)->has_foreign_topology = i == 3;
        assert_answer("42");
        ck_assert_pstr_eq(decision.layout_reason,
                          i == 3 ? "nodes chosen by Slurm's topology" : NULL);
        ck_assert_uint_eq(decision.advised_layout.count, i == 2 ? 2 : 0);
    }
}
END_TEST

START_TEST(memory_counts_only_where_it_is_scheduled)
{
    given("", 1);
    running(1, "3", 2000);
    ask(2, 1, SNUG_TO_START)->shape.demand.memory_per_node = 3000;
    assert_answer("1");
    ask(2, 1, SNUG_TO_START)->shape.demand.memory_per_node = 3001;
    assert_answer("waits");
    asked.job.has_memory_scheduled = false;
    assert_answer("1");
}
END_TEST

START_TEST(max_cpus_per_node_counts_the_jobs_of_the_same_partition)
{
    given("", 1);

    struct snug_job *const other = running(1, "1", 2000);

    for (uint32_t tasks = 2; tasks <= 3; tasks++) {
        ask(2, tasks, SNUG_TO_START)->most_cpus_on_node = 3;
        assert_answer(tasks == 2 ? "2" : "waits");
    }
    other->partition = other;
    assert_answer("3");
}
END_TEST

START_TEST(denied_cores_and_broken_sockets_are_not_free)
{
    given("", 2);
    running(1, "02", 2000);
    ask(2, 7, SNUG_TO_START)->takes_whole_sockets = true;
    assert_answer("waits");
    ask(2, 6, SNUG_TO_START)->takes_whole_sockets = true;
    assert_answer("42");
    backend.deny_cores = deny_first_core;
    assert_start(2, 6, "33");
    assert_start(2, 7, "waits");
}
END_TEST

static uint64_t falling_weight(const struct snug_query *asking, uint32_t node)
{
    return asking->cluster->node_count - node;
}

START_TEST(lighter_nodes_and_those_without_gpus_come_first)
{
    given("", 3);

    struct snug_node_facts facts = cluster->nodes[0].facts;

    facts.idle.gpus = 1;
    snug_cluster_update_node(cluster, 0, &facts);
    assert_start(1, 4, "040");
    assert_start(1, 9, "144");
    ask(1, 9, SNUG_TO_START)->wants_gpus = true;
    assert_answer("333");
    facts = cluster->nodes[1].facts;
    facts.weight = 1;
    snug_cluster_update_node(cluster, 1, &facts);
    assert_start(1, 4, "004");
    given("", 3);
    backend.weight = falling_weight;
    assert_start(1, 4, "004");
}
END_TEST

START_TEST(a_completing_job_holds_its_node_for_a_start_but_not_for_backfill)
{
    given("JobsPerNode=1", 1);

    struct snug_job *const job = completing(1, "1", 2000);

    assert_start(2, 1, "waits JobsPerNode");
    assert_estimate(2, 4, "4");
    snug_cluster_release(cluster, job->allocs);
    assert_start(2, 4, "4");
    given("", 1);
    completing(1, "1", 2000);
    assert_start(2, 1, "waits");
}
END_TEST

START_TEST(a_cap_admits_jobs_up_to_its_number)
{
    given("JobsPerNode=2", 2);
    running(1, "11", 2000);
    running(2, "20", 2000);
    assert_start(3, 3, "03");
    assert_start(3, 4, "waits JobsPerNode");
    ck_assert_str_eq(reason(), " reason=\"every node is full or at its cap of 2\"");
    assert_start(3, 5, "waits JobsPerNode");
    assert_contains(reason(), "it needs 2 nodes, and too many are at their cap of 2");
    assert_start(3, 9, "waits");
    running(3, "02", 2000);
    assert_start(4, 1, "waits JobsPerNode");
    assert_contains(reason(), "all 2 nodes are at their cap of 2");
    ask(4, 1, SNUG_TO_START)->required_nodes = (snug_bits[]){2};
    assert_contains((answer(), reason()), "its only node is at its cap of 2");
}
END_TEST

START_TEST(the_tightest_cap_of_any_job_on_a_node_holds)
{
    given("UserJobsPerNode=yes\nQOS=low JobsPerNode=1\nQOS=mid JobsPerNode=2", 3);
    running(101, "100", 2000);
    running(1, "010", 2000);
    running(201, "001", 2000);
    running(2, "002", 2000);
    assert_start(3, 3, "030");
    assert_start(3, 4, "waits JobsPerNode");
    ck_assert_str_eq(reason(), " reason=\"every node is full or at its cap\"");
    ask(3, 1, SNUG_TO_START)->asked_cap = 1;
    assert_answer("waits JobsPerNode");
    ask(3, 1, SNUG_TO_START)->asked_cap = 2;
    assert_answer("010");
}
END_TEST

START_TEST(only_a_cap_of_one_fills_a_node)
{
    given("JobsPerNode=1\nNodeName=n1 JobsPerNode=2\nNodeName=n2 FillNode=no", 3);
    ask(1, 1, SNUG_TO_START);
    ck_assert(snug_fills_node(&asked, 0) && !snug_fills_node(&asked, 1) &&
              !snug_fills_node(&asked, 2));
}
END_TEST

START_TEST(a_job_that_is_not_enforced_has_no_cap_but_respects_the_others)
{
    given("JobsPerNode=1\nQOS=low Mode=advise", 2);
    running(1, "10", 2000);
    running(101, "01", 2000);
    assert_start(102, 3, "03");
    ck_assert_str_eq(decision.advised_wait.rule, "JobsPerNode");
    ck_assert_uint_eq(decision.advised_layout.count, 0);
    ask(102, 4, SNUG_TO_START);
    ck_assert(!decide()->grant);
    given("QOS=low Mode=advise JobsPerNode=1", 1);
    running(101, "1", 2000);
    assert_start(1, 1, "1");
}
END_TEST

START_TEST(max_spread_holds_until_the_second_of_spread_after)
{
    given("MaxSpread=2 SpreadAfter=1", 3);
    running(1, "777", 2000);
    assert_start(2, 2, "110");
    ask(2, 3, SNUG_TO_START)->eligible_since = NOW - 59;
    assert_answer("waits MaxSpread");
    ck_assert_int_eq(decision.retry_at, NOW + 1);
    assert_contains(reason(), "it needs 1 node when they are idle and may have 2 until 19");
    ask(2, 3, SNUG_TO_START)->eligible_since = NOW - 60;
    assert_answer("111");
    ask(2, 3, SNUG_TO_START)->limits_its_nodes = true;
    assert_answer("111");
    ask(2, 3, SNUG_TO_START)->fewest_nodes = 2;
    assert_answer("111");
    assert_start(2, 4, "waits");
    ask(2, 2, SNUG_TO_START)->shape.request.max_nodes = 1;
    assert_answer("waits");
}
END_TEST

START_TEST(advice_names_max_spread_and_does_not_impose_it)
{
    given("Mode=advise MaxSpread=1 SpreadAfter=unlimited", 2);
    running(1, "77", 2000);
    assert_start(2, 2, "11");
    ck_assert_str_eq(decision.advised_wait.rule, "MaxSpread");
    ck_assert_int_eq(decision.advised_wait.until, SNUG_NEVER);
}
END_TEST

START_TEST(a_survey_by_runs_agrees_with_one_node_by_node)
{
    uint64_t seed = 1;

    for (int round = 0; round < 200; round++) {
        const uint32_t nodes = random_between(&seed, 1, 200);
        char cores[201] = "";
        uint64_t room = 0;

        given("", nodes);
        for (uint32_t node = 0; node < nodes; node++) {
            if (node && random_between(&seed, 0, 20))
                cores[node] = cores[node - 1];
            else
                cores[node] = "0137f"[random_between(&seed, 0, 4)];
            snug_bits_put(offered, node, random_between(&seed, 0, 30));
        }

        struct snug_job *const job = job_on(1, cores, 2000);

        for (uint32_t i = 0; i < job->alloc_count; i++)
            job->allocs[i].memory = random_between(&seed, 0, 20) ? 0 : 3000;
        snug_cluster_add_job(cluster, job, NULL);
        cores[random_between(&seed, 0, nodes - 1)] = '\0';
        memset(cores, '0', strlen(cores));
        if (*cores) {
            cores[strlen(cores) - 1] = '8';
            suspended(2, cores, 2000, 3);
        }
        ask(3, 1, SNUG_TO_START)->shape.demand.memory_per_cpu = 1000;
        asked.job.has_memory_scheduled = round % 2;

        const struct snug_query *const query = snug_open_query(&asked, snug_rule_table);
        const struct snug_survey survey = snug_survey(query, snug_as_things_are(query), offered);

        for (uint32_t node = 0; node < nodes; node++) {
            const struct snug_supply supply = snug_free_supply(query, survey.what_if, node);
            const uint32_t own =
                snug_bits_has(offered, node) ? snug_room(&asked.job.shape.demand, &supply) : 0;

            ck_assert_uint_eq(snug_surveyed(&survey, node).room, own);
            room += own;
        }
        ck_assert_uint_eq(survey.tally.room, room);
    }
}
END_TEST

START_TEST(slurm_may_preempt_by_its_own_rules_only_on_the_whole_offer)
{
    given("JobsPerNode=2 Layout=off", 2);
    running(1, "10", 2000);
    assert_start(2, 1, "10");
    ck_assert(!last_offer.lets_slurm_preempt);
    cluster->snug_preempts = false;
    assert_start(2, 1, "10");
    ck_assert(last_offer.lets_slurm_preempt);
    running(3, "20", 2000);
    assert_start(2, 1, "01");
    ck_assert(!last_offer.lets_slurm_preempt);
}
END_TEST

START_TEST(a_job_starts_now_if_backfill_asks_from_now_on)
{
    given("", 1);
    ask(1, 1, SNUG_TO_ESTIMATE);
    asked.question.earliest = NOW;
    assert_answer("1");
}
END_TEST

START_TEST(each_hardware_thread_is_room_for_a_task)
{
    given_threads("", 2, 2);
    assert_start(1, 8, "80");
    running(2, "1f", 1100);
    assert_start(1, 6, "60");
    assert_start(1, 7, "waits");
    assert_estimate(1, 16, "at 1100 on 11");
    refuses_plans = true;
    ask(1, 6, SNUG_TO_TEST_NOW);
    assert_answer("60");
    ask(1, 6, SNUG_TO_START)->most_cpus_on_node = 6;
    assert_answer("waits");
    ask(1, 6, SNUG_TO_START)->most_cpus_on_node = 8;
    assert_answer("60");
}
END_TEST

START_TEST(a_completing_job_holds_no_memory_and_its_node_opens_when_it_is_released)
{
    given("", 2);

    struct snug_job *const job = completing(1, "f1", 2000);

    ck_assert_uint_eq(cluster->usage.nodes[0].allocated_memory, 0);
    ck_assert_uint_eq(cluster->usage.nodes[0].completing_jobs, 1);
    ck_assert_uint_eq(cluster->usage.nodes[0].jobs_needing_core_maps, 1);
    assert_start(2, 1, "waits");
    snug_cluster_release(cluster, &job->allocs[1]);
    snug_cluster_release(cluster, &job->allocs[1]);
    assert_start(2, 4, "04");
    snug_cluster_remove_job(cluster, job);
    assert_start(2, 8, "44");
    ck_assert_uint_eq(cluster->usage.nodes[1].completing_jobs, 0);
    ck_assert_uint_eq(cluster->cores, 8);
}
END_TEST

START_TEST(like_nodes_are_counted_together)
{
    given("", 64);
    ck_assert_uint_eq(snug_cluster_end_of_like_nodes(cluster, &cluster->usage, offered, 0, true),
                      64);
    running(1, "0001", 2000);
    ck_assert_uint_eq(snug_cluster_end_of_like_nodes(cluster, &cluster->usage, offered, 0, false),
                      3);
    ck_assert_uint_eq(snug_cluster_end_of_like_nodes(cluster, &cluster->usage, offered, 4, false),
                      64);
    ask(2, 8, SNUG_TO_START);
    ck_assert_uint_eq(decide()->room, 255);
    ck_assert_uint_eq(snug_survey(decision.query, decision.what_if, offered).run_count, 3);
    ck_assert_uint_eq(
        snug_survey(decision.query, snug_if_idle(decision.what_if), offered).run_count, 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_job_starts_by_one_confirmed_plan_up_to_the_last_free_core);
    tcase_add_test(tests, a_job_that_is_left_to_slurm_gets_the_backends_layout);
    tcase_add_test(tests, memory_counts_only_where_it_is_scheduled);
    tcase_add_test(tests, max_cpus_per_node_counts_the_jobs_of_the_same_partition);
    tcase_add_test(tests, denied_cores_and_broken_sockets_are_not_free);
    tcase_add_test(tests, lighter_nodes_and_those_without_gpus_come_first);
    tcase_add_test(tests, a_completing_job_holds_its_node_for_a_start_but_not_for_backfill);
    tcase_add_test(tests, a_cap_admits_jobs_up_to_its_number);
    tcase_add_test(tests, the_tightest_cap_of_any_job_on_a_node_holds);
    tcase_add_test(tests, only_a_cap_of_one_fills_a_node);
    tcase_add_test(tests, a_job_that_is_not_enforced_has_no_cap_but_respects_the_others);
    tcase_add_test(tests, max_spread_holds_until_the_second_of_spread_after);
    tcase_add_test(tests, advice_names_max_spread_and_does_not_impose_it);
    tcase_add_test(tests, a_survey_by_runs_agrees_with_one_node_by_node);
    tcase_add_test(tests, slurm_may_preempt_by_its_own_rules_only_on_the_whole_offer);
    tcase_add_test(tests, a_job_starts_now_if_backfill_asks_from_now_on);
    tcase_add_test(tests, each_hardware_thread_is_room_for_a_task);
    tcase_add_test(tests, a_completing_job_holds_no_memory_and_its_node_opens_when_it_is_released);
    tcase_add_test(tests, like_nodes_are_counted_together);
}
