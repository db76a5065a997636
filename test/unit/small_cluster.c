/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "test/unit/small_cluster.h"

#include <stdio.h>

#include "common/minmax.h"
#include "common/sched/cap.h"

enum { MOST_NODES = 200 };

struct snug_cluster *cluster;
struct snug_sched *sched;
snug_bits *offered;
uint32_t backend_tests;
bool other_jobs_wait;
bool refuses_plans;
time_t search_finds;
struct snug_test last_test;

static struct snug_conf *conf;
static char tasks_by_node[MOST_NODES + 1];

static bool outranks(void *owner, uint32_t preemptor, uint32_t victim)
{
    (void)owner;
    return preemptor / 100 > victim / 100;
}

/* Accepts any plan, and without one fills the nodes in order. */
static time_t test(struct snug_sched *asking, const struct snug_test *asked, snug_bits *chosen)
{
    uint32_t rest = asking->job.shape.request.tasks;

    backend_tests++;
    last_test = *asked;
    if (asked->plan ? refuses_plans : !snug_survey(asking, asked->nodes, SNUG_SURVEY_FREE))
        return SNUG_NEVER;
    memset(tasks_by_node, '0', cluster->node_count);
    for (uint32_t i = 0; asked->plan && i < asked->plan->count; i++)
        tasks_by_node[asked->plan->shares[i].id] = (char)('0' + asked->plan->shares[i].tasks);
    for (uint32_t node = 0; node < cluster->node_count; node++) {
        const uint32_t tasks = asked->plan ? 0 : snug_min(rest, asking->room[node]);

        tasks_by_node[node] = (char)(tasks_by_node[node] + tasks);
        rest -= tasks;
        if (asked->is_for_later)
            snug_bits_put(chosen, node, tasks_by_node[node] != '0');
    }
    return search_finds && !asked->plan ? search_finds : asked->at;
}

static bool others_wait(const struct snug_sched *asking)
{
    (void)asking;
    return other_jobs_wait;
}

static void eligible_nodes(const struct snug_sched *asking, snug_bits *nodes)
{
    snug_bits_fill(nodes, asking->cluster->node_count, true);
}

void given(const char *snug_conf, uint32_t nodes)
{
    given_threads(snug_conf, nodes, 1);
}

void given_threads(const char *snug_conf, uint32_t nodes, uint32_t threads)
{
    const struct snug_node_facts facts = {
        .idle = {.cores = CORES,
                 .all_cores = CORES,
                 .threads = threads,
                 .memory = 4000,
                 .all_memory = 4000},
        .core_count = CORES,
        .cores_per_socket = 2,
    };
    struct snug_error error;

    if (cluster) {
        snug_sched_free(sched);
        snug_cluster_free(cluster);
        snug_conf_free(conf);
        free(offered);
    }
    conf = snug_conf_parse(snug_conf, strlen(snug_conf), "snug.conf", &error);
    ck_assert_msg(conf, "%s", error.text);
    cluster = snug_cluster_create(conf, nodes);
    snug_bits_fill(snug_cluster_add_partition(cluster, "all"), nodes, true);
    snug_bits_put(snug_cluster_add_partition(cluster, "first"), 0, true);
    for (uint32_t node = 0; node < nodes; node++) {
        char name[16];

        snprintf(name, sizeof(name), "n%u", node);
        snug_cluster_add_node(cluster, node, name, 4000, &facts);
    }
    cluster->snug_preempts = true;
    other_jobs_wait = refuses_plans = false;
    search_finds = 0;
    cluster->outranks = outranks;
    sched = snug_sched_create(cluster, NULL);
    sched->backend = (struct snug_backend){
        .test = test, .eligible_nodes = eligible_nodes, .others_wait = others_wait};
    offered = snug_bits_create(nodes);
    snug_bits_fill(offered, nodes, true);
    memset(tasks_by_node, 0, sizeof(tasks_by_node));
}

static const char *qos_of(uint32_t id)
{
    static const char *const names[] = {"none", "low", "mid", "high"};

    return names[id / 100];
}

