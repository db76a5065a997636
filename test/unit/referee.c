/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "test/unit/referee.h"

#include <inttypes.h>

#include "common/minmax.h"
#include "common/note.h"
#include "test/unit/unit.h"

enum { LEAST_SUSPENSION = 3 };

struct occasions occasions;

/* Not ck_assert(), which writes to a file each time that it holds. */
#define promise(holds, job, words) ((holds) ? (void)0 : broken(referee, job, words))

static void broken(const struct referee *referee, const struct job *job, const char *words)
{
    ck_abort_msg("seed %u, time %" PRId64 ", line %zu: %s", referee->seed, referee->model->now,
                 job->is->record->line, words);
}

static struct sighting *seen(struct referee *referee, const struct job *job)
{
    return &referee->jobs[job - referee->model->jobs];
}

static uint32_t qos_of(const struct job *job)
{
    return job->is->record->qos;
}

static const struct qos_rules *rules_of(const struct referee *referee, const struct job *job)
{
    return &referee->site->of_qos[qos_of(job)];
}

static const struct job *end_of_jobs(const struct referee *referee)
{
    return referee->model->jobs + referee->model->scenario->job_count;
}

/* The index of its alloc there, or -1. */
static int place_on(const struct job *job, uint32_t node)
{
    for (uint32_t i = 0; job->allocated && i < job->allocated->alloc_count; i++) {
        if (job->allocated->allocs[i].node == node)
            return (int)i;
    }
    return -1;
}

static snug_bits cores_on(const struct referee *referee, const struct job *job, uint32_t node)
{
    const int place = place_on(job, node);
    const snug_bits *const map = place < 0 ? NULL : job->allocated->allocs[place].core_map;

    promise(place < 0 || map, job, "it has no map of its cores");
    return map ? *map : 0;
}

static uint32_t count_of(snug_bits bits)
{
    return (uint32_t)__builtin_popcountll(bits);
}

static int64_t end_by_limit(struct referee *referee, const struct job *job)
{
    return seen(referee, job)->since + job->is->record->limit - seen(referee, job)->time_run;
}

struct node_use {
    snug_bits cores; /* of running jobs, like the next three */
    uint32_t jobs;
    uint32_t cap;
    uint64_t memory;
    snug_bits gpus;
    uint32_t suspended;
    uint64_t suspended_memory;
    uint64_t held_memory;
};

/* Of the jobs whose time limits reach beyond `after`. Fails if a core or GPU is given twice. */
static struct node_use use_of(struct referee *referee, uint32_t node, int64_t after)
{
    const struct site_node *const hardware = &referee->site->nodes[node];
    struct node_use use = {.cap = SNUG_UNLIMITED};

    for (const struct job *job = referee->model->jobs; job < end_of_jobs(referee); job++) {
        const int place = place_on(job, node);

        if (place < 0 || end_by_limit(referee, job) <= after)
            continue;

        const snug_bits cores = cores_on(referee, job, node);
        const snug_bits gpus = job->allocated->allocs[place].gpu_map;
        const uint64_t memory =
            (uint64_t)job->is->record->memory_per_cpu * job->is->cpus_per_task * job->tasks[place];

        promise(!(use.gpus & gpus), job, "it shares a GPU");
        use.gpus |= gpus;
        if (seen(referee, job)->state == SUSPENDED) {
            use.suspended++;
            use.suspended_memory += memory;
            use.held_memory +=
                memory ? memory : hardware->memory * count_of(cores) / hardware->cpus;
            continue;
        }
        promise(!(use.cores & cores), job, "it shares a core");
        use.cores |= cores;
        use.jobs++;
        use.cap = snug_min(use.cap, cap_in(referee->site, job->is->record->partition, node));
        use.memory += memory;
    }
    return use;
}

