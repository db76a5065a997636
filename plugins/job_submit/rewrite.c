/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/job_submit/rewrite.h"

#include "common/minmax.h"
#include "common/place/style.h"
#include "common/request_text.h"
#include "plugins/controller/node_view.h"
#include "plugins/controller/partition_view.h"
#include "plugins/controller/policy.h"
#include "plugins/controller/report.h"
#include "plugins/job_submit/ideal.h"
#include "plugins/job_submit/marks.h"

static bool has_our_max_cpus(const job_record_t *job)
{
    const unsigned long mark =
        read_mark(job->spank_job_env, job->spank_job_env_size, MAX_CPUS_MARK);

    return mark && mark == job->details->orig_max_cpus;
}

/* This and the next return false if the job has a maximum of its own, which stays. */
static bool write_to_submission(job_desc_msg_t *request, uint32_t max_cpus)
{
    const bool has_none = request->max_cpus == NO_VAL;
    const bool is_ours = max_cpus && has_none;

    if (is_ours)
        request->max_cpus = max_cpus;
    /* A mark that came with the job would let an update lift a maximum that the site has set. */
    if (is_ours ||
        spank_env_value(request->spank_job_env, request->spank_job_env_size, MAX_CPUS_MARK))
        set_mark(&request->spank_job_env, &request->spank_job_env_size, MAX_CPUS_MARK,
                 is_ours ? max_cpus : 0);
    return has_none;
}

/*
 * Straight into the record: in an operator's request, max_cpus would exempt the job from its CPU
 * limits. Slurm may yet refuse the update, so the value must suit the old size too.
 */
static bool write_to_record(job_record_t *job, uint32_t max_cpus)
{
    job_details_t *const details = job->details;

    if (details->orig_max_cpus != NO_VAL && !has_our_max_cpus(job))
        return false;
    details->max_cpus = max_cpus ? snug_max(max_cpus, details->min_cpus) : NO_VAL;
    details->orig_max_cpus = details->max_cpus;
    if (max_cpus)
        set_mark(&job->spank_job_env, &job->spank_job_env_size, MAX_CPUS_MARK, details->max_cpus);
    return true;
}

/*
 * A new CPU count from an operator exempts the job from its CPU limits, and one from its user ends
 * an exemption. A count that snug writes must do neither.
 */
static bool keeps_cpu_limits(const struct submission *submission)
{
    const uint16_t *const set_by = submission->job->limit_set.tres;
    const bool is_exempt = set_by && set_by[TRES_ARRAY_CPU] == ADMIN_SET_LIMIT;

    return !(accounting_enforce & ACCOUNTING_ENFORCE_LIMITS) ||
           submission->is_from_operator == is_exempt;
}

static void complete_request(const struct submission *submission,
                             const struct snug_job_shape *shape)
{
    job_desc_msg_t *const request = submission->request;

    /* For a new task count, some releases keep the old CPU count and others forget -c. */
    if (submission->job && submission->view.tasks && request->min_cpus == NO_VAL &&
        keeps_cpu_limits(submission)) {
        request->min_cpus = (uint32_t)snug_min64(
            (uint64_t)shape->request.tasks * shape->demand.cpus_per_task, INT32_MAX);
        set_mark(&request->spank_job_env, &request->spank_job_env_size, MIN_CPUS_MARK,
                 request->min_cpus);
    }
}

void rewrite_undo(job_desc_msg_t *update)
{
    if (!read_mark(update->spank_job_env, update->spank_job_env_size, MIN_CPUS_MARK))
        return;
    update->min_cpus = NO_VAL;
    set_mark(&update->spank_job_env, &update->spank_job_env_size, MIN_CPUS_MARK, 0);
}

static void log_ideal(const struct submission *submission, const char *action,
                      const part_record_t *partition, enum snug_mode mode,
                      const struct snug_layout *layout)
{
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    snug_text_add(&text, " partition=%s", partition->name);
    snug_say_layout(&text, layout);
    snug_say_reason(&text, "%s", layout->reason);
    submission_log(submission, action, mode, words);
}

