/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is read from a job's environment, and what is put there. */
#include <stdlib.h>
#include <string.h>

#include "common/bind/openmpi.h"
#include "common/bind/slots.h"
#include "common/bind/threads.h"
#include "test/unit/unit.h"

static const struct snug_env *const env = &snug_process_env;

static void offer(uint32_t threads, const char *script)
{
    snug_withdraw_threads(env, &snug_usual_thread_variables);
    snug_offer_threads(env, &snug_usual_thread_variables, SNUG_SCOPE_ALL, threads, script);
}

static void offer_in_scope(enum snug_thread_scope scope, uint32_t threads)
{
    snug_withdraw_threads(env, &snug_usual_thread_variables);
    snug_offer_threads(env, &snug_usual_thread_variables, scope, threads, "OMP_NUM_THREADS=1 x");
}

START_TEST(only_what_the_scope_needs_is_set_and_withdrawn)
{
    clearenv();
    offer_in_scope(SNUG_SCOPE_SHARED_MASK, 2);
    ck_assert_pstr_eq(getenv("NUMBA_NUM_THREADS"), "2");
    ck_assert_ptr_null(getenv("OPENBLAS_NUM_THREADS"));
    offer_in_scope(SNUG_SCOPE_OWN_MASK, 4);
    ck_assert_pstr_eq(getenv("OMP_NUM_THREADS"), "4");
    ck_assert_ptr_null(getenv("NUMBA_NUM_THREADS"));
    /* The user's, although it equals ours. */
    setenv("NUMBA_NUM_THREADS", "4", 1);
    offer_in_scope(SNUG_SCOPE_OWN_MASK, 1);
    ck_assert_pstr_eq(getenv("NUMBA_NUM_THREADS"), "4");
    ck_assert_ptr_null(getenv("OMP_NUM_THREADS"));
}
END_TEST

START_TEST(numexprs_limit_is_raised_only_above_64)
{
    clearenv();
    offer_in_scope(SNUG_SCOPE_OWN_MASK, 65);
    ck_assert_pstr_eq(getenv("NUMEXPR_MAX_THREADS"), "65");
    offer_in_scope(SNUG_SCOPE_OWN_MASK, 64);
    ck_assert_ptr_null(getenv("NUMEXPR_MAX_THREADS"));
    setenv("NUMEXPR_MAX_THREADS", "64", 1);
    offer_in_scope(SNUG_SCOPE_OWN_MASK, 2);
    ck_assert_pstr_eq(getenv("NUMEXPR_MAX_THREADS"), "64");
}
END_TEST

static const struct {
    uint32_t cores, all_cpus, ranks, cpus;
    const char *openmp, *numba;
} ranks[] = {
    {8, 16, 2, 16, "4", "4"},   {8, 16, 2, 8, "4", NULL},  {8, 16, 2, 2, "1", NULL},
    {8, 16, 2, 1, "1", NULL},   {8, 16, 9, 16, "1", "1"},  {8, 16, 1, 64, "8", NULL},
    {0, 16, 2, 16, NULL, NULL}, {8, 0, 2, 16, NULL, NULL}, {8, 16, 0, 16, NULL, NULL},
};

START_TEST(a_rank_gets_its_part_of_the_host_within_its_mask)
{
    clearenv();
    snug_note_host_cores(env, ranks[_i].cores, ranks[_i].all_cpus);
    snug_offer_rank_threads(env, &snug_usual_thread_variables, ranks[_i].ranks, ranks[_i].cpus);
    ck_assert_pstr_eq(getenv("OMP_NUM_THREADS"), ranks[_i].openmp);
    ck_assert_pstr_eq(getenv("NUMBA_NUM_THREADS"), ranks[_i].numba);
}
END_TEST

START_TEST(the_agent_has_three_words_and_nothing_that_double_quotes_would_expand)
{
    clearenv();
    setenv("PRTE_MCA_odls_base_exec_agent", "own", 1);
    snug_openmpi_prepare_ranks(env, "/it's/x", "");
    ck_assert_ptr_null(getenv("OMPI_MCA_orte_fork_agent"));
    snug_openmpi_prepare_ranks(env, "/a b/$x", "A,B");

    const char *const agent = snug_env_text(env, "OMPI_MCA_orte_fork_agent");

    ck_assert_ptr_nonnull(strstr(agent, "/a\\040b/\\044x\\047\\040A,B"));
    ck_assert_ptr_null(strpbrk(agent + strlen("/bin/bash -pc "), " $\"`"));
    snug_openmpi_unset_defaults(env);
    ck_assert_ptr_null(getenv("OMPI_MCA_orte_fork_agent"));
    ck_assert_pstr_eq(getenv("PRTE_MCA_odls_base_exec_agent"), "own");
}
END_TEST

START_TEST(only_one_task_with_several_cpus_may_be_oversubscribed)
{
    static const char *const jobs[][3] = {
        {"1", "2", "1"}, {"1", "1", NULL}, {"2", "4", NULL}, {"1(x2)", "2(x2)", NULL}};

    clearenv();
    setenv("SLURM_TASKS_PER_NODE", jobs[_i][0], 1);
    setenv("SLURM_JOB_CPUS_PER_NODE", jobs[_i][1], 1);
    snug_openmpi_allow_more_ranks(env);
    ck_assert_pstr_eq(getenv("OMPI_MCA_rmaps_base_oversubscribe"), jobs[_i][2]);
    snug_openmpi_unset_defaults(env);
    ck_assert_ptr_null(getenv("OMPI_MCA_rmaps_base_oversubscribe"));
    ck_assert_ptr_null(getenv("PRTE_MCA_rmaps_default_mapping_policy"));
}
END_TEST

