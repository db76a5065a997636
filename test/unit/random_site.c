/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "test/unit/random_site.h"

#include "common/array.h"
#include "common/minmax.h"
#include "common/text.h"
#include "test/unit/unit.h"

enum { MEMORY_OF_A_CORE = 1000 };

static const char *const qos_names[QOS_END] = {"", "low", "mid", "high"};
static const char *const partition_names[PARTITION_END] = {"", "all", "some"};

static uint32_t between(struct random_site *site, uint32_t least, uint32_t most)
{
    return random_between(&site->random, least, most);
}

static bool one_in(struct random_site *site, uint32_t times)
{
    return between(site, 1, times) == 1;
}

static void make_nodes(struct random_site *site)
{
    static const char *const names[MOST_SITE_NODES] = {"n0", "n1", "n2", "n3", "n4", "n5"};
    static const char *const gres[] = {"", "gpu:1", "gpu:2", "gpu:3"};
    const uint32_t count = between(site, 1, MOST_SITE_NODES);
    const bool are_alike = one_in(site, 2);
    const bool have_gpus = one_in(site, 3);
    const bool have_weights = one_in(site, 4);

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t cores =
            are_alike && i ? site->nodes[0].cpus : between(site, 2, MOST_SITE_CORES);

        site->on_node[i].gpus = have_gpus ? between(site, 0, 3) : 0;
        site->nodes[i] = (struct site_node){.name = (char *)names[i],
                                            .cpus = cores,
                                            .cores = cores,
                                            .sockets = 2 - cores % 2,
                                            .weight = have_weights ? between(site, 1, 2) : 1,
                                            .memory = (uint64_t)cores * MEMORY_OF_A_CORE,
                                            .gres = gres[site->on_node[i].gpus]};
        site->has_node[PARTITION_ALL][i] = true;
        site->has_node[PARTITION_SOME][i] = i == 0 || one_in(site, 2);
    }
    for (int i = PARTITION_ALL; i < PARTITION_END; i++)
        site->partitions[i - 1] = (struct site_partition){
            .name = partition_names[i], .oversubscribe = "", .has_node = site->has_node[i]};
    if (one_in(site, 8))
        site->partitions[PARTITION_SOME - 1].oversubscribe = "EXCLUSIVE";
    site->cluster = (struct slurm_conf){.nodes = site->nodes,
                                        .node_count = count,
                                        .partitions = site->partitions,
                                        .partition_count = PARTITION_END - 1};
}

/* Writes `start` and a random value to `text`, if the key `is_set`. */
#define SETTING(is_set, least, most, start, otherwise) \
    ((is_set) ? written(text, start, between(site, least, most)) : (otherwise))

static uint32_t written(struct snug_text *text, const char *start, uint32_t value)
{
    snug_text_add(text, " %s%u", start, value);
    return value;
}

static void write_node_lines(struct random_site *site, struct snug_text *text)
{
    static const char *const preemptors[] = {
        [QOS_MID] = "all", [QOS_HIGH] = "high", [QOS_END] = "none"};
    const bool has_caps = one_in(site, 5);
    const bool keeps_cores = one_in(site, 2);
    const bool has_budgets = one_in(site, 2);
    const bool has_owners = one_in(site, 4);
    const bool lends = one_in(site, 3);

    for (uint32_t i = 0; i < site->cluster.node_count; i++) {
        struct node_rules *const rules = &site->on_node[i];
        const uint32_t memory = (uint32_t)site->nodes[i].memory;

        rules->least_preemptor = has_owners ? between(site, QOS_MID, QOS_END) : QOS_MID;
        rules->lends_memory = lends && !one_in(site, 4);
        snug_text_add(text, "\nNodeName=n%u PreemptorQOS=%s LendMemory=%d", i,
                      preemptors[rules->least_preemptor], rules->lends_memory);
        rules->cap = SETTING(has_caps && one_in(site, 2), 1, 4, "JobsPerNode=", SNUG_UNLIMITED);
        rules->cores_per_gpu = SETTING(keeps_cores && rules->gpus, 1, 3, "CoresPerGPU=", 0);
        rules->suspend_memory = SETTING(has_budgets, 0, 2 * memory, "SuspendMemory=", memory);
        rules->max_suspended =
            SETTING(has_budgets && one_in(site, 2), 0, 3, "MaxSuspended=", SNUG_UNLIMITED);
    }
}

