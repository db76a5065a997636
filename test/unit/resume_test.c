/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When a suspended job runs again. */
#include "common/sched/resume.h"
#include "test/unit/small_cluster.h"

static char resumed[100];
static struct snug_text list;
static time_t again;

static void resume(void *owner, struct snug_job *leader)
{
    (void)owner;
    snug_text_add(&list, "%s%u", *resumed ? " " : "", leader->id);
    for (struct snug_job *job = leader; job; job = snug_next_component(leader, job))
        snug_cluster_update_job(cluster, job, SNUG_JOB_RUNNING, &job->facts);
}

static const char *resume_due(void)
{
    list = snug_text_over(resumed, sizeof(resumed));
    again = snug_resume_due_jobs(cluster, NOW, resume);
    return resumed;
}

START_TEST(turns_go_by_priority_and_then_the_youngest_first)
{
    const struct snug_turn turns[] = {{1, 2, 1}, {9, 1, 1}, {8, 1, 5}, {8, 1, 4}};

    for (int i = 0; i < COUNT_OF(turns); i++) {
        for (int j = 0; j < COUNT_OF(turns); j++)
            ck_assert_int_eq(snug_compare_turns(turns[i], turns[j]), (i > j) - (i < j));
    }
}
END_TEST

START_TEST(a_job_resumes_when_all_its_own_cores_are_free)
{
    given("", 2);
    suspended(101, "33", 2000, 301);
    running(302, "cc", 2000);

    struct snug_job *const preemptor = running(301, "02", 2000);

    ck_assert_str_eq(resume_due(), "");
    ck_assert_int_eq(again, SNUG_NEVER);
    snug_cluster_update_job(cluster, preemptor, SNUG_JOB_COMPLETING, &preemptor->facts);
    ck_assert_str_eq(resume_due(), "");
    ck_assert_int_eq(again, NOW);
    snug_cluster_release(cluster, preemptor->allocs);
    ck_assert_str_eq(resume_due(), "101");
    ck_assert_int_eq(again, SNUG_NEVER);
}
END_TEST

START_TEST(a_suspension_lasts_three_seconds_at_least)
{
    given("", 1);

    struct snug_job *const job = suspended(101, "f", 2000, 301);

    job->facts.since = NOW - 2;
    ck_assert_str_eq(resume_due(), "");
    ck_assert_int_eq(again, NOW + 1);
    job->facts.since--;
    ck_assert_str_eq(resume_due(), "101");
}
END_TEST

START_TEST(the_higher_of_two_jobs_on_one_core_goes_first_even_if_it_must_wait)
{
    given("", 2);
    suspended(101, "10", 2000, 201);
    suspended(102, "20", 2000, 301);
    suspended(201, "11", 2000, 301);

    struct snug_job *const preemptor = running(301, "01", 2000);

    ck_assert_str_eq(resume_due(), "102");
    snug_cluster_remove_job(cluster, preemptor);
    ck_assert_str_eq(resume_due(), "201");
}
END_TEST

START_TEST(what_a_person_has_suspended_stays_and_blocks_only_those_that_it_outranks)
{
    given("", 3);
    suspended(201, "100", 2000, 301)->facts.is_stopped_by_hand = true;
    suspended(101, "100", 2000, 201);
    suspended(202, "010", 2000, 0);
    suspended(102, "010", 2000, 202);
    suspended(1, "001", 2000, 0);
    suspended(103, "001", 2000, 301);
    ck_assert_str_eq(resume_due(), "103 101");
}
END_TEST

START_TEST(a_job_needs_its_place_under_the_caps_its_memory_and_working_nodes)
{
    for (int i = 0; i < 5; i++) {
        given((const char *[]){"JobsPerNode=2", "QOS=low JobsPerNode=1", "QOS=high JobsPerNode=1",
                               "", ""}[i],
              1);

        const struct snug_job *const job = suspended(101, "1", 2000, 301);

        running(301, "2", 2000)->allocs->memory = i == 3 ? 3501 : 3500;
        cluster->nodes[0].facts.is_down = i == 4;
        ck_assert_msg(snug_has_room_to_resume(cluster, job) == (i == 0), "case %d", i);
    }
}
END_TEST

START_TEST(a_job_waits_for_memory_that_another_victim_has_taken_by_resuming)
{
    given("LendMemory=yes", 1);

    struct snug_job *const job = suspended(101, "1", 2000, 302);
    struct snug_job *const other = running(102, "2", 2000);
    struct snug_job *const borrower = running(301, "4", 2000);

    job->facts.since = NOW - 10;
    borrower->allocs->memory = 3001;
    /* All three ran side by side, before RealMemory was lowered. */
    ck_assert(snug_has_room_to_resume(cluster, job));
    other->facts.since = NOW;
    ck_assert(!snug_has_room_to_resume(cluster, job));
    borrower->allocs->memory = 3000;
    ck_assert(snug_has_room_to_resume(cluster, job));
}
END_TEST

START_TEST(a_heterogeneous_job_resumes_as_a_whole)
{
    given("", 2);

    struct snug_job *const component = job_on(102, "01", 2000);
    struct snug_job *const preemptor = running(301, "01", 2000);

    component->state = SNUG_JOB_SUSPENDED;
    component->preemptor = 301;
    component->is_component = true;
    snug_cluster_add_job(cluster, component, suspended(101, "10", 2000, 301));
    ck_assert_str_eq(resume_due(), "");
    snug_cluster_remove_job(cluster, preemptor);
    ck_assert_str_eq(resume_due(), "101");
}
END_TEST

START_TEST(a_job_has_no_room_to_resume_beside_a_completing_one_on_its_cores)
{
    given("", 1);

    const struct snug_job *const job = suspended(101, "3", 2000, 301);

    completing(301, "1", 2000);
    ck_assert(!snug_has_room_to_resume(cluster, job));
}
END_TEST

START_TEST(the_cap_of_a_completing_or_unenforced_job_holds_nobody_back)
{
    given("QOS=high JobsPerNode=1", 1);

    const struct snug_job *const job = suspended(101, "3", 2000, 301);
    struct snug_job *const other = completing(301, "4", 2000);

    ck_assert(snug_has_room_to_resume(cluster, job));
    snug_cluster_remove_job(cluster, other);

    struct snug_job *const capped = running(302, "4", 2000);

    ck_assert(!snug_has_room_to_resume(cluster, job));
    capped->is_enforced = false;
    ck_assert(snug_has_room_to_resume(cluster, job));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, turns_go_by_priority_and_then_the_youngest_first);
    tcase_add_test(tests, a_job_resumes_when_all_its_own_cores_are_free);
    tcase_add_test(tests, a_suspension_lasts_three_seconds_at_least);
    tcase_add_test(tests, the_higher_of_two_jobs_on_one_core_goes_first_even_if_it_must_wait);
    tcase_add_test(tests, what_a_person_has_suspended_stays_and_blocks_only_those_that_it_outranks);
    tcase_add_test(tests, a_job_needs_its_place_under_the_caps_its_memory_and_working_nodes);
    tcase_add_test(tests, a_job_waits_for_memory_that_another_victim_has_taken_by_resuming);
    tcase_add_test(tests, a_heterogeneous_job_resumes_as_a_whole);
    tcase_add_test(tests, a_job_has_no_room_to_resume_beside_a_completing_one_on_its_cores);
    tcase_add_test(tests, the_cap_of_a_completing_or_unenforced_job_holds_nobody_back);
}
