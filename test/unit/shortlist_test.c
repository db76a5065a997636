/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The nodes that are offered for a job that Slurm lays out. */
#include "common/place/survey.h"
#include "test/unit/small_cluster.h"

static struct snug_pending_job *ask_for_whole_nodes(uint32_t tasks, enum snug_purpose purpose)
{
    struct snug_pending_job *const job = ask(9, tasks, purpose);

    job->shape.demand.whole_node = job->shape.chose[SNUG_CHOSE_WHOLE_NODES] = true;
    return job;
}

START_TEST(whole_nodes_are_the_shortest_stretch_that_holds_the_job)
{
    given("", 8);
    running(1, "00010010", 2000);
    ask_for_whole_nodes(5, SNUG_TO_START);
    assert_answer("00004100");
    ck_assert(backend_tests == 1 && last_offer.nodes[0] == 0x30 && !decision.layout_reason);
    ask_for_whole_nodes(16, SNUG_TO_START);
    assert_answer("44400004");
    ask_for_whole_nodes(3, SNUG_TO_START)->shape.request.min_nodes = 3;
    decide();
    ck_assert_uint_eq(last_offer.nodes[0], 0x7);
}
END_TEST

START_TEST(slurm_chooses_among_unlike_nodes_and_for_a_job_with_further_wishes)
{
    given("", 3);
    ask_for_whole_nodes(1, SNUG_TO_START)->shape.chose[SNUG_CHOSE_NEIGHBOURS] = true;
    ck_assert(decide()->grant && last_offer.nodes[0] == 0x7);

    struct snug_node_facts facts = cluster->nodes[1].facts;

    facts.weight = 5;
    snug_cluster_update_node(cluster, 1, &facts);
    ask_for_whole_nodes(1, SNUG_TO_START);
    ck_assert(decide()->grant && last_offer.nodes[0] == 0x7);
}
END_TEST

START_TEST(a_reservation_of_whole_nodes_or_by_sockets_takes_one_question)
{
    given("", 3);
    running(1, "110", 2000);
    running(2, "001", 3000);
    ask_for_whole_nodes(8, SNUG_TO_ESTIMATE);
    assert_answer("at 2000 on 110");
    ck_assert(backend_tests == 1 && last_offer.plan && !last_offer.node_count);
    running(3, "eee", 1500);
    ask(9, 5, SNUG_TO_ESTIMATE)->shape.demand.tasks_per_socket = 1;
    asked.job.shape.chose[SNUG_CHOSE_PER_SOCKET_COUNT] = true;
    assert_answer("at 1500 on 111");
    ck_assert_uint_eq(backend_tests, 1);
}
END_TEST

START_TEST(no_later_start_is_sought_where_the_free_cpus_cannot_serve_in_time)
{
    given("", 3);
    running(1, "011", 2000);
    ask_for_whole_nodes(2, SNUG_TO_ESTIMATE)->shape.request.min_nodes = 2;
    asked.question.latest = 1500;
    ck_assert(decide()->start == SNUG_NEVER && !last_offer.is_for_later);
    ask(9, 2, SNUG_TO_ESTIMATE)->shape.demand.cpus_per_task = 4;
    asked.question.latest = 1500;
    ck_assert(decide()->start == SNUG_NEVER && !last_offer.is_for_later);
}
END_TEST

START_TEST(on_the_idle_cluster_a_node_with_a_reserved_core_is_not_whole)
{
    given("", 2);
    backend.deny_cores = deny_first_core;
    ask_for_whole_nodes(4, SNUG_TO_START);

    const struct snug_query *const query = decide()->query;
    const struct snug_survey idle =
        snug_survey(query, snug_on_idle_cluster(query), query->question.offered);

    ck_assert(idle.tally.nodes == 1 && idle.tally.nodes_with_cpus == 2);
}
END_TEST

START_TEST(in_a_dragonfly_only_a_job_on_one_switch_is_planned)
{
    static const uint32_t parents[] = {2, 2, SNUG_NO_SWITCH};
    static const struct snug_tree tree = {3, parents};

    given("", 4);
    cluster->tree = &tree;
    cluster->is_dragonfly = true;
    for (uint32_t node = 0; node < 4; node++)
        cluster->nodes[node].leaf = node / 2;
    running(1, "f000", 2000);
    assert_start(2, 8, "0044");
    assert_start(2, 9, "0441");
    ck_assert_str_eq(decision.layout_reason, "nodes chosen by Slurm's topology");
    ck_assert_uint_eq(backend_tests, 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, whole_nodes_are_the_shortest_stretch_that_holds_the_job);
    tcase_add_test(tests, slurm_chooses_among_unlike_nodes_and_for_a_job_with_further_wishes);
    tcase_add_test(tests, a_reservation_of_whole_nodes_or_by_sockets_takes_one_question);
    tcase_add_test(tests, no_later_start_is_sought_where_the_free_cpus_cannot_serve_in_time);
    tcase_add_test(tests, on_the_idle_cluster_a_node_with_a_reserved_core_is_not_whole);
    tcase_add_test(tests, in_a_dragonfly_only_a_job_on_one_switch_is_planned);
}
