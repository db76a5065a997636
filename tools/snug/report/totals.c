/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/report/totals.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/names.h"
#include "common/note.h"
#include "common/usage/advice.h"
#include "common/value.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-"

enum { LONGEST_VALUE = 4096, LONGEST_NAME = 255, MOST_EVENTS = 100000 };

struct split {
    char text[LONGEST_VALUE + 2];
    uint64_t nodes;
    uint64_t least;
    uint64_t most;
};

static const char *after(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *take_number(const char *text, uint64_t *number)
{
    const size_t digits = text ? strspn(text, "0123456789") : 0;

    if (digits == 0 || digits > 12)
        return NULL;
    *number = strtoull(text, NULL, 10);
    return text + digits;
}

/*
 * What follows Slurm's "[time] ", or syslog's "... slurmctld[pid]: ". Only the start of a message
 * counts: Slurm's own lines quote job names, in which a user can write anything.
 */
static const char *message_of(const char *line)
{
    const char *const end = strstr(line, *line == '[' ? "] " : ": ");
    uint64_t job;

    if (!end || after(line, "snug: ") || after(line, "error: "))
        return line;
    line = end + 2 + strspn(end + 2, " ");
    /* slurmstepd puts its step first, as in "[12.batch] ". */
    const char *const step = after(take_number(after(line, "["), &job), ".");
    const char *const rest = step ? after(step + strcspn(step, "] "), "] ") : NULL;

    if (rest)
        return rest;
    return after(line, "slurmctld: ") ? after(line, "slurmctld: ") : line;
}

/* Fails for more than `most` bytes. `value` needs room for `most` + 2, to notice that. */
static bool read_value(const char *words, const char *key, char *value, size_t most)
{
    return snug_words_value(words, key, value, most + 2) && strlen(value) <= most;
}

/* "7,6" or "40(x6),39(x24)" */
static bool read_split(const char *words, const char *key, struct split *split)
{
    const char *cursor = split->text;

    *split = (struct split){.least = UINT64_MAX};
    if (!read_value(words, key, split->text, LONGEST_VALUE))
        return false;
    do {
        uint64_t tasks = 0;
        uint64_t run = 1;

        cursor = take_number(cursor, &tasks);
        if (after(cursor, "(x"))
            cursor = after(take_number(after(cursor, "(x"), &run), ")");
        if (!cursor || (*cursor && *cursor != ','))
            return false;
        split->nodes += run;
        split->least = tasks < split->least ? tasks : split->least;
        split->most = tasks > split->most ? tasks : split->most;
    } while (*cursor++);
    return true;
}

static void add_split(struct snug_layout_totals *totals, const struct split *split)
{
    totals->jobs++;
    totals->nodes += split->nodes;
    totals->on_several_nodes += split->nodes > 1;
    totals->even += split->nodes > 1 && split->most - split->least <= 1;
}

static bool add_layout(struct snug_totals *totals, const char *words, bool is_advice)
{
    struct split split;
    struct split actual;

    if (!read_split(words, "split", &split) || (is_advice && !read_split(words, "actual", &actual)))
        return false;
    add_split(is_advice ? &totals->advised.layouts : &totals->enforced.layouts, &split);
    if (is_advice) {
        add_split(&totals->actual, &actual);
        totals->would_differ += strcmp(split.text, actual.text) != 0;
        totals->would_use_fewer_nodes += split.nodes < actual.nodes;
        totals->would_use_more_nodes += split.nodes > actual.nodes;
    }
    return true;
}

static bool read_name(const char *words, const char *key, char name[SNUG_TALLY_NAME_SIZE])
{
    return read_value(words, key, name, SNUG_TALLY_NAME_SIZE - 2) && *name &&
           !name[strspn(name, NAME_CHARACTERS)];
}

/* SNUG_MOST_TALLIES if there is no room for the name. */
static uint32_t place_of(const struct snug_tallies *tallies, const char *name)
{
    uint32_t index = 0;

    while (index < tallies->count && strcmp(tallies->items[index].name, name) != 0)
        index++;
    return index;
}

static bool tally(struct snug_tallies *tallies, const char *name)
{
    const uint32_t index = place_of(tallies, name);

    if (index == SNUG_MOST_TALLIES)
        return false;
    if (index == tallies->count)
        snprintf(tallies->items[tallies->count++].name, SNUG_TALLY_NAME_SIZE, "%s", name);
    tallies->items[index].count++;
    return true;
}

/* Of a value such as "3000M" or "12s"; 0 if there is none. */
static uint64_t amount_of(const char *words, const char *key)
{
    char value[32];
    uint64_t amount = 0;

    if (snug_words_value(words, key, value, sizeof(value)))
        take_number(value, &amount);
    return amount;
}

static bool add_by_name(struct sums *sums, const char *words, const char *key, double amount)
{
    char name[LONGEST_NAME + 2];

    return read_value(words, key, name, LONGEST_NAME) && sums_add(sums, name, amount);
}

static bool add_cost(struct snug_totals *totals, const char *words)
{
    const double cpu_seconds = (double)amount_of(words, "cpus") * (double)amount_of(words, "after");

    if (!add_by_name(&totals->suspended_cpu_seconds, words, "account", cpu_seconds))
        return false;
    totals->idle_core_seconds += (double)amount_of(words, "idle");
    return true;
}

static void add_advised_victim(struct snug_advised_costs *costs, const char *words, bool idles)
{
    const uint64_t collateral = amount_of(words, "collateral");

    costs->cores_stopped += amount_of(words, "cores");
    costs->collateral += collateral;
    if (idles)
        costs->idle_core_seconds += (double)collateral * (double)amount_of(words, "limit");
}

int snug_compare_past_loans(const void *first, const void *second)
{
    const struct snug_past_loan *const a = first;
    const struct snug_past_loan *const b = second;
    const int order = strcmp(a->stamp, b->stamp);

    return order ? order : (a->line > b->line) - (a->line < b->line);
}

/* Rotated files are read in no order. */
static void add_past_loan(struct snug_totals *totals, const char *words, const char *stamp)
{
    struct snug_loan_totals *const loans = &totals->loans;
    struct snug_past_loan loan = {.line = totals->lines,
                                  .lender = amount_of(words, "JobId"),
                                  .borrower = amount_of(words, "for"),
                                  .gpu = amount_of(words, "gpu"),
                                  .copy = amount_of(words, "copy"),
                                  .seconds = amount_of(words, "after")};

    memcpy(loan.stamp, stamp, sizeof(loan.stamp));
    snug_words_value(words, "node", loan.node, sizeof(loan.node));
    loans->seconds_lent += loan.seconds;
    if (loans->latest_count < SNUG_MOST_LOANS_LISTED) {
        loans->latest[loans->latest_count++] = loan;
        return;
    }

    struct snug_past_loan *earliest = loans->latest;

    for (size_t i = 1; i < loans->latest_count; i++) {
        if (snug_compare_past_loans(&loans->latest[i], earliest) < 0)
            earliest = &loans->latest[i];
    }
    if (snug_compare_past_loans(earliest, &loan) < 0)
        *earliest = loan;
}

static void add_copy(struct snug_loan_totals *loans, const char *words)
{
    loans->milliseconds_copying += amount_of(words, "took");
    if (amount_of(words, "copy") > loans->largest_copy)
        loans->largest_copy = amount_of(words, "copy");
}

static bool add_decision(struct snug_totals *totals, const char *words, const char *stamp)
{
    char action[SNUG_TALLY_NAME_SIZE];
    char name[SNUG_TALLY_NAME_SIZE];
    const bool is_advice = read_name(words, "mode", name) && strcmp(name, "advise") == 0;
    struct snug_decision_totals *const decisions = is_advice ? &totals->advised : &totals->enforced;

    /* Every decision ends in its reason, so one without was cut short. */
    if (!read_name(words, "action", action) || !snug_words_value(words, "reason", name, 1))
        return false;
    /* Checked first, so that a line that is left out has changed no other total. */
    if (place_of(&decisions->actions, action) == SNUG_MOST_TALLIES)
        return false;
    if (strcmp(action, "layout") == 0 && !add_layout(totals, words, is_advice))
        return false;
    if (strcmp(action, "wait") == 0 &&
        !(read_name(words, "rule", name) && tally(&decisions->waits, name)))
        return false;
    if (strcmp(action, "held") == 0)
        return read_name(words, "rule", name) &&
               sums_add(&totals->seconds_held, name, (double)amount_of(words, "after"));
    if (strcmp(action, "cost") == 0)
        return add_cost(totals, words);
    if (strcmp(action, "start") == 0)
        return add_by_name(&decisions->seconds_waited, words, "qos",
                           (double)amount_of(words, "waited"));
    if (strcmp(action, "loan") == 0) {
        add_past_loan(totals, words, stamp);
        return true;
    }
    if (strcmp(action, "lend") == 0 || strcmp(action, "restore") == 0)
        add_copy(&totals->loans, words);
    if (is_advice)
        add_advised_victim(&totals->advised_costs, words, strcmp(action, "suspend") == 0);
    else if (strcmp(action, "suspend") == 0 &&
             amount_of(words, "held") > totals->peak_suspended_memory)
        totals->peak_suspended_memory = amount_of(words, "held");
    if (strcmp(action, "resume") == 0)
        totals->seconds_suspended += amount_of(words, "after");
    return tally(&decisions->actions, action);
}

static bool has_action(const char *words, const char *actions)
{
    char action[SNUG_TALLY_NAME_SIZE];

    return read_name(words, "action", action) && snug_names_have(actions, action);
}

static bool add_finding(struct snug_totals *totals, const char *words)
{
    static const char *const keys[CULPRITS] = {"uid", "program"};
    const double core_seconds = (double)amount_of(words, "core_seconds");
    char name[SNUG_TALLY_NAME_SIZE];
    struct snug_error ignored;
    uint32_t found;

    if (!snug_words_value(words, "reason", name, 1) ||
        !snug_words_value(words, "finding", name, sizeof(name)) ||
        !snug_parse_choice(name, snug_finding_names, &found, &ignored))
        return false;
    totals->findings[found]++;
    totals->core_seconds_lost[found] += core_seconds;
    for (enum culprit culprit = 0; culprit < CULPRITS; culprit++) {
        for (enum snug_finding finding = 0; finding < SNUG_FINDINGS; finding++)
            add_by_name(&totals->culprits[culprit][finding], words, keys[culprit],
                        finding == found ? core_seconds : 0);
    }
    return true;
}

static void add_to_groups(struct snug_totals *totals, const char *words, const char *stamp)
{
    static const char *const keys[BY_DAY] = {"partition", "qos", "uid"};
    const bool is_layout = has_action(words, "layout");
    const double amounts[MEASURES] = {
        [JOBS_LAID_OUT] = is_layout,
        [NODES_USED] = is_layout ? (double)amount_of(words, "nodes") : 0,
        [TIMES_HELD] = has_action(words, "wait"),
        [SECONDS_HELD] = has_action(words, "held") ? (double)amount_of(words, "after") : 0,
        [TIMES_DISPLACED] = has_action(words, "suspend,requeue,cancel"),
        [SECONDS_SUSPENDED] = has_action(words, "resume") ? (double)amount_of(words, "after") : 0,
    };

    for (enum grouping grouping = 0; grouping < GROUPINGS; grouping++) {
        char name[LONGEST_NAME + 1] = "";

        if (grouping == BY_DAY)
            snprintf(name, sizeof("2026-03-02"), "%.10s", stamp);
        else
            snug_words_value(words, keys[grouping], name, sizeof(name));
        for (enum measure measure = 0; measure < MEASURES; measure++)
            sums_add(&totals->groups[grouping][measure], name, amounts[measure]);
    }
}

static void add_to_story(struct snug_totals *totals, const char *words, const char *stamp)
{
    struct snug_event event = {.line = totals->lines};

    if ((amount_of(words, "JobId") != totals->job && amount_of(words, "for") != totals->job) ||
        totals->story.count == MOST_EVENTS)
        return;
    memcpy(event.stamp, stamp, sizeof(event.stamp));
    event.words = snug_duplicate(words);
    SNUG_APPEND(totals->story, event);
}

/* Leaves `stamp` empty if the line has no such time. */
static void read_stamp(const char *line, char stamp[SNUG_STAMP_SIZE])
{
    static const char form[SNUG_STAMP_SIZE] = "0000-00-00T00:00:00";

    line += *line == '[';
    for (size_t i = 0; form[i]; i++) {
        if (form[i] == '0' ? !isdigit((unsigned char)line[i]) : line[i] != form[i])
            return;
    }
    memcpy(stamp, line, sizeof(form) - 1);
}

static void add_time(struct snug_totals *totals, const char stamp[SNUG_STAMP_SIZE])
{
    if (*stamp && (!*totals->first || strcmp(stamp, totals->first) < 0))
        memcpy(totals->first, stamp, SNUG_STAMP_SIZE);
    if (strcmp(stamp, totals->last) > 0)
        memcpy(totals->last, stamp, SNUG_STAMP_SIZE);
}

void snug_totals_add(struct snug_totals *totals, const char *line)
{
    /* journalctl indents what follows a line break inside a message, and that is a user's text. */
    const bool is_indented = isblank((unsigned char)*line);

    line += strspn(line, " \t");

    const char *const message = message_of(line);
    const char *const words = after(message, "snug: ");
    uint64_t job;
    const bool is_of_step = after(take_number(after(words, "JobId="), &job), " StepId=");
    const bool is_decision =
        is_of_step ? has_action(words, "usage") : after(words, "JobId=") || after(words, "action=");
    char stamp[SNUG_STAMP_SIZE] = "";

    read_stamp(line, stamp);
    totals->undated += is_decision && !is_indented && !*stamp && (*totals->since || *totals->until);
    if (strcmp(stamp, totals->since) < 0 || (*totals->until && strcmp(stamp, totals->until) > 0))
        return;
    totals->lines += *line != '\0';
    totals->internal_errors += !is_indented && after(message, "error: snug: internal error");
    totals->errors +=
        !is_indented && (after(message, "error: snug: ") || after(message, "fatal: snug: "));
    if (!is_decision)
        return;
    if (is_indented ||
        !(is_of_step ? add_finding(totals, words) : add_decision(totals, words, stamp))) {
        totals->unreadable++;
        return;
    }
    totals->decisions++;
    add_time(totals, stamp);
    if (totals->job)
        add_to_story(totals, words, stamp);
    else if (!totals->omits_groups && !is_of_step && after(words, "JobId="))
        add_to_groups(totals, words, stamp);
}

void snug_totals_release(struct snug_totals *totals)
{
    for (size_t i = 0; i < totals->story.count; i++)
        free(totals->story.items[i].words);
    free(totals->story.items);
    for (size_t i = 0; i < (size_t)GROUPINGS * MEASURES; i++)
        sums_release(&totals->groups[i / MEASURES][i % MEASURES]);
    for (size_t i = 0; i < (size_t)CULPRITS * SNUG_FINDINGS; i++)
        sums_release(&totals->culprits[i / SNUG_FINDINGS][i % SNUG_FINDINGS]);
    sums_release(&totals->seconds_held);
    sums_release(&totals->enforced.seconds_waited);
    sums_release(&totals->advised.seconds_waited);
    sums_release(&totals->suspended_cpu_seconds);
    *totals = (struct snug_totals){0};
}
