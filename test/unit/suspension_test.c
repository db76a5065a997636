/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/cluster/node_delays.h"
#include "common/cluster/suspension.h"
#include "common/conf/conf.h"
#include "test/unit/unit.h"

START_TEST(the_tightest_scoped_limit_holds_on_a_node)
{
    static const char text[] = "SuspendMemory=1000 MaxSuspended=1 PreemptorQOS=none\n"
                               "PartitionName=a SuspendMemory=50% PreemptorQOS=high,mid\n"
                               "PartitionName=b SuspendMemory=3G LendMemory=yes\n"
                               "NodeName=n2 SuspendMemory=2000 MaxSuspended=4 PreemptorQOS=high\n";
    struct snug_error error;
    struct snug_conf *const conf = snug_conf_parse(text, strlen(text), "snug.conf", &error);
    const struct snug_settings a = snug_conf_for_job(conf, "a", NULL);
    const struct snug_settings b = snug_conf_for_job(conf, "b", NULL);
    const struct snug_settings n1 = snug_conf_for_node(conf, "n1");
    const struct snug_settings n2 = snug_conf_for_node(conf, "n2");
    const struct snug_settings *const both[] = {&a, &b};
    const struct {
        struct snug_node_settings settings;
        struct snug_node_limits limits;
        bool allows_mid;
        bool allows_high;
    } cases[] = {
        {{&n1, both, 0}, {1000, 1, false, false, 0, 0}, false, false},
        {{&n1, both, 1}, {4000, 1, false, false, 0, 0}, true, true},
        {{&n1, both, 2}, {3072, 1, true, false, 0, 0}, true, true},
        {{&n2, both, 0}, {2000, 4, false, false, 0, 0}, false, true},
        {{&n2, both, 2}, {2000, 4, true, false, 0, 0}, false, true},
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        const struct snug_node_limits limits = snug_node_limits(&cases[i].settings, 8000);

        ck_assert_uint_eq(limits.memory_budget, cases[i].limits.memory_budget);
        ck_assert_uint_eq(limits.max_suspended, cases[i].limits.max_suspended);
        ck_assert(limits.lends_memory == cases[i].limits.lends_memory);
        ck_assert(snug_may_preempt_on(&cases[i].settings, "mid") == cases[i].allows_mid);
        ck_assert(snug_may_preempt_on(&cases[i].settings, "high") == cases[i].allows_high);
    }
    snug_conf_free(conf);
}
END_TEST

START_TEST(a_share_of_a_huge_memory_does_not_wrap_around)
{
    const struct snug_settings node = {.suspend_memory = {200, true}};
    const struct snug_node_settings settings = {&node, NULL, 0};

    ck_assert_uint_eq(snug_node_limits(&settings, 1ULL << 62).memory_budget, UINT64_MAX);
    ck_assert_uint_eq(snug_node_limits(&settings, 1ULL << 50).memory_budget, 1ULL << 51);
}
END_TEST

START_TEST(only_a_listed_other_qos_of_no_higher_priority_is_outranked)
{
    const struct snug_qos low = {1, 10};
    const struct snug_qos peer = {2, 10};
    const struct snug_qos high = {3, 20};

    ck_assert(snug_outranks(high, low, true) && snug_outranks(peer, low, true));
    ck_assert(!snug_outranks(high, low, false));
    ck_assert(!snug_outranks(low, low, true) && !snug_outranks(low, high, true));
}
END_TEST

