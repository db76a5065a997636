/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/conf/store.h"
#include "common/names.h"
#include "test/unit/unit.h"

static struct snug_error error;

static struct snug_conf *parse(const char *text)
{
    return snug_conf_parse(text, strlen(text), "snug.conf", &error);
}

START_TEST(files_as_people_save_them_read_like_the_clean_one)
{
    static const char *const spellings[] = {
        "Layout=pack\nPartitionName=big MaxSpread=1.5 SpreadAfter=10\n",
        "\xef\xbb\xbfLayout=pack\nPartitionName=big MaxSpread=1.5 SpreadAfter=10",
        "Layout=pack\r\nPartitionName=big MaxSpread=1.5 SpreadAfter=10\r\n",
        "Layout=pack\rPartitionName=big MaxSpread=1.5 SpreadAfter=10\r",
        "\tLayout\t=\tpack\t\n\n  PartitionName = big\tMaxSpread =1.5 SpreadAfter= 10 \n",
        "Layout=\"pack\"\nPartitionName='big' MaxSpread=\"1.5\" SpreadAfter = '10:00'\n",
        "LAYOUT=PACK\nPARTITIONNAME=BIG maxspread=1.5 spreadafter=0:10:00\n",
        "# it's \xe9\nLayout=pack#x\nPartitionName=big \\ # y\r\n MaxSpread=1.5 "
        "\\\nSpreadAfter=10\\",
        "PartitionName=a,big MaxSpread=3 SpreadAfter=10\nLayout=off Layout=pack\n"
        "PartitionName=big MaxSpread=1.5\n",
        "\u00a0Layout=\u00a0pack\u00a0\n\u00a0\u00a0\n"
        "PartitionName=big\u00a0MaxSpread=1.5 \\\u00a0\nSpreadAfter=10\n",
    };
    struct snug_conf *const conf = parse(spellings[_i]);

    ck_assert_msg(conf != NULL, "%s", error.text);

    const struct snug_settings big = snug_conf_for_job(conf, "big", NULL);

    ck_assert_int_eq(big.layout, SNUG_STYLE_PACK);
    ck_assert_uint_eq(big.max_spread, 1500);
    ck_assert_uint_eq(big.spread_after, 600);
    ck_assert_uint_eq(snug_conf_for_job(conf, "bigger", NULL).max_spread, SNUG_UNLIMITED);
    snug_conf_free(conf);
}
END_TEST

