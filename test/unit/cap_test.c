/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/conf/conf.h"
#include "common/rules/cap.h"
#include "test/unit/unit.h"

#define NONE SNUG_UNLIMITED

START_TEST(a_scoped_cap_overrides_the_clusters_and_the_tighter_of_two_holds)
{
    static const char text[] = "JobsPerNode=2\n"
                               "PartitionName=wide JobsPerNode=8 UserJobsPerNode=yes\n"
                               "PartitionName=open JobsPerNode=unlimited\n"
                               "NodeName=big JobsPerNode=4 FillNode=no\n";
    static const struct {
        const char *partition;
        const char *node;
        uint32_t asked;
        uint32_t cap;
    } cases[] = {
        {"other", "n1", NONE, 2}, {"wide", "n1", NONE, 8},    {"other", "big", NONE, 4},
        {"wide", "big", NONE, 4}, {"open", "n1", NONE, NONE}, {"open", "big", NONE, 4},
        {"wide", "n1", 3, 3},     {"wide", "n1", 9, 8},       {"other", "n1", 1, 2},
    };
    struct snug_error error;
    struct snug_conf *const conf = snug_conf_parse(text, strlen(text), "snug.conf", &error);

    for (int i = 0; i < COUNT_OF(cases); i++) {
        const struct snug_settings job = snug_conf_for_job(conf, cases[i].partition, NULL);
        const struct snug_settings node = snug_conf_for_node(conf, cases[i].node);

        ck_assert_msg(snug_cap_for(&job, &node, cases[i].asked) == cases[i].cap, "case %d", i);
        ck_assert(snug_cap_fills(&job, &node) == (strcmp(cases[i].node, "big") != 0));
    }
    snug_conf_free(conf);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_scoped_cap_overrides_the_clusters_and_the_tighter_of_two_holds);
}