static void add_gpus(const struct submission *submission, struct snug_job_shape *shape)
{
    const job_desc_msg_t *const request = submission->request;
    const job_record_t *const job = submission->job;
    const struct job_view *const view = &submission->view;
    struct snug_demand *const demand = &shape->demand;

    demand->gres_per_task =
        snug_gpus_in(job && !request->tres_per_task ? job->tres_per_task : request->tres_per_task);
    demand->gres_per_job =
        snug_gpus_in(job && !request->tres_per_job ? job->tres_per_job : request->tres_per_job);
    demand->gres_per_node =
        snug_gpus_in(view->gres_per_node) +
        snug_gpus_in(view->gres_per_socket) * snug_max(view->sockets_per_node, 1);
    demand->gres_is_gpu = demand->gres_per_task || demand->gres_per_job || demand->gres_per_node;
    demand->job_tasks = shape->request.tasks;
}

static struct snug_job_shape shape_in(const struct submission *submission,
                                      const part_record_t *partition, enum snug_style style)
{
    struct job_view view = submission->view;

    view.uses_min_nodes |= view.tasks && asks_for_layout(&submission->options);

    struct snug_job_shape shape = shape_of(&view, partition, style);

    add_gpus(submission, &shape);
    return shape;
}

/* The state at the job's start is not known here, so auto goes by that at its submission. */
static bool is_even(const struct submission *submission, const part_record_t *partition,
                    const struct snug_job_shape *shape)
{
    const struct snug_surroundings around = {
        .is_idle = partition_is_idle(partition, submission->job),
        .nodes_power_down = nodes_power_down(),
        .has_nodes_to_itself = (consumables_in(partition) & CR_MEMORY) && shape->demand.all_memory,
    };

    return snug_style_in(shape, around) == SNUG_STYLE_BALANCED;
}

void rewrite_layout(const struct submission *submission)
{
    /* One request serves all of the job's partitions, so each must want it evened out. */
    bool evens_out = !wrapper_is_active();
    bool is_enforced = true;
    enum snug_mode first_mode = SNUG_MODE_OFF;
    struct snug_arena arena = {0};
    struct ideal first = {0};
    const part_record_t *first_partition = NULL;
    uint32_t max_cpus = 0;

    for (uint32_t i = 0; i < submission->partition_count; i++) {
        const part_record_t *const partition = submission->partitions[i];
        const struct snug_settings settings = submission_settings(submission, i);
        struct snug_job_shape shape = shape_in(submission, partition, settings.layout);
        const bool lays_out = settings.mode != SNUG_MODE_OFF && !snug_skip_layout_reason(&shape);
        const bool is_ours = lays_out && shape.request.tasks > 1;

        if (lays_out && settings.mode == SNUG_MODE_ENFORCE)
            complete_request(submission, &shape);
        is_enforced &= settings.mode == SNUG_MODE_ENFORCE;
        /* With GRES for each socket, an even split may reach a further socket and pay for it. */
        evens_out = evens_out && is_ours && !shape.demand.tasks_per_node &&
                    !submission->view.gres_per_socket && is_even(submission, partition, &shape);
        if (!is_ours || (first_partition && !evens_out))
            continue;
        shape.request.style = snug_style_in(&shape, (struct snug_surroundings){.is_idle = true});

        struct ideal ideal = find_ideal(submission, partition, &shape, &arena);

        evens_out &= !ideal.even_split_may_cost_cpus;
        if (ideal.layout.count && ideal.may_need_several_nodes)
            max_cpus = snug_max(max_cpus, snug_untrimmed_cpus(&shape, ideal.most_cpus_on_a_node));
        if (ideal.layout.count && !first_partition) {
            first = ideal;
            first_partition = partition;
            first_mode = settings.mode;
        }
    }

    const uint32_t written = evens_out && is_enforced ? max_cpus : 0;
    const bool is_taken = submission->job ? write_to_record(submission->job, written)
                                          : write_to_submission(submission->request, written);

    if (first_partition)
        log_ideal(submission, is_taken && written ? "rewrite" : "ideal", first_partition,
                  first_mode, &first.layout);
    snug_arena_clear(&arena);
}