static void write_spread(struct random_site *site, struct qos_rules *rules, struct snug_text *text)
{
    const uint32_t patience = between(site, 1, 4);

    rules->max_spread_percent = one_in(site, 3) ? 50 * between(site, 2, 4) : SNUG_UNLIMITED;
    if (rules->max_spread_percent != SNUG_UNLIMITED)
        snug_text_add(text, " MaxSpread=%u.%02u", rules->max_spread_percent / 100,
                      rules->max_spread_percent % 100);
    rules->spread_after = SETTING(!one_in(site, 3), 0, 200, "SpreadAfter=0:", SNUG_UNLIMITED);
    if (rules->spread_after == SNUG_UNLIMITED)
        snug_text_add(text, " SpreadAfter=unlimited");
    rules->patience_seconds =
        SETTING(patience == 1, 1, one_in(site, 4) ? 150 : 20, "Patience=0:", 0);
    rules->patience_percent = SETTING(patience == 2, 1, 50, "Patience=", 0);
    snug_text_add(text, "%s", rules->patience_percent ? "%" : "");
}

static void write_qos_line(struct random_site *site, int qos, struct snug_text *text)
{
    struct qos_rules *const rules = &site->of_qos[qos];

    rules->requeues = one_in(site, 4);
    snug_text_add(text, "\nQOS=%s Layout=%s WhenBlocked=%s", qos_names[qos],
                  snug_style_names[between(site, 0, SNUG_STYLE_AUTO)],
                  rules->requeues ? "requeue" : "wait");
    write_spread(site, rules, text);
    rules->min_run_time = SETTING(one_in(site, 4), 1, 40, "MinRunTime=0:", 0);
    rules->max_suspensions = SETTING(one_in(site, 4), 0, 3, "MaxSuspensions=", SNUG_UNLIMITED);
    rules->max_suspend_time = SETTING(one_in(site, 2), 0, 60, "MaxSuspendTime=0:", SNUG_UNLIMITED);
    rules->collateral_cores = SETTING(one_in(site, 3), 0, 6, "MaxCollateral=", SNUG_UNLIMITED);
    if (rules->collateral_cores != SNUG_UNLIMITED) {
        rules->collateral_percent = 25 * between(site, 0, 4);
        snug_text_add(text, "+%u%%", rules->collateral_percent);
    } else {
        snug_text_add(text, " MaxCollateral=unlimited");
    }
}

static void write_snug_conf(struct random_site *site)
{
    struct snug_text whole = snug_text_over(site->snug_conf, sizeof(site->snug_conf));
    struct snug_text *const text = &whole;

    site->fills_nodes = one_in(site, 2);
    snug_text_add(text, "FillNode=%d", site->fills_nodes);
    site->cluster_cap = SETTING(one_in(site, 4), 1, 4, "JobsPerNode=", SNUG_UNLIMITED);
    snug_text_add(text, "\nPartitionName=some Mode=enforce");
    site->partition_cap = SETTING(one_in(site, 4), 1, 4, "JobsPerNode=", SNUG_UNLIMITED);
    write_node_lines(site, text);
    for (int qos = QOS_LOW; qos < QOS_END; qos++)
        write_qos_line(site, qos, text);
    ck_assert(!whole.truncated);
}