static void check_nodes_of(struct referee *referee, const struct job *job)
{
    for (uint32_t i = 0; i < job->allocated->alloc_count; i++) {
        const uint32_t node = job->allocated->allocs[i].node;
        const struct node_rules *const rules = &referee->site->on_node[node];
        const struct site_node *const hardware = &referee->site->nodes[node];
        const struct node_use use = use_of(referee, node, 0);

        promise(!(use.cores >> hardware->cpus) && !(use.gpus >> rules->gpus), job,
                "a node gives what it does not have");
        promise(use.jobs <= use.cap, job, "JobsPerNode is passed");
        promise(use.suspended <= rules->max_suspended, job, "MaxSuspended is passed");
        promise(use.held_memory <= rules->suspend_memory, job, "SuspendMemory is passed");
        promise(!referee->model->scenario->schedules_memory ||
                    use.memory + (rules->lends_memory ? 0 : use.suspended_memory) <=
                        hardware->memory,
                job, "memory is given twice");
        occasions.capped_starts += use.jobs == use.cap;
    }
}

static void check_request_is_met(struct referee *referee, const struct job *job)
{
    uint32_t tasks = 0;

    for (uint32_t i = 0; i < job->allocated->alloc_count; i++) {
        const uint32_t node = job->allocated->allocs[i].node;

        promise(referee->site->has_node[job->is->record->partition][node] &&
                    place_on(job, node) == (int)i,
                job, "it has a node twice, or one outside its partition");
        promise(job->tasks[i] && count_of(cores_on(referee, job, node)) >=
                                     job->tasks[i] * job->is->cpus_per_task,
                job, "a node has none of its tasks, or too few cores for them");
        promise(count_of(job->allocated->allocs[i].gpu_map) >= job->is->gpus_per_node, job,
                "it lacks a GPU");
        tasks += job->tasks[i];
    }
    promise(tasks == job->is->tasks, job, "it has the wrong number of tasks");
    occasions.gpu_starts += job->is->gpus_per_node > 0;
}

static bool may_fill_a_node(const struct referee *referee, const struct job *job)
{
    bool fills = job->is->has_whole_nodes;

    for (uint32_t node = 0; node < referee->site->cluster.node_count; node++)
        fills |= referee->site->fills_nodes &&
                 cap_in(referee->site, job->is->record->partition, node) == 1;
    return fills;
}

/* By the time limits, on any number of nodes. For a job without GPUs, where none is suspended. */
static bool has_room_at(struct referee *referee, const struct job *job, int64_t time)
{
    const struct snug_trace_job *const record = job->is->record;
    uint64_t room = 0;

    for (uint32_t node = 0; node < referee->site->cluster.node_count; node++) {
        const struct node_rules *const rules = &referee->site->on_node[node];
        const struct site_node *const hardware = &referee->site->nodes[node];
        const struct node_use use = use_of(referee, node, time);
        const uint32_t kept = (rules->gpus - count_of(use.gpus)) * rules->cores_per_gpu;
        uint64_t cores = snug_left(hardware->cpus - count_of(use.cores), kept);

        if (referee->model->scenario->schedules_memory && record->memory_per_cpu)
            cores = snug_min64(cores, (hardware->memory - use.memory) / record->memory_per_cpu);
        if (referee->site->has_node[record->partition][node] &&
            use.jobs < snug_min(use.cap, cap_in(referee->site, record->partition, node)))
            room += cores / job->is->cpus_per_task;
    }
    return room >= job->is->tasks;
}

static void check_cores_per_gpu(struct referee *referee, const struct job *job)
{
    if (job->is->gpus_per_node || may_fill_a_node(referee, job) ||
        !has_room_at(referee, job, SNUG_NEVER))
        return;
    for (uint32_t i = 0; i < job->allocated->alloc_count; i++) {
        const uint32_t node = job->allocated->allocs[i].node;
        const struct node_rules *const rules = &referee->site->on_node[node];
        const struct node_use use = use_of(referee, node, 0);
        const uint32_t kept = (rules->gpus - count_of(use.gpus)) * rules->cores_per_gpu;

        promise(referee->site->nodes[node].cpus - count_of(use.cores) >= kept, job,
                "CoresPerGPU is passed");
        occasions.starts_beside_kept_cores += kept > 0;
    }
}

static int64_t patience_of(const struct referee *referee, const struct job *job)
{
    const struct qos_rules *const rules = rules_of(referee, job);

    return rules->patience_seconds + job->is->record->limit * rules->patience_percent / 100;
}