START_TEST(an_error_names_the_file_the_line_and_the_cause)
{
    static const char *const cases[][2] = {
        {"Mode=off\r\n\r\nJobPerNode=1", "snug.conf:3: unknown key \"JobPerNode\"; did you mean "
                                         "JobsPerNode?"},
        {"max_spread=2", "did you mean MaxSpread?"},
        {"Partition=a Layout=off", "did you mean PartitionName?"},
        {"Nodes=n1 JobsPerNode=1", "unknown key \"Nodes\""},
        {"Node=n1 JobsPerNode=1", "did you mean NodeName?"},
        {"Mode=off \\\n Layout=off\nLayout=even", ":3: Layout: \"even\" is not one of balanced,"},
        {"JobsPerNode=0", "from 1 to 65535 (\"unlimited\" is allowed too)"},
        {"Layout=", "Layout has no value"},
        {"Layout pack", "expected Key=Value, but found \"Layout\""},
        {"=pack", "a key is missing"},
        {"Layout=\"pack", "is never closed"},
        {"Layout='pack'Mode=off", "a space must follow the closing quote"},
        {"Layout=pack PartitionName=a", "PartitionName= must start a line"},
        {"PartitionName=a\nLayout=pack", ":1: this PartitionName= line sets nothing"},
        {"PartitionName=DEFAULT Layout=pack", "DEFAULT has no meaning here"},
        {"PartitionName=a, Layout=pack", "PartitionName: \"a,\" is not a name"},
        {"NodeName=n[4-1] JobsPerNode=1", "NodeName: \"n[4-1]\" is not a host list"},
        {"NodeName=n1 Layout=pack", "NodeName= line: it is a setting of jobs"},
        {"QOS=low SuspendMemory=1G", "SuspendMemory cannot stand on a QOS= line"},
        {"DefaultQOS=high", "DefaultQOS belongs on a PartitionName= line"},
        {"SuspendMemory=%", "is neither a size such as 16G nor a share"},
        {"SuspendMemory=50x", "is neither a size"},
        {"SuspendMemory=0000000000000005%", "is neither a size"},
        {"MaxCollateral=half", "MaxCollateral: \"half\" is not like 16, 50%, 50%+16 or unlimited"},
        {"MaxCollateral=50%+", "is not like"},
        {"MaxCollateral=8+16", "is not like"},
        {"MaxCollateral=50%+50%", "is not like"},
        {"MaxCollateral=50%+16+1", "is not like"},
        {"NodeName=n1 MaxCollateral=16", "NodeName= line: it is a setting of jobs"},
        {"Moxx=off", "did you mean Mode?"},
        {"MaxSuspens=1", "did you mean MaxSuspensions?"},
        {"MaxSuspen=1", "did you mean MaxSuspended?"},
        {"PreemptorQOS=none,high", "cannot be part of a list"},
        {"Include /etc/other.conf", "cannot include other files"},
        {"Layout=\xe2\x80\x9cpack\xe2\x80\x9d", "\"\\xe2\\x80\\x9cpack"},
    };

    for (int i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_msg(parse(cases[i][0]) == NULL, "took %s", cases[i][0]);
        assert_contains(error.text, cases[i][1]);
    }
    ck_assert_ptr_null(parse("Colour=red"));
    ck_assert_str_eq(error.text, "snug.conf:1: unknown key \"Colour\"");
    ck_assert_ptr_null(snug_conf_parse("\xff\xfeM\0o\0", 6, "snug.conf", &error));
    assert_contains(error.text, "snug.conf:1: a zero byte");
}
END_TEST

START_TEST(every_key_is_read_and_a_qos_overrides_a_partition)
{
    struct snug_conf *const conf =
        parse("Mode=advise FillNode=no UserJobsPerNode=yes SuspendMemory=50% MaxSuspended=2\n"
              "WhenBlocked=requeue LendMemory=yes MinRunTime=1 MaxSuspensions=0\n"
              "QOS=low MaxSuspendTime=1-0 Layout=off\n"
              "PartitionName=p DefaultQOS=high MaxSuspendTime=5 Layout=pack\n"
              "NodeName=n[1-3] SuspendMemory=16G PreemptorQOS=high,mid\n");

    ck_assert_msg(conf != NULL, "%s", error.text);

    const struct snug_settings job = snug_conf_for_job(conf, "p", "low");
    const struct snug_settings node = snug_conf_for_node(conf, "n2");

    ck_assert(job.mode == SNUG_MODE_ADVISE && job.layout == SNUG_STYLE_OFF);
    ck_assert(!job.fill_node && job.user_jobs_per_node && job.lend_memory);
    ck_assert(job.suspend_memory.is_percent && job.suspend_memory.amount == 50);
    ck_assert(job.max_suspended == 2 && job.when_blocked == SNUG_BLOCKED_REQUEUE);
    ck_assert(job.min_run_time == 60 && job.max_suspensions == 0 && job.max_suspend_time == 86400);
    ck_assert_str_eq(job.default_qos, "high");
    ck_assert(!node.suspend_memory.is_percent && node.suspend_memory.amount == 16384);
    ck_assert_str_eq(node.preemptor_qos, "high,mid");
    ck_assert_str_eq(snug_conf_for_node(conf, "n4").preemptor_qos, "all");
    snug_conf_free(conf);
}
END_TEST