struct snug_job *job_on(uint32_t id, const char *cores, time_t end)
{
    struct snug_job *const job = snug_job_create(id, (uint32_t)strlen(cores), CORES);

    job->facts = (struct snug_job_facts){.settings = snug_conf_for_job(conf, "all", qos_of(id)),
                                         .qos_priority = id / 100,
                                         .start = NOW - 100,
                                         .since = NOW - 100,
                                         .end = end,
                                         .allows_requeue = true,
                                         .can_be_suspended = true};
    job->is_enforced = job->facts.settings.mode == SNUG_MODE_ENFORCE;
    job->alloc_count = 0;
    for (uint32_t node = 0; cores[node]; node++) {
        struct snug_alloc *const alloc = &job->allocs[job->alloc_count];

        alloc->core_map[0] = strtoul((char[]){cores[node], 0}, NULL, 16);
        alloc->node = node;
        alloc->cores = snug_bits_count(alloc->core_map, CORES);
        alloc->memory = alloc->memory_held = 500 * (uint64_t)alloc->cores;
        alloc->cap = snug_cap_for(&job->facts.settings, &cluster->settings[node], SNUG_UNLIMITED);
        job->alloc_count += alloc->cores > 0;
    }
    return job;
}

static struct snug_job *add(struct snug_job *job, enum snug_job_state state)
{
    job->state = state;
    snug_cluster_add_job(cluster, job, NULL);
    return job;
}

struct snug_job *running(uint32_t id, const char *cores, time_t end)
{
    return add(job_on(id, cores, end), SNUG_JOB_RUNNING);
}

struct snug_job *suspended(uint32_t id, const char *cores, time_t end, uint32_t preemptor)
{
    struct snug_job *const job = job_on(id, cores, end);

    job->preemptor = preemptor;
    return add(job, SNUG_JOB_SUSPENDED);
}

struct snug_job *completing(uint32_t id, const char *cores, time_t overdue_at)
{
    return add(job_on(id, cores, overdue_at), SNUG_JOB_COMPLETING);
}

struct snug_pending_job *ask(uint32_t id, uint32_t tasks, enum snug_purpose purpose)
{
    const struct snug_settings settings = snug_conf_for_job(conf, "all", qos_of(id));

    backend_tests = 0;
    sched->job = (struct snug_pending_job){
        .held_since = SNUG_NEVER,
        .nodes_ran_short_at = SNUG_NEVER,
        .id = id,
        .preemptor_qos = id >= 200 ? qos_of(id) : NULL,
        .settings = settings,
        .shape = {.demand.cpus_per_task = 1, .request = {.tasks = tasks, .style = settings.layout}},
        .asked_cap = SNUG_UNLIMITED,
        .eligible_since = NOW,
        .has_memory_scheduled = true,
    };
    sched->question = (struct snug_question){.purpose = purpose,
                                             .now = NOW,
                                             .latest = SNUG_NEVER,
                                             .offered = offered,
                                             .has_candidates = id >= 200};
    return &sched->job;
}

const char *answer(void)
{
    static char words[2 * MOST_NODES];
    struct snug_text text = snug_text_over(words, sizeof(words));
    const struct snug_decision *const decision = snug_decide(sched);

    if (decision->starts_now) {
        snug_text_add(&text, "%s", tasks_by_node);
    } else if (decision->start != SNUG_NEVER) {
        snug_text_add(&text, "at %lld on ", (long long)decision->start);
        for (uint32_t node = 0; node < cluster->node_count; node++)
            snug_text_add(&text, "%d", snug_bits_has(decision->nodes, node));
    } else {
        const char *const rule = snug_explain(sched).rule;

        snug_text_add(&text, "waits%s%s", rule ? " " : "", rule ? rule : "");
    }
    for (size_t i = 0; i < decision->victims.count; i++)
        snug_text_add(&text, " %s %u",
                      decision->victims.items[i].is_removed ? "requeue" : "suspend",
                      decision->victims.items[i].job->id);
    return words;
}