static void make_request(struct random_site *site, uint32_t most_cpus, struct snug_trace_job *job)
{
    const uint32_t cpus_per_task = most_cpus > 2 && one_in(site, 4) ? between(site, 2, 3) : 1;

    job->tasks = between(site, 1, snug_max(most_cpus / cpus_per_task, 1));
    job->cpus = job->tasks * cpus_per_task;
    job->gpus = one_in(site, 5) ? between(site, 1, 4) : 0;
    job->memory_per_cpu = one_in(site, 3) ? 0 : MEMORY_OF_A_CORE / 4 * between(site, 1, 5);
    job->partition = one_in(site, 5) ? PARTITION_SOME : PARTITION_ALL;
}

static void make_jobs(struct random_site *site, enum stream stream, bool has_several_qos)
{
    uint32_t cores = 0;
    int64_t now = 1000;

    for (size_t i = 0; i < site->cluster.node_count; i++)
        cores += site->nodes[i].cpus;
    for (size_t i = 0; i < SITE_JOBS; i++) {
        struct snug_trace_job *const job = &site->jobs[i];
        const bool stands_out = one_in(site, stream == MIXED_JOBS ? 4 : 12);
        const uint32_t qos = between(site, QOS_LOW, QOS_HIGH);

        make_request(site, stands_out ? cores : stream == SMALL_JOBS ? 2 : 6, job);
        job->qos = !has_several_qos        ? QOS_LOW
                   : stream != URGENT_JOBS ? qos
                   : stands_out || i < 4   ? snug_min(qos, QOS_MID)
                                           : QOS_HIGH;
        job->limit = between(site, 1, job->qos == QOS_HIGH ? LONGEST_LIMIT / 3 : LONGEST_LIMIT);
        job->run = one_in(site, 2) ? job->limit : between(site, 1, job->limit);
        job->submit = now;
        job->line = i + 1;
        /* About as much work arrives as the cluster can do. */
        now += between(site, 0, 2 * job->run * job->cpus / snug_max(cores, 1) + 1);
    }
}

struct random_site *random_site_create(uint32_t seed)
{
    struct random_site *const site = snug_allocate(1, sizeof(*site));
    const enum stream stream = seed % STREAMS;
    struct snug_error error = {""};

    site->random = seed;
    make_nodes(site);
    write_snug_conf(site);

    const bool preempts = stream == URGENT_JOBS || one_in(site, stream == MIXED_JOBS ? 1 : 4);

    make_jobs(site, stream, preempts);
    site->trace = (struct snug_trace){.jobs = site->jobs,
                                      .job_count = SITE_JOBS,
                                      .qos.count = QOS_END,
                                      .partitions.count = PARTITION_END};
    memcpy(site->trace.qos.names, qos_names, sizeof(qos_names));
    memcpy(site->trace.partitions.names, partition_names, sizeof(partition_names));
    site->scenario = (struct scenario){
        .cluster = &site->cluster,
        .conf = snug_conf_parse(site->snug_conf, strlen(site->snug_conf), "snug.conf", &error),
        .trace = &site->trace,
        .assumes_mpi = true,
        .qos = {[QOS_LOW] = {.priority = QOS_LOW},
                [QOS_MID] = {.priority = QOS_MID, .preempts = preempts ? "low" : NULL},
                [QOS_HIGH] = {.priority = QOS_HIGH, .preempts = preempts ? "low,mid" : NULL}},
    };
    site->scenario.schedules_memory = one_in(site, 2);
    site->scenario.reservations = between(site, 1, 3);
    ck_assert_msg(site->scenario.conf && scenario_prepare(&site->scenario, &error), "%s",
                  error.text);
    return site;
}

void random_site_free(struct random_site *site)
{
    scenario_release(&site->scenario);
    snug_conf_free((struct snug_conf *)site->scenario.conf);
    free(site);
}

uint32_t cap_in(const struct random_site *site, uint32_t partition, uint32_t node)
{
    const uint32_t scoped =
        snug_min(site->on_node[node].cap,
                 partition == PARTITION_SOME ? site->partition_cap : SNUG_UNLIMITED);

    return scoped == SNUG_UNLIMITED ? site->cluster_cap : scoped;
}
