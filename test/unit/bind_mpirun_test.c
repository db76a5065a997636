/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is read of mpirun's options, and when it is shown only the job's CPUs. */
#include <stdio.h>
#include <stdlib.h>

#include "common/bind/job_topology.h"
#include "common/bind/machine.h"
#include "common/bind/mpirun_options.h"
#include "common/bind/openmpi.h"
#include "common/bind/sets.h"
#include "test/unit/bind_checks.h"
#include "test/unit/unit.h"

#define NO_SMT "pack:2 group:2 [numa] core:2 pu:1"
#define WITH_SMT "pack:2 [numa] core:2 pu:2"

static const struct snug_env *const env = &snug_process_env;

enum {
    COUNTED = SNUG_MPIRUN_COUNTED,
    OWN_COUNT = SNUG_MPIRUN_COUNTED | SNUG_MPIRUN_OWN_COUNT,
    UNCOUNTED = SNUG_MPIRUN_UNCOUNTED,
};

static const struct {
    const char *script;
    uint32_t options;
} scripts[] = {
    {"", 0},
    {"module load openmpi\n  # mpirun --rankfile x\nrm -rf shape_list; ./mpirun_helper", 0},
    {"srun --ntasks-per-socket=2 numactl -l ./a", 0},
    {"mpirun ./a", UNCOUNTED},
    {"mpirun ./a -n 5", UNCOUNTED},
    {"mpirun --tag-output ./a -np 5; rm -rf x", UNCOUNTED},
    {"x=$(mpirun)", UNCOUNTED},
    {"mpirun -np 1 ./a", COUNTED},
    {"mpiexec -n \"${SLURM_NTASKS}\" ./a", COUNTED},
    {"mpirun -np 16 ./a", OWN_COUNT},
    {"time /opt/bin/mpirun.openmpi\t-x A \\\n --mca btl self -v -np $N ./a\r\n", OWN_COUNT},
    {"mpirun -np 2 ./a | mpirun ./b", OWN_COUNT | UNCOUNTED},
    {"mpirun --bind-to none ./a", UNCOUNTED},
    {"mpirun --bind-to core ./a", UNCOUNTED | SNUG_MPIRUN_BINDS},
    {"mpirun --map-by ppr:2:node:PE=2 ./a",
     OWN_COUNT | SNUG_MPIRUN_CPUS_PER_RANK | SNUG_MPIRUN_BINDS},
    {"mpirun --map-by ppr:1:socket ./a", COUNTED | SNUG_MPIRUN_NAMES_HARDWARE},
    {"O='--map-by package'\nmpirun $O ./a", UNCOUNTED | SNUG_MPIRUN_BY_SOCKET},
    {"mpirun --bind-to numa ./a", UNCOUNTED | SNUG_MPIRUN_BY_NUMA | SNUG_MPIRUN_BINDS},
    {"mpirun -rf file ./a", UNCOUNTED | SNUG_MPIRUN_NAMES_HARDWARE},
    {"mpirun --cpu-set 4,5 ./a", UNCOUNTED | SNUG_MPIRUN_NAMES_HARDWARE},
    {"mpirun --use-hwthread-cpus --oversubscribe ./a",
     UNCOUNTED | SNUG_MPIRUN_HARDWARE_THREADS | SNUG_MPIRUN_OVERSUBSCRIBES},
};

START_TEST(a_script_shows_what_mpirun_is_told)
{
    clearenv();
    ck_assert_uint_eq(snug_read_mpirun_options(scripts[_i].script, env), scripts[_i].options);
}
END_TEST

START_TEST(mca_parameters_count_as_options)
{
    clearenv();
    setenv("OMPI_MCA_rmaps_base_mapping_policy", "socket", 1);
    ck_assert_uint_eq(snug_read_mpirun_options("", env),
                      SNUG_MPIRUN_BY_SOCKET | SNUG_MPIRUN_SETS_MAPPING);
}
END_TEST

static const struct {
    const char *tasks, *cpus, *script;
    uint32_t defaults;
} slot_cases[] = {
    {"1", "2", "mpirun -np 2 a", SNUG_OPENMPI_SLOT_PER_CPU},
    {"1", "4", "mpirun -np 4 a", SNUG_OPENMPI_SLOT_PER_CPU | SNUG_OPENMPI_SHARE_CORES},
    {"1", "2", "mpirun a", 0},
    {"1", "2", "mpirun -np 1 a", 0},
    {"1", "2", "mpirun -np 2 a; mpirun b", SNUG_OPENMPI_MORE_RANKS},
    {"1", "2", "./run", SNUG_OPENMPI_MORE_RANKS},
    {"1", "2", "export OMPI_MCA_rmaps_base_mapping_policy=core; ./run", 0},
    {"1", "1", "mpirun -np 2 a", 0},
    {"2", "4", "mpirun -np 4 a", 0},
    {"1(x2)", "2(x2)", "mpirun -np 4 a", 0},
};

