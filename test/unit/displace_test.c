/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whom a job preempts, and what suspended jobs keep from others. */
#include "common/sched/candidates.h"
#include "common/sched/explain_preemption.h"
#include "test/unit/small_cluster.h"

START_TEST(idle_cores_come_first_and_then_the_lowest_and_smallest_victim)
{
    given("", 2);
    running(201, "10", 2000);
    running(101, "60", 2000);
    running(102, "0f", 2000);
    assert_start(301, 1, "10");
    assert_start(301, 3, "30 suspend 101");
    assert_start(301, 4, "04 suspend 102");
    assert_start(301, 8, "44 suspend 101 suspend 102 suspend 201");
    assert_start(202, 8, "waits");
    assert_start(103, 2, "waits");
    ask(301, 3, SNUG_TO_START);
    asked.question.has_candidates = false;
    assert_answer("waits");
}
END_TEST

START_TEST(of_equal_victims_the_oldest_goes)
{
    given("", 1);
    running(101, "c", 2000);
    running(102, "3", 3000);
    assert_start(301, 2, "2 suspend 101");
}
END_TEST

START_TEST(a_heterogeneous_job_is_one_victim)
{
    given("SuspendMemory=1500", 2);

    struct snug_job *const leader = running(101, "70", 2000);
    struct snug_job *const component = job_on(102, "07", 2000);

    component->is_component = true;
    snug_cluster_add_job(cluster, component, leader);
    assert_start(301, 8, "44 suspend 101");
    ck_assert(snug_find_victim(decision.what_if, component) && snug_allows_requeue(leader));
    component->facts.allows_requeue = component->facts.can_be_suspended = false;
    ck_assert(!snug_allows_requeue(leader));
    assert_start(301, 8, "waits");
}
END_TEST

START_TEST(the_memory_budget_holds_to_the_megabyte)
{
    for (int is_short = 0; is_short <= 1; is_short++) {
        given(is_short ? "SuspendMemory=2499" : "SuspendMemory=2500", 1);
        running(101, "f", 2000);
        suspended(1, "1", 2000, 0);
        assert_start(301, 1, is_short ? "waits SuspendMemory" : "1 suspend 101");
    }
}
END_TEST

START_TEST(the_log_names_the_node_with_the_least_budget_left)
{
    given("SuspendMemory=3000\nNodeName=n2 SuspendMemory=2400", 3);

    const struct snug_job *const victim = running(101, "ff3", 2000);

    running(302, "00c", 2000);
    suspended(1, "010", 2000, 0);
    assert_start(301, 4, "400 suspend 101");

    const struct snug_budget_use use =
        snug_fullest_budget(decision.query, decision.what_if, victim);

    ck_assert(use.node == 1 && use.used == 2500 && use.budget == 3000);
}
END_TEST

START_TEST(max_suspended_counts_those_that_a_person_suspended)
{
    given("MaxSuspended=2", 1);
    running(101, "3", 2000);
    running(102, "c", 2000);
    assert_start(301, 4, "4 suspend 101 suspend 102");
    suspended(1, "1", 2000, 0);
    assert_start(301, 2, "2 suspend 101");
    assert_start(301, 4, "waits MaxSuspended");
}
END_TEST

static time_t exempt_for_a_minute(const struct snug_query *asking, const struct snug_job *job)
{
    (void)job;
    return asking->question.now + 60;
}

START_TEST(guards_hold_until_their_second_and_the_job_is_tried_again_then)
{
    given("MinRunTime=0:01:41 MaxSuspensions=2", 1);

    struct snug_job *const victim = running(101, "f", 2000);

    assert_start(301, 1, "waits MinRunTime");
    ck_assert_int_eq(decision.retry_at, NOW + 1);
    ck_assert(explain().job == 101 && explain().until == NOW + 1);
    victim->facts.since--;
    victim->suspensions = 1;
    assert_start(301, 1, "1 suspend 101");
    backend.exempt_until = exempt_for_a_minute;
    assert_start(301, 1, "waits PreemptExemptTime");
    victim->suspensions = 2;
    assert_start(301, 1, "waits MaxSuspensions");
}
END_TEST

