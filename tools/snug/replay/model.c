/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/model.h"

#include <inttypes.h>

#include "common/minmax.h"
#include "common/sched/resume.h"
#include "tools/snug/command.h"

static bool outranks(void *owner, uint32_t preemptor, uint32_t victim)
{
    const struct model *const model = owner;

    return qos_preempts(model->scenario, job_with_id(model, preemptor)->is->kind->qos,
                        job_with_id(model, victim)->is->kind->qos);
}

/* Where slurm.conf gives no partitions, each of the trace's has all nodes. */
static void add_partitions(struct snug_cluster *cluster, const struct scenario *scenario)
{
    const struct slurm_conf *const site = scenario->cluster;
    const struct snug_trace_names *const in_trace = &scenario->trace->partitions;

    for (size_t i = 0; i < site->partition_count; i++)
        snug_bits_copy(snug_cluster_add_partition(cluster, site->partitions[i].name),
                       scenario->pools[i].nodes, cluster->node_count);
    for (size_t i = 0; !site->partition_count && i < in_trace->count; i++)
        snug_bits_fill(snug_cluster_add_partition(cluster, in_trace->names[i]), cluster->node_count,
                       true);
}

void model_open(struct model *model)
{
    const struct scenario *const scenario = model->scenario;
    struct snug_cluster *const cluster =
        snug_cluster_create(scenario->conf, (uint32_t)scenario->cluster->node_count);

    add_partitions(cluster, scenario);
    for (uint32_t i = 0; i < cluster->node_count; i++) {
        const struct site_node *const node = &scenario->cluster->nodes[i];
        const uint32_t cpus = snug_max(cpus_for_jobs(node), 1);
        const uint64_t memory = memory_for_jobs(node);
        /* A node with RealMemory=0 is taken for one whose memory is not known. */
        const bool has_memory = scenario->schedules_memory && memory;
        /* Of CPUs= alone Slurm makes as many sockets, which says nothing of the hardware. */
        const bool has_sockets =
            node->sockets && node->sockets != node->cores && cpus % node->sockets == 0;
        const struct snug_node_facts facts = {
            .idle = {.cores = cpus,
                     .all_cores = cpus,
                     .threads = 1,
                     .memory = has_memory ? memory : SNUG_MEMORY_NOT_SCHEDULED,
                     .all_memory = memory,
                     .gpus = node->is_out_of_service ? 0 : gpus_of(node)},
            .core_count = cpus,
            .cores_per_socket = has_sockets ? cpus / node->sockets : cpus,
            .weight = node->weight,
        };

        snug_cluster_add_node(cluster, i, node->name, node->memory, &facts);
    }
    cluster->has_caps &= model->policy == POLICY_SNUG;
    cluster->snug_preempts = model->policy == POLICY_SNUG && scenario->preempts;
    cluster->outranks = outranks;
    cluster->owner = model;
    model->cluster = cluster;
    model->jobs = snug_allocate(scenario->job_count, sizeof(*model->jobs));
    for (size_t i = 0; i < scenario->job_count; i++)
        model->jobs[i] = (struct job){.is = &scenario->jobs[i], .held_since = SNUG_NEVER};
    model->busy_gpus = snug_allocate(cluster->node_count, sizeof(*model->busy_gpus));
    model->now = scenario->jobs[0].record->submit;
    model->wake = SNUG_NEVER;
}

void model_close(struct model *model)
{
    snug_cluster_free(model->cluster);
    free(model->jobs);
    free(model->busy_gpus);
    free(model->running.items);
}

/* Mode=advise counts as enforce: a site that only advises replays to learn what that would do. */
struct snug_settings settings_in(const struct model *model, const struct job *job)
{
    struct snug_settings settings = job->is->kind->settings;

    settings.mode = model->policy == POLICY_SNUG && settings.mode != SNUG_MODE_OFF
                        ? SNUG_MODE_ENFORCE
                        : SNUG_MODE_OFF;
    return settings;
}

static void log_event(const struct model *model, const struct job *job, const char *action,
                      const struct job *preemptor)
{
    if (!model->log)
        return;
    fprintf(model->log, "policy=%s time=%" PRId64 " line=%zu action=%s", policy_keys[model->policy],
            model->now, job->is->record->line, action);
    if (preemptor)
        fprintf(model->log, " for=%zu", preemptor->is->record->line);
    for (uint32_t i = 0; strcmp(action, "start") == 0 && i < job->allocated->alloc_count; i++)
        fprintf(model->log, "%s%s:%u", i ? "," : " nodes=",
                shown(model->scenario->cluster->nodes[job->allocated->allocs[i].node].name).text,
                job->tasks[i]);
    fputc('\n', model->log);
}