START_TEST(only_one_task_with_several_cpus_gets_more_ranks)
{
    clearenv();
    setenv("SLURM_TASKS_PER_NODE", slot_cases[_i].tasks, 1);
    setenv("SLURM_JOB_CPUS_PER_NODE", slot_cases[_i].cpus, 1);
    ck_assert_uint_eq(
        snug_openmpi_slot_defaults(env, snug_read_mpirun_options(slot_cases[_i].script, env), 2),
        slot_cases[_i].defaults);
}
END_TEST

enum verdict { FITS, FITS_BY_THREADS, DOES_NOT_FIT };

static const struct fit_case {
    const char *machine, *cpus, *script;
    uint32_t slots, cpus_per_task;
    enum verdict verdict;
} fit_cases[] = {
    {NO_SMT, "1-4", "mpirun a", 4, 1, FITS},
    {NO_SMT, "1-4", "mpirun --bind-to core a", 4, 1, FITS},
    {NO_SMT, "1-4", "mpirun a", 5, 1, DOES_NOT_FIT},
    {NO_SMT, "1-4", "mpirun a", 0, 1, DOES_NOT_FIT},
    {NO_SMT, "1-4", "mpirun --map-by socket a", 4, 1, DOES_NOT_FIT},
    {NO_SMT, "2-5", "mpirun --map-by socket a", 4, 1, FITS},
    {NO_SMT, "1-3", "mpirun --map-by socket a", 3, 1, FITS},
    {NO_SMT, "1-3", "mpirun --map-by numa a", 3, 1, DOES_NOT_FIT},
    {NO_SMT, "1-4", "./run", 4, 1, DOES_NOT_FIT},
    {NO_SMT, "2-5", "./run", 2, 2, FITS},
    {NO_SMT, "1-4", "mpirun --map-by slot:PE=2 a", 2, 2, DOES_NOT_FIT},
    {NO_SMT, "1-6", "mpirun --map-by slot:PE=2 a", 3, 2, DOES_NOT_FIT},
    {NO_SMT, "2-5", "mpirun --map-by slot:PE=2 a", 2, 2, FITS},
    {NO_SMT, "2-5", "mpirun -np 1 --map-by slot:PE=4 a", 4, 1, DOES_NOT_FIT},
    {NO_SMT, "4-7", "mpirun -np 1 --map-by slot:PE=4 a", 4, 1, FITS},
    {NO_SMT, "4-7", "mpirun --rankfile f a", 4, 1, DOES_NOT_FIT},
    {NO_SMT, "4-7", "mpirun --oversubscribe -np 8 a", 4, 1, FITS},
    {NO_SMT, "4-7", "mpirun --oversubscribe --bind-to core -np 8 a", 4, 1, DOES_NOT_FIT},
    {WITH_SMT, "4-7", "mpirun a", 2, 2, FITS},
    {WITH_SMT, "4-7", "mpirun a", 4, 1, FITS_BY_THREADS},
    {WITH_SMT, "4-7", "mpirun -np 4 a", 1, 4, FITS},
    {WITH_SMT, "4-7", "mpirun -np 4 --bind-to core a", 1, 4, DOES_NOT_FIT},
    {WITH_SMT, "4-7", "mpirun --use-hwthread-cpus a", 4, 1, FITS},
    {WITH_SMT, "4-7", "mpirun --bind-to core a", 4, 1, DOES_NOT_FIT},
    {WITH_SMT, "4-7", "mpirun --map-by slot:PE=2 a", 2, 2, DOES_NOT_FIT},
    {WITH_SMT, "4-7", "./run", 2, 2, DOES_NOT_FIT},
};

START_TEST(mpirun_is_contained_only_where_it_would_not_abort)
{
    const struct fit_case *const expected = &fit_cases[_i];
    struct snug_error error;
    struct snug_step step = {.kind = SNUG_STEP_SCRIPT,
                             .slots = expected->slots,
                             .job_hosts = 1,
                             .cpus_per_task = expected->cpus_per_task,
                             .machine = synthetic(expected->machine),
                             .cpus = snug_parse_set(expected->cpus, &error)};
    uint32_t defaults = 0;

    clearenv();

    const uint32_t options = snug_read_mpirun_options(expected->script, env);

    ck_assert_int_eq(snug_mpirun_fits(&step, options, &defaults, &error),
                     expected->verdict != DOES_NOT_FIT);
    ck_assert_uint_eq(defaults,
                      expected->verdict == FITS_BY_THREADS ? SNUG_OPENMPI_RANK_PER_THREAD : 0);
    step.kind = SNUG_STEP_LAUNCHER;
    ck_assert_int_eq(snug_mpirun_fits(&step, options, &defaults, &error),
                     expected->verdict == FITS);
    hwloc_bitmap_free(step.cpus);
    hwloc_topology_destroy(step.machine);
}
END_TEST