START_TEST(host_lists_match_as_slurm_expands_them)
{
    static const char list[] = "login,n[1-3,7,9-11],gpu[08-10]x,r[1-12][01-02]";
    static const char *const inside[] = {"login", "n1", "N7", "n10", "gpu09x", "r101", "r1202"};
    static const char *const outside[] = {
        "", "log", "n", "n4", "n01", "n111", "gpu9x", "gpu09", "r103", "n99999999999999999999"};
    static const char *const malformed[] = {"",
                                            "n[",
                                            "n[]",
                                            "n[1",
                                            "n1]",
                                            "n[1-]",
                                            "n[a]",
                                            "a,,b",
                                            "n[1,]",
                                            "[1][1][1][1][1]",
                                            "n[1-9999999999]"};

    ck_assert(snug_hosts_check(list, &error));
    for (int i = 0; i < COUNT_OF(inside); i++)
        ck_assert_msg(snug_hosts_have(list, inside[i]), "lacks %s", inside[i]);
    for (int i = 0; i < COUNT_OF(outside); i++)
        ck_assert_msg(!snug_hosts_have(list, outside[i]), "has %s", outside[i]);
    for (int i = 0; i < COUNT_OF(malformed); i++)
        ck_assert_msg(!snug_hosts_check(malformed[i], &error), "took %s", malformed[i]);
}
END_TEST

