/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdlib.h>

#include "common/bind/hostfile.h"
#include "common/bind/sets.h"
#include "test/unit/unit.h"

static struct snug_allocation *two_hosts(const char *first_cores, const char *second_cores,
                                         const char *slots)
{
    struct snug_allocation *const allocation = snug_allocation_create(2);
    struct snug_error error;

    allocation->partition = strdup("long");
    allocation->hosts[0] =
        (struct snug_host){strdup("a"), 4, 0, 2, snug_parse_set(first_cores, &error)};
    allocation->hosts[1] =
        (struct snug_host){strdup("b"), 6, 0, 6, snug_parse_set(second_cores, &error)};
    clearenv();
    setenv("SLURM_JOB_ID", "1", 1);
    setenv("SLURM_TASKS_PER_NODE", slots, 1);
    snug_allocation_count_slots(allocation, &snug_process_env);
    return allocation;
}

static const struct {
    enum snug_hostfile_format format;
    bool only_own_cores;
    const char *text;
} files[] = {
    {SNUG_HOSTFILE_PE, false, "a 2 long@a 0,0:1,0:1,1:3,1\nb 2 long@b 1,1\n"},
    {SNUG_HOSTFILE_PBS, false, "a\na\nb\nb\n"},
    {SNUG_HOSTFILE_OPENMPI, false, "a slots=2\nb slots=2\n"},
    {SNUG_HOSTFILE_MPICH, false, "a:2\nb:2\n"},
    {SNUG_HOSTFILE_RANKFILE, false,
     "rank 0=a slot=0,2\nrank 1=a slot=3,7\nrank 2=b slot=7\nrank 3=b slot=7\n"},
    {SNUG_HOSTFILE_RANKFILE, true,
     "rank 0=a slot=0,1\nrank 1=a slot=2,3\nrank 2=b slot=0\nrank 3=b slot=0\n"},
};

START_TEST(each_line_comes_from_its_own_host)
{
    struct snug_allocation *const allocation = two_hosts("0,2-3,7", "7", "2(x2)");
    char *text = NULL;
    size_t length = 0;
    FILE *const stream = open_memstream(&text, &length);

    snug_write_hostfile(stream, allocation, files[_i].format, files[_i].only_own_cores);
    fclose(stream);
    ck_assert_str_eq(text, files[_i].text);
    free(text);
    snug_allocation_destroy(allocation);
}
END_TEST

START_TEST(without_slurms_figures_slots_follow_the_cpus)
{
    struct snug_allocation *const allocation = two_hosts("0-3", "0-5", "unknown");

    ck_assert_uint_eq(allocation->hosts[0].slots, 4);
    ck_assert_uint_eq(allocation->hosts[1].slots, 6);
    allocation->cpus_per_task = 2;
    allocation->tasks = 3;
    snug_allocation_count_slots(allocation, &snug_process_env);
    ck_assert_uint_eq(allocation->hosts[0].slots, 2);
    ck_assert_uint_eq(allocation->hosts[1].slots, 1);
    allocation->tasks = 0;
    snug_allocation_count_slots(allocation, &snug_process_env);
    ck_assert_uint_eq(allocation->hosts[0].slots, 2);
    ck_assert_uint_eq(allocation->hosts[1].slots, 3);
    snug_allocation_destroy(allocation);
}
END_TEST

START_TEST(hosts_look_alike_with_equally_many_cores_in_other_places)
{
    static const char *const second[] = {"2-3", "0-1", "1-3"};
    struct snug_allocation *const allocation = two_hosts("0-1", second[_i], "1(x2)");

    ck_assert(snug_has_confusable_hosts(allocation) == (_i == 0));
    snug_allocation_destroy(allocation);
}
END_TEST

START_TEST(only_pe_and_pbs_have_a_variable_of_their_own)
{
    ck_assert_pstr_eq(snug_hostfile_variable(SNUG_HOSTFILE_PE), "PE_HOSTFILE");
    ck_assert_pstr_eq(snug_hostfile_variable(SNUG_HOSTFILE_PBS), "PBS_NODEFILE");
    ck_assert_ptr_null(snug_hostfile_variable(SNUG_HOSTFILE_MPICH));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_line_comes_from_its_own_host, 0, COUNT_OF(files));
    tcase_add_test(tests, without_slurms_figures_slots_follow_the_cpus);
    tcase_add_loop_test(tests, hosts_look_alike_with_equally_many_cores_in_other_places, 0, 3);
    tcase_add_test(tests, only_pe_and_pbs_have_a_variable_of_their_own);
}
