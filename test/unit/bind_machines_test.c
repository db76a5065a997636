/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The binding planner on irregular machines: made-up ones, and any recorded ones that lie in
 * $SNUG_DATA/topologies, which are not part of the project.
 */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/bind/machine.h"
#include "common/bind/sets.h"
#include "common/text.h"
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

static const struct made_up {
    const char *description;
    const char *online_cpus; /* these three are NULL for all */
    const char *allowed_cpus;
    const char *allowed_mems;
    uint32_t tasks;
    const char *shares; /* CPUS/MEMS/THREADS of each task, on the allowed CPUs */
} made_up[] = {
    /* A core's second CPU comes after all the first ones. */
    {"pack:2 group:4 [numa] l3:2 core:3 pu:2(indexes=2*48:1*2)", NULL, "44-47,92-95", NULL, 2,
     "44-45,92-93/7/2 46-47,94-95/7/2"},
    /* CPU numbers alternate between the sockets. */
    {"pack:2 [numa] core:4 pu:1(indexes=0,2,4,6,1,3,5,7)", NULL, NULL, NULL, 2,
     "0,2,4,6/0/4 1,3,5,7/1/4"},
    /* High-bandwidth memory beside each NUMA node. */
    {"group:2 [numa] [numa] l2:4 core:2 pu:4", NULL, NULL, NULL, 2, "0-31/0/8 32-63/2/8"},
    /* Eight threads a core, and each socket's first core is the system's. */
    {"pack:2 [numa] core:5 pu:8", NULL, "8-39,48-79", NULL, 2, "8-39/0/4 48-79/1/4"},
    /* Cores of two threads beside cores of one. */
    {"pack:1 [numa] core:6 pu:2", "0-4,6,8,10", NULL, NULL, 3, "0-3/0/2 4,6/0/2 8,10/0/2"},
    /* Offline CPUs leave the sockets unequal. */
    {"pack:2 [numa] core:4 pu:2", "0-2,6-15", NULL, NULL, 2, "0-2,6-7/0/3 8-15/1/4"},
    /* The first socket's own memory is not allowed. */
    {"pack:3 [numa] core:2 pu:1", NULL, "0-3", "1-2", 2, "0-1/1-2/2 2-3/1/2"},
};

static hwloc_bitmap_t set_or_null(const char *list)
{
    struct snug_error error;

    return list ? snug_parse_set(list, &error) : NULL;
}

/* Goes through XML, as a recorded machine does. */
static hwloc_topology_t make_up(const struct made_up *shape)
{
    hwloc_bitmap_t online = set_or_null(shape->online_cpus);
    hwloc_bitmap_t cpus = set_or_null(shape->allowed_cpus);
    hwloc_bitmap_t mems = set_or_null(shape->allowed_mems);
    hwloc_topology_t draft;
    struct snug_error error;

    ck_assert_int_eq(hwloc_topology_init(&draft), 0);
    ck_assert_int_eq(hwloc_topology_set_flags(draft, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED), 0);
    ck_assert_int_eq(hwloc_topology_set_synthetic(draft, shape->description), 0);
    ck_assert_int_eq(hwloc_topology_load(draft), 0);
    ck_assert(!online || hwloc_topology_restrict(draft, online, 0) == 0);
    ck_assert_int_eq(hwloc_topology_allow(draft, cpus, mems, HWLOC_ALLOW_FLAG_CUSTOM), 0);

    char *const xml = into_xml(draft);
    hwloc_topology_t machine = snug_load_machine(xml, false, &error);

    ck_assert_msg(machine, "%s", error.text);
    free(xml);
    hwloc_bitmap_free(online);
    hwloc_bitmap_free(cpus);
    hwloc_bitmap_free(mems);
    return machine;
}

START_TEST(what_is_peculiar_to_a_machine_shows_in_its_plan)
{
    static const struct snug_strategy automatic = {.kind = SNUG_BIND_AUTO};
    hwloc_topology_t machine = make_up(&made_up[_i]);
    const struct snug_bind_request request = {.strategy = &automatic,
                                              .cpus = hwloc_topology_get_allowed_cpuset(machine),
                                              .tasks = made_up[_i].tasks};
    struct snug_error error;
    struct snug_plan *const plan = snug_plan_create(machine, &request, &error);
    char shares[256];
    struct snug_text text = snug_text_over(shares, sizeof(shares));

    ck_assert_msg(plan, "%s", error.text);
    for (uint32_t task = 0; task < plan->tasks; task++)
        snug_text_add(&text, "%s%s/%s/%u", task ? " " : "",
                      snug_format_set(plan->shares[task].cpus).text,
                      snug_format_set(plan->shares[task].mems).text, plan->shares[task].threads);
    ck_assert_str_eq(shares, made_up[_i].shares);
    snug_plan_destroy(plan);
    hwloc_topology_destroy(machine);
}
END_TEST

