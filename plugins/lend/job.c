/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/lend/job.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/array.h"
#include "common/decision.h"
#include "common/note.h"
#include "plugins/compat/client.h"
#include "plugins/compat/loaded_jobs.h"
#include "plugins/lend/program.h"

/* What the last look has shown. */
static struct {
    uint32_t id;
    bool knows_run;
    uint32_t run;
    uid_t user;
    char *admin_comment;
} known;

void job_open(uint32_t id)
{
    slurm_init(NULL);
    known.id = id;
}

bool job_step_has_ended(void)
{
    struct pollfd log = {STDOUT_FILENO, 0, 0};

    return poll(&log, 1, 0) > 0;
}

void job_wait(int milliseconds)
{
    struct pollfd watched[] = {{STDIN_FILENO, POLLIN, 0}, {STDOUT_FILENO, 0, 0}};

    poll(watched, 2, milliseconds);
    for (int caller; (caller = accept(STDIN_FILENO, NULL, NULL)) >= 0;) {
        /* slurmd logs an error unless it can write its few bytes. */
        poll(&(struct pollfd){caller, POLLRDHUP, 0}, 1, 100);
        close(caller);
    }
}

static struct job read_record(const job_info_t *record)
{
    if (!known.knows_run)
        known.run = record->restart_cnt;
    known.knows_run = true;
    known.user = record->user_id;
    free(known.admin_comment);
    known.admin_comment = snug_duplicate(record->admin_comment ? record->admin_comment : "");

    const uint32_t state = record->job_state & JOB_STATE_BASE;
    const bool has_ended =
        record->restart_cnt != known.run || (state != JOB_RUNNING && state != JOB_SUSPENDED);

    return (struct job){
        .state = has_ended              ? JOB_HAS_ENDED
                 : state == JOB_RUNNING ? JOB_RUNS
                                        : JOB_IS_SUSPENDED,
        .loan = snug_loan_read(record->system_comment, known.run),
        .unread = snug_loan_answer_read(record->admin_comment),
    };
}

struct job job_look(void)
{
    struct job job = {.state = JOB_HAS_ENDED};
    job_info_msg_t *records = NULL;

    if (job_step_has_ended())
        return job;
    if (client_load_job(known.id, &records) != SLURM_SUCCESS)
        return (struct job){.state =
                                errno == ESLURM_INVALID_JOB_ID ? JOB_HAS_ENDED : JOB_IS_UNKNOWN};
    /* An array's id brings all of its tasks. */
    for (uint32_t i = 0; i < records->record_count; i++) {
        if (client_job_id(&records->job_array[i]) == known.id)
            job = read_record(&records->job_array[i]);
    }
    free_loaded_jobs(records);
    return job;
}

static void add_processes(void *item, void *list)
{
    const job_step_pids_t *const pids = item;
    struct processes *const processes = list;
    struct process process;

    for (uint32_t i = 0; i < pids->pid_cnt; i++) {
        if (process_find((pid_t)pids->pid[i], known.user, &process))
            SNUG_APPEND(*processes, process);
    }
}

bool job_list_processes(struct processes *processes)
{
    job_step_info_response_msg_t *steps = NULL;
    bool has_batch_step = false;

    *processes = (struct processes){0};
    if (client_load_steps(known.id, &steps) != SLURM_SUCCESS)
        return false;
    for (job_step_info_t *step = steps->job_steps; step < steps->job_steps + steps->job_step_count;
         step++) {
        job_step_pids_response_msg_t *pids = NULL;

        /* A step may have ended meanwhile. */
        if (step->step_id.job_id == known.id && step->nodes &&
            slurm_job_step_get_pids(&step->step_id, step->nodes, &pids) == SLURM_SUCCESS && pids) {
            client_for_each(pids->pid_list, add_processes, processes);
            has_batch_step |= step->step_id.step_id == SLURM_BATCH_SCRIPT && pids->pid_list;
        }
        if (pids)
            slurm_job_step_pids_response_msg_free(pids);
    }
    client_free_steps(steps);
    return has_batch_step;
}

void job_answer(const struct snug_loan_answer *answer)
{
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    if (answer)
        snug_loan_answer_say(&text, answer);

    char *const comment =
        snug_note_write(known.admin_comment, SNUG_NOTE_GPU, answer ? words : NULL);

    if (!comment)
        snug_out_of_memory();
    if (client_set_admin_comment(known.id, comment) != SLURM_SUCCESS)
        printf("cannot answer the controller: %s\n", slurm_strerror(errno));
    free(comment);
}

bool job_requeue(const char *reason)
{
    struct pollfd output = {LEND_JOB_STDERR, POLLOUT, 0};

    /* Through slurm_notify_job() it could arrive after the kill. A full pipe goes without it. */
    if (poll(&output, 1, 0) > 0)
        dprintf(output.fd,
                "snug: this job is requeued, because its GPU could not be restored after a "
                "preemption: %s\n",
                reason);

    const int error = client_requeue_job(known.id) == SLURM_SUCCESS ? 0 : errno;

    if (error)
        printf("cannot be requeued: %s\n", slurm_strerror(error));
    return error != ESLURM_DISABLED;
}
