/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The values of the options and of plugstack.conf's arguments. */
#include "common/bind/sets.h"
#include "common/bind/settings.h"
#include "common/text.h"
#include "test/unit/unit.h"

static struct snug_spank_settings settings;
static struct snug_error error;

static const struct {
    enum snug_node_option option;
    const char *value;
    const char *message;
} malformed[] = {
    {SNUG_OPTION_BIND, "", "--snug-bind: \"\" is not one of auto, spread, linear, striding"},
    {SNUG_OPTION_BIND, "lineer\n", "\"lineer\\x0a\" is not one of"},
    {SNUG_OPTION_BIND, "auto:2", "nothing may follow auto"},
    {SNUG_OPTION_BIND, "linear:", "expected linear or linear:N"},
    {SNUG_OPTION_BIND, "linear:0", "from 1 to 65535"},
    {SNUG_OPTION_BIND, "linear:-1", "from 1 to 65535"},
    {SNUG_OPTION_BIND, "linear:2:0,0", "expected linear or linear:N"},
    {SNUG_OPTION_BIND, "linear:4294967297", "from 1 to 65535"},
    {SNUG_OPTION_BIND, "striding", "expected striding:N:STEP"},
    {SNUG_OPTION_BIND, "striding:2", "expected striding:N:STEP"},
    {SNUG_OPTION_BIND, "striding:2:0", "from 1 to 65535"},
    {SNUG_OPTION_BIND, "striding:2:2:2", "expected striding:N:STEP"},
    {SNUG_OPTION_BIND, "explicit", "expected explicit:SOCKET,CORE"},
    {SNUG_OPTION_BIND, "explicit:0", "expected explicit:SOCKET,CORE"},
    {SNUG_OPTION_BIND, "explicit:0,0:", "expected explicit:SOCKET,CORE"},
    {SNUG_OPTION_BIND, "explicit:0,0,1", "expected explicit:SOCKET,CORE"},
    {SNUG_OPTION_BIND, "explicit:0,1:0,1", "core 0,1 is named twice"},
    {SNUG_OPTION_THREADS, "0",
     "--snug-threads: \"0\" is not auto, per-task, off or a whole number"},
    {SNUG_OPTION_THREADS, "4x", "is not auto, per-task, off or a whole number"},
    {SNUG_OPTION_THREADS, NULL, "is not auto, per-task, off or a whole number"},
    {SNUG_OPTION_HOSTFILE, "/etc/passwd", "--snug-hostfile: \"/etc/passwd\" is not one of pe, pbs"},
};

START_TEST(a_malformed_option_is_named_and_changes_nothing)
{
    ck_assert(snug_read_site_settings(0, NULL, &settings, &error));
    ck_assert(
        !snug_apply_node_option(malformed[_i].option, malformed[_i].value, &settings, &error));
    assert_contains(error.text, malformed[_i].message);
    ck_assert(!settings.given_by_user[malformed[_i].option]);
    ck_assert_int_eq(settings.strategy.kind, SNUG_BIND_AUTO);
}
END_TEST

START_TEST(a_strategy_has_limits)
{
    char buffer[2 * SNUG_LONGEST_OPTION];
    struct snug_text text = snug_text_over(buffer, sizeof(buffer));

    snug_text_add(&text, "explicit");
    for (int core = 0; core < SNUG_MOST_EXPLICIT_CORES; core++)
        snug_text_add(&text, ":0,%d", core);
    ck_assert(snug_parse_strategy(buffer, &settings.strategy, &error));
    ck_assert_uint_eq(settings.strategy.named[SNUG_MOST_EXPLICIT_CORES - 1].core, 1023);
    snug_text_add(&text, ":1,0");
    ck_assert(!snug_parse_strategy(buffer, &settings.strategy, &error));
    assert_contains(error.text, "at most 1024 cores");
    snug_text_add(&text, "%*s", SNUG_LONGEST_OPTION, "");
    ck_assert(!snug_parse_strategy(buffer, &settings.strategy, &error));
    assert_contains(error.text, "longer than the limit of 8192 bytes");
    ck_assert(!snug_apply_node_option(SNUG_OPTION_THREADS, buffer, &settings, &error));
    assert_contains(error.text, "--snug-threads: the value is longer");
}
END_TEST

