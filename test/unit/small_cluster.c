/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "test/unit/small_cluster.h"

#include <stdio.h>

#include "common/minmax.h"
#include "common/place/plan.h"
#include "common/rules/cap.h"

enum { MOST_NODES = 200 };

struct snug_cluster *cluster;
struct snug_backend backend;
struct snug_query asked;
struct snug_decision decision;
snug_bits *offered;
uint32_t backend_tests;
bool refuses_plans;
time_t search_finds;
struct snug_offer last_offer;

static struct snug_conf *conf;
static struct snug_arena arena;

static bool outranks(void *owner, uint32_t preemptor, uint32_t victim)
{
    (void)owner;
    return preemptor / 100 > victim / 100;
}

static struct snug_layout fill_in_order(const struct snug_query *query, struct snug_what_if what_if,
                                        const snug_bits *nodes)
{
    const struct snug_survey survey = snug_survey(query, what_if, nodes);
    struct snug_layout layout = {
        .shares = snug_arena_allocate(&arena, cluster->node_count, sizeof(*layout.shares))};
    uint32_t rest = survey.suffices ? query->job.shape.request.tasks : 0;

    for (uint32_t node = 0; rest; node++) {
        const uint32_t tasks = snug_min(rest, snug_surveyed(&survey, node).room);

        layout.shares[layout.count] = (struct snug_share){.id = node, .tasks = tasks};
        layout.count += tasks > 0;
        rest -= tasks;
    }
    return layout;
}

/* Accepts any plan, and without one fills the nodes in order. */
static const struct snug_grant *confirm(const struct snug_query *query, struct snug_what_if what_if,
                                        const struct snug_offer *offer)
{
    struct snug_grant grant = {
        .query = query,
        .what_if = what_if,
        .offer = *offer,
        .start = search_finds && !offer->plan ? search_finds : what_if.at,
        .layout = offer->plan ? *offer->plan : fill_in_order(query, what_if, offer->nodes),
    };

    backend_tests++;
    last_offer = *offer;
    grant.nodes = snug_offer_of(query, &grant.layout).nodes;
    grant.node_count = grant.layout.count;
    if (!grant.node_count || (offer->plan ? refuses_plans : search_finds == SNUG_NEVER) ||
        (offer->node_count && grant.node_count != offer->node_count))
        return NULL;
    return snug_arena_copy(&arena, &grant, 1, sizeof(grant));
}

static void eligible_nodes(const struct snug_query *asking, snug_bits *nodes)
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
        snug_arena_clear(&arena);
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
    refuses_plans = false;
    search_finds = 0;
    cluster->outranks = outranks;
    asked = (struct snug_query){.cluster = cluster, .backend = &backend, .arena = &arena};
    backend = (struct snug_backend){.confirm = confirm, .eligible_nodes = eligible_nodes};
    offered = snug_bits_create(nodes);
    snug_bits_fill(offered, nodes, true);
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
        alloc->memory = alloc->budgeted_memory = 500 * (uint64_t)alloc->cores;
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

void deny_first_core(const struct snug_query *asking, uint32_t node, snug_bits *cores)
{
    (void)asking;
    snug_bits_put(cores, 0, node > 0 && snug_bits_has(cores, 0));
}

struct snug_pending_job *ask(uint32_t id, uint32_t tasks, enum snug_purpose purpose)
{
    const struct snug_settings settings = snug_conf_for_job(conf, "all", qos_of(id));

    backend_tests = 0;
    asked.job = (struct snug_pending_job){
        .patience_since = SNUG_NEVER,
        .has_idle_partition = !cluster->usage.busy_cores,
        .id = id,
        .preemptor = id >= 200 ? snug_cluster_nodes_of_preemptor(cluster, qos_of(id))
                               : (struct snug_preemptor_nodes){0},
        .settings = settings,
        .shape = {.demand.cpus_per_task = 1, .request = {.tasks = tasks, .style = settings.layout}},
        .asked_cap = SNUG_UNLIMITED,
        .eligible_since = NOW,
        .has_memory_scheduled = true,
    };
    asked.question = (struct snug_question){.purpose = purpose,
                                            .now = NOW,
                                            .latest = SNUG_NEVER,
                                            .offered = offered,
                                            .has_candidates = id >= 200};
    return &asked.job;
}

const struct snug_decision *decide(void)
{
    snug_arena_clear(&arena);
    decision = snug_decide(&asked);
    return &decision;
}

struct snug_wait explain(void)
{
    return snug_explain(&decision);
}

const char *answer(void)
{
    static char words[2 * MOST_NODES];
    struct snug_text text = snug_text_over(words, sizeof(words));

    if (decide()->grant) {
        const struct snug_layout *const layout = &decision.grant->layout;

        snug_text_add(&text, "%0*d", (int)cluster->node_count, 0);
        for (uint32_t i = 0; i < layout->count; i++)
            words[layout->shares[i].id] = (char)('0' + layout->shares[i].tasks);
    } else if (decision.start != SNUG_NEVER) {
        snug_text_add(&text, "at %lld on ", (long long)decision.start);
        for (uint32_t node = 0; node < cluster->node_count; node++)
            snug_text_add(&text, "%d", snug_bits_has(decision.nodes, node));
    } else {
        const char *const rule = explain().rule;

        snug_text_add(&text, "waits%s%s", rule ? " " : "", rule ? rule : "");
    }
    for (size_t i = 0; i < decision.victims.count; i++)
        snug_text_add(&text, " %s %u", decision.victims.items[i].is_removed ? "requeue" : "suspend",
                      decision.victims.items[i].job->id);
    return words;
}
