/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * snug-lend brings a job's GPU into the state that the job's loan asks for, answers the controller,
 * and ends once the job is back on its GPU. See program.h for how it is run.
 */
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/array.h"
#include "common/decision.h"
#include "common/value.h"
#include "plugins/lend/job.h"
#include "plugins/lend/journal.h"
#include "plugins/lend/move.h"
#include "plugins/lend/program.h"

enum {
    SECONDS_UNREAD = 20, /* after which the controller is taken to run without snug */
    MILLISECONDS_BETWEEN_LOOKS = 500,
    /* Without snug, nobody says that the job has been resumed. */
    MILLISECONDS_WHILE_SUSPENDED = 10000,
};

static struct snug_loan_answer answer; /* to the last request */

/* The SPANK plugin runs the program again, and it goes on from its journal. */
_Noreturn void snug_out_of_memory(void)
{
    puts(LEND_PROGRAM " is out of memory");
    exit(EXIT_FAILURE);
}

/* For how long the controller has shown the job running with the same loan. */
static time_t seconds_unchanged(const struct job *job)
{
    static struct job last;
    static struct timespec since;
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    if (job->state != JOB_RUNS || last.state != JOB_RUNS || job->loan.stage != last.loan.stage ||
        job->loan.request != last.loan.request)
        since = now;
    last = *job;
    return now.tv_sec - since.tv_sec;
}

static void take(struct snug_loan_answer result, const struct snug_loan *loan)
{
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    answer = result;
    answer.run = loan->run;
    answer.request = loan->request;
    snug_loan_answer_say(&text, &answer);
    printf("action=move-gpu %s\n", words);
    seconds_unchanged(&(struct job){.state = JOB_IS_UNKNOWN});
}

static bool is_unread(const struct job *job)
{
    return job->unread.request == answer.request && job->unread.outcome == answer.outcome;
}

static bool awaits_answer(const struct job *job)
{
    return job->loan.stage == SNUG_LOAN_ASKED || job->loan.stage == SNUG_LOAN_RECALLED;
}

/* Whether the controller relies on the GPU being empty, or may come to. */
static bool must_stay_empty(const struct job *job, time_t seconds)
{
    if (job->loan.stage == SNUG_LOAN_EMPTIED)
        return seconds < 2 * (time_t)SNUG_SECONDS_EMPTIED;
    return job->loan.stage == SNUG_LOAN_ASKED && journal.emptied_for == job->loan.request &&
           (answer.outcome == SNUG_GPU_EMPTIED ||
            (job->unread.outcome == SNUG_GPU_EMPTIED && job->unread.request == answer.request));
}

/* For a job that runs. Returns whether there may be more to do. */
static bool take_step(const struct job *job)
{
    const struct snug_loan *const loan = &job->loan;
    const time_t seconds = seconds_unchanged(job);
    const bool is_answered = answer.request == loan->request;

    if (journal.is_open && answer.outcome != SNUG_GPU_BROKEN && !must_stay_empty(job, seconds)) {
        const struct snug_loan_answer result = move_back();

        if (loan->stage != SNUG_LOAN_ASKED || result.outcome == SNUG_GPU_BROKEN)
            take(result, loan);
        return true;
    }
    if (awaits_answer(job) && !is_answered) {
        take(answer.outcome == SNUG_GPU_BROKEN ? answer
             : loan->stage == SNUG_LOAN_ASKED  ? move_off_gpu(loan)
                                               : move_back(),
             loan);
        return true;
    }
    /* The next look shows whether the controller has read the earlier answer after all. */
    if (loan->stage == SNUG_LOAN_ASKED && answer.outcome == SNUG_GPU_EMPTIED &&
        seconds > SECONDS_UNREAD)
        take((struct snug_loan_answer){.outcome = SNUG_GPU_NEVER,
                                       .reason = "the controller has not read the node's answer"},
             loan);
    if (awaits_answer(job) && !is_unread(job) && (seconds <= SECONDS_UNREAD || journal.emptied_for))
        job_answer(&answer);
    if ((awaits_answer(job) && seconds <= SECONDS_UNREAD) || journal.emptied_for) {
        job_wait(MILLISECONDS_BETWEEN_LOOKS);
        return true;
    }
    if (job->unread.request)
        job_answer(NULL);
    if (answer.outcome == SNUG_GPU_BROKEN && !job_requeue(answer.reason)) {
        /* They would hang until the time limit. */
        for (size_t i = 0; i < journal.on_gpu.count; i++)
            process_signal(journal.on_gpu.items[i], SIGKILL);
    }
    return false;
}

/* proctrack/linuxproc would take a child of slurmstepd for a part of the job, and stop it. */
static bool leave_slurmstepd(void)
{
    DIR *const descriptors = opendir("/proc/self/fd");
    sigset_t none;

    for (const struct dirent *entry; descriptors && (entry = readdir(descriptors));) {
        const int descriptor = (int)strtol(entry->d_name, NULL, 10);

        if (descriptor > LEND_JOB_STDERR && descriptor != dirfd(descriptors))
            close(descriptor);
    }
    if (descriptors)
        closedir(descriptors);
    sigemptyset(&none);
    signal(SIGPIPE, SIG_IGN);
    return sigprocmask(SIG_SETMASK, &none, NULL) == 0 && daemon(0, 1) == 0;
}

int main(int argc, char **argv)
{
    struct snug_error error;
    uint32_t job_id;
    bool has_more = true;

    if (argc != 3 || !snug_parse_count(argv[1], 1, UINT32_MAX, &job_id, &error)) {
        fputs(LEND_PROGRAM " is run by snug's SPANK plugin, and not by hand\n", stderr);
        return EXIT_FAILURE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (!leave_slurmstepd())
        return EXIT_FAILURE;
    job_wait(0);
    job_open(job_id);
    journal_read(argv[2]);
    if (journal.emptied_for)
        answer = (struct snug_loan_answer){.request = journal.emptied_for, .copy = journal.copy};
    for (struct job job; has_more && (job = job_look()).state != JOB_HAS_ENDED;) {
        answer.run = job.state == JOB_IS_UNKNOWN ? answer.run : job.loan.run;
        if (job.state == JOB_RUNS) {
            has_more = take_step(&job);
        } else {
            seconds_unchanged(&job);
            job_wait(job.state == JOB_IS_SUSPENDED ? MILLISECONDS_WHILE_SUSPENDED
                                                   : 4 * MILLISECONDS_BETWEEN_LOOKS);
        }
    }
    if (has_more)
        move_abandon();
    return EXIT_SUCCESS;
}
