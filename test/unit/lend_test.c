/* SPDX-License-Identifier: GPL-2.0-or-later */
/* LendGPUs, on small nodes that have four GPUs. */
#include "common/note.h"
#include "common/sched/resume.h"
#include "test/unit/small_cluster.h"

enum { GPUS = 4, ALL_GPUS = 0xf };

static uint64_t alloc_gres(const struct snug_query *asking, uint32_t kind,
                           const struct snug_alloc *alloc)
{
    (void)asking;
    (void)kind;
    return alloc->gpus;
}

static uint64_t node_gres(const struct snug_query *asking, uint32_t kind, uint32_t node,
                          bool only_free)
{
    uint64_t gpus = ALL_GPUS;

    (void)kind;
    for (const struct snug_alloc *alloc = asking->cluster->nodes[node].allocs; only_free && alloc;
         alloc = alloc->next)
        gpus &= ~alloc->gpu_map;
    return (uint64_t)__builtin_popcountll(gpus);
}

static uint64_t gpus_of_kind(const struct snug_query *asking, uint32_t kind, uint32_t node)
{
    return (UINT64_C(1) << node_gres(asking, kind, node, false)) - 1;
}

static void given_gpus(const char *snug_conf, uint32_t nodes)
{
    given(snug_conf, nodes);
    for (uint32_t node = 0; node < nodes; node++) {
        struct snug_node_facts facts = cluster->nodes[node].facts;

        facts.idle.gpus = GPUS;
        snug_cluster_update_node(cluster, node, &facts);
    }
    backend.node_gres = node_gres;
    backend.alloc_gres = alloc_gres;
    backend.gpus_of_kind = gpus_of_kind;
}

/* `gpus` is its map on each of its nodes. */
static struct snug_job *running_on(uint32_t id, const char *cores, uint64_t gpus)
{
    struct snug_job *const job = job_on(id, cores, 2000);

    for (uint32_t i = 0; i < job->alloc_count; i++) {
        job->allocs[i].gpu_map = gpus;
        job->allocs[i].gpus = (uint32_t)__builtin_popcountll(gpus);
    }
    snug_cluster_add_job(cluster, job, NULL);
    return job;
}

static void set_loan(struct snug_job *job, struct snug_loan loan)
{
    loan.since = loan.since ? loan.since : NOW;
    snug_cluster_update_loan(cluster, job, &loan);
}

static void empty_for(struct snug_job *job, uint32_t borrower)
{
    set_loan(job,
             (struct snug_loan){.stage = SNUG_LOAN_EMPTIED, .borrower = borrower, .copy = 100});
}

static struct snug_job *lend_to(struct snug_job *job, uint32_t borrower)
{
    set_loan(job, (struct snug_loan){.stage = SNUG_LOAN_LENT, .borrower = borrower, .copy = 100});
    snug_cluster_update_job(cluster, job, SNUG_JOB_SUSPENDED, &job->facts);
    job->preemptor = borrower;
    return job;
}

/* For one task. */
static struct snug_demand *ask_for_gpus(uint32_t id, uint32_t gpus)
{
    struct snug_pending_job *const job = ask(id, 1, SNUG_TO_START);

    job->wants_gpus = job->shape.demand.gres_is_gpu = true;
    job->gres_kinds = 1;
    job->shape.demand.gres_per_node = gpus;
    return &job->shape.demand;
}

/* The answer, followed by " ask 101" for each loan that is requested. */
static const char *outcome(uint32_t id, uint32_t gpus)
{
    static char words[200];
    struct snug_text text = snug_text_over(words, sizeof(words));

    ask_for_gpus(id, gpus);
    snug_text_add(&text, "%s", answer());
    for (size_t i = 0; i < decision.loans.count; i++)
        snug_text_add(&text, " ask %u", decision.loans.items[i].job->id);
    return words;
}

#define assert_outcome(id, gpus, expected) ck_assert_str_eq(outcome(id, gpus), expected)

/* Its GPU is the only one that job 302 could get. */
static struct snug_job *given_one_lender(const char *snug_conf)
{
    given_gpus(snug_conf, 1);
    running_on(301, "2", 0xe);
    return running_on(101, "1", 0x1);
}