/* It comes before the fewest nodes, so Patience waits only for as few as it allows. */
static bool has_an_ordering(const struct snug_cluster *cluster)
{
    bool has = cluster->has_gpus;

    for (uint32_t node = 1; node < cluster->node_count; node++)
        has |=
            cluster->nodes[node].facts.weight != cluster->nodes[0].facts.weight ||
            strcmp(cluster->settings[node].preemptor_qos, cluster->settings[0].preemptor_qos) != 0;
    return has;
}

/* Where cores are kept for GPUs, the nodes that a job needs are the core's own count. */
static void check_spread(struct referee *referee, const struct job *job)
{
    const struct qos_rules *const rules = rules_of(referee, job);
    const int64_t waited = referee->model->now - job->is->record->submit;
    const uint32_t nodes = job->allocated->alloc_count;

    if (job->is->has_whole_nodes || job->is->kind->settings.layout == SNUG_STYLE_OFF ||
        referee->model->cluster->keeps_cores_for_gpus || nodes <= job->is->fewest)
        return;
    promise(waited >= rules->spread_after ||
                nodes <= ((uint64_t)job->is->fewest * rules->max_spread_percent + 99) / 100,
            job, "MaxSpread is passed");
    if (has_an_ordering(referee->model->cluster))
        return;
    promise(waited >= patience_of(referee, job) || job == referee->preemptor, job,
            "it has not waited out its Patience");
    occasions.starts_after_patience += patience_of(referee, job) > 0;
}

static void check_collateral(struct referee *referee, const struct job *job)
{
    const struct qos_rules *const rules = rules_of(referee, job);
    const uint64_t own = may_fill_a_node(referee, job)
                             ? (uint64_t)job->is->tasks * MOST_SITE_CORES
                             : (uint64_t)job->is->tasks * job->is->cpus_per_task;

    promise(seen(referee, job)->cores_stopped <=
                own + own * rules->collateral_percent / 100 + rules->collateral_cores,
            job, "MaxCollateral is passed");
    occasions.bounded_preemptions += rules->collateral_cores != SNUG_UNLIMITED;
}

static bool may_yield(struct referee *referee, const struct job *victim)
{
    const int64_t suspended_for = referee->model->now - seen(referee, victim)->since;

    return suspended_for == 0 || suspended_for < rules_of(referee, victim)->max_suspend_time;
}

/* A suspended job's cores go only to a job that may preempt it, and only for MaxSuspendTime. */
static void check_suspended_jobs(struct referee *referee, const struct job *job)
{
    for (const struct job *victim = referee->model->jobs; victim < end_of_jobs(referee); victim++) {
        for (uint32_t i = 0;
             seen(referee, victim)->state == SUSPENDED && i < job->allocated->alloc_count; i++) {
            const uint32_t node = job->allocated->allocs[i].node;

            if (!(cores_on(referee, job, node) & cores_on(referee, victim, node)))
                continue;
            promise(qos_of(job) > qos_of(victim) && may_yield(referee, victim) &&
                        qos_of(job) >= referee->site->on_node[node].least_preemptor,
                    job, "it takes cores that are kept for a suspended job");
            occasions.starts_on_kept_cores += referee->model->now > seen(referee, victim)->since;
        }
    }
}

static void change_state(struct referee *referee, const struct job *job, int state)
{
    struct sighting *const sighting = seen(referee, job);

    sighting->time_run += sighting->state == RUNNING ? referee->model->now - sighting->since : 0;
    sighting->state = state;
    sighting->since = referee->model->now;
}

/* A job that runs on a lower one's nodes may keep that suspended until its own time limit. */
static void excuse(struct referee *referee, const struct job *victim, const struct job *job)
{
    struct sighting *const sighting = seen(referee, victim);

    for (uint32_t i = 0; qos_of(job) > qos_of(victim) && i < job->allocated->alloc_count; i++) {
        if (place_on(victim, job->allocated->allocs[i].node) >= 0 &&
            end_by_limit(referee, job) > sighting->resumes_by)
            sighting->resumes_by = end_by_limit(referee, job);
    }
}

