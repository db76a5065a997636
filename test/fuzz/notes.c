/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parts: a job's SystemComment and a note's words. Whatever is there, snug's writing decides. */
#include "common/cluster/loan.h"
#include "common/cluster/suspension.h"
#include "common/decision.h"
#include "common/note.h"
#include "test/fuzz/fuzz.h"

static const char *const tags[] = {SNUG_NOTE_LAYOUT, SNUG_NOTE_STATUS, SNUG_NOTE_STATE,
                                   SNUG_NOTE_GPU, NULL};

struct reading {
    bool is_there;
    char words[SNUG_LONGEST_NOTE + 1];
};

static struct reading reading_of(const char *comment, const char *tag)
{
    struct reading reading;

    reading.is_there = snug_note_read(comment, tag, reading.words, sizeof(reading.words));
    return reading;
}

/* Returns whether the words were written. */
static bool try_writing(const char *comment, const char *tag, const char *words)
{
    char *const written = snug_note_write(comment, tag, words);
    char *const twice = snug_note_write(written, tag, words);
    const struct reading reading = reading_of(written, tag);

    require(!reading.is_there || (words && strcmp(reading.words, words) == 0));
    require(strcmp(twice, written) == 0);
    if (!strstr(comment, "[snug"))
        require(strncmp(written, comment, strlen(comment)) == 0);
    for (const char *const *other = tags; *other; other++) {
        const struct reading before = reading_of(comment, *other);
        const struct reading after = reading_of(written, *other);

        require(*other == tag ||
                (before.is_there == after.is_there && strcmp(before.words, after.words) == 0));
    }
    free(written);
    free(twice);
    return reading.is_there;
}

static void try_state(const char *comment)
{
    struct snug_suspension_state state = snug_state_read(comment, 0);
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    state.suspensions++;
    snug_state_say(&text, &state);

    char *const written = snug_note_write(comment, SNUG_NOTE_STATE, words);
    const struct snug_suspension_state again = snug_state_read(written, 0);
    const struct snug_suspension_state next_run = snug_state_read(written, 1);

    require(again.suspensions == state.suspensions && again.preemptor == state.preemptor);
    require(next_run.suspensions == 0 && next_run.preemptor == 0);
    free(written);
}

static void try_loan(const char *comment)
{
    struct snug_loan loan = snug_loan_read(comment, 0);
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    loan.request++;
    snug_loan_say(&text, &loan);

    char *const written = snug_note_write(comment, SNUG_NOTE_GPU, words);
    const struct snug_loan again = snug_loan_read(written, 0);
    const struct snug_loan next_run = snug_loan_read(written, 1);

    require(again.stage == loan.stage && again.request == loan.request &&
            again.borrower == loan.borrower && again.gpu == loan.gpu && again.room == loan.room &&
            again.copy == loan.copy && again.milliseconds == loan.milliseconds &&
            again.failures == loan.failures && again.since == loan.since);
    require(next_run.stage == SNUG_LOAN_NONE && next_run.failures == 0);
    free(written);
}

/* No reason changes what else the node answers. */
static void try_answer(const char *comment, const char *reason)
{
    struct snug_loan_answer answer = snug_loan_answer_read(comment);
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));
    struct snug_text own_reason = snug_text_over(answer.reason, sizeof(answer.reason));

    answer.request++;
    snug_text_add(&own_reason, "%s", reason);
    snug_loan_answer_say(&text, &answer);

    char *const written = snug_note_write(comment, SNUG_NOTE_GPU, words);
    const struct snug_loan_answer again = snug_loan_answer_read(written);

    require((again.run == answer.run && again.request == answer.request &&
             again.outcome == answer.outcome && again.copy == answer.copy &&
             again.milliseconds == answer.milliseconds) ||
            strstr(reason, "[snug"));
    free(written);
}

/* Quoted text can neither end its note nor bring a key. */
static void try_reason(const char *comment, const char *reason)
{
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));
    uint32_t number = 0;

    snug_say_reason(&text, "%s", reason);
    snug_text_add(&text, " for=7");
    require(snug_words_number(words, "for", &number) && number == 7);
    require(try_writing(comment, tags[1], words) || strstr(reason, "[snug"));
}

void fuzz_notes(const struct input *input)
{
    for (const char *const *tag = tags; *tag; tag++) {
        try_writing(input->parts[0], *tag, input->parts[1]);
        try_writing(input->parts[0], *tag, NULL);
    }
    try_state(input->parts[0]);
    try_loan(input->parts[0]);
    try_answer(input->parts[0], input->parts[1]);
    try_reason(input->parts[0], input->parts[1]);
}