START_TEST(the_preemptor_starts_only_while_the_gpu_is_known_to_be_empty)
{
    struct snug_job *const lender = given_one_lender("LendGPUs=yes");

    assert_outcome(302, 1, "waits LendGPUs ask 101");
    set_loan(lender, (struct snug_loan){.stage = SNUG_LOAN_ASKED, .borrower = 302, .room = 100});
    assert_outcome(302, 1, "waits LendGPUs");
    ck_assert_str_eq(explain().reason, "the state of job 101's GPU is being copied");
    empty_for(lender, 302);
    assert_outcome(302, 1, "1 suspend 101");
    ck_assert(decision.victims.items[0].lends_gpu);
    asked.question.now = NOW + SNUG_SECONDS_EMPTIED - 1;
    assert_answer("1 suspend 101");
    asked.question.now = NOW + SNUG_SECONDS_EMPTIED;
    assert_answer("waits LendGPUs");
    asked.question.now = NOW - 1;
    assert_answer("waits LendGPUs");
    set_loan(lender, (struct snug_loan){.stage = SNUG_LOAN_RECALLED, .copy = 100});
    assert_outcome(302, 1, "waits LendGPUs");
}
END_TEST

/* Of job 101 or 102, for a preemptor of 1000 MB. */
static const char *why_not(const struct snug_job *job)
{
    ask_for_gpus(302, 1)->memory_per_cpu = 1000;

    const char *const reason = snug_why_not_lender(decide()->query, job);

    for (size_t i = 0; reason && i < decision.loans.count; i++)
        ck_assert_ptr_ne(decision.loans.items[i].job, job);
    return reason ? reason : "it lends";
}

START_TEST(only_a_requeueable_job_of_one_node_and_one_gpu_lends)
{
    struct snug_job *job = given_one_lender("LendGPUs=yes");

    ck_assert_str_eq(why_not(job), "it lends");
    job->has_other_gres = true;
    ck_assert_str_eq(why_not(job), "it does not have just one whole GPU");
    job->has_other_gres = job->facts.allows_requeue = false;
    ck_assert_str_eq(why_not(job), "it does not allow requeueing");

    given_gpus("LendGPUs=yes", 1);
    ck_assert_str_eq(why_not(running_on(101, "1", 0x7)), "it does not have just one whole GPU");
    job = running_on(102, "2", 0x8);
    job->allocs->gpu_map = 0;
    ck_assert_str_eq(why_not(job), "it does not have just one whole GPU");

    given_gpus("LendGPUs=yes", 2);
    running_on(301, "22", 0xe);
    ck_assert_str_eq(why_not(running_on(101, "11", 0x1)), "it has several nodes or components");

    job = given_one_lender("LendGPUs=yes");
    snug_cluster_add_job(cluster, job_on(102, "4", 2000), job);
    ck_assert_str_eq(why_not(job), "it has several nodes or components");
}
END_TEST

START_TEST(the_node_and_the_jobs_past_may_forbid_a_loan)
{
    struct snug_job *job = given_one_lender("LendGPUs=yes\nNodeName=n0 LendGPUs=no");

    ck_assert_str_eq(why_not(job), "its node has LendGPUs=no");
    ck_assert_str_eq(why_not(given_one_lender("")), "its node has LendGPUs=no");
    ck_assert_str_eq(why_not(given_one_lender("PartitionName=first LendGPUs=yes")), "it lends");

    job = given_one_lender("LendGPUs=yes");
    cluster->kills_over_memory = true;
    ck_assert_str_eq(why_not(job), "OverMemoryKill would end it for the copy of its GPU");
    cluster->kills_over_memory = false;
    set_loan(job, (struct snug_loan){.failures = SNUG_MOST_LOAN_FAILURES - 1});
    ck_assert_str_eq(why_not(job), "it lends");
    set_loan(job, (struct snug_loan){.failures = SNUG_MOST_LOAN_FAILURES});
    ck_assert_str_eq(why_not(job), "its node has failed to save its GPU");
    set_loan(job, (struct snug_loan){.copy = 2000});
    ck_assert_str_eq(why_not(job), "it lends");
    set_loan(job, (struct snug_loan){.copy = 2001});
    ck_assert_str_eq(why_not(job), "the copy of its GPU does not fit into memory");
    ck_assert_str_eq(why_not(lend_to(job, 301)), "it is suspended already");
}
END_TEST

