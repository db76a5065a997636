/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the rule that a waiting job is up against, by lifting one at a time in the model. */
#include "common/sched/rules.h"

#include "common/conf/keys.h"

static const struct snug_wait as_under_slurm = {.until = SNUG_NEVER};

static struct snug_wait wait_for(enum snug_wait_cause cause, enum snug_key key)
{
    return (struct snug_wait){.cause = cause, .rule = snug_key_name(key), .until = SNUG_NEVER};
}

static struct snug_wait spread_in_the_way(struct snug_sched *sched)
{
    const struct snug_spread *const spread = &sched->spread;

    if (!spread->max_spread.nodes && !spread->patience.nodes)
        return as_under_slurm;
    impose_spread_limits(sched, SNUG_NEVER);

    const uint32_t needed =
        snug_nodes_needed(sched, open_among(sched, sched->question.offered), SNUG_SURVEY_FREE);
    const bool is_max_spread = spread->max_spread.nodes && needed > spread->max_spread.nodes;
    const struct snug_node_limit limit = is_max_spread ? spread->max_spread : spread->patience;
    struct snug_wait wait =
        wait_for(SNUG_WAIT_SPREAD, is_max_spread ? SNUG_KEY_MAX_SPREAD : SNUG_KEY_PATIENCE);

    impose_spread_limits(sched, sched->question.now);
    wait.until = limit.ends;
    wait.needed = spread->fewest;
    wait.allowed = limit.nodes;
    return limit.nodes && needed > limit.nodes ? wait : as_under_slurm;
}

static struct snug_wait count_closed(const struct snug_sched *sched, const snug_bits *nodes)
{
    struct snug_wait wait = wait_for(SNUG_WAIT_CAP, SNUG_KEY_JOBS_PER_NODE);

    for (uint32_t node = 0; snug_bits_next(nodes, sched->cluster->node_count, &node); node++) {
        const struct occupancy occupancy = occupancy_of(sched, node);

        wait.needed = ++wait.nodes;
        if (occupancy.jobs >= occupancy.cap)
            wait.cap = wait.closed++ == 0 || wait.cap == occupancy.cap ? occupancy.cap : 0;
    }
    return wait.closed ? wait : as_under_slurm;
}

static struct snug_wait cap_in_the_way(struct snug_sched *sched)
{
    if (!sched->cluster->has_caps)
        return as_under_slurm;
    if (sched->job.required_nodes)
        return count_closed(sched, sched->job.required_nodes);

    const snug_bits *const nodes = eligible_to_job(sched);
    struct snug_wait wait = count_closed(sched, nodes);

    if (!wait.rule || snug_nodes_needed(sched, open_among(sched, nodes), SNUG_SURVEY_FREE))
        return as_under_slurm;
    wait.needed = snug_nodes_needed(sched, nodes, SNUG_SURVEY_IDLE);
    return wait.needed ? wait : as_under_slurm;
}

static struct snug_wait gpu_cores_in_the_way(struct snug_sched *sched)
{
    if (!sched->keeps_cores_for_gpus)
        return as_under_slurm;

    const snug_bits *const nodes = open_among(
        sched, names_all_its_nodes(sched) ? sched->job.required_nodes : eligible_to_job(sched));
    const bool fits = snug_survey(sched, nodes, SNUG_SURVEY_FREE);

    sched->keeps_cores_for_gpus = false;

    const bool would_fit = snug_survey(sched, nodes, SNUG_SURVEY_FREE);

    sched->keeps_cores_for_gpus = true;
    return would_fit && !fits ? wait_for(SNUG_WAIT_CORES_FOR_GPUS, SNUG_KEY_CORES_PER_GPU)
                              : as_under_slurm;
}

struct snug_wait setting_in_the_way(struct snug_sched *sched)
{
    struct snug_wait wait = spread_in_the_way(sched);

    wait = wait.rule ? wait : gpu_cores_in_the_way(sched);
    return wait.rule ? wait : cap_in_the_way(sched);
}

