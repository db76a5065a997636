/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is read from a job's environment, and what is put there. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/bind/outer_job.h"
#include "common/bind/slots.h"
#include "common/bind/threads.h"
#include "common/bind/user_bind_options.h"
#include "test/unit/unit.h"

static const struct snug_env *const env = &snug_process_env;

static void offer(uint32_t threads, const char *script)
{
    snug_withdraw_threads(env, &snug_usual_thread_variables);
    snug_offer_threads(env, &snug_usual_thread_variables, threads, script);
}

START_TEST(numexprs_limit_is_raised_only_above_64)
{
    clearenv();
    offer(65, "");
    ck_assert_pstr_eq(getenv("NUMEXPR_MAX_THREADS"), "65");
    offer(64, "");
    ck_assert_ptr_null(getenv("NUMEXPR_MAX_THREADS"));
    setenv("NUMEXPR_MAX_THREADS", "64", 1);
    offer(2, "");
    ck_assert_pstr_eq(getenv("NUMEXPR_MAX_THREADS"), "64");
    clearenv();
    offer(16, "export NUMEXPR_MAX_THREADS=8");
    ck_assert_ptr_null(getenv("OMP_NUM_THREADS"));
}
END_TEST

START_TEST(our_values_give_way_to_the_next_ones)
{
    clearenv();
    offer(8, "");
    ck_assert_pstr_eq(getenv("NUMBA_NUM_THREADS"), "8");
    offer(2, "");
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
    offer(8, "");
    setenv(names[_i], "3", 1);
    offer(2, "");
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

/* Makes these assignments, with blanks between them, the whole environment. */
static void set_environment(const char *assignments)
{
    char copy[256];

    clearenv();
    setenv("SLURM_SNUG_JOB_ID", "another", 1);
    snprintf(copy, sizeof(copy), "%s", assignments);
    for (char *rest = copy; rest && *rest;) {
        char *value = strsep(&rest, " ");
        const char *const name = strsep(&value, "=");

        setenv(name, value, 1);
    }
}

static const char *const splits[][2] = {
    {"SLURM_NTASKS=12 SLURM_TASKS_PER_NODE=6(x2)", "6"},
    {"SLURM_NTASKS=2 SLURM_TASKS_PER_NODE=2", "2"},
    {"SLURM_NTASKS=13 SLURM_TASKS_PER_NODE=7,6", NULL},
    {"SLURM_NTASKS=17 SLURM_TASKS_PER_NODE=6(x2),5", NULL},
    {"SLURM_NTASKS=1 SLURM_TASKS_PER_NODE=1", NULL},
    {"SLURM_TASKS_PER_NODE=8", NULL},
    {"SLURM_NTASKS=2 SLURM_TASKS_PER_NODE=2 SLURM_HET_SIZE=2", NULL},
};

START_TEST(only_an_even_split_of_several_tasks_has_tasks_per_node)
{
    set_environment(splits[_i][0]);
    snug_offer_tasks_per_node(env);
    ck_assert_pstr_eq(getenv("SLURM_NTASKS_PER_NODE"), splits[_i][1]);
    snug_withdraw_tasks_per_node(env);
    ck_assert_ptr_null(getenv("SLURM_NTASKS_PER_NODE"));
    setenv("SLURM_NTASKS_PER_NODE", "6", 1);
    snug_offer_tasks_per_node(env);
    snug_withdraw_tasks_per_node(env);
    ck_assert_pstr_eq(getenv("SLURM_NTASKS_PER_NODE"), "6");
}
END_TEST

START_TEST(a_job_on_one_host_that_names_no_task_count_has_one_task)
{
    set_environment("SLURM_TASKS_PER_NODE=8");
    ck_assert_uint_eq(snug_tasks_on_host(env, 1, 0), 1);
    set_environment("SLURM_TASKS_PER_NODE=65535 SLURM_NTASKS=65535");
    ck_assert_uint_eq(snug_tasks_on_host(env, 1, 0), 65535);
    set_environment("SLURM_TASKS_PER_NODE=8 SLURM_NTASKS_PER_NODE=8");
    ck_assert_uint_eq(snug_tasks_on_host(env, 1, 0), 8);
    set_environment("SLURM_TASKS_PER_NODE=8,4,2");
    ck_assert_uint_eq(snug_tasks_on_host(env, 3, 0), 8);
    ck_assert_uint_eq(snug_tasks_on_host(env, 3, 1), 4);
    ck_assert_uint_eq(snug_tasks_on_host(env, 2, 1), 1);
    ck_assert_uint_eq(snug_job_slots(env, 3, 3), 0);
    snug_back_up_job_slots(env);
    setenv("SLURM_TASKS_PER_NODE", "8", 1);
    ck_assert_uint_eq(snug_job_slots(env, 3, 1), 4);
    setenv("SLURM_TASKS_PER_NODE", "1(x3)", 1);
    ck_assert_uint_eq(snug_job_slots(env, 3, 1), 1);
}
END_TEST

static const struct {
    const char *environment;
    const char *name;
    bool is_kept;
} inherited[] = {
    {"SLURM_JOB_ID=1 _SLURM_SPANK_OPTION_snug_snug_layout=pack",
     "_SLURM_SPANK_OPTION_snug_snug_layout", false},
    {"SLURM_JOB_NODELIST=n SLURM_SPANK__SLURM_SPANK_OPTION_snug_snug_bind=none",
     "SLURM_SPANK__SLURM_SPANK_OPTION_snug_snug_bind", false},
    {"SLURM_SPANK__SLURM_SPANK_OPTION_snug_snug_bind=none",
     "SLURM_SPANK__SLURM_SPANK_OPTION_snug_snug_bind", true},
    {"SLURM_JOB_ID=1 SLURM_CPU_BIND_VERBOSE=quiet SLURM_CPU_BIND=quiet,mask_cpu:1",
     "SLURM_CPU_BIND", false},
    {"SLURM_JOB_ID=1 SLURM_CPU_BIND_VERBOSE=quiet SLURM_CPU_BIND=none", "SLURM_CPU_BIND", true},
    {"SLURM_JOB_ID=1 SLURM_CPU_BIND=quiet,cores", "SLURM_CPU_BIND", true},
    {"SLURM_JOB_ID=1 SLURM_MEM_BIND_VERBOSE=quiet SLURM_MEM_BIND_TYPE=local", "SLURM_MEM_BIND_TYPE",
     false},
    {"SLURM_JOB_ID=1 PE_HOSTFILE=/tmp/snug_hosts.1.pe.0", "PE_HOSTFILE", false},
    {"SLURM_JOB_ID=1 PE_HOSTFILE=/tmp/own", "PE_HOSTFILE", true},
};

START_TEST(a_new_job_keeps_only_what_the_user_set)
{
    set_environment(inherited[_i].environment);
    snug_forget_outer_options(env);
    snug_forget_outer_placement(env);
    ck_assert_int_eq(getenv(inherited[_i].name) != NULL, inherited[_i].is_kept);
}
END_TEST

#define DERIVED "SLURM_CPU_BIND_TYPE=cores SLURM_THREADS_PER_CORE=1"

static const struct {
    const char *environment;
    const char *arguments; /* srun's, with blanks between them */
    const char *overriding_option;
    bool leave_memory;
} bind_options[] = {
    {"", "srun", NULL, false},
    {"SLURM_CPU_BIND_TYPE=cores", "srun", "--cpu-bind", false},
    {"SLURM_CPU_BIND_TYPE=mask_cpu: SLURM_THREADS_PER_CORE=1", "srun", "--cpu-bind", false},
    {"SLURM_CPU_BIND_TYPE=threads SLURM_NTASKS_PER_CORE=1", "srun", NULL, false},
    {DERIVED, "srun --hint=nomultithread cores", NULL, false},
    {DERIVED, "srun --cpu-bind=v,cores x", "--cpu-bind", false},
    {DERIVED, "srun --cpu_b cores v", "--cpu-bind", false},
    {DERIVED, "srun --cpu-bind=verbose cores", NULL, false},
    {DERIVED, "srun --cpu-bind q x", NULL, false},
    {DERIVED " SLURM_CPU_BIND=cores", "srun", "--cpu-bind", false},
    {DERIVED " SLURM_CPU_BIND=quiet", "srun", NULL, false},
    {"SLURM_MEM_BIND=quiet,local", "srun", "--mem-bind", true},
    {"SLURM_MEM_BIND=quiet,none", "srun", NULL, true},
    {"SLURM_MEM_BIND=loc", "srun", NULL, false},
};

START_TEST(only_the_users_own_bind_options_override_ours)
{
    char arguments[64];
    const size_t size = strlen(bind_options[_i].arguments) + 1;

    set_environment(bind_options[_i].environment);
    memcpy(arguments, bind_options[_i].arguments, size);
    for (char *blank = arguments; (blank = strchr(blank, ' '));)
        *blank++ = '\0';

    FILE *const stream = fmemopen(arguments, size, "r");

    snug_note_srun_options(env, stream);
    fclose(stream);

    const struct snug_user_bind_options options = snug_read_user_bind_options(env, SNUG_STEP_TASKS);

    ck_assert_pstr_eq(options.overriding_option, bind_options[_i].overriding_option);
    ck_assert_int_eq(options.leave_memory, bind_options[_i].leave_memory);
    ck_assert_ptr_null(snug_read_user_bind_options(env, SNUG_STEP_LAUNCHER).overriding_option);
}
END_TEST

START_TEST(scripts_and_tasks_show_a_multithread_hint_differently)
{
    set_environment("SLURM_HINT=multithread");
    snug_note_srun_options(env, NULL);
    ck_assert(snug_read_user_bind_options(env, SNUG_STEP_SCRIPT).thread_per_cpu);
    ck_assert(!snug_read_user_bind_options(env, SNUG_STEP_TASKS).thread_per_cpu);
    set_environment("SLURM_HINT=nomultithread SLURM_NTASKS_PER_CORE=65535");
    ck_assert(!snug_read_user_bind_options(env, SNUG_STEP_SCRIPT).thread_per_cpu);
    ck_assert(snug_read_user_bind_options(env, SNUG_STEP_TASKS).thread_per_cpu);
}
END_TEST

START_TEST(a_launcher_is_known_by_its_files_name)
{
    ck_assert(snug_is_mpi_launcher("/usr/bin/orted"));
    ck_assert(snug_is_mpi_launcher("hydra_pmi_proxy"));
    ck_assert(!snug_is_mpi_launcher("/orted/sorted"));
}
END_TEST

static const struct {
    const char *text;
    enum snug_socket_distribution sockets;
} distributions[] = {
    {"", SNUG_SOCKETS_BLOCK},
    {"cyclic", SNUG_SOCKETS_BLOCK},
    {"cyclic:block:cyclic", SNUG_SOCKETS_BLOCK},
    {"block:cyclic", SNUG_SOCKETS_CYCLIC},
    {"cyclic:cyclic,pack", SNUG_SOCKETS_CYCLIC},
    {"block:fcyclic:block", SNUG_SOCKETS_FCYCLIC},
};

START_TEST(the_second_part_of_a_distribution_is_for_sockets)
{
    ck_assert_int_eq(snug_read_socket_distribution(distributions[_i].text),
                     distributions[_i].sockets);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, numexprs_limit_is_raised_only_above_64);
    tcase_add_loop_test(tests, only_an_even_split_of_several_tasks_has_tasks_per_node, 0,
                        COUNT_OF(splits));
    tcase_add_test(tests, a_job_on_one_host_that_names_no_task_count_has_one_task);
    tcase_add_loop_test(tests, a_new_job_keeps_only_what_the_user_set, 0, COUNT_OF(inherited));
    tcase_add_loop_test(tests, only_the_users_own_bind_options_override_ours, 0,
                        COUNT_OF(bind_options));
    tcase_add_test(tests, scripts_and_tasks_show_a_multithread_hint_differently);
    tcase_add_test(tests, a_launcher_is_known_by_its_files_name);
    tcase_add_loop_test(tests, the_second_part_of_a_distribution_is_for_sockets, 0,
                        COUNT_OF(distributions));
    tcase_add_test(tests, our_values_give_way_to_the_next_ones);
    tcase_add_loop_test(tests, one_value_of_the_users_drives_out_all_of_ours, 0, 3);
    tcase_add_loop_test(tests, an_assignment_in_the_script_counts_as_the_users_value, 0,
                        COUNT_OF(scripts));
    tcase_add_test(tests, slots_must_describe_exactly_the_jobs_hosts);
    tcase_add_test(tests, the_jobs_slots_outlive_its_steps_but_not_the_job);
}