START_TEST(the_site_sets_every_default)
{
    static const char *const arguments[] = {
        "Mode=Advise",
        "bind=striding:2:4",
        "threads=3",
        "membind=strict",
        "hostfile=pbs",
        "mpirun=off",
        "usage=show",
        "usage_seconds=300",
        "thread_vars=a12345678901234567890123456789012345678901234567890123456789012,b"};

    ck_assert(
        snug_read_site_settings(COUNT_OF(arguments), (char *const *)arguments, &settings, &error));
    ck_assert_int_eq(settings.mode, SNUG_MODE_ADVISE);
    ck_assert_uint_eq(settings.strategy.stride, 4);
    ck_assert_uint_eq(settings.threads, 3);
    ck_assert(settings.usage == SNUG_USAGE_SHOW && settings.usage_seconds == 300);
    ck_assert_int_eq(settings.membind, SNUG_MEMBIND_STRICT);
    ck_assert_int_eq(settings.hostfile, SNUG_HOSTFILE_PBS);
    ck_assert(!settings.contain_mpirun);
    ck_assert(settings.thread_variables.is_from_site);
    ck_assert_uint_eq(settings.thread_variables.count, 2);
    ck_assert_str_eq(settings.thread_variables.names[1], "b");
    ck_assert(!settings.given_by_user[SNUG_OPTION_BIND]);
}
END_TEST

static const char *const bad_arguments[][2] = {
    {"advise", "plugstack.conf: \"advise\" is not KEY=VALUE"},
    {"mod=advise", "\"mod\" is not one of bind, threads"},
    {"mode=advice", "mode: \"advice\" is not one of enforce, advise or off"},
    {"membind=", "membind: \"\" is not one of"},
    {"mpirun=on", "mpirun: \"on\" is not one of contain or off"},
    {"usage=on", "usage: \"on\" is not one of log, show or off"},
    {"usage_seconds=0", "from 1 to 86400"},
    {"thread_vars=", "is not a list"},
    {"thread_vars=A,", "is not a list"},
    {"thread_vars=A=1", "is not a list"},
    {"thread_vars=1A", "is not a list"},
    {"thread_vars=a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z,A,B,C,D,E,F,G", "at most 32"},
    {"thread_vars=a123456789012345678901234567890123456789012345678901234567890123", "at most 63"},
};

START_TEST(a_bad_site_argument_switches_the_plugin_off)
{
    ck_assert(!snug_read_site_settings(1, (char *const *)bad_arguments[_i], &settings, &error));
    assert_contains(error.text, bad_arguments[_i][1]);
    ck_assert_int_eq(settings.mode, SNUG_MODE_OFF);
}
END_TEST

START_TEST(lists_are_read_strictly)
{
    static const char *const bad[] = {"", "3-", "-3", "4-2", "1,,2", "1,", "0x3", "1-2-3", "65536"};
    hwloc_bitmap_t set = snug_parse_set("8,0-3,2", &error);

    ck_assert_str_eq(snug_format_set(set).text, "0-3,8");
    hwloc_bitmap_free(set);
    for (int i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!snug_parse_set(bad[i], &error), "\"%s\" was read", bad[i]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_malformed_option_is_named_and_changes_nothing, 0,
                        COUNT_OF(malformed));
    tcase_add_test(tests, a_strategy_has_limits);
    tcase_add_test(tests, the_site_sets_every_default);
    tcase_add_loop_test(tests, a_bad_site_argument_switches_the_plugin_off, 0,
                        COUNT_OF(bad_arguments));
    tcase_add_test(tests, lists_are_read_strictly);
}