struct inquiry {
    struct snug_sched *sched;
    struct snug_victims candidates;
    struct snug_victims victims;
};

static enum snug_verdict choose(struct inquiry *inquiry)
{
    return choose_victims(inquiry->sched, eligible_to_job(inquiry->sched), &inquiry->candidates,
                          false, &inquiry->victims);
}

static struct snug_wait guard_in_the_way(struct inquiry *inquiry)
{
    const size_t unguarded = inquiry->candidates.count;
    struct snug_wait wait = as_under_slurm;

    add_guarded_candidates(inquiry->sched, eligible_to_job(inquiry->sched), &inquiry->candidates);
    if (inquiry->candidates.count == unguarded || choose(inquiry) != SNUG_VICTIMS_CHOSEN)
        return wait;
    for (size_t i = 0; i < inquiry->victims.count; i++) {
        const struct snug_victim *const victim = &inquiry->victims.items[i];

        if (victim->guard.rule && (!wait.rule || victim->guard.until > wait.until))
            wait = (struct snug_wait){.cause = SNUG_WAIT_GUARD,
                                      .rule = victim->guard.rule,
                                      .job = victim->job->id,
                                      .until = victim->guard.until};
    }
    return wait;
}

static bool fits_if_it_may_preempt_anywhere(struct inquiry *inquiry)
{
    struct snug_sched *const sched = inquiry->sched;
    const snug_bits *const allowed = sched->may_preempt_on;

    sched->may_preempt_on = eligible_to_job(sched);

    const bool fits = choose(inquiry) == SNUG_VICTIMS_CHOSEN;

    sched->may_preempt_on = allowed;
    return fits;
}

static struct snug_wait wait_for_limit(struct snug_sched *sched, enum snug_verdict verdict)
{
    struct snug_wait wait = wait_for(SNUG_WAIT_COLLATERAL, SNUG_KEY_MAX_COLLATERAL);

    if (verdict == SNUG_VICTIMS_OVER_MEMORY_BUDGET)
        return wait_for(SNUG_WAIT_SUSPEND_MEMORY, SNUG_KEY_SUSPEND_MEMORY);
    if (verdict == SNUG_VICTIMS_OVER_MAX_SUSPENDED)
        return wait_for(SNUG_WAIT_MAX_SUSPENDED, SNUG_KEY_MAX_SUSPENDED);
    wait.allowed = (uint32_t)snug_min64(most_cores_stopped(sched), UINT32_MAX);
    return wait;
}

/*
 * The search names the first limit that it met, which may be on a node that the job does not need.
 * The victims that it would have without the limits tell better.
 */
static struct snug_wait limit_in_the_way(struct inquiry *inquiry, enum snug_verdict verdict)
{
    struct snug_sched *const sched = inquiry->sched;
    struct snug_collateral *const bound = &sched->job.settings.max_collateral;
    const struct snug_collateral own = *bound;
    struct snug_wait waits[] = {wait_for_limit(sched, SNUG_VICTIMS_OVER_COLLATERAL),
                                wait_for_limit(sched, SNUG_VICTIMS_OVER_MEMORY_BUDGET),
                                wait_for_limit(sched, SNUG_VICTIMS_OVER_MAX_SUSPENDED)};

    bound->cores = SNUG_UNLIMITED;
    if (own.cores != SNUG_UNLIMITED && choose(inquiry) == SNUG_VICTIMS_CHOSEN) {
        find_blocker(sched, &inquiry->victims, &waits[0]);
    } else {
        /* A requeued job counts against no budget. */
        for (size_t i = 0; i < inquiry->candidates.count; i++)
            inquiry->candidates.items[i].is_removed = true;
        if (choose(inquiry) == SNUG_VICTIMS_CHOSEN) {
            find_blocker(sched, &inquiry->victims, &waits[1]);
            find_blocker(sched, &inquiry->victims, &waits[2]);
        }
    }
    *bound = own;
    for (size_t i = 0; i < sizeof(waits) / sizeof(waits[0]); i++) {
        if (waits[i].job)
            return waits[i];
    }
    return wait_for_limit(sched, verdict);
}