START_TEST(nothing_is_taken_where_the_qos_may_not_preempt)
{
    given("PartitionName=first PreemptorQOS=high", 2);
    running(101, "ff", 2000);
    assert_start(301, 8, "44 suspend 101");
    assert_start(201, 4, "04 suspend 101");
    assert_start(201, 5, "waits PreemptorQOS");
    ck_assert_str_eq(explain().reason, "QOS mid may not preempt on the nodes that it needs");
}
END_TEST

START_TEST(jobs_that_are_not_enforced_neither_preempt_nor_are_preempted)
{
    given("QOS=mid Mode=advise", 2);
    running(101, "f0", 2000);
    running(201, "0f", 2000);
    assert_start(301, 5, "waits");
    assert_start(202, 1, "waits");
}
END_TEST

START_TEST(a_victim_keeps_its_memory_unless_it_is_lent_or_requeued)
{
    static const char *const cases[][2] = {
        {"", "waits WhenBlocked"},
        {"LendMemory=yes", "1 suspend 101"},
        {"WhenBlocked=requeue", "1 requeue 101"},
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        given(cases[i][0], 1);
        running(101, "f", 2000);
        ask(301, 1, SNUG_TO_START)->shape.demand.memory_per_node = 2000;
        assert_answer("1 suspend 101");
        ask(301, 1, SNUG_TO_START)->shape.demand.memory_per_node = 2001;
        assert_answer(cases[i][1]);
    }
    cluster->jobs[SNUG_JOB_RUNNING].items[0]->facts.allows_requeue = false;
    assert_answer("waits WhenBlocked");
    ck_assert_ptr_nonnull(strstr(explain().reason, ", and it does not allow requeueing"));
    ck_assert_uint_eq(explain().job, 101);
}
END_TEST

static uint64_t node_gres(const struct snug_query *asking, uint32_t kind, uint32_t node,
                          bool only_free)
{
    (void)kind;
    (void)asking;
    return !only_free || node > 0;
}

static uint64_t alloc_gres(const struct snug_query *asking, uint32_t kind,
                           const struct snug_alloc *alloc)
{
    (void)kind;
    (void)asking;
    return alloc->job->id == 102;
}

START_TEST(only_a_requeue_frees_a_gpu)
{
    for (int requeues = 0; requeues <= 1; requeues++) {
        given(requeues ? "WhenBlocked=requeue" : "", 1);
        backend.node_gres = node_gres;
        backend.alloc_gres = alloc_gres;
        running(101, "1", 2000);
        running(102, "6", 3000);
        ask(301, 1, SNUG_TO_START)->gres_kinds = 1;
        asked.job.shape.demand.gres_per_node = 1;
        assert_answer(requeues ? "1 requeue 102" : "waits WhenBlocked");
        asked.job.id = 103;
        asked.question.purpose = SNUG_TO_ESTIMATE;
        assert_answer("at 3000 on 1");
    }
}
END_TEST

START_TEST(of_two_victims_only_the_one_over_the_budget_is_requeued)
{
    given("SuspendMemory=500 WhenBlocked=requeue", 1);
    running(101, "7", 2000);
    running(102, "8", 2000);
    assert_start(301, 4, "4 suspend 102 requeue 101");
}
END_TEST

START_TEST(a_qos_with_its_own_preempt_mode_is_removed_and_one_in_its_grace_time_goes_first)
{
    given("", 2);
    running(101, "f0", 2000)->facts.has_own_preempt_mode = true;

    struct snug_job *const higher = running(201, "0f", 2000);

    assert_start(301, 4, "40 requeue 101");
    higher->facts.is_being_preempted = true;
    assert_start(301, 4, "04 requeue 201");
}
END_TEST

START_TEST(jobs_that_share_cores_are_not_suspended)
{
    given("", 1);

    struct snug_job *const job = job_on(101, "f", 2000);

    job->shares_cores = true;
    snug_cluster_add_job(cluster, job, NULL);
    assert_start(301, 1, "waits");
}
END_TEST

START_TEST(under_a_cap_a_victim_gives_up_its_place)
{
    given("JobsPerNode=2", 1);
    running(101, "1", 2000);
    running(302, "2", 2000);
    assert_start(301, 1, "1 suspend 101");
    given("QOS=low JobsPerNode=1", 1);
    running(101, "1", 2000);
    assert_start(301, 1, "1 suspend 101");
}
END_TEST