START_TEST(nobody_lends_where_a_suspension_is_enough)
{
    given_gpus("LendGPUs=yes", 1);
    running_on(101, "f", 0x1);
    assert_outcome(301, 3, "1 suspend 101");
    ck_assert(!decision.victims.items[0].lends_gpu);

    /* Job 102 is needed only for its core. */
    given_gpus("LendGPUs=yes", 1);
    running_on(301, "c", 0x4);
    running_on(101, "1", 0x1);
    running_on(102, "2", 0x2);
    ask_for_gpus(302, 2)->cpus_per_task = 2;
    assert_answer("waits LendGPUs");
    ck_assert_uint_eq(decision.loans.count, 1);
}
END_TEST

START_TEST(a_loan_is_preferred_to_a_requeue)
{
    static const char *const cases[][2] = {
        {"WhenBlocked=requeue", "01 requeue 101"},
        {"WhenBlocked=requeue LendGPUs=yes", "waits LendGPUs ask 201"},
    };

    given_gpus(cases[_i][0], 2);
    running_on(301, "2", 0xe);
    running_on(201, "1", 0x1);
    running_on(101, "01", 0xf);
    assert_outcome(302, 1, cases[_i][1]);
}
END_TEST

START_TEST(a_preemptor_waits_for_all_its_lenders)
{
    given_gpus("LendGPUs=yes", 1);
    running_on(301, "8", 0x8);
    running_on(201, "4", 0x4);

    struct snug_job *const first = running_on(101, "1", 0x1);
    struct snug_job *const second = running_on(102, "2", 0x2);

    assert_outcome(302, 4, "waits");
    assert_outcome(302, 2, "waits LendGPUs ask 101 ask 102");
    empty_for(second, 302);
    assert_outcome(302, 2, "waits LendGPUs ask 101");
    empty_for(first, 302);
    assert_outcome(302, 2, "1 suspend 101 suspend 102");
    /* Each GPU goes to the job that has asked for it. */
    assert_outcome(303, 1, "waits LendGPUs ask 201");
    empty_for(first, 303);
    assert_outcome(302, 1, "1 suspend 102");
    assert_outcome(303, 1, "1 suspend 101");
}
END_TEST

START_TEST(where_a_requeue_is_needed_the_lenders_ages_do_not_count)
{
    given_gpus("LendGPUs=yes WhenBlocked=requeue", 2);
    running_on(101, "f", 0xf);
    running_on(102, "03", 0x3);

    struct snug_job *const lenders[] = {running_on(103, "04", 0x4), running_on(104, "08", 0x8)};

    for (int i = 0; i < COUNT_OF(lenders); i++)
        lenders[i]->facts.start = 1;
    assert_outcome(301, 4, "waits LendGPUs ask 103 ask 104");
    for (int i = 0; i < COUNT_OF(lenders); i++)
        empty_for(lenders[i], 301);
    assert_outcome(301, 4, "01 suspend 103 suspend 104 requeue 102");
}
END_TEST

START_TEST(lenders_beyond_a_budget_are_requeued)
{
    given_gpus("LendGPUs=yes WhenBlocked=requeue MaxSuspended=1", 1);
    running_on(301, "c", 0xc);
    running_on(102, "2", 0x2);

    struct snug_job *const lender = running_on(101, "1", 0x1);

    assert_outcome(302, 2, "waits LendGPUs ask 101");
    empty_for(lender, 302);
    assert_outcome(302, 2, "1 suspend 101 requeue 102");
}
END_TEST

START_TEST(lenders_that_are_not_needed_do_not_use_up_max_collateral)
{
    static const struct {
        uint64_t gpus;
        const char *outcome;
    } cases[] = {{0x1, "waits LendGPUs ask 102"}, {0x3, "01 requeue 102"}};

    given_gpus("LendGPUs=yes WhenBlocked=requeue MaxCollateral=1", 2);
    lend_to(running_on(101, "3", 0x1), 301);
    running_on(301, "c", 0xf);
    running_on(102, "03", cases[_i].gpus);
    running_on(302, "04", ALL_GPUS & ~cases[_i].gpus);
    assert_outcome(303, 1, cases[_i].outcome);
}
END_TEST