START_TEST(mpirun_needs_containing_unless_the_job_has_the_whole_host)
{
    struct snug_error error;
    struct snug_spank_settings settings;
    struct snug_step step = {.machine = synthetic(WITH_SMT)};

    ck_assert(snug_read_site_settings(0, NULL, &settings, &error));
    ck_assert(!snug_must_contain_mpirun(&settings, &step));
    step.cpus = snug_parse_set("0-7", &error);
    ck_assert(!snug_must_contain_mpirun(&settings, &step));
    hwloc_bitmap_clr(step.cpus, 7);
    ck_assert(snug_must_contain_mpirun(&settings, &step));
    settings.contain_mpirun = false;
    ck_assert(!snug_must_contain_mpirun(&settings, &step));
    settings.contain_mpirun = true;
    settings.strategy.kind = SNUG_BIND_NONE;
    ck_assert(!snug_must_contain_mpirun(&settings, &step));
    hwloc_bitmap_free(step.cpus);
    hwloc_topology_destroy(step.machine);
}
END_TEST

START_TEST(the_users_values_stay_and_ours_leave_nothing_behind)
{
    clearenv();
    setenv("OMPI_MCA_rmaps_base_oversubscribe", "1", 1);
    snug_openmpi_set_defaults(env, SNUG_OPENMPI_MORE_RANKS | SNUG_OPENMPI_ALL_CORES);
    snug_offer_job_topology(env, SNUG_TOPOLOGY_START "1.0");
    ck_assert_pstr_eq(getenv("PRTE_MCA_rmaps_default_mapping_policy"), ":oversubscribe");
    ck_assert(!snug_openmpi_sees_only_own_cores(env, true));
    setenv("PRTE_MCA_rmaps_default_mapping_policy", "core", 1);
    snug_openmpi_unset_defaults(env);
    ck_assert(snug_openmpi_sees_only_own_cores(env, true));
    ck_assert(!snug_openmpi_sees_only_own_cores(env, false));
    ck_assert(!snug_has_own_topology(env));
    ck_assert_pstr_eq(getenv("OMPI_MCA_rmaps_base_oversubscribe"), "1");
    ck_assert_pstr_eq(getenv("PRTE_MCA_rmaps_default_mapping_policy"), "core");
    setenv("HWLOC_XMLFILE", "/own.xml", 1);
    snug_openmpi_unset_defaults(env);
    ck_assert(snug_has_own_topology(env));
}
END_TEST

START_TEST(a_job_topology_holds_only_the_jobs_cpus_and_names_them_for_a_remote_host)
{
    /* Those for devices leak. */
    setenv("HWLOC_PLUGINS_PATH", "", 1);

    struct snug_error error;
    hwloc_topology_t host = snug_load_machine(NULL, false, &error);
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    const int last = hwloc_bitmap_last(hwloc_topology_get_allowed_cpuset(host));
    char suffix[16];
    char *xml = NULL;
    size_t size = 0;
    FILE *const stream = open_memstream(&xml, &size);

    hwloc_bitmap_only(cpus, (unsigned)last);
    snprintf(suffix, sizeof(suffix), "/%d\"", last);
    ck_assert_msg(snug_write_job_topology(stream, cpus, _i, &error), "%s", error.text);
    fclose(stream);

    hwloc_topology_t machine = snug_load_machine(xml, false, &error);

    ck_assert(hwloc_bitmap_isequal(hwloc_topology_get_complete_cpuset(machine), cpus));
    ck_assert_int_eq(hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_PACKAGE), 1);
    ck_assert_int_eq(strstr(xml, suffix) != NULL, _i);
    hwloc_topology_destroy(host);
    hwloc_topology_destroy(machine);
    hwloc_bitmap_free(cpus);
    free(xml);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_script_shows_what_mpirun_is_told, 0, COUNT_OF(scripts));
    tcase_add_test(tests, mca_parameters_count_as_options);
    tcase_add_loop_test(tests, only_one_task_with_several_cpus_gets_more_ranks, 0,
                        COUNT_OF(slot_cases));
    tcase_add_loop_test(tests, mpirun_is_contained_only_where_it_would_not_abort, 0,
                        COUNT_OF(fit_cases));
    tcase_add_test(tests, mpirun_needs_containing_unless_the_job_has_the_whole_host);
    tcase_add_test(tests, the_users_values_stay_and_ours_leave_nothing_behind);
    tcase_add_loop_test(
        tests, a_job_topology_holds_only_the_jobs_cpus_and_names_them_for_a_remote_host, 0, 2);
}
