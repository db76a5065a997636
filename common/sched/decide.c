/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The order in which a decision tries things. */
#include "common/sched/rules.h"

#include "common/minmax.h"

struct snug_sched *snug_sched_create(struct snug_cluster *cluster, void *context)
{
    struct snug_sched *const sched = snug_allocate(1, sizeof(*sched));
    const uint32_t nodes = cluster->node_count;
    const size_t most_room =
        (size_t)snug_min64((uint64_t)cluster->most_cores * cluster->most_threads, SNUG_MOST_ROOM);

    *sched = (struct snug_sched){
        .cluster = cluster,
        .context = context,
        .decision.nodes = snug_bits_create(nodes),
        .runs = snug_allocate(nodes, sizeof(*sched->runs)),
        .room = snug_allocate(nodes, sizeof(*sched->room)),
        .free_cores = snug_allocate(nodes, sizeof(*sched->free_cores)),
        .free_gres = snug_allocate(nodes, sizeof(*sched->free_gres)),
        .tally = {snug_allocate(most_room + 1, sizeof(uint32_t)), (uint32_t)most_room, 0, 0, 0},
        .eligible = snug_bits_create(nodes),
        .open = snug_bits_create(nodes),
        .surveyed = snug_bits_create(nodes),
        .cores = snug_bits_create(cluster->most_cores),
        .chosen_cores = snug_bits_create(cluster->most_cores),
        .shortlist = snug_allocate(nodes, sizeof(*sched->shortlist)),
    };
    return sched;
}

void snug_sched_free(struct snug_sched *sched)
{
    snug_layout_release(&sched->decision.advised_layout);
    free(sched->decision.victims.items);
    free(sched->decision.nodes);
    free(sched->assumed.items);
    free(sched->runs);
    free(sched->room);
    free(sched->free_cores);
    free(sched->free_gres);
    free(sched->chosen_cores);
    free(sched->tally.nodes_with_room);
    free(sched->eligible);
    free(sched->open);
    free(sched->surveyed);
    free(sched->cores);
    free(sched->shortlist);
    free(sched);
}

static void begin_decision(struct snug_sched *sched)
{
    const struct snug_pending_job *const job = &sched->job;
    struct snug_decision *const decision = &sched->decision;
    const bool preempts = job->preemptor_qos && sched->cluster->snug_preempts &&
                          job->settings.mode == SNUG_MODE_ENFORCE;

    snug_layout_release(&decision->advised_layout);
    *decision = (struct snug_decision){.start = SNUG_NEVER,
                                       .victims.items = decision->victims.items,
                                       .nodes = decision->nodes,
                                       .retry_at = SNUG_NEVER};
    sched->left_alone = snug_left_alone_because(&job->shape);
    sched->may_preempt_on =
        preempts ? snug_cluster_nodes_of_preemptor(sched->cluster, job->preemptor_qos) : NULL;
    sched->own_max_nodes = job->shape.request.max_nodes;
    sched->protection = SNUG_PROTECT_ALL;
    sched->knows_eligible = false;
    sched->job.shape.demand.job_tasks = job->shape.request.tasks;
    assume_no_victims(sched);
    find_whether_cores_are_kept(sched);
    if (job->shape.request.style == SNUG_STYLE_AUTO)
        sched->job.shape.request.style = choose_style(sched);
}

/* By the model alone: the backend is not asked. */
static void advise(struct snug_sched *sched)
{
    struct snug_decision *const decision = &sched->decision;

    find_spread_limits(sched);
    decision->advised_wait = setting_in_the_way(sched);
    if (!decision->advised_wait.rule && is_planned(sched))
        snug_plan_start(sched, open_among(sched, sched->question.offered),
                        &decision->advised_layout);
    impose_spread_limits(sched, SNUG_NEVER);
}

const struct snug_decision *snug_advise_preemption(struct snug_sched *sched)
{
    const struct snug_pending_job job = sched->job;
    const struct snug_question question = sched->question;
    struct snug_decision *const decision = &sched->decision;

    begin_decision(sched);
    sched->spread = (struct snug_spread){0};
    sched->may_preempt_on = snug_cluster_nodes_of_preemptor(sched->cluster, job.preemptor_qos);
    /* Slurm offers no nodes that it keeps for other jobs, or that it sees no way to clear. */
    sched->question.offered = eligible_to_job(sched);
    sched->question.purpose = SNUG_TO_TEST_NOW;
    mark_yielding_jobs(sched);
    if (!snug_nodes_needed(sched, open_among(sched, sched->question.offered), SNUG_SURVEY_FREE) &&
        !choose_mildest_victims(sched))
        decision->advised_wait = preemption_in_the_way(sched);
    for (size_t i = 0; i < decision->victims.count; i++)
        assume_displaced(sched, decision->victims.items[i]);
    sched->job = job;
    sched->question = question;
    return decision;
}

/* From the mildest way to the harshest: idle cores, those of suspended jobs, then new victims. */
static bool starts_now(struct snug_sched *sched, bool some_may_yield)
{
    if (fits_now(sched))
        return true;
    /* The model may have thought that the job can comply, where cons_tres never lets it. */
    if (sched->keeps_cores_for_gpus && has_all_nodes_to_itself(sched)) {
        sched->keeps_cores_for_gpus = false;
        if (fits_now(sched))
            return true;
    }
    while (some_may_yield && sched->protection < SNUG_PROTECT_FROM_LOWER) {
        sched->protection++;
        if (fits_now(sched))
            return true;
    }

    /* Nobody is preempted for the sake of a layout, nor does a preemptor wait for one. */
    const struct snug_node_limit patience = replace_patience(sched, (struct snug_node_limit){0});

    sched->decision.is_held_by_patience =
        patience.nodes &&
        snug_survey(sched, open_among(sched, sched->question.offered), SNUG_SURVEY_FREE);
    if (!sched->decision.is_held_by_patience && displace(sched))
        return true;
    replace_patience(sched, patience);
    return false;
}

const struct snug_decision *snug_decide(struct snug_sched *sched)
{
    const struct snug_question *const question = &sched->question;
    struct snug_decision *const decision = &sched->decision;

    begin_decision(sched);

    const bool some_may_yield = mark_yielding_jobs(sched);

    if (sched->job.settings.mode == SNUG_MODE_ADVISE && question->purpose == SNUG_TO_START)
        advise(sched);
    /* Such a job has no cap of its own, but it must respect those of enforced jobs. */
    if (sched->job.settings.mode != SNUG_MODE_ENFORCE) {
        sched->job.settings.mode = SNUG_MODE_OFF;
        sched->left_alone = "snug is not enforced";
        sched->keeps_cores_for_gpus = false;
    }
    find_spread_limits(sched);
    decision->starts_now = question->earliest <= question->now && starts_now(sched, some_may_yield);
    decision->ran_short_of_nodes =
        question->purpose == SNUG_TO_START && (!decision->starts_now || decision->victims.count ||
                                               (is_planned(sched) && empty_nodes_are_short(sched)));
    if (decision->starts_now) {
        decision->start = question->now;
        return decision;
    }
    sched->protection = SNUG_PROTECT_FROM_LOWER;
    if (sched->spread.max_spread.nodes)
        retry_by(sched, sched->spread.max_spread.ends);
    if (patience_has_begun(sched))
        retry_by(sched, sched->spread.patience.ends);
    if (question->purpose != SNUG_TO_START)
        estimate_start(sched);
    return decision;
}
