/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is read from a job's environment, and what is put there. */
#include <stdlib.h>

#include "common/bind/openmpi.h"
#include "common/bind/slots.h"
#include "common/bind/threads.h"
#include "test/unit/unit.h"

static const struct snug_env *const env = &snug_process_env;

static void offer(uint32_t threads, const char *script)
{
    snug_withdraw_threads(env, &snug_usual_thread_variables);
    snug_offer_threads(env, &snug_usual_thread_variables, threads, script);
}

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
    tcase_add_test(tests, our_values_give_way_to_the_next_ones);
    tcase_add_loop_test(tests, one_value_of_the_users_drives_out_all_of_ours, 0, 3);
    tcase_add_loop_test(tests, an_assignment_in_the_script_counts_as_the_users_value, 0,
                        COUNT_OF(scripts));
    tcase_add_test(tests, the_users_mpirun_policy_stands);
    tcase_add_test(tests, slots_must_describe_exactly_the_jobs_hosts);
    tcase_add_test(tests, the_jobs_slots_outlive_its_steps_but_not_the_job);
}
