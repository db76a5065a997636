/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/site/job_totals.h"

#include <math.h>
#include <string.h>

#include "common/minmax.h"
#include "common/note.h"
#include "common/rules/max_spread.h"
#include "tools/snug/output.h"
#include "tools/snug/resume/victims.h"

bool is_exact(const struct snug_conf *policy, const job_info_t *job, char words[SNUG_DECISION_SIZE])
{
    const time_t now = time(NULL);

    /* The note stays when the job is later held or given a begin time, and is then out of date. */
    if ((job->job_state & JOB_STATE_BASE) != JOB_PENDING || !job->priority ||
        job->eligible_time > now ||
        !snug_note_read(job->system_comment, SNUG_NOTE_STATUS, words, SNUG_DECISION_SIZE) ||
        strcmp(shown_value(words, "action").text, "wait") != 0)
        return false;

    const struct snug_settings settings = snug_conf_for_job(policy, job->partition, job->qos);

    return strcmp(shown_value(words, "rule").text, snug_key_name(SNUG_KEY_MAX_SPREAD)) != 0 ||
           snug_spread_ends(&settings, job->eligible_time) > now;
}

static uint32_t *list_most_cpus(const struct loads *loads)
{
    uint32_t *const most = snug_allocate(loads->partitions->record_count, sizeof(*most));

    for (const struct node_load *load = loads->nodes; load < loads->nodes + loads->count; load++) {
        for (size_t i = 0; i < load->partitions.count; i++) {
            uint32_t *const cpus = &most[load->partitions.items[i]];

            *cpus = snug_max(*cpus, load->node->cpus_efctv);
        }
    }
    return most;
}

static void add_layout(struct job_totals *totals, const struct loads *loads,
                       const uint32_t *most_cpus, const job_info_t *job)
{
    const partition_info_t *const partition = partition_called(loads, job->partition);
    const uint32_t cpus = partition ? most_cpus[partition - loads->partitions->partition_array] : 0;
    char words[SNUG_DECISION_SIZE];
    uint32_t tasks = 0;

    if (!snug_note_read(job->system_comment, SNUG_NOTE_LAYOUT, words, sizeof(words))) {
        totals->left_to_slurm++;
        return;
    }
    if (!cpus || !snug_words_number(words, "tasks", &tasks) ||
        strcmp(shown_value(words, "reason").text, "node count requested") == 0)
        return;

    const uint32_t room = snug_max(cpus / snug_max(job->cpus_per_task, 1), 1);

    sums_add(&totals->nodes, job->partition, job->num_nodes);
    sums_add(&totals->nodes_over_fewest, job->partition,
             (double)snug_left(job->num_nodes, snug_divide_up(tasks, room)));
}

struct job_totals total_jobs(const struct loads *loads)
{
    uint32_t *const most_cpus = list_most_cpus(loads);
    const time_t now = time(NULL);
    struct job_totals totals = {0};
    char words[SNUG_DECISION_SIZE];

    for (uint32_t i = 0; i < loads->jobs->record_count; i++) {
        const job_info_t *const job = &loads->jobs->job_array[i];

        if ((job->job_state & JOB_STATE_BASE) == JOB_RUNNING)
            add_layout(&totals, loads, most_cpus, job);
        if (is_exact(loads->policy, job, words))
            sums_add(&totals.seconds_held, shown_value(words, "rule").text,
                     job->eligible_time ? difftime(now, job->eligible_time) : 0);
        if (is_victim(job)) {
            totals.suspended++;
            totals.longest_suspension =
                fmax(totals.longest_suspension, difftime(now, job->suspend_time));
        }
    }
    free(most_cpus);
    return totals;
}

void job_totals_release(struct job_totals *totals)
{
    sums_release(&totals->nodes);
    sums_release(&totals->nodes_over_fewest);
    sums_release(&totals->seconds_held);
}