static void excuse_victims_of(struct referee *referee, const struct job *job, bool is_new)
{
    for (const struct job *victim = referee->model->jobs; victim < end_of_jobs(referee); victim++) {
        if (seen(referee, victim)->state == SUSPENDED && (!is_new || may_yield(referee, victim)))
            excuse(referee, victim, job);
    }
}

static void check_preemptor_is(const struct referee *referee, const struct job *job)
{
    promise(!referee->preemptor || referee->preemptor == job, referee->preemptor,
            "it has had victims, and does not start");
}

static void see_start(struct referee *referee, const struct job *job)
{
    promise(seen(referee, job)->state == PENDING, job, "it starts, but was not pending");
    change_state(referee, job, RUNNING);
    check_preemptor_is(referee, job);
    check_request_is_met(referee, job);
    check_nodes_of(referee, job);
    check_cores_per_gpu(referee, job);
    check_spread(referee, job);
    check_suspended_jobs(referee, job);
    excuse_victims_of(referee, job, true);
    referee->preemptor = NULL;
    if (referee->first && (job == referee->first || qos_of(job) > qos_of(referee->first)))
        referee->first = NULL;
    occasions.starts_past_the_first += referee->first != NULL;
}

static void see_displacement(struct referee *referee, const struct job *job,
                             const struct job *preemptor)
{
    const struct sighting *const sighting = seen(referee, job);
    bool is_in_reach = false;

    for (uint32_t i = 0; i < job->allocated->alloc_count; i++) {
        const uint32_t node = job->allocated->allocs[i].node;

        is_in_reach |= qos_of(preemptor) >= referee->site->on_node[node].least_preemptor;
        if (sighting->state == RUNNING)
            seen(referee, preemptor)->cores_stopped += count_of(cores_on(referee, job, node));
    }
    promise(qos_of(preemptor) > qos_of(job) && is_in_reach, job,
            "it is displaced by a job that has no right to");
    promise(sighting->state == SUSPENDED ||
                (referee->model->now >= sighting->since + rules_of(referee, job)->min_run_time &&
                 sighting->suspensions < rules_of(referee, job)->max_suspensions),
            job, "it is displaced despite MinRunTime or MaxSuspensions");
    check_collateral(referee, preemptor);
    check_preemptor_is(referee, preemptor);
    referee->preemptor = preemptor;
    referee->first = NULL;
}

static void see_suspension(struct referee *referee, const struct job *job)
{
    promise(seen(referee, job)->state == RUNNING, job, "it is suspended, but did not run");
    change_state(referee, job, SUSPENDED);
    seen(referee, job)->suspensions++;
    seen(referee, job)->resumes_by = referee->model->now + LEAST_SUSPENSION;
    /* Under a cap, the place that it leaves may go to another victim. */
    for (const struct job *other = referee->model->jobs; other < end_of_jobs(referee); other++) {
        if (seen(referee, other)->state == RUNNING && referee->model->cluster->has_caps)
            excuse(referee, job, other);
    }
}

static void see_resumption(struct referee *referee, const struct job *job)
{
    promise(seen(referee, job)->state == SUSPENDED, job, "it resumes, but was not suspended");
    change_state(referee, job, RUNNING);
    check_nodes_of(referee, job);
    excuse_victims_of(referee, job, false);
    occasions.resumptions++;
}

void see_submission(struct referee *referee, const struct job *job)
{
    *seen(referee, job) = (struct sighting){.state = PENDING};
}

