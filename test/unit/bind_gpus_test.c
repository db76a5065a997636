/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which share each task gets for its GPUs, on a made-up machine with a PCI bus. */
#include <stdlib.h>

#include "common/bind/gpus.h"
#include "common/bind/machine.h"
#include "common/bind/sets.h"
#include "common/text.h"
#include "test/unit/bind_checks.h"
#include "test/unit/unit.h"

#define DEVICE(address, class, vendor)             \
    "<object type=\"PCIDev\" pci_busid=\"" address \
    "\" pci_type=\"" class " [" vendor ":0001] [0000:0000] 00\" pci_link_speed=\"0\"/>\n"

/*
 * Two sockets of two NUMA nodes of two cores. In bus order the GPUs are at NUMA nodes 3, 1, 2 and
 * 0, and the fifth at the whole first socket. The devices on bus 0 are no GPUs.
 */
static const char *const devices[][2] = {
    {"\"Group\" cpuset=\"0x00000003\"", DEVICE("0001:01:00.0", "0300", "10de")},
    {"\"Group\" cpuset=\"0x00000003\"", DEVICE("0000:00:01.0", "0300", "1a03")},
    {"\"Group\" cpuset=\"0x00000003\"", DEVICE("0000:00:02.0", "0300", "8086")},
    {"\"Group\" cpuset=\"0x00000003\"", DEVICE("0000:00:03.0", "0200", "10de")},
    {"\"Group\" cpuset=\"0x0000000c\"", DEVICE("0000:02:00.0", "1200", "1002")},
    {"\"Group\" cpuset=\"0x00000030\"", DEVICE("0000:03:00.0", "0380", "8086")},
    {"\"Group\" cpuset=\"0x000000c0\"", DEVICE("0000:01:00.0", "0302", "10de")},
    {"\"Package\" os_index=\"0\"", DEVICE("0002:01:00.0", "0302", "10de")},
};

static hwloc_topology_t machine_with_gpus(void)
{
    static char buffer[32768];
    struct snug_text text = snug_text_over(buffer, sizeof(buffer));
    char *const xml = into_xml(synthetic("pack:2 group:2 [numa] core:2 pu:1"));
    struct snug_error error;

    for (char *rest = xml; rest;) {
        const char *const line = strsep(&rest, "\n");

        snug_text_add(&text, "%s\n", line);
        for (int i = 0; i < COUNT_OF(devices); i++)
            snug_text_add(&text, "%s", strstr(line, devices[i][0]) ? devices[i][1] : "");
    }
    free(xml);

    hwloc_topology_t machine = snug_load_machine(buffer, true, &error);

    ck_assert_msg(machine, "%s", error.text);
    return machine;
}

static const struct example {
    const char *cpus;
    uint32_t tasks;
    snug_gpu_set visible[9];
    const char *result; /* the masks, or the error */
} examples[] = {
    {"0-7", 4, {0xf, 0xf, 0xf, 0xf}, "6-7 2-3 4-5 0-1"},
    {"0-7", 4, {8, 4, 2, 1}, "0-1 4-5 2-3 6-7"},
    {"0-7", 8, {0xf, 0xf, 0xf, 0xf, 0xf, 0xf, 0xf, 0xf}, "6 7 2 3 4 5 0 1"},
    {"0-7", 2, {5, 5}, "4-7 0-3"},
    {"0-7", 2, {6, 6}, "0-3 4-7"},
    /* The task with the narrower choice goes first. */
    {"0-3", 2, {16, 8}, "2-3 0-1"},
    /* Without a share at its GPU, a task stays in that socket. */
    {"0-1,4-5", 2, {1, 2}, "4-5 0-1"},
    {"0-7", 4, {1, 1, 1, 8}, "6-7 4-5 2-3 0-1"},
    {"0-7", 2, {0, 8}, "4-7 0-3"},
    /* An overcommitted host keeps its plan. */
    {"0-7", 9, {1, 1, 1, 1, 1, 1, 1, 1, 1}, "0-7 0-7 0-7 0-7 0-7 0-7 0-7 0-7 0-7"},
    {"0-7", 2, {1, 32}, "there is no GPU 5: the PCI bus has 5 GPUs"},
};

START_TEST(tasks_take_the_shares_nearest_to_their_gpus)
{
    static const struct snug_strategy automatic = {.kind = SNUG_BIND_AUTO};
    const struct example *const example = &examples[_i];
    hwloc_topology_t machine = machine_with_gpus();
    struct snug_error result;
    hwloc_cpuset_t cpus = snug_parse_set(example->cpus, &result);
    const struct snug_bind_request request = {
        .strategy = &automatic, .cpus = cpus, .tasks = example->tasks};
    struct snug_plan *const plan = snug_plan_create(machine, &request, &result);

    ck_assert_msg(plan, "%s", result.text);
    if (snug_plan_follow_gpus(plan, machine, example->visible, &result)) {
        struct snug_text text = snug_text_over(result.text, sizeof(result.text));

        for (uint32_t task = 0; task < plan->tasks; task++)
            snug_text_add(&text, "%s%s", task ? " " : "",
                          snug_format_set(plan->shares[task].cpus).text);
    }
    ck_assert_str_eq(result.text, example->result);
    snug_plan_destroy(plan);
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(machine);
}
END_TEST

START_TEST(gpus_are_numbered_up_to_63)
{
    struct snug_error error;
    snug_gpu_set gpus;

    ck_assert(snug_parse_gpus("0,2-3,63", &gpus, &error));
    ck_assert_uint_eq(gpus, 0x800000000000000d);
    ck_assert(!snug_parse_gpus("x", &gpus, &error));
    ck_assert(!snug_parse_gpus("64", &gpus, &error));
    ck_assert_str_eq(error.text, "GPUs are numbered from 0 to 63");
}
END_TEST

START_TEST(only_auto_and_spread_follow_gpus)
{
    const struct snug_strategy strategy = {.kind = (enum snug_strategy_kind)_i};

    ck_assert_int_eq(snug_follows_hardware(&strategy), _i <= SNUG_BIND_SPREAD);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, tasks_take_the_shares_nearest_to_their_gpus, 0, COUNT_OF(examples));
    tcase_add_test(tests, gpus_are_numbered_up_to_63);
    tcase_add_loop_test(tests, only_auto_and_spread_follow_gpus, 0, SNUG_BIND_NONE + 1);
}