/* For a preemptor of 1000 MB. */
static uint32_t room_of(size_t request, uint32_t gpus)
{
    ask_for_gpus(302, gpus)->memory_per_cpu = 1000;
    return decide()->loans.count > request ? decision.loans.items[request].room : 0;
}

START_TEST(the_copy_gets_what_the_node_and_its_budget_have_to_spare)
{
    given_one_lender("LendGPUs=yes");
    ck_assert_uint_eq(room_of(0, 1), 4000 - 2 * 500 - 1000);

    struct snug_job *const lender = given_one_lender("LendGPUs=yes SuspendMemory=1700");

    ck_assert_uint_eq(room_of(0, 1), 1700 - 500);
    suspended(102, "4", 2000, 301);
    ck_assert_uint_eq(room_of(0, 1), 1700 - 2 * 500);
    set_loan(lender, (struct snug_loan){.copy = 700});
    ck_assert_uint_eq(room_of(0, 1), 700);
    set_loan(lender, (struct snug_loan){.copy = 701});
    assert_outcome(302, 1, "waits SuspendMemory");
}
END_TEST

START_TEST(several_lenders_share_the_room_beyond_their_known_copies)
{
    given_gpus("LendGPUs=yes", 1);
    running_on(301, "4", 0xc);
    running_on(101, "1", 0x1);

    struct snug_job *const second = running_on(102, "2", 0x2);

    ck_assert_uint_eq(room_of(0, 2), 750);
    ck_assert_uint_eq(room_of(1, 2), 750);
    set_loan(second, (struct snug_loan){.copy = 1100});
    ck_assert_uint_eq(room_of(0, 2), 200);
    ck_assert_uint_eq(room_of(1, 2), 1300);
}
END_TEST

START_TEST(no_other_job_is_given_the_memory_of_a_copy)
{
    static const struct {
        enum snug_loan_stage stage;
        uint32_t memory;
    } stages[] = {{SNUG_LOAN_ASKED, 2000},
                  {SNUG_LOAN_EMPTIED, 300},
                  {SNUG_LOAN_RECALLED, 300},
                  {SNUG_LOAN_NONE, 0}};
    struct snug_job *const lender = given_one_lender("LendGPUs=yes");

    for (int i = 0; i < COUNT_OF(stages); i++) {
        set_loan(lender, (struct snug_loan){.stage = stages[i].stage, .room = 2000, .copy = 300});
        ck_assert_uint_eq(lender->allocs->budgeted_memory, 500 + stages[i].memory);
        ask(102, 1, SNUG_TO_START)->shape.demand.memory_per_cpu = 3000 - stages[i].memory;
        assert_answer("1");
        asked.job.shape.demand.memory_per_cpu++;
        assert_answer("waits");
    }
}
END_TEST

START_TEST(a_lent_gpu_goes_only_to_a_job_that_may_preempt_its_lender)
{
    given_gpus("LendGPUs=yes", 1);
    running_on(301, "2", 0xe);
    lend_to(running_on(201, "1", 0x1), 302);
    assert_outcome(101, 1, "waits");
    assert_outcome(202, 1, "waits");
    assert_outcome(303, 1, "1");
    /* The former controller may have had it restored. */
    cluster->in_charge_since = NOW;
    assert_outcome(303, 1, "waits");
    cluster->in_charge_since = 0;
    running_on(302, "4", 0x1);
    assert_outcome(303, 1, "waits");
}
END_TEST

START_TEST(lenders_of_one_gpu_resume_in_turn_once_it_is_free)
{
    given_gpus("LendGPUs=yes", 1);

    const struct snug_job *const low = lend_to(running_on(101, "1", 0x1), 201);
    struct snug_job *const mid = lend_to(running_on(201, "2", 0x1), 301);
    struct snug_job *const high = running_on(301, "4", 0x1);

    ck_assert(!snug_has_room_to_resume(cluster, mid));
    snug_cluster_remove_job(cluster, high);
    ck_assert(snug_has_room_to_resume(cluster, mid));
    ck_assert(!snug_has_room_to_resume(cluster, low));
    snug_cluster_remove_job(cluster, mid);
    ck_assert(snug_has_room_to_resume(cluster, low));
}
END_TEST

