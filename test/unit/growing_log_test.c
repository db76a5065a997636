/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include "test/unit/unit.h"
#include "tools/snug/lines.h"
#include "tools/snug/report/growing_log.h"

#define ERROR "[2026-01-02T03:04:05.678] error: snug: x\n"
#define OTHER "[2026-01-02T03:04:05.678] sched: Allocate\n"

/* So many lines make a log that is cached. */
enum { MANY = SHORTEST_CACHED_LOG / (sizeof(ERROR) - 1) + 1 };

static char folder[PATH_MAX];

static void enter_new_folder(void)
{
    char cache[PATH_MAX + sizeof("/cache")];

    snprintf(folder, sizeof(folder), "%s/snug-test.XXXXXX",
             getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    ck_assert(mkdtemp(folder) && chdir(folder) == 0 && mkdir("cache", S_IRWXU) == 0);
    snprintf(cache, sizeof(cache), "%s/cache", folder);
    setenv("XDG_CACHE_HOME", cache, 1);
}

static int remove_path(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    ck_assert_int_eq(nftw(folder, remove_path, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static void append(const char *text, int times)
{
    FILE *const log = fopen("log", "a");

    ck_assert_ptr_nonnull(log);
    for (int i = 0; i < times; i++)
        fputs(text, log);
    ck_assert_int_eq(fclose(log), 0);
}

static void overwrite(const char *path, off_t offset, const char *text)
{
    const int file = open(path, O_WRONLY);

    ck_assert(pwrite(file, text, strlen(text), offset) == (ssize_t)strlen(text));
    close(file);
}

static struct log_count counted(void)
{
    struct log_count count;
    struct snug_error error;

    ck_assert_msg(count_growing_log("log", &count, &error), "%s", error.text);
    ck_assert_str_eq(count.cache_fault.text, "");
    return count;
}

#define assert_count(expected_errors, expected_lines_read)        \
    do {                                                          \
        struct log_count count = counted();                       \
        ck_assert_uint_eq(count.totals.errors, expected_errors);  \
        ck_assert_uint_eq(count.lines_read, expected_lines_read); \
        snug_totals_release(&count.totals);                       \
    } while (0)

static const char *only_entry(void)
{
    static char path[PATH_MAX];
    glob_t found;

    ck_assert(glob("cache/snug/*", 0, NULL, &found) == 0 && found.gl_pathc == 1);
    snprintf(path, sizeof(path), "%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static void start_with_cached_errors(void)
{
    append(ERROR, MANY);
    assert_count(MANY, MANY);
    assert_count(MANY, 0);
}

START_TEST(a_later_run_reads_only_the_new_lines_and_keeps_every_counter)
{
    static const char decisions[] =
        "snug: JobId=1 action=wait rule=Patience reason=\"r\"\n"
        "snug: JobId=1 action=held rule=Patience after=7s reason=\"r\"\n"
        "snug: JobId=2 action=resume after=5s reason=\"r\"\n"
        "snug: JobId=3 action=wait mode=advise rule=A reason=\"r\"\n"
        "error: snug: internal error: x\n";

    append(decisions, 2);
    append(OTHER, MANY);
    assert_count(2, MANY + 10);
    append(decisions, 1);

    struct log_count count = counted();
    const struct snug_totals *const totals = &count.totals;

    ck_assert(count.lines_read == 5 && totals->errors == 3 && totals->internal_errors == 3);
    ck_assert(totals->seconds_suspended == 15 && totals->seconds_held.items[0].amount == 21);
    ck_assert(totals->enforced.actions.count == 2 && totals->enforced.actions.items[1].count == 3);
    ck_assert(totals->enforced.waits.count == 1 && totals->enforced.waits.items[0].count == 3);
    ck_assert(totals->advised.actions.count == 1 && totals->advised.actions.items[0].count == 3);
    ck_assert(totals->advised.waits.count == 1 && totals->advised.waits.items[0].count == 3);
    snug_totals_release(&count.totals);
}
END_TEST

START_TEST(a_short_log_leaves_no_cache)
{
    append(ERROR, 3);
    assert_count(3, 3);
    assert_count(3, 3);
    ck_assert_int_eq(access("cache/snug", F_OK), -1);
}
END_TEST

START_TEST(a_line_counts_once_wherever_its_writing_pauses)
{
    char start[sizeof(ERROR)];

    start_with_cached_errors();
    for (int cut = 1; ERROR[cut]; cut++) {
        snprintf(start, sizeof(start), "%.*s", cut, ERROR);
        append(start, 1);
        assert_count(MANY + cut - 1, 0);
        append(&ERROR[cut], 1);
        assert_count(MANY + cut, 1);
    }
}
END_TEST

/* The new file differs only in a line that no checksum covers. */
START_TEST(a_renamed_log_is_followed_by_a_new_count)
{
    start_with_cached_errors();
    ck_assert_int_eq(rename("log", "log.1"), 0);
    append(ERROR, MANY);
    overwrite("log", MANY / 2 * (off_t)strlen(ERROR), "x] ");
    assert_count(MANY - 1, MANY);
}
END_TEST

START_TEST(a_truncated_log_is_counted_anew_whatever_size_it_has_reached)
{
    static const int lines[] = {0, 1, MANY, 2 * MANY};

    start_with_cached_errors();
    ck_assert_int_eq(truncate("log", 0), 0);
    append(OTHER, lines[_i]);
    assert_count(0, lines[_i]);
}
END_TEST

/* A writer without O_APPEND goes on at its old offset, so the file starts with a hole each time. */
START_TEST(a_truncated_log_with_a_hole_is_counted_anew)
{
    start_with_cached_errors();
    for (int round = 0; round < 2; round++) {
        struct stat status;

        ck_assert(stat("log", &status) == 0 && truncate("log", 0) == 0);
        overwrite("log", status.st_size, ERROR);
        assert_count(1, 1);
    }
}
END_TEST

START_TEST(a_gzipped_log_is_read_whole)
{
    gzFile log = gzopen("log", "wb0");

    for (int i = 0; i < MANY; i++)
        gzputs(log, ERROR);
    ck_assert_int_eq(gzclose(log), Z_OK);
    assert_count(MANY, MANY);
    assert_count(MANY, MANY);
}
END_TEST

START_TEST(no_damaged_byte_of_the_cache_changes_a_count)
{
    struct stat status;

    start_with_cached_errors();
    ck_assert_int_eq(stat(only_entry(), &status), 0);
    for (off_t offset = 0; offset < status.st_size; offset++) {
        overwrite(only_entry(), offset, "7");

        struct log_count count = counted();

        ck_assert_uint_eq(count.totals.errors, MANY);
        snug_totals_release(&count.totals);
    }
    ck_assert_int_eq(truncate(only_entry(), status.st_size / 2), 0);
    assert_count(MANY, MANY);
    assert_count(MANY, 0);
}
END_TEST

START_TEST(an_entry_that_others_may_write_is_replaced)
{
    start_with_cached_errors();
    ck_assert_int_eq(chmod(only_entry(), 0666), 0);
    assert_count(MANY, MANY);
    assert_count(MANY, 0);
}
END_TEST

START_TEST(a_link_in_the_cache_is_neither_read_nor_written_through)
{
    char entry[PATH_MAX];
    struct stat before;
    struct stat after;

    start_with_cached_errors();
    snprintf(entry, sizeof(entry), "%s", only_entry());
    ck_assert(rename(entry, "target") == 0 && symlink("../../target", entry) == 0);
    ck_assert_int_eq(stat("target", &before), 0);
    append(ERROR, 9 * MANY);
    assert_count(10UL * MANY, 10UL * MANY);
    ck_assert(stat("target", &after) == 0 && after.st_size == before.st_size);
    ck_assert(lstat(entry, &after) == 0 && S_ISREG(after.st_mode));
}
END_TEST

START_TEST(runs_at_the_same_time_count_each_line_once)
{
    enum { RUNNERS = 4, ROUNDS = 50, NEW_LINES = RUNNERS * ROUNDS };

    start_with_cached_errors();
    for (int runner = 0; runner < RUNNERS; runner++) {
        if (fork() != 0)
            continue;
        for (int round = 0; round < ROUNDS; round++) {
            append(ERROR, 1);
            ck_assert_uint_le(counted().lines_read, NEW_LINES);
        }
        _exit(EXIT_SUCCESS);
    }
    for (int runner = 0, status; runner < RUNNERS; runner++)
        ck_assert(wait(&status) > 0 && status == 0);

    struct log_count count = counted();

    ck_assert_uint_eq(count.totals.errors, MANY + NEW_LINES);
    ck_assert_ptr_nonnull(only_entry());
    snug_totals_release(&count.totals);
}
END_TEST

START_TEST(a_line_that_is_too_long_is_named_by_its_number_in_the_whole_log)
{
    char expected[64];
    struct log_count count;
    struct snug_error error;

    start_with_cached_errors();
    append("x", LONGEST_LINE + 1);
    ck_assert(!count_growing_log("log", &count, &error));
    snprintf(expected, sizeof(expected), "log:%d: the line is longer", MANY + 1);
    assert_contains(error.text, expected);
    snug_totals_release(&count.totals);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, enter_new_folder, remove_folder);
    tcase_add_test(tests, a_later_run_reads_only_the_new_lines_and_keeps_every_counter);
    tcase_add_test(tests, a_short_log_leaves_no_cache);
    tcase_add_test(tests, a_line_counts_once_wherever_its_writing_pauses);
    tcase_add_test(tests, a_renamed_log_is_followed_by_a_new_count);
    tcase_add_loop_test(tests, a_truncated_log_is_counted_anew_whatever_size_it_has_reached, 0, 4);
    tcase_add_test(tests, a_truncated_log_with_a_hole_is_counted_anew);
    tcase_add_test(tests, a_gzipped_log_is_read_whole);
    tcase_add_test(tests, no_damaged_byte_of_the_cache_changes_a_count);
    tcase_add_test(tests, an_entry_that_others_may_write_is_replaced);
    tcase_add_test(tests, a_link_in_the_cache_is_neither_read_nor_written_through);
    tcase_add_test(tests, runs_at_the_same_time_count_each_line_once);
    tcase_add_test(tests, a_line_that_is_too_long_is_named_by_its_number_in_the_whole_log);
}