static struct snug_wait obstacle_to_suspension(struct inquiry *inquiry)
{
    const struct snug_pending_job *const job = &inquiry->sched->job;
    const enum snug_verdict verdict = choose(inquiry);

    /* Then it waits for something else, such as a job that is completing. */
    if (verdict == SNUG_VICTIMS_CHOSEN)
        return as_under_slurm;

    struct snug_wait wait = guard_in_the_way(inquiry);

    if (wait.rule)
        return wait;
    if (verdict == SNUG_VICTIMS_OVER_MEMORY_BUDGET || verdict == SNUG_VICTIMS_OVER_MAX_SUSPENDED ||
        verdict == SNUG_VICTIMS_OVER_COLLATERAL)
        return limit_in_the_way(inquiry, verdict);
    if (fits_if_it_may_preempt_anywhere(inquiry)) {
        wait = wait_for(SNUG_WAIT_PREEMPTOR_QOS, SNUG_KEY_PREEMPTOR_QOS);
        wait.qos = job->preemptor_qos;
        return wait;
    }
    for (size_t i = 0; i < inquiry->candidates.count; i++)
        inquiry->candidates.items[i].is_removed = true;
    if (choose(inquiry) != SNUG_VICTIMS_CHOSEN || !inquiry->victims.count)
        return as_under_slurm;
    wait = wait_for(job->settings.when_blocked == SNUG_BLOCKED_REQUEUE
                        ? SNUG_WAIT_VICTIM_REFUSES_REQUEUE
                        : SNUG_WAIT_VICTIM_KEEPS_RESOURCES,
                    SNUG_KEY_WHEN_BLOCKED);
    wait.job = inquiry->victims.items[0].job->id;
    return wait;
}

static bool has_room_under(struct snug_sched *sched, enum snug_protection protection)
{
    sched->protection = protection;
    return snug_nodes_needed(sched, open_among(sched, eligible_to_job(sched)), SNUG_SURVEY_FREE);
}

static struct snug_wait protection_in_the_way(struct snug_sched *sched)
{
    const struct snug_cluster *const cluster = sched->cluster;
    const struct snug_job *const kept_for = cluster->jobs[SNUG_JOB_SUSPENDED].count
                                                ? protected_job_on(sched, eligible_to_job(sched))
                                                : NULL;
    struct snug_wait wait = wait_for(SNUG_WAIT_CORES_KEPT, SNUG_KEY_MAX_SUSPEND_TIME);

    if (!kept_for)
        return as_under_slurm;

    const bool is_in_the_way = has_room_under(sched, SNUG_PROTECT_NONE);
    bool could_have_taken = sched->may_preempt_on && outranks(sched, kept_for);

    if (has_room_under(sched, SNUG_PROTECT_FROM_LOWER) || !is_in_the_way)
        return as_under_slurm;
    for (uint32_t i = 0; i < kept_for->alloc_count; i++)
        could_have_taken &= may_preempt_on(sched, kept_for->allocs[i].node);
    wait.job = kept_for->id;
    if (!could_have_taken)
        wait.rule = "Suspended";
    return wait;
}

struct snug_wait preemption_in_the_way(struct snug_sched *sched)
{
    struct inquiry inquiry = {.sched = sched, .candidates = list_candidates(sched, false)};
    const struct snug_wait wait = obstacle_to_suspension(&inquiry);

    free(inquiry.candidates.items);
    free(inquiry.victims.items);
    return wait;
}

struct snug_wait snug_explain(struct snug_sched *sched)
{
    if (sched->decision.is_held_by_patience)
        return spread_in_the_way(sched);

    struct snug_wait wait = sched->may_preempt_on ? preemption_in_the_way(sched) : as_under_slurm;

    wait = wait.rule ? wait : protection_in_the_way(sched);
    return wait.rule ? wait : setting_in_the_way(sched);
}