START_TEST(a_loan_is_read_from_its_note_in_the_same_run_only)
{
    static const char note[] = "v=1 run=2 stage=lent request=3 for=4 gpu=5 room=6 copy=7 ms=8 "
                               "failures=1 since=1800000000";
    char *const comment = snug_note_write("theirs", SNUG_NOTE_GPU, note);
    const struct snug_loan loan = snug_loan_read(comment, 2);
    char words[200];
    struct snug_text text = snug_text_over(words, sizeof(words));

    ck_assert(loan.stage == SNUG_LOAN_LENT && loan.request == 3 && loan.borrower == 4);
    ck_assert(loan.gpu == 5 && loan.room == 6 && loan.copy == 7 && loan.milliseconds == 8);
    snug_loan_say(&text, &loan);
    ck_assert_str_eq(words, note);

    const struct snug_loan later = snug_loan_read(comment, 3);

    ck_assert(later.run == 3 && later.stage == SNUG_LOAN_NONE && !later.failures && !later.copy);
    ck_assert_int_eq(snug_loan_read(NULL, 0).stage, SNUG_LOAN_NONE);
    ck_assert_uint_eq(snug_loan_read("[snug-gpu: v=1 run=0 stage=new copy=7]", 0).copy, 0);
    free(comment);
}
END_TEST

START_TEST(an_answer_is_read_from_its_note)
{
    static const char note[] =
        "v=1 run=2 request=3 outcome=not-now copy=7 ms=8 reason=\"no ] room, copy=9\"";
    char *const comment = snug_note_write("theirs", SNUG_NOTE_GPU, note);
    const struct snug_loan_answer answer = snug_loan_answer_read(comment);
    char words[200];
    struct snug_text text = snug_text_over(words, sizeof(words));

    ck_assert(answer.run == 2 && answer.request == 3 && answer.outcome == SNUG_GPU_NOT_NOW);
    ck_assert_uint_eq(answer.copy, 7);
    ck_assert_str_eq(answer.reason, "no ] room, copy=9");
    snug_loan_answer_say(&text, &answer);
    ck_assert_str_eq(words, note);
    ck_assert_uint_eq(snug_loan_answer_read(NULL).request, 0);
    ck_assert_uint_eq(snug_loan_answer_read("[snug-gpu: v=1 request=3 outcome=new]").request, 0);
    free(comment);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_preemptor_starts_only_while_the_gpu_is_known_to_be_empty);
    tcase_add_test(tests, only_a_requeueable_job_of_one_node_and_one_gpu_lends);
    tcase_add_test(tests, the_node_and_the_jobs_past_may_forbid_a_loan);
    tcase_add_test(tests, nobody_lends_where_a_suspension_is_enough);
    tcase_add_loop_test(tests, a_loan_is_preferred_to_a_requeue, 0, 2);
    tcase_add_test(tests, a_preemptor_waits_for_all_its_lenders);
    tcase_add_test(tests, where_a_requeue_is_needed_the_lenders_ages_do_not_count);
    tcase_add_test(tests, lenders_beyond_a_budget_are_requeued);
    tcase_add_loop_test(tests, lenders_that_are_not_needed_do_not_use_up_max_collateral, 0, 2);
    tcase_add_test(tests, the_copy_gets_what_the_node_and_its_budget_have_to_spare);
    tcase_add_test(tests, several_lenders_share_the_room_beyond_their_known_copies);
    tcase_add_test(tests, no_other_job_is_given_the_memory_of_a_copy);
    tcase_add_test(tests, a_lent_gpu_goes_only_to_a_job_that_may_preempt_its_lender);
    tcase_add_test(tests, lenders_of_one_gpu_resume_in_turn_once_it_is_free);
    tcase_add_test(tests, a_loan_is_read_from_its_note_in_the_same_run_only);
    tcase_add_test(tests, an_answer_is_read_from_its_note);
}