START_TEST(a_suspended_jobs_cores_are_kept_from_all_that_do_not_outrank_it)
{
    given("", 2);
    suspended(201, "f0", 2000, 301);
    running(301, "10", 2000);
    running(302, "07", 2000);
    assert_start(101, 1, "01");
    assert_start(101, 2, "waits Suspended");
    ck_assert_uint_eq(explain().job, 201);
    assert_start(202, 4, "waits Suspended");
    assert_start(202, 5, "waits");
    assert_start(303, 1, "01");
    assert_start(303, 3, "30");
}
END_TEST

START_TEST(cores_are_not_kept_for_a_job_that_a_person_has_suspended)
{
    given("", 2);
    suspended(201, "f0", 2000, 0);
    suspended(202, "0f", 2000, 301)->facts.is_stopped_by_hand = true;
    assert_start(101, 8, "44");
}
END_TEST

START_TEST(no_further_job_takes_those_cores_from_the_second_of_max_suspend_time)
{
    given("MaxSuspendTime=0:01:40", 1);

    struct snug_job *const victim = suspended(101, "f", 2000, 301);

    assert_start(302, 1, "waits MaxSuspendTime");
    victim->facts.since++;
    assert_start(302, 1, "1");
}
END_TEST

START_TEST(a_suspended_job_keeps_its_place_under_a_cap_from_all_that_do_not_outrank_it)
{
    given("JobsPerNode=1", 1);
    suspended(101, "1", 2000, 301);
    assert_start(102, 1, "waits JobsPerNode");
    assert_start(302, 3, "3");
    ck_assert_int_eq(decision.what_if.protection, SNUG_PROTECT_CORES);
}
END_TEST

START_TEST(nobody_is_preempted_for_room_that_a_completing_job_is_about_to_leave)
{
    for (time_t overdue_at = NOW; overdue_at <= NOW + 1; overdue_at++) {
        given("", 2);
        running(101, "f0", 2000);
        completing(1, "0f", overdue_at);
        assert_start(301, 4, overdue_at > NOW ? "waits" : "40 suspend 101");
        ck_assert_int_eq(decision.retry_at, overdue_at > NOW ? overdue_at : SNUG_NEVER);
    }
    running(2, "03", 2000);
    assert_start(301, 4, "40 suspend 101");
    ask(301, 4, SNUG_TO_START)->victims_overdue_at = NOW;
    assert_answer("waits");
}
END_TEST

static time_t exempt_until_1500(const struct snug_query *asking, const struct snug_job *job)
{
    (void)asking;
    (void)job;
    return 1500;
}

START_TEST(preempt_exempt_time_ends_on_the_second_and_is_named_if_it_lasts_longest)
{
    for (time_t now = 1499; now <= 1500; now++) {
        given("", 1);
        backend.exempt_until = exempt_until_1500;
        running(101, "f", 2000);
        ask(301, 1, SNUG_TO_START);
        asked.question.now = now;
        assert_answer(now < 1500 ? "waits PreemptExemptTime" : "1 suspend 101");
    }
    given("MinRunTime=10", 1);
    backend.exempt_until = exempt_until_1500;
    running(101, "f", 2000);
    assert_start(301, 1, "waits MinRunTime");
}
END_TEST

START_TEST(the_guard_that_ends_last_is_the_one_that_is_named)
{
    for (uint32_t younger = 101; younger <= 102; younger++) {
        given("MinRunTime=10", 1);

        struct snug_job *const job = running(younger, "3", 2000);

        job->facts.since = job->facts.start = NOW - 1;
        running(203 - younger, "c", 2000);
        assert_start(301, 4, "waits MinRunTime");
        ck_assert_uint_eq(explain().job, younger);
    }
}
END_TEST

START_TEST(a_job_that_slurm_preempts_in_its_own_way_is_never_suspended)
{
    for (int is_under_way = 0; is_under_way <= 1; is_under_way++) {
        given("SuspendMemory=0 WhenBlocked=requeue", 1);

        struct snug_job *const job = running(101, "1", 2000);

        job->facts.is_being_preempted = is_under_way;
        job->facts.has_own_preempt_mode = !is_under_way;
        ask(301, 4, SNUG_TO_START);
        assert_answer("4 requeue 101");
        ck_assert(!snug_could_be_suspended(decision.query, job));
    }
}
END_TEST

