/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The binding planner on recorded machines, which are not part of the project. They are read from
 * topologies/ in $SNUG_DATA. test/live/bind_command.bats runs this, or says why it cannot.
 */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/bind/machine.h"
#include "test/unit/bind_checks.h"
#include "test/unit/unit.h"

static glob_t files;

static hwloc_topology_t load(const char *path)
{
    FILE *const stream = fopen(path, "r");
    struct snug_error error;
    char *text = NULL;
    size_t size = 0;

    ck_assert_msg(stream && getdelim(&text, &size, '\0', stream) > 0, "cannot read %s", path);

    hwloc_topology_t machine = snug_load_machine(text, true, &error);

    ck_assert_msg(machine, "%s: %s", path, error.text);
    free(text);
    fclose(stream);
    return machine;
}

START_TEST(there_are_machines)
{
    ck_assert_msg(files.gl_pathc > 0, "$SNUG_DATA/topologies holds no XML file");
}
END_TEST

START_TEST(whole_holed_and_half_smt_allocations_satisfy_the_invariants)
{
    hwloc_topology_t machine = load(files.gl_pathv[_i]);
    uint64_t seed = (uint64_t)_i;

    for (int round = 0; round < 8; round++) {
        hwloc_cpuset_t cpus = random_allocation(machine, &seed, round >= 2, round % 2 == 1);
        const uint32_t count = (uint32_t)hwloc_bitmap_weight(cpus);

        for (uint32_t tasks = 1; tasks <= 2 * count; tasks += 1 + tasks / 16) {
            ck_assert(check_plan(machine, cpus, tasks, 1, "auto"));
            ck_assert(check_plan(machine, cpus, tasks, 3, tasks % 2 ? "spread" : "linear"));
        }
        ck_assert(check_plan(machine, cpus, count, 1, "auto"));
        ck_assert(check_plan(machine, cpus, snug_count_cores(machine, cpus), 1, "auto"));
        hwloc_bitmap_free(cpus);
    }
    hwloc_topology_destroy(machine);
}
END_TEST

void add_tests(TCase *tests)
{
    const char *const data = getenv("SNUG_DATA");
    char pattern[4096];

    snprintf(pattern, sizeof(pattern), "%s/topologies/*.xml", data ? data : ".");
    if (glob(pattern, 0, NULL, &files) != 0)
        files.gl_pathc = 0;
    tcase_add_test(tests, there_are_machines);
    tcase_add_loop_test(tests, whole_holed_and_half_smt_allocations_satisfy_the_invariants, 0,
                        (int)files.gl_pathc);
}
