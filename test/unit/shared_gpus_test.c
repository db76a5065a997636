/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The GPU for a job's shards, on a small node that has two GPUs on each of two sockets. */
#include "common/place/shared_gpus.h"
#include "common/place/supply.h"
#include "test/unit/small_cluster.h"

enum { GPUS = 4, SHARES = 8 };

static uint64_t free_shares[GPUS];

static uint32_t list_sharable_gpus(const struct snug_query *asking, uint32_t node,
                                   struct snug_sharable_gpu gpus[SNUG_MOST_GPUS])
{
    (void)asking;
    (void)node;
    for (uint32_t gpu = 0; gpu < GPUS; gpu++)
        gpus[gpu] = (struct snug_sharable_gpu){.first_core = gpu / 2 * 2,
                                               .end_core = gpu / 2 * 2 + 2,
                                               .free_shares = free_shares[gpu]};
    return GPUS;
}

static uint64_t node_gres(const struct snug_query *asking, uint32_t kind, uint32_t node,
                          bool only_free)
{
    uint64_t shares = 0;

    (void)asking;
    (void)kind;
    (void)node;
    for (uint32_t gpu = 0; gpu < GPUS; gpu++)
        shares += only_free ? free_shares[gpu] : SHARES;
    return shares;
}

static uint64_t gpus_of_kind(const struct snug_query *asking, uint32_t kind, uint32_t node)
{
    (void)asking;
    (void)kind;
    (void)node;
    return 0;
}

/* One job on `cores` has a digit's shares of each GPU, or for a `w` the whole GPU. */
static void given_use(const char *snug_conf, const char *cores, const char *gpus)
{
    given(snug_conf, 1);

    struct snug_node_facts facts = cluster->nodes[0].facts;
    struct snug_job *const job = job_on(101, cores, 2000);

    facts.idle.gpus = GPUS;
    snug_cluster_update_node(cluster, 0, &facts);
    for (uint32_t gpu = 0; gpu < GPUS; gpu++) {
        const bool is_whole = gpus[gpu] == 'w';

        free_shares[gpu] = is_whole ? 0 : SHARES - (uint64_t)(gpus[gpu] - '0');
        job->allocs->gpus += is_whole;
        job->allocs->gpu_map |= (uint64_t)is_whole << gpu;
        job->allocs->shared_gpus |= (uint64_t)(!is_whole && gpus[gpu] != '0') << gpu;
    }
    snug_cluster_add_job(cluster, job, NULL);
    backend.list_sharable_gpus = list_sharable_gpus;
    backend.node_gres = node_gres;
    backend.gpus_of_kind = gpus_of_kind;
}

static const struct snug_query *query_for(uint32_t tasks, uint32_t shares)
{
    struct snug_pending_job *const job = ask(102, tasks, SNUG_TO_START);

    job->wants_gpus = job->shape.demand.gres_is_share = true;
    job->shape.chose[SNUG_CHOSE_SHARED_GPUS] = true;
    job->gres_kinds = 1;
    job->shape.demand.gres_per_node = shares;
    return decide()->query;
}

static const struct example {
    const char *snug_conf;
    const char *cores;
    const char *gpus;
    uint32_t tasks;
    uint32_t shares;
    uint32_t chosen;
} examples[] = {
    /* A shared one before a whole one, and the fullest that has room. */
    {"", "1", "0003", 1, 2, 3},
    {"", "1", "3570", 1, 1, 2},
    {"", "1", "3570", 1, 2, 1},
    {"", "1", "3570", 1, 5, 0},
    {"", "1", "3570", 1, 6, 3},
    /* Free cores beside it count for more than its shares, but break no whole GPU. */
    {"", "1", "7010", 2, 1, 2},
    {"", "3", "7000", 1, 1, 0},
    /* A whole one from the socket with the fewest, if that has the cores. */
    {"", "1", "00w0", 1, 1, 3},
    {"", "4", "00w0", 2, 1, 0},
    /* The free cores are kept for whole GPUs, so it must take one of those. */
    {"CoresPerGPU=1", "1", "0003", 1, 1, 2},
    {"CoresPerGPU=1", "1", "w003", 1, 1, 3},
    /* The shares of several GPUs do not add up. */
    {"", "1", "55w5", 1, 4, SNUG_NO_GPU},
};

START_TEST(a_share_goes_where_it_leaves_the_most_gpus_whole)
{
    const struct example *const example = &examples[_i];

    given_use(example->snug_conf, example->cores, example->gpus);

    const struct snug_query *const query = query_for(example->tasks, example->shares);
    const struct snug_share share = {.tasks = example->tasks};

    ck_assert_uint_eq(snug_gpu_for_share(query, snug_as_things_are(query), &share),
                      example->chosen);
    ck_assert_uint_eq(last_offer.only_gpu ? *last_offer.only_gpu : SNUG_NO_GPU, example->chosen);
}
END_TEST

static uint32_t room_for(uint32_t shares, enum snug_share_on where)
{
    const struct snug_query *const query = query_for(1, shares);
    struct snug_what_if what_if = snug_as_things_are(query);
    const struct snug_supply supply = snug_free_supply(query, what_if, 0);

    what_if.preference.share = where;
    return snug_room_with_share(query, what_if, 0, &supply);
}

START_TEST(a_node_has_room_only_if_one_gpu_holds_the_shares)
{
    given_use("", "1", "55w0");
    ck_assert_uint_eq(room_for(3, SNUG_SHARE_ON_SHARED_GPU), 3);
    ck_assert_uint_eq(room_for(4, SNUG_SHARE_ON_SHARED_GPU), 0);
    ck_assert_uint_eq(room_for(4, SNUG_SHARE_ON_ONE_GPU), 3);
    given_use("", "1", "55w5");
    ck_assert_uint_eq(room_for(3, SNUG_SHARE_ON_ONE_GPU), 3);
    ck_assert_uint_eq(room_for(4, SNUG_SHARE_ON_ONE_GPU), 0);
}
END_TEST

START_TEST(only_the_first_job_on_a_gpu_gets_the_cores_kept_for_it)
{
    given_use("CoresPerGPU=1", "1", "w003");
    ck_assert_uint_eq(room_for(1, SNUG_SHARE_ON_SHARED_GPU), 1);
    ck_assert_uint_eq(room_for(1, SNUG_SHARE_ON_ONE_GPU), 2);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_share_goes_where_it_leaves_the_most_gpus_whole, 0,
                        COUNT_OF(examples));
    tcase_add_test(tests, a_node_has_room_only_if_one_gpu_holds_the_shares);
    tcase_add_test(tests, only_the_first_job_on_a_gpu_gets_the_cores_kept_for_it);
}