START_TEST(whole_holed_and_half_smt_allocations_satisfy_the_invariants)
{
    hwloc_topology_t machine = _i < COUNT_OF(made_up)
                                   ? make_up(&made_up[_i])
                                   : load(files.gl_pathv[_i - COUNT_OF(made_up)]);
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

START_TEST(what_is_no_topology_is_refused)
{
    struct snug_error error;

    ck_assert_ptr_null(snug_load_machine("<topology", false, &error));
    assert_contains(error.text, "cannot read it as a topology");
}
END_TEST

/* The first `length` bytes of `xml`, then `insertion` and `rest`. One that is read must have cores.
 */
static bool is_refused(const char *xml, ptrdiff_t length, const char *insertion, const char *rest)
{
    char path[] = "/tmp/snug-topology-XXXXXX";
    const int file = mkstemp(path);
    struct snug_error error;

    dprintf(file, "%.*s%s%s", (int)length, xml, insertion, rest);
    close(file);

    hwloc_topology_t machine = snug_load_machine_file(path, &error);

    remove(path);
    if (!machine) {
        assert_contains(error.text, "hwloc cannot read it as a topology");
        return true;
    }
    ck_assert_uint_gt(snug_count_cores(machine, hwloc_topology_get_topology_cpuset(machine)), 0);
    hwloc_topology_destroy(machine);
    return false;
}

/* hwloc crashes on some of these, while it loads them or later. */
START_TEST(a_file_that_lacks_an_attribute_or_has_a_stray_character_is_read_or_refused)
{
    char *const xml = into_xml(synthetic("core:2 pu:1"));
    int without_attribute = 0;
    int with_stray = 0;

    for (const char *name = xml; (name = strstr(name + 1, " complete_"));)
        without_attribute +=
            is_refused(xml, name - xml, "", strchr(strchr(name, '"') + 1, '"') + 1);
    for (const char *end = xml; (end = strchr(end + 1, '\n'));)
        with_stray += is_refused(xml, end - xml, "=", end);
    ck_assert(without_attribute && with_stray);
    free(xml);
}
END_TEST

/* hwloc makes a set as large as its highest number, and takes a missing number as 2^32 - 1. */
START_TEST(a_file_with_a_missing_or_huge_os_index_takes_little_memory)
{
    static const char *const numbers[] = {"", "os_index=\"4000000000\""};
    static const char *const types[] = {"\"PU\" ", "\"NUMANode\" "};
    enum { MOST_KB = 256 << 10 };
    char *const xml = into_xml(synthetic("core:2 pu:1"));
    const char *const index = strstr(strstr(xml, types[_i / 2]), "os_index");
    struct rusage own;
    struct rusage trial;

    ck_assert(is_refused(xml, index - xml, numbers[_i % 2], strchr(index, ' ')));
    ck_assert(getrusage(RUSAGE_SELF, &own) == 0 && getrusage(RUSAGE_CHILDREN, &trial) == 0);
    ck_assert_int_lt(trial.ru_maxrss, own.ru_maxrss + MOST_KB);
    free(xml);
}
END_TEST

void add_tests(TCase *tests)
{
    const char *const data = getenv("SNUG_DATA");
    char pattern[4096];

    snprintf(pattern, sizeof(pattern), "%s/topologies/*.xml", data ? data : ".");
    if (glob(pattern, 0, NULL, &files) != 0)
        files.gl_pathc = 0;
    tcase_add_loop_test(tests, what_is_peculiar_to_a_machine_shows_in_its_plan, 0,
                        COUNT_OF(made_up));
    tcase_add_loop_test(tests, whole_holed_and_half_smt_allocations_satisfy_the_invariants, 0,
                        COUNT_OF(made_up) + (int)files.gl_pathc);
    tcase_add_test(tests,
                   a_file_that_lacks_an_attribute_or_has_a_stray_character_is_read_or_refused);
    tcase_add_loop_test(tests, a_file_with_a_missing_or_huge_os_index_takes_little_memory, 0, 4);
    tcase_add_test(tests, what_is_no_topology_is_refused);
}
