/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Preemption in the model: the core chooses the victims, and this file carries that out. */
#include "common/array.h"
#include "common/minmax.h"
#include "common/victims/victims.h"
#include "tools/snug/command.h"
#include "tools/snug/replay/meter.h"

struct attempt {
    struct model *model;
    const struct claim *claim;
    enum job_state fate; /* of the victims: suspended, or away to be requeued */
    struct job **jobs;   /* as the candidates */
    struct snug_candidate *candidates;
    uint32_t count;
    struct snug_holding *holdings;
    struct snug_site *sites;
    struct offer offer;
};

bool lends_memory(const struct model *model, const struct stay *stay)
{
    return model->scenario->limits[stay->node].lends_memory;
}

bool may_displace(const struct model *model, const struct job *job, const struct stay *stay)
{
    const struct job_kind *const kind = job->is->kind;
    const struct job *const victim = stay->job;

    return qos_preempts(model->scenario, kind->qos, victim->is->kind->qos) &&
           model->scenario->qos[kind->qos].may_preempt_on[stay->node] &&
           kind->settings.mode != SNUG_MODE_OFF &&
           victim->is->kind->settings.mode != SNUG_MODE_OFF &&
           (victim->end != NEVER ||
            model->now <= snug_cores_kept_from(&victim->is->kind->settings, victim->since));
}

static uint64_t memory_held(const struct model *model, const struct stay *stay)
{
    const struct site_node *const node = &model->scenario->cluster->nodes[stay->node];
    const uint64_t asked = (uint64_t)stay->tasks * stay->job->is->record->memory_per_cpu;

    return asked ? asked : snug_memory_share(node->memory, stay->cores, node->cpus);
}

static uint64_t suspended_memory(const struct model *model, uint32_t node, uint32_t *jobs)
{
    uint64_t memory = 0;

    *jobs = 0;
    for (const struct stay *stay = model->residents[node]; stay; stay = stay->next) {
        if (stay->job->state == JOB_IS_SUSPENDED) {
            memory += memory_held(model, stay);
            ++*jobs;
        }
    }
    return memory;
}

static bool is_candidate(struct model *model, const struct job *job, const struct job *victim)
{
    uint32_t stay = 0;

    while (stay < victim->stay_count && may_displace(model, job, &victim->stays[stay]))
        stay++;
    if (victim->state != JOB_RUNS || stay < victim->stay_count)
        return false;

    const struct snug_guard guard =
        snug_guard(&victim->is->kind->settings, victim->since, victim->suspensions, model->now);

    if (guard.rule)
        wake_at(model, guard.until);
    return !guard.rule;
}

/* Returns the cores that they have. */
static uint64_t list_candidates(struct attempt *attempt)
{
    struct model *const model = attempt->model;
    uint64_t cores = 0;

    for (size_t i = 0; i < model->ends.count; i++) {
        struct job *const job = model->ends.entries[i].job;

        if (!is_candidate(model, attempt->claim->job, job))
            continue;
        attempt->jobs[attempt->count++] = job;
        for (uint32_t j = 0; j < job->stay_count; j++)
            cores += job->stays[j].cores;
    }
    return cores;
}

static void describe_candidates(struct attempt *attempt)
{
    const struct model *const model = attempt->model;
    struct snug_holding *holding = attempt->holdings;

    for (uint32_t i = 0; i < attempt->count; i++) {
        const struct job *const job = attempt->jobs[i];

        attempt->candidates[i] =
            (struct snug_candidate){.rank = rank_of(model, job),
                                    .is_suspended_in_place = attempt->fate == JOB_IS_SUSPENDED,
                                    .holdings = holding,
                                    .holding_count = job->stay_count};
        for (const struct stay *stay = job->stays; stay < job->stays + job->stay_count; stay++) {
            const bool frees_memory = attempt->fate == JOB_AWAY || lends_memory(model, stay);

            *holding++ = (struct snug_holding){
                .site = stay->node,
                .cap = cap_on(model, job, stay->node),
                .cores = stay->cores,
                .memory = memory_held(model, stay),
                .cores_freed = stay->cores,
                .memory_freed = frees_memory ? scheduled_memory(model, stay) : 0};
        }
    }
}

static struct snug_site describe_site(struct model *model, const struct claim *claim, uint32_t node)
{
    const struct job *const job = claim->job;
    const struct snug_node_limits *const limits = &model->scenario->limits[node];
    uint32_t suspended;
    const uint64_t held = suspended_memory(model, node, &suspended);
    struct snug_site site = {
        .supply = supply_on(model, job, node),
        .is_usable = is_open_to(model, claim, node),
        .cap = cap_on(model, job, node),
        .memory_budget = snug_left(limits->memory_budget, held),
        .suspensions_left = (uint32_t)snug_left(limits->max_suspended, suspended),
    };

    for (const struct stay *stay = model->residents[node]; stay; stay = stay->next) {
        if (!counts_against(model, job, stay))
            continue;
        site.jobs++;
        if (model->has_caps && !is_candidate(model, job, stay->job))
            site.cap = snug_min(site.cap, cap_on(model, stay->job, node));
    }
    return site;
}

static void set_states(const struct attempt *attempt, const bool *displaced, enum job_state state)
{
    for (uint32_t i = 0; i < attempt->count; i++) {
        if (displaced[i])
            set_state(attempt->model, attempt->jobs[i], state);
    }
}

