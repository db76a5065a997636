/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/fill.h"

#include "common/minmax.h"
#include "common/place/supply.h"
#include "common/rules/cap.h"
#include "plugins/controller/report.h"
#include "plugins/select/allocs.h"

/* One of the job's nodes. */
struct place {
    const node_record_t *node;
    snug_bits *spare; /* NULL where the node is not to be filled */
    uint32_t own_cores;
    uint32_t most_extra;
    uint32_t extra;
};

static void keep_within_socket_limit(const part_record_t *partition, const node_record_t *node,
                                     const snug_bits *own, snug_bits *spare)
{
    const uint32_t most_cpus = most_cpus_on_a_socket(partition);

    for (uint32_t first = 0; most_cpus && first < node->tot_cores; first += node->cores) {
        uint64_t left = snug_left(most_cpus / snug_max(node->tpc, 1),
                                  snug_bits_count_range(own, first, first + node->cores));

        for (uint32_t core = first; core < first + node->cores; core++) {
            snug_bits_put(spare, core, left && snug_bits_has(spare, core));
            left -= snug_bits_has(spare, core);
        }
    }
}

static struct place survey_place(const struct job_test *test, const node_record_t *node,
                                 uint32_t index)
{
    const struct snug_query *const query = test->decision.query;
    struct place place = {.node = node};

    if (!snug_fills_node(query, node->index))
        return place;

    const struct snug_supply supply = snug_free_supply(query, test->decision.what_if, node->index);
    const uint32_t count = test->query.cluster->nodes[node->index].facts.core_count;
    snug_bits *const own = snug_bits_in(query->arena, count);

    read_core_map(test->job->job_resrcs, index, count, own);
    place.spare = snug_bits_in(query->arena, count);
    snug_find_free_cores(query, test->decision.what_if, node->index, place.spare);
    snug_bits_and_not(place.spare, own, count);
    keep_within_socket_limit(test->job->part_ptr, node, own, place.spare);
    place.own_cores = snug_bits_count(own, count);
    place.most_extra = snug_bits_count(place.spare, count);
    if (supply.most_cpus)
        place.most_extra = (uint32_t)snug_min64(
            place.most_extra, snug_left(supply.most_cpus / supply.threads, place.own_cores));
    return place;
}

static uint32_t cpus_at(const job_resources_t *resources, const struct place *places,
                        uint32_t index)
{
    const struct place *const place = &places[index];

    if (!place->extra)
        return resources->cpus[index];
    return snug_min((place->own_cores + place->extra) * place->node->tpc, place->node->cpus_efctv);
}

/* Shares out `cores` further cores, one a node in turn. Returns the job's CPUs with them. */
static uint32_t share_out(const job_record_t *job, struct place *places, uint32_t cores)
{
    const job_resources_t *const resources = job->job_resrcs;
    uint32_t cpus = job->total_cpus;

    for (uint32_t i = 0; i < resources->nhosts; i++)
        places[i].extra = 0;
    while (cores > 0) {
        for (uint32_t i = 0; i < resources->nhosts && cores > 0; i++) {
            if (places[i].extra < places[i].most_extra) {
                places[i].extra++;
                cores--;
            }
        }
    }
    for (uint32_t i = 0; i < resources->nhosts; i++)
        cpus += cpus_at(resources, places, i) - resources->cpus[i];
    return cpus;
}

