/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The loan of a job's GPU. The controller keeps its stage in the job's SystemComment. The job's
 * node reads that, moves the GPU's state to memory or back, and answers in the job's AdminComment.
 */
#ifndef SNUG_LOAN_H
#define SNUG_LOAN_H

#include <stdint.h>
#include <time.h>

#include "common/text.h"

/* In SlurmdSpoolDir, and followed by the job's id. A connection to it has the node look again. */
#define SNUG_LOAN_SOCKET "snug-gpu."

enum snug_loan_stage {
    SNUG_LOAN_NONE,
    SNUG_LOAN_ASKED,    /* the job runs, and its node is to empty the GPU */
    SNUG_LOAN_EMPTIED,  /* the node has, and the preemptor may start */
    SNUG_LOAN_LENT,     /* the job is suspended */
    SNUG_LOAN_RECALLED, /* the job runs, and its node is to restore it */
};

extern const char *const snug_loan_stage_names[];

enum {
    SNUG_MOST_LOAN_FAILURES = 3, /* in one run of a job */
    /* For so long the controller relies on an emptied GPU. The node waits for twice as long. */
    SNUG_SECONDS_EMPTIED = 60,
};

struct snug_loan {
    uint32_t run; /* the job's restart count; the loan of an earlier run is void */
    enum snug_loan_stage stage;
    uint32_t request; /* counts the controller's requests, to match them with the answers */
    uint32_t borrower;
    uint32_t gpu;          /* Slurm's index */
    uint32_t room;         /* the megabytes that the copy may take */
    uint32_t copy;         /* those that it takes, or took when the node last looked */
    uint32_t milliseconds; /* that the copy took */
    uint32_t failures;
    time_t since; /* in this stage */
};

enum snug_loan_outcome {
    SNUG_GPU_EMPTIED,
    SNUG_GPU_RESTORED,
    SNUG_GPU_NOT_NOW, /* the job runs on, and may be asked again */
    SNUG_GPU_NEVER,   /* it runs on */
    SNUG_GPU_BROKEN,  /* the node has it requeued */
};

struct snug_loan_answer {
    uint32_t run;
    uint32_t request; /* 0 if there is no answer */
    enum snug_loan_outcome outcome;
    uint32_t copy;
    uint32_t milliseconds;
    char reason[200];
};

/* All zero but `run` if the comment, which may be NULL, holds no loan of this run. */
struct snug_loan snug_loan_read(const char *comment, uint32_t run);
void snug_loan_say(struct snug_text *text, const struct snug_loan *loan);

struct snug_loan_answer snug_loan_answer_read(const char *comment);
void snug_loan_answer_say(struct snug_text *text, const struct snug_loan_answer *answer);

/* The node's memory that is set aside for the copy. */
static inline uint32_t snug_loan_memory(const struct snug_loan *loan)
{
    if (loan->stage == SNUG_LOAN_NONE)
        return 0;
    return loan->stage == SNUG_LOAN_ASKED ? loan->room : loan->copy;
}

/* Whether the GPU is known to be empty, although the job has not been suspended yet. */
static inline bool snug_loan_is_ready(const struct snug_loan *loan, time_t now)
{
    return loan->stage == SNUG_LOAN_EMPTIED && now >= loan->since &&
           now < loan->since + SNUG_SECONDS_EMPTIED;
}

#endif