static bool fits_without(void *context, const bool *displaced)
{
    struct attempt *const attempt = context;

    set_states(attempt, displaced, attempt->fate);
    survey(attempt->model, attempt->claim, &attempt->offer);
    set_states(attempt, displaced, JOB_RUNS);
    return offer_suffices(attempt->model, attempt->claim, &attempt->offer);
}

static bool choose(struct attempt *attempt, enum job_state fate, bool *chosen)
{
    const struct claim *const claim = attempt->claim;
    const struct snug_preemption preemption = {
        .demand = claim->demand,
        .request = {.tasks = claim->cpus, .max_nodes = claim->max_nodes},
        .sites = attempt->sites,
        .site_count = attempt->model->node_count,
        .candidates = attempt->candidates,
        .candidate_count = attempt->count,
        .confirm = fits_without,
        .context = attempt,
    };

    attempt->fate = fate;
    describe_candidates(attempt);

    const enum snug_verdict verdict = snug_choose_victims(&preemption, chosen);

    if (verdict == SNUG_VICTIMS_OUT_OF_MEMORY)
        exit(command_failed("out of memory"));
    return verdict == SNUG_VICTIMS_CHOSEN;
}

static bool choose_victims(struct attempt *attempt, bool *chosen)
{
    struct model *const model = attempt->model;
    size_t stays = 0;

    for (uint32_t i = 0; i < attempt->count; i++)
        stays += attempt->jobs[i]->stay_count;
    attempt->candidates = snug_allocate(attempt->count, sizeof(*attempt->candidates));
    attempt->holdings = snug_allocate(stays, sizeof(*attempt->holdings));
    attempt->sites = snug_allocate(model->node_count, sizeof(*attempt->sites));
    attempt->offer.nodes_with_room =
        snug_allocate(model->scenario->most_cores + 1, sizeof(uint32_t));
    for (uint32_t node = 0; node < model->node_count; node++)
        attempt->sites[node] = describe_site(model, attempt->claim, node);

    const bool are_chosen =
        choose(attempt, JOB_IS_SUSPENDED, chosen) ||
        (attempt->claim->job->is->kind->settings.when_blocked == SNUG_BLOCKED_REQUEUE &&
         choose(attempt, JOB_AWAY, chosen));

    free(attempt->candidates);
    free(attempt->holdings);
    free(attempt->sites);
    free(attempt->offer.nodes_with_room);
    return are_chosen;
}

/* Its time limit pauses, so the scheduler expects it to go on once the preemptor's runs out. */
static void suspend(struct model *model, struct job *job, int64_t expected_resumption)
{
    struct job **link = &model->suspended;
    uint32_t ignored;

    agenda_remove(&model->ends, job->end, job);
    agenda_remove(&model->expected_ends, job->expected_end, job);
    set_state(model, job, JOB_IS_SUSPENDED);
    job->run_left = (uint32_t)(job->end - model->now);
    job->end = NEVER;
    job->expected_end += expected_resumption - model->now;
    job->since = model->now;
    job->suspensions++;
    agenda_add(&model->expected_ends, job->expected_end, job);
    while (*link && rank_of(model, *link) >= rank_of(model, job))
        link = &(*link)->next;
    job->next = *link;
    *link = job;
    model->meter->suspensions++;
    for (uint32_t i = 0; i < job->stay_count; i++)
        meter_suspended_memory(model->meter, suspended_memory(model, job->stays[i].node, &ignored));
}

bool displace_for(struct model *model, const struct claim *claim)
{
    struct attempt attempt = {.model = model,
                              .claim = claim,
                              .jobs = snug_allocate(model->ends.count, sizeof(struct job *))};
    bool *const chosen = snug_allocate(model->ends.count, sizeof(*chosen));
    const uint64_t cores = list_candidates(&attempt);
    const bool displaces = cores > 0 && cores + model->all_free_cores >= claim->cpus &&
                           choose_victims(&attempt, chosen);

    for (uint32_t i = 0; displaces && i < attempt.count; i++) {
        if (chosen[i] && attempt.fate == JOB_IS_SUSPENDED) {
            suspend(model, attempt.jobs[i], model->now + claim->duration);
        } else if (chosen[i]) {
            remove_job(model, attempt.jobs[i]);
            enqueue(model, attempt.jobs[i]);
            model->meter->requeues++;
        }
    }
    free(attempt.jobs);
    free(chosen);
    return displaces;
}

/* A higher job that is suspended here too has the first claim on the cores and on a place. */
static bool can_resume_on(const struct model *model, const struct stay *own)
{
    uint32_t cap = cap_on(model, own->job, own->node);
    uint32_t jobs = 0;
    uint32_t cores = own->cores;

    for (const struct stay *stay = model->residents[own->node]; stay; stay = stay->next) {
        const bool runs = stay->job->state == JOB_RUNS;

        if (runs || rank_of(model, stay->job) > rank_of(model, own->job)) {
            cap = snug_min(cap, cap_on(model, stay->job, own->node));
            jobs++;
            cores += runs ? 0 : stay->cores;
        }
    }
    return jobs < cap && cores <= model->free_cores[own->node] &&
           (!lends_memory(model, own) ||
            scheduled_memory(model, own) <= model->free_memory[own->node]);
}

void resume_jobs(struct model *model)
{
    for (struct job **link = &model->suspended, *job; (job = *link);) {
        uint32_t ready = 0;

        while (ready < job->stay_count && can_resume_on(model, &job->stays[ready]))
            ready++;
        if (ready < job->stay_count) {
            link = &job->next;
            continue;
        }
        *link = job->next;
        agenda_remove(&model->expected_ends, job->expected_end, job);
        run_job(model, job);
    }
}