static void write_conf(const char *text)
{
    FILE *const file = fopen("snug.conf", "w");

    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void assert_loads(enum snug_conf_origin origin, enum snug_style layout, const char *fault)
{
    const struct snug_conf_loaded loaded = snug_conf_load("snug.conf", "copy", NULL);

    ck_assert_int_eq(loaded.origin, origin);
    ck_assert(origin == SNUG_CONF_FROM_NOWHERE || loaded.conf->cluster.layout == layout);
    assert_contains(loaded.fault.text, fault);
    snug_conf_free(loaded.conf);
}

START_TEST(a_bad_file_leaves_the_last_good_one_in_force)
{
    char folder[] = "/tmp/snug-unit.XXXXXX";

    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    write_conf("Layout=pak");
    assert_loads(SNUG_CONF_FROM_NOWHERE, SNUG_STYLE_OFF, "snug.conf:1: Layout");
    write_conf("Layout=pack");
    assert_loads(SNUG_CONF_FROM_FILE, SNUG_STYLE_PACK, "");
    write_conf("Layout=off\nOops=1");
    assert_loads(SNUG_CONF_FROM_LAST_GOOD, SNUG_STYLE_PACK, "snug.conf:2: unknown key");
    ck_assert(truncate("snug.conf", SNUG_CONF_MOST_BYTES + 1) == 0);
    assert_loads(SNUG_CONF_FROM_LAST_GOOD, SNUG_STYLE_PACK, "larger than the limit");
    ck_assert(truncate("snug.conf", (off_t)3 * SNUG_CONF_MOST_BYTES) == 0);
    assert_loads(SNUG_CONF_FROM_LAST_GOOD, SNUG_STYLE_PACK, "larger than the limit");
    ck_assert(unlink("snug.conf") == 0 && mkfifo("snug.conf", 0600) == 0);
    assert_loads(SNUG_CONF_FROM_LAST_GOOD, SNUG_STYLE_PACK, "not a regular file");
    ck_assert(unlink("snug.conf") == 0 && symlink("gone", "snug.conf") == 0);
    assert_loads(SNUG_CONF_FROM_LAST_GOOD, SNUG_STYLE_PACK, "No such file");
    ck_assert(unlink("snug.conf") == 0);
    assert_loads(SNUG_CONF_FROM_DEFAULTS, SNUG_STYLE_AUTO, "");
    write_conf("Oops=1");
    assert_loads(SNUG_CONF_FROM_LAST_GOOD, SNUG_STYLE_AUTO, "unknown key");
    ck_assert(unlink("snug.conf") == 0 && unlink("copy") == 0 && rmdir(folder) == 0);
}
END_TEST

START_TEST(names_and_ranges_reach_their_limits)
{
    ck_assert(snug_names_check("!a~", &error) && !snug_names_check("a b", &error));
    ck_assert(snug_hosts_check("n[100000000-999999999,5-5]", &error));
    ck_assert(snug_hosts_have("n[100000000-999999999]", "n999999999"));
    ck_assert(snug_hosts_within("n[9-11]", 3) && !snug_hosts_within("n[9-11]", 2));
    ck_assert(!snug_hosts_have("n[1-999999999]", "n4294967297"));
    ck_assert(snug_hosts_have("g18446744073709551615,g0", "g18446744073709551615"));
    ck_assert(!snug_hosts_have("g18446744073709551615,g0", "g1844674407370955"));
}
END_TEST

START_TEST(a_file_shows_whether_it_caps_and_whether_it_enforces)
{
    static const struct {
        const char *text;
        bool has_caps, enforces, changes_budget;
    } files[] = {
        {"SpreadAfter=30 SuspendMemory=100%", false, true, false},
        {"JobsPerNode=1\nQOS=a Layout=pack", true, true, false},
        {"Mode=off\nQOS=a UserJobsPerNode=yes", true, false, false},
        {"Mode=off SuspendMemory=100\nQOS=a Mode=advise JobsPerNode=unlimited", false, false, true},
        {"Mode=off\nQOS=a Mode=enforce\nNodeName=n SuspendMemory=000000000000005%", false, true,
         true},
    };

    for (int i = 0; i < COUNT_OF(files); i++) {
        struct snug_conf *const conf = parse(files[i].text);

        ck_assert_msg(conf != NULL, "%s", error.text);
        ck_assert_int_eq(snug_conf_has_caps(conf), files[i].has_caps);
        ck_assert_int_eq(snug_conf_enforces(conf), files[i].enforces);
        ck_assert_int_eq(snug_conf_changes(conf, SNUG_KEY_SUSPEND_MEMORY), files[i].changes_budget);
        ck_assert(!snug_conf_changes(conf, SNUG_KEY_SPREAD_AFTER));
        snug_conf_free(conf);
    }
}
END_TEST

START_TEST(the_file_lies_beside_slurm_conf)
{
    char path[32];

    unsetenv("SLURM_CONF");
    snug_conf_locate("/etc/slurm/slurm.conf", path, sizeof(path));
    ck_assert_str_eq(path, "/etc/slurm/snug.conf");
    setenv("SLURM_CONF", "own.conf", 1);
    snug_conf_locate("/etc/slurm/slurm.conf", path, sizeof(path));
    ck_assert_str_eq(path, "snug.conf");
}
END_TEST

/* Loads this text with a copy at `copy`, and returns whether it was new. */
static bool is_new(const char *text, const char *copy, const char *copy_fault)
{
    write_conf(text);

    const struct snug_conf_loaded loaded = snug_conf_load("snug.conf", copy, NULL);

    ck_assert_str_eq(loaded.fault.text, "");
    ck_assert_str_eq(loaded.copy_fault.text, copy_fault);
    snug_conf_free(loaded.conf);
    return loaded.is_new;
}

START_TEST(the_copy_is_written_only_for_a_changed_file_and_a_failure_is_told)
{
    char folder[] = "/tmp/snug-unit.XXXXXX";

    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    ck_assert(is_new("", "copy", "") && !is_new("", "copy", ""));
    ck_assert(is_new("MaxSpread=2", "copy", "") && !is_new("MaxSpread=2", "copy", ""));
    ck_assert(is_new("MaxSpread=3", "copy", ""));
    ck_assert(unlink("copy") == 0 && mkdir("copy", 0700) == 0);
    ck_assert(is_new("", "copy", "copy: Is a directory"));
    ck_assert(is_new("", "none/copy", "none/copy: No such file or directory"));
    ck_assert(unlink("snug.conf") == 0 && rmdir("copy") == 0 && rmdir(folder) == 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, files_as_people_save_them_read_like_the_clean_one, 0, 10);
    tcase_add_test(tests, an_error_names_the_file_the_line_and_the_cause);
    tcase_add_test(tests, every_key_is_read_and_a_qos_overrides_a_partition);
    tcase_add_test(tests, host_lists_match_as_slurm_expands_them);
    tcase_add_test(tests, a_bad_file_leaves_the_last_good_one_in_force);
    tcase_add_test(tests, names_and_ranges_reach_their_limits);
    tcase_add_test(tests, a_file_shows_whether_it_caps_and_whether_it_enforces);
    tcase_add_test(tests, the_file_lies_beside_slurm_conf);
    tcase_add_test(tests, the_copy_is_written_only_for_a_changed_file_and_a_failure_is_told);
}