START_TEST(among_equal_victims_the_lowest_id_is_taken)
{
    given("", 1);
    running(103, "1", 2003);
    running(101, "2", 2001);
    running(104, "4", 2000);
    running(102, "8", 2002);
    assert_start(301, 1, "1 suspend 101");
    assert_start(301, 2, "2 suspend 101 suspend 102");
}
END_TEST

START_TEST(no_victim_is_chosen_on_a_node_that_is_not_offered_or_is_completing)
{
    given("", 3);
    running(101, "f00", 2000);
    running(102, "070", 2000);
    completing(1, "080", NOW);
    running(201, "00f", 2000);
    snug_bits_put(offered, 0, false);
    assert_start(301, 3, "003 suspend 201");
}
END_TEST

START_TEST(nobody_is_displaced_if_the_backend_refuses_the_room)
{
    given("", 1);
    running(101, "f", 2000);
    refuses_plans = true;
    search_finds = SNUG_NEVER;
    assert_start(301, 1, "waits");
}
END_TEST

static void only_the_first(const struct snug_query *asking, snug_bits *nodes)
{
    (void)asking;
    snug_bits_put(nodes, 0, true);
}

START_TEST(the_suspended_job_that_is_named_is_the_first_that_awaits_resuming_on_the_nodes)
{
    given("", 2);
    suspended(104, "30", 2000, 301);
    suspended(103, "c0", 2000, 301);
    suspended(105, "10", 2000, 301);
    suspended(101, "0f", 2000, 301);
    suspended(102, "10", 2000, 0);
    backend.eligible_nodes = only_the_first;
    assert_start(1, 1, "waits Suspended");
    ck_assert_uint_eq(explain().job, 103);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, idle_cores_come_first_and_then_the_lowest_and_smallest_victim);
    tcase_add_test(tests, of_equal_victims_the_oldest_goes);
    tcase_add_test(tests, a_heterogeneous_job_is_one_victim);
    tcase_add_test(tests, the_memory_budget_holds_to_the_megabyte);
    tcase_add_test(tests, the_log_names_the_node_with_the_least_budget_left);
    tcase_add_test(tests, max_suspended_counts_those_that_a_person_suspended);
    tcase_add_test(tests, guards_hold_until_their_second_and_the_job_is_tried_again_then);
    tcase_add_test(tests, nothing_is_taken_where_the_qos_may_not_preempt);
    tcase_add_test(tests, jobs_that_are_not_enforced_neither_preempt_nor_are_preempted);
    tcase_add_test(tests, a_victim_keeps_its_memory_unless_it_is_lent_or_requeued);
    tcase_add_test(tests, only_a_requeue_frees_a_gpu);
    tcase_add_test(tests, of_two_victims_only_the_one_over_the_budget_is_requeued);
    tcase_add_test(tests,
                   a_qos_with_its_own_preempt_mode_is_removed_and_one_in_its_grace_time_goes_first);
    tcase_add_test(tests, jobs_that_share_cores_are_not_suspended);
    tcase_add_test(tests, under_a_cap_a_victim_gives_up_its_place);
    tcase_add_test(tests, a_suspended_jobs_cores_are_kept_from_all_that_do_not_outrank_it);
    tcase_add_test(tests, cores_are_not_kept_for_a_job_that_a_person_has_suspended);
    tcase_add_test(tests, no_further_job_takes_those_cores_from_the_second_of_max_suspend_time);
    tcase_add_test(tests,
                   a_suspended_job_keeps_its_place_under_a_cap_from_all_that_do_not_outrank_it);
    tcase_add_test(tests, nobody_is_preempted_for_room_that_a_completing_job_is_about_to_leave);
    tcase_add_test(tests, preempt_exempt_time_ends_on_the_second_and_is_named_if_it_lasts_longest);
    tcase_add_test(tests, the_guard_that_ends_last_is_the_one_that_is_named);
    tcase_add_test(tests, a_job_that_slurm_preempts_in_its_own_way_is_never_suspended);
    tcase_add_test(tests, among_equal_victims_the_lowest_id_is_taken);
    tcase_add_test(tests, no_victim_is_chosen_on_a_node_that_is_not_offered_or_is_completing);
    tcase_add_test(tests, nobody_is_displaced_if_the_backend_refuses_the_room);
    tcase_add_test(tests,
                   the_suspended_job_that_is_named_is_the_first_that_awaits_resuming_on_the_nodes);
}