START_TEST(our_values_give_way_to_the_next_ones)
{
    clearenv();
    offer(8, NULL);
    ck_assert_pstr_eq(getenv("NUMBA_NUM_THREADS"), "8");
    offer(2, NULL);
    ck_assert_pstr_eq(getenv("OMP_NUM_THREADS"), "2");
    snug_withdraw_threads(env, &snug_usual_thread_variables);
    ck_assert_ptr_null(getenv("OMP_NUM_THREADS"));
    ck_assert_ptr_null(getenv("SLURM_SNUG_SET_COUNT"));
}
END_TEST

START_TEST(one_value_of_the_users_drives_out_all_of_ours)
{
    static const char *const names[] = {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "GOTO_NUM_THREADS"};

    clearenv();
    offer(8, NULL);
    setenv(names[_i], "3", 1);
    offer(2, NULL);
    ck_assert_pstr_eq(getenv(names[_i]), "3");
    ck_assert_ptr_null(getenv("OPENBLAS_NUM_THREADS"));
}
END_TEST

static const struct {
    const char *script;
    bool assigns;
} scripts[] = {
    {"#!/bin/sh\nexport OMP_NUM_THREADS=4\n", true},
    {"cd x; MKL_NUM_THREADS=1 ./run", true},
    {"\texport A=1 OMP_NUM_THREADS=$N", true},
    {"if true; then env OMP_NUM_THREADS=2 ./run; fi", true},
    {"# a comment\r\nOMP_NUM_THREADS=2\r\n", true},
    {"# a; export OMP_NUM_THREADS=4\n", false},
    {"echo OMP_NUM_THREADS=$OMP_NUM_THREADS", false},
    {"MY_OMP_NUM_THREADS=4 OMP_NUM_THREADS_2=4", false},
    {"export OMP_NUM_THREADS", false},
    {"", false},
};

START_TEST(an_assignment_in_the_script_counts_as_the_users_value)
{
    clearenv();
    offer(8, scripts[_i].script);
    ck_assert_pstr_eq(getenv("OPENBLAS_NUM_THREADS"), scripts[_i].assigns ? NULL : "8");
}
END_TEST

START_TEST(the_users_mpirun_policy_stands)
{
    clearenv();
    setenv("OMPI_MCA_hwloc_base_binding_policy", "core", 1);
    snug_openmpi_keep_masks(env, false);
    snug_openmpi_unset_defaults(env);
    ck_assert_pstr_eq(getenv("OMPI_MCA_hwloc_base_binding_policy"), "core");
    ck_assert_ptr_null(getenv("PRTE_MCA_hwloc_default_binding_policy"));
}
END_TEST

START_TEST(slots_must_describe_exactly_the_jobs_hosts)
{
    static const char *const bad[] = {"",       "2(x2)", "2(x4)", "2(x3",  "2(x0),2(x3)",
                                      "2,2,2,", "2,0,2", "2(x",   "2,2,x", "2,2,65536"};

    clearenv();
    setenv("SLURM_JOB_ID", "7", 1);
    setenv("SLURM_TASKS_PER_NODE", "12(x2),7", 1);
    ck_assert_uint_eq(snug_job_slots(env, 3, 1), 12);
    ck_assert_uint_eq(snug_job_slots(env, 3, 2), 7);
    for (int i = 0; i < COUNT_OF(bad); i++) {
        setenv("SLURM_TASKS_PER_NODE", bad[i], 1);
        ck_assert_msg(snug_job_slots(env, 3, 0) == 0, "\"%s\" was read", bad[i]);
    }
}
END_TEST

START_TEST(the_jobs_slots_outlive_its_steps_but_not_the_job)
{
    clearenv();
    setenv("SLURM_JOB_ID", "7", 1);
    setenv("SLURM_TASKS_PER_NODE", "4", 1);
    snug_remember_job_slots(env);
    setenv("SLURM_TASKS_PER_NODE", "1", 1);
    snug_remember_job_slots(env);
    ck_assert_uint_eq(snug_job_slots(env, 1, 0), 4);
    setenv("SLURM_JOB_ID", "8", 1);
    ck_assert_uint_eq(snug_job_slots(env, 1, 0), 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, only_what_the_scope_needs_is_set_and_withdrawn);
    tcase_add_test(tests, numexprs_limit_is_raised_only_above_64);
    tcase_add_loop_test(tests, a_rank_gets_its_part_of_the_host_within_its_mask, 0,
                        COUNT_OF(ranks));
    tcase_add_test(tests, the_agent_has_three_words_and_nothing_that_double_quotes_would_expand);
    tcase_add_loop_test(tests, only_one_task_with_several_cpus_may_be_oversubscribed, 0, 4);
    tcase_add_test(tests, our_values_give_way_to_the_next_ones);
    tcase_add_loop_test(tests, one_value_of_the_users_drives_out_all_of_ours, 0, 3);
    tcase_add_loop_test(tests, an_assignment_in_the_script_counts_as_the_users_value, 0,
                        COUNT_OF(scripts));
    tcase_add_test(tests, the_users_mpirun_policy_stands);
    tcase_add_test(tests, slots_must_describe_exactly_the_jobs_hosts);
    tcase_add_test(tests, the_jobs_slots_outlive_its_steps_but_not_the_job);
}
