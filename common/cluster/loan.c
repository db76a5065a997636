/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/cluster/loan.h"

#include "common/decision.h"
#include "common/note.h"
#include "common/value.h"

const char *const snug_loan_stage_names[] = {"none", "asked", "emptied", "lent", "recalled", NULL};
static const char *const outcomes[] = {"emptied", "restored", "not-now", "never", "broken", NULL};

static bool read_choice(const char *words, const char *key, const char *const *choices,
                        uint32_t *choice)
{
    struct snug_error ignored;
    char value[16];

    return snug_words_value(words, key, value, sizeof(value)) &&
           snug_parse_choice(value, choices, choice, &ignored);
}

static uint32_t number_in(const char *words, const char *key)
{
    uint32_t number = 0;

    snug_words_number(words, key, &number);
    return number;
}

struct snug_loan snug_loan_read(const char *comment, uint32_t run)
{
    char words[SNUG_LONGEST_NOTE + 1];
    uint32_t stage;

    if (!snug_note_read(comment, SNUG_NOTE_GPU, words, sizeof(words)) ||
        number_in(words, "run") != run ||
        !read_choice(words, "stage", snug_loan_stage_names, &stage))
        return (struct snug_loan){.run = run};
    return (struct snug_loan){
        .run = run,
        .stage = (enum snug_loan_stage)stage,
        .request = number_in(words, "request"),
        .borrower = number_in(words, "for"),
        .gpu = number_in(words, "gpu"),
        .room = number_in(words, "room"),
        .copy = number_in(words, "copy"),
        .milliseconds = number_in(words, "ms"),
        .failures = number_in(words, "failures"),
        .since = number_in(words, "since"),
    };
}

void snug_loan_say(struct snug_text *text, const struct snug_loan *loan)
{
    snug_text_add(text,
                  "v=1 run=%u stage=%s request=%u for=%u gpu=%u room=%u copy=%u ms=%u failures=%u "
                  "since=%lld",
                  loan->run, snug_loan_stage_names[loan->stage], loan->request, loan->borrower,
                  loan->gpu, loan->room, loan->copy, loan->milliseconds, loan->failures,
                  (long long)loan->since);
}

struct snug_loan_answer snug_loan_answer_read(const char *comment)
{
    struct snug_loan_answer answer = {0};
    char words[SNUG_LONGEST_NOTE + 1];
    uint32_t outcome;

    if (!snug_note_read(comment, SNUG_NOTE_GPU, words, sizeof(words)) ||
        !read_choice(words, "outcome", outcomes, &outcome))
        return answer;
    answer.run = number_in(words, "run");
    answer.request = number_in(words, "request");
    answer.outcome = (enum snug_loan_outcome)outcome;
    answer.copy = number_in(words, "copy");
    answer.milliseconds = number_in(words, "ms");
    snug_words_value(words, "reason", answer.reason, sizeof(answer.reason));
    return answer;
}

void snug_loan_answer_say(struct snug_text *text, const struct snug_loan_answer *answer)
{
    snug_text_add(text, "v=1 run=%u request=%u outcome=%s copy=%u ms=%u", answer->run,
                  answer->request, outcomes[answer->outcome], answer->copy, answer->milliseconds);
    if (*answer->reason)
        snug_say_reason(text, "%s", answer->reason);
}