START_TEST(guards_run_out_on_the_second)
{
    struct snug_job_facts job = {.settings = snug_default_settings, .since = 100};

    ck_assert_ptr_null(snug_guard(&job, SNUG_JOB_RUNNING, 9999, 99).rule);
    ck_assert(snug_cores_kept_from(&job.settings, 100) == SNUG_NEVER);
    job.settings.min_run_time = 60;
    job.settings.max_suspensions = 2;
    job.settings.max_suspend_time = 30;
    ck_assert_int_eq(snug_cores_kept_from(&job.settings, 100), 130);
    ck_assert_str_eq(snug_guard(&job, SNUG_JOB_RUNNING, 1, 159).rule, "MinRunTime");
    ck_assert_int_eq(snug_guard(&job, SNUG_JOB_RUNNING, 1, 159).until, 160);
    ck_assert_ptr_null(snug_guard(&job, SNUG_JOB_RUNNING, 1, 160).rule);
    ck_assert_str_eq(snug_guard(&job, SNUG_JOB_RUNNING, 2, 160).rule, "MaxSuspensions");
    ck_assert_ptr_null(snug_guard(&job, SNUG_JOB_SUSPENDED, 2, 160).rule);
    job.is_being_preempted = true;
    ck_assert_ptr_null(snug_guard(&job, SNUG_JOB_RUNNING, 2, 160).rule);
    job.is_being_preempted = false;
    job.has_own_preempt_mode = true;
    ck_assert_ptr_null(snug_guard(&job, SNUG_JOB_RUNNING, 2, 160).rule);
}
END_TEST

START_TEST(a_job_holds_what_it_was_given_or_else_asked_for_or_else_its_share_of_the_node)
{
    struct snug_memory_use use = {.cpus = 6, .cores = 3, .node_cores = 8, .node_memory = 8000};

    ck_assert_uint_eq(snug_budgeted_memory(&use), 3000);
    use.has_request = true;
    ck_assert_uint_eq(snug_budgeted_memory(&use), 8000);
    use.requested = 100;
    ck_assert_uint_eq(snug_budgeted_memory(&use), 100);
    use.is_per_cpu = true;
    ck_assert_uint_eq(snug_budgeted_memory(&use), 600);
    use.cpus_requested = 7;
    ck_assert_uint_eq(snug_budgeted_memory(&use), 600);
    use.cpus_requested = 2;
    ck_assert_uint_eq(snug_budgeted_memory(&use), 200);
    use.allocated = 1;
    ck_assert_uint_eq(snug_budgeted_memory(&use), 1);
    use.has_request = false;
    ck_assert_uint_eq(snug_budgeted_memory(&use), 3000);
}
END_TEST

/* Saved jobs hold this text, so every later release must read it. */
START_TEST(saved_state_of_version_1_is_read_for_its_own_run_only)
{
    static const char comment[] = "theirs [snug-state: v=1 run=2 suspensions=3 for=57] more";
    const struct snug_suspension_state state = snug_state_read(comment, 2);
    char words[64];
    struct snug_text text = snug_text_over(words, sizeof(words));

    ck_assert(state.suspensions == 3 && state.preemptor == 57);
    snug_state_say(&text, &state);
    ck_assert_str_eq(words, "v=1 run=2 suspensions=3 for=57");
    ck_assert(snug_state_read(comment, 3).suspensions == 0 && !snug_state_read(NULL, 0).preemptor);
}
END_TEST

START_TEST(a_node_takes_the_grace_time_to_stop_a_job_and_no_less_than_the_default)
{
    ck_assert_uint_eq(snug_seconds_to_stop(NULL), 2);
    ck_assert_uint_eq(snug_seconds_to_stop("youngest_first"), 2);
    ck_assert_uint_eq(snug_seconds_to_stop("suspend_grace_time=0"), 2);
    ck_assert_uint_eq(snug_seconds_to_stop("strict_order,Suspend_Grace_Time=7,youngest_first"), 7);
    ck_assert_uint_eq(snug_seconds_to_stop("suspend_grace_time=4294967299"), UINT16_MAX);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_tightest_scoped_limit_holds_on_a_node);
    tcase_add_test(tests, a_share_of_a_huge_memory_does_not_wrap_around);
    tcase_add_test(tests, only_a_listed_other_qos_of_no_higher_priority_is_outranked);
    tcase_add_test(tests,
                   a_job_holds_what_it_was_given_or_else_asked_for_or_else_its_share_of_the_node);
    tcase_add_test(tests, guards_run_out_on_the_second);
    tcase_add_test(tests, a_node_takes_the_grace_time_to_stop_a_job_and_no_less_than_the_default);
    tcase_add_test(tests, saved_state_of_version_1_is_read_for_its_own_run_only);
}