void see_event(struct referee *referee, const char *line)
{
    const struct job *job = NULL;
    const struct job *preemptor = NULL;
    uint32_t numbers[2] = {0};

    snug_words_number(line, "line", &numbers[0]);
    snug_words_number(line, "for", &numbers[1]);
    for (const struct job *one = referee->model->jobs; one < end_of_jobs(referee); one++) {
        job = one->is->record->line == numbers[0] ? one : job;
        preemptor = one->is->record->line == numbers[1] ? one : preemptor;
    }
    if (!job) {
        ck_abort_msg("no job has the event %s", line);
        return;
    }
    if (preemptor)
        see_displacement(referee, job, preemptor);
    if (strstr(line, "action=start")) {
        see_start(referee, job);
    } else if (strstr(line, "action=suspend")) {
        see_suspension(referee, job);
    } else if (strstr(line, "action=resume")) {
        see_resumption(referee, job);
    } else if (preemptor) {
        promise(rules_of(referee, preemptor)->requeues, job, "it is requeued despite WhenBlocked");
        see_submission(referee, job);
        occasions.requeues++;
    } else {
        change_state(referee, job, ENDED);
        promise(seen(referee, job)->time_run == job->is->record->run, job,
                "it has not had its run time");
    }
}

static bool resumes_before(const struct job *first, const struct job *second)
{
    const time_t younger_by = first->allocated->facts.start - second->allocated->facts.start;

    if (qos_of(first) != qos_of(second))
        return qos_of(first) > qos_of(second);
    return younger_by ? younger_by > 0 : first > second;
}

/* A suspended job may also wait for another that resumes before it. */
static bool waits_its_turn(struct referee *referee, const struct job *job)
{
    for (const struct job *other = referee->model->jobs; other < end_of_jobs(referee); other++) {
        if (seen(referee, other)->state == SUSPENDED && resumes_before(other, job))
            return true;
    }
    return false;
}

/* When it has room and has waited out MaxSpread and Patience, or else when all jobs have ended. */
static int64_t latest_start(struct referee *referee, const struct job *job)
{
    const struct qos_rules *const rules = rules_of(referee, job);
    const int64_t spreads_from = rules->max_spread_percent == SNUG_UNLIMITED
                                     ? 0
                                     : job->is->record->submit + rules->spread_after;
    /* Under CoresPerGPU, a job that ends and frees a GPU can take room away. */
    const bool is_simple = !job->is->gpus_per_node && !job->is->has_whole_nodes &&
                           !referee->model->cluster->keeps_cores_for_gpus;
    int64_t drained_at = referee->model->now;
    int64_t start = referee->model->now;

    for (const struct job *other = referee->model->jobs; other < end_of_jobs(referee); other++) {
        if (seen(referee, other)->state == RUNNING && end_by_limit(referee, other) > drained_at)
            drained_at = end_by_limit(referee, other);
    }
    if (!is_simple)
        return drained_at;
    for (int64_t step = LONGEST_LIMIT; step > 0;) {
        if (has_room_at(referee, job, start + step - 1) || start + step > drained_at)
            step /= 2;
        else
            start += step;
    }
    start = (start > spreads_from ? start : spreads_from) + patience_of(referee, job);
    return start < drained_at ? start : drained_at;
}

/*
 * Whatever arrives behind the first job of the queue, it starts when the time limits said that it
 * would. Only preemption and jobs of a higher QOS excuse a delay.
 */
static void check_first_job(struct referee *referee, int64_t until)
{
    const struct job *first = NULL;
    bool has_victims = false;

    for (const struct job *job = referee->model->jobs; job < end_of_jobs(referee); job++) {
        const int state = seen(referee, job)->state;

        if (state == PENDING && (!first || qos_of(job) > qos_of(first)))
            first = job;
        has_victims |= state == SUSPENDED;
    }
    promise(!first || until != SNUG_NEVER, first, "it never starts");
    if (first && !has_victims && first != referee->first)
        referee->first_starts_by = latest_start(referee, first);
    referee->first = has_victims ? NULL : first;
    promise(!referee->first || until <= referee->first_starts_by, first, "it starves");
}

void see_rest(struct referee *referee, int64_t until)
{
    for (const struct job *job = referee->model->jobs; job < end_of_jobs(referee); job++) {
        const struct sighting *const sighting = seen(referee, job);

        promise(sighting->state != SUSPENDED || until <= sighting->resumes_by ||
                    (until != SNUG_NEVER && waits_its_turn(referee, job)),
                job, "it does not resume in time");
    }
    check_preemptor_is(referee, NULL);
    check_first_job(referee, until);
}