static size_t place_among_running(const struct model *model, const struct job *job)
{
    size_t low = 0;

    for (size_t high = model->running.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const struct job *const other = model->running.items[middle];

        if (other->end != job->end ? other->end > job->end : other > job)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Figures from a model that does not add up would be worse than none. */
static void check_nodes(const struct model *model, const struct snug_job *job)
{
    for (uint32_t i = 0; i < job->alloc_count; i++) {
        const struct snug_cluster_node *const node = &model->cluster->nodes[job->allocs[i].node];

        if (node->busy_cores > node->facts.core_count || node->busy_gpus > node->facts.idle.gpus ||
            (!node->irregular_jobs && node->allocated_memory > node->facts.idle.memory))
            exit(command_failed("internal error: node %s is overcommitted",
                                model->scenario->cluster->nodes[job->allocs[i].node].name));
    }
}

static void let_run(struct model *model, struct job *job)
{
    const struct snug_trace_job *const record = job->is->record;

    job->end = job->allocated->facts.end - (record->limit - record->run);

    const size_t place = place_among_running(model, job);

    model->running.items =
        snug_insert_at(model->running.items, model->running.count++, sizeof(struct job *), place);
    model->running.items[place] = job;
    check_nodes(model, job->allocated);
}

static void stop(struct model *model, const struct job *job)
{
    snug_remove_at(model->running.items, model->running.count, sizeof(struct job *),
                   place_among_running(model, job));
    model->running.count--;
}

/* Each of the job's GPUs changes from free to busy, or back. */
static void toggle_gpus(struct model *model, const struct job *job)
{
    for (uint32_t i = 0; job->gpus && i < job->allocated->alloc_count; i++)
        model->busy_gpus[job->allocated->allocs[i].node] ^= job->gpus[i];
}

void start_job(struct model *model, struct job *job)
{
    job->held_since = SNUG_NEVER;
    job->held_until = 0;
    job->has_removed_victims = false;
    job->allocated->facts = (struct snug_job_facts){
        .settings = settings_in(model, job),
        .qos_priority = model->scenario->qos[job->is->kind->qos].priority,
        .start = model->now,
        .since = model->now,
        .end = model->now + job->is->record->limit,
        .allows_requeue = true,
        .can_be_suspended = true,
    };
    snug_cluster_add_job(model->cluster, job->allocated, NULL);
    toggle_gpus(model, job);
    let_run(model, job);
    log_event(model, job, "start", NULL);
}

void suspend_job(struct model *model, struct job *job, const struct job *preemptor)
{
    struct snug_job *const victim = job->allocated;
    struct snug_job_facts facts = victim->facts;

    stop(model, job);
    facts.since = model->now;
    snug_cluster_update_job(model->cluster, victim, SNUG_JOB_SUSPENDED, &facts);
    victim->preemptor = id_of(model, preemptor);
    victim->suspensions++;
    model->suspensions++;
    for (uint32_t i = 0; i < victim->alloc_count; i++) {
        const uint64_t held = snug_suspended_load(model->cluster, victim->allocs[i].node).memory;

        if (held > model->peak_suspended_memory)
            model->peak_suspended_memory = held;
    }
    log_event(model, job, "suspend", preemptor);
}

static void resume_job(void *owner, struct snug_job *victim)
{
    struct model *const model = owner;
    struct snug_job_facts facts = victim->facts;

    facts.end += model->now - facts.since;
    facts.since = model->now;
    snug_cluster_update_job(model->cluster, victim, SNUG_JOB_RUNNING, &facts);
    victim->preemptor = 0;
    let_run(model, job_with_id(model, victim->id));
    log_event(model, job_with_id(model, victim->id), "resume", NULL);
}

void resume_due_jobs(struct model *model)
{
    wake_at(model, snug_resume_due_jobs(model->cluster, model->now, resume_job));
}

void remove_job(struct model *model, struct job *job, const struct job *preemptor)
{
    log_event(model, job, preemptor ? "requeue" : "end", preemptor);
    model->requeues += preemptor != NULL;
    if (job->allocated->state == SNUG_JOB_RUNNING)
        stop(model, job);
    toggle_gpus(model, job);
    snug_cluster_remove_job(model->cluster, job->allocated);
    free(job->tasks);
    free(job->gpus);
    job->gpus = NULL;
    job->allocated = NULL;
    job->tasks = NULL;
}