/* Slurm's own test of the association's and the QOS's limits, which counts billing too. */
static bool limits_allow(job_record_t *job, uint32_t cpus)
{
    if (!(accounting_enforce & ACCOUNTING_ENFORCE_LIMITS))
        return true;

    assoc_mgr_lock_t locks = {.assoc = READ_LOCK, .qos = READ_LOCK, .tres = READ_LOCK};
    uint64_t *wanted = xcalloc(slurmctld_tres_cnt, sizeof(*wanted));

    memcpy(wanted, job->tres_req_cnt, slurmctld_tres_cnt * sizeof(*wanted));
    wanted[TRES_ARRAY_CPU] = cpus;
    wanted[TRES_ARRAY_NODE] = job->job_resrcs->nhosts;
    wanted[TRES_ARRAY_MEM] = 0;
    for (uint32_t i = 0; i < job->job_resrcs->nhosts; i++)
        wanted[TRES_ARRAY_MEM] += job->job_resrcs->memory_allocated[i];
    assoc_mgr_lock(&locks);
    wanted[TRES_ARRAY_BILLING] = (uint64_t)assoc_mgr_tres_weighted(
        wanted, job->part_ptr->billing_weights, slurm_conf.priority_flags, true);

    const bool allowed = acct_policy_job_runnable_post_select(job, wanted, true);

    assoc_mgr_unlock(&locks);
    xfree(wanted);
    return allowed;
}

static uint32_t cores_within_limits(job_record_t *job, struct place *places, uint32_t most)
{
    uint32_t allowed = 0;

    for (uint32_t cores = most; allowed < most; cores = most - (most - allowed) / 2) {
        if (limits_allow(job, share_out(job, places, cores)))
            allowed = cores;
        else
            most = cores - 1;
    }
    return allowed;
}

static void give_cores(job_resources_t *resources, const struct place *places, uint32_t index)
{
    const struct place *const place = &places[index];
    uint32_t missing = place->extra;

    resources->cpus[index] = (uint16_t)cpus_at(resources, places, index);
    for (uint32_t core = 0; missing > 0; core++) {
        if (snug_bits_has(place->spare, core)) {
            set_job_resources_bit(resources, index, core / place->node->cores,
                                  core % place->node->cores);
            missing--;
        }
    }
}

/*
 * Where no task count was given, Slurm works one out from the CPU counts that it reports. For a
 * batch job we can pin it. srun and salloc do that sum themselves, so they get the old counts.
 */
static void keep_task_count(job_record_t *job)
{
    job_resources_t *const resources = job->job_resrcs;
    uint32_t tasks = 0;

    if (!job->batch_flag && !(job->bit_flags & JOB_NTASKS_SET))
        return;
    for (uint32_t i = 0; i < resources->nhosts; i++)
        tasks += resources->tasks_per_node ? resources->tasks_per_node[i] : 1;
    pin_task_count(job, tasks);
    build_job_resources_cpu_array(resources);
}

static void log_fill(const job_record_t *job, uint32_t before, bool is_limited)
{
    char words[SNUG_DECISION_SIZE];
    struct snug_text text = snug_text_over(words, sizeof(words));

    snug_say_action(&text, "fill", SNUG_MODE_ENFORCE);
    snug_text_add(&text, " cpus=%u asked=%u", job->total_cpus, before);
    snug_say_reason(&text, "a cap of 1 leaves the other cores to it%s",
                    is_limited ? ", as far as its limits allow" : "");
    log_decision(job, words);
}

void fill_nodes(const struct job_test *test)
{
    job_record_t *const job = test->job;
    job_resources_t *const resources = job->job_resrcs;
    const uint32_t before = job->total_cpus;
    const node_record_t *node;
    uint32_t spare = 0;
    uint32_t count = 0;

    if (!test->query.cluster->has_caps || test->query.job.shape.demand.whole_node ||
        !survives_filling(job))
        return;

    struct place *const places =
        snug_arena_allocate(test->query.arena, resources->nhosts, sizeof(*places));

    for (int i = 0; (node = next_node_in(resources->node_bitmap, &i)); i++, count++) {
        places[count] = survey_place(test, node, count);
        spare += places[count].most_extra;
    }
    if (spare) {
        const uint32_t cores = cores_within_limits(job, places, spare);

        job->cpu_cnt = job->total_cpus = share_out(job, places, cores);
        resources->ncpus += job->total_cpus - before;
        for (uint32_t i = 0; i < count; i++)
            give_cores(resources, places, i);
        if (cores)
            keep_task_count(job);
        log_fill(job, before, cores < spare);
    }
}
