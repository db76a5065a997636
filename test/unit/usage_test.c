/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Made-up samples of steps that run well and badly, and what is found and advised. */
#include <stdio.h>

#include "common/usage/advice.h"
#include "test/unit/unit.h"

enum { PAUSE = 10 };

/* Like threads, which run and wait for these shares of the time. */
struct crew {
    uint32_t processes;
    uint32_t threads; /* in each */
    double ran;
    double waited;
    uint32_t mask_cpus; /* 0 for all the step's */
    bool has_own_masks; /* one for each process */
    bool is_short_lived;
    const char *name;
};

struct job {
    struct snug_usage_step step;
    bool is_partial;
    struct crew crews[2];
    double unseen_cores; /* used by processes that no sample finds */
    const char *advice;  /* "NAME: SENTENCES", or empty */
};

static struct snug_step_usage usage;
static struct snug_sample samples[2];

static void take_sample(const struct job *job, uint32_t turn, struct snug_sample *sample)
{
    const double time = turn * PAUSE;

    *sample = (struct snug_sample){
        .time = time, .cpu_seconds = job->unseen_cores * time, .is_partial = job->is_partial};
    for (const struct crew *crew = job->crews; crew < job->crews + 2; crew++) {
        const double age = crew->is_short_lived ? 0.1 : time;
        const uint32_t first = sample->count + 1 + (crew->is_short_lived ? turn * 10000 : 0);
        struct snug_stat process = {.state = 'S'};

        snprintf(process.name.text, sizeof(process.name.text), "%s", crew->name ? crew->name : "a");
        snug_sample_note_process(sample, &process);
        for (uint32_t i = 0; i < crew->processes * crew->threads; i++) {
            sample->cpu_seconds += crew->ran * time;
            sample->threads[sample->count++] = (struct snug_thread_sample){
                .id = first + i,
                .process = first + i / crew->threads,
                .program = process.name,
                .is_runnable = crew->ran + crew->waited > 0.6,
                .mask_cpus = crew->mask_cpus ? crew->mask_cpus : job->step.cpus,
                .mask_hash = crew->has_own_masks ? first + i / crew->threads : 0,
                .ran = crew->ran * age,
                .waited = crew->waited * age,
                .turns = (uint64_t)(age * 100)};
        }
    }
    snug_sample_finish(sample);
}

static void play(const struct job *job, uint32_t intervals)
{
    for (uint32_t turn = 1; turn <= intervals; turn++) {
        take_sample(job, turn, &samples[0]);
        take_sample(job, turn + 1, &samples[1]);

        const struct snug_interval interval =
            snug_judge_interval(&job->step, &samples[0], &samples[1]);

        snug_usage_add(&usage, &interval);
        usage.seconds += PAUSE;
    }
}

static const char *advice_for(const struct job *job, uint32_t least_seconds)
{
    static char buffer[1024];
    struct snug_text text = snug_text_over(buffer, sizeof(buffer));

    for (enum snug_finding finding = 0; finding < SNUG_FINDINGS; finding++) {
        if (!snug_has_finding(&job->step, &usage, finding, least_seconds))
            continue;
        snug_text_add(&text, "%s: ", snug_finding_names[finding]);
        snug_say_advice(&text, &job->step, &usage, finding);
    }
    return buffer;
}

#define STEP(KIND, CORES, CPUS, TASKS, EACH) \
    .kind = (KIND), .cores = (CORES), .cpus = (CPUS), .tasks = (TASKS), .cpus_per_task = (EACH)
#define SCRIPT(CORES) STEP(SNUG_STEP_SCRIPT, CORES, CORES, 1, CORES)
#define TASKS(COUNT, EACH) STEP(SNUG_STEP_TASKS, (COUNT) * (EACH), (COUNT) * (EACH), COUNT, EACH)
#define CREW(PROCESSES, THREADS, RAN, WAITED) \
    .processes = (PROCESSES), .threads = (THREADS), .ran = (RAN), .waited = (WAITED)
#define SERIAL CREW(1, 1, 1, 0)
#define OWN_COUNT ", or that count where the job sets its own."

static const struct job thrashing = {.step = {SCRIPT(8)},
                                     .crews = {{CREW(8, 8, 0.125, 0.875), .name = "a\"\n\033"}}};
static const struct job serial = {.step = {SCRIPT(8)}, .crews = {{SERIAL}}};
static const struct job parallel = {.step = {SCRIPT(8)}, .crews = {{CREW(1, 8, 1, 0)}}};

static const struct job bad_jobs[] = {
    {.step = {SCRIPT(8)},
     .crews = {{CREW(8, 8, 0.125, 0.875)}, {CREW(1, 20, 0, 0)}},
     .advice = "oversubscribed: 64 threads in 8 processes were busy on 8 cores, and waited 88% of "
               "the time. Give --snug-threads=1" OWN_COUNT},
    {.step = {SCRIPT(8), .is_advised = true},
     .crews = {{CREW(2, 8, 0.5, 0.5)}},
     .advice = "50% of the time. Set OMP_NUM_THREADS=4" OWN_COUNT},
    {.step = {SCRIPT(8)},
     .crews = {{CREW(128, 1, 0.0625, 0.9375)}},
     .advice = "94% of the time. Run at most 8 processes at a time."},
    {.step = {SCRIPT(8)},
     .crews = {{CREW(32, 1, 0.25, 0.75), .is_short_lived = true}},
     .advice = "75% of the time. Run at most 8 processes at a time."},
    {.step = {SCRIPT(8)},
     .crews = {{CREW(16, 8, 0.0625, 0.9375)}},
     .advice = "Run at most 8 processes at a time. Give --snug-threads=1" OWN_COUNT},
    {.step = {STEP(SNUG_STEP_TASKS, 2, 2, 4, 1)},
     .crews = {{CREW(4, 1, 0.5, 0.5)}},
     .advice = "Start at most 2 tasks on this node."},
    /* Unbound, and so on other jobs' cores. */
    {.step = {SCRIPT(2)},
     .crews = {{CREW(1, 64, 1, 0), .mask_cpus = 128}},
     .advice = "64 threads in 1 process were busy on 2 cores, and waited 0% of the time. Give "
               "--snug-threads=2" OWN_COUNT},
    /* Other jobs take nine tenths of its core. */
    {.step = {SCRIPT(1)},
     .crews = {{CREW(2, 1, 0.05, 0.94)}},
     .advice = "Run at most 1 process at a time."},
    /* Under --hint=nomultithread. */
    {.step = {STEP(SNUG_STEP_TASKS, 4, 8, 4, 1)},
     .crews = {{CREW(4, 2, 0.5, 0.5), .mask_cpus = 1, .has_own_masks = true}},
     .advice = "Give --snug-threads=1" OWN_COUNT},
    {.step = {SCRIPT(128)},
     .crews = {{CREW(128, 16, 0.01, 0.99)}},
     .is_partial = true,
     .advice = "Give --snug-threads=1" OWN_COUNT},
    {.step = {SCRIPT(4)},
     .crews = {{CREW(4, 1, 0.25, 0.75), .mask_cpus = 1}, {CREW(1, 1, 0, 0), .name = "mpirun"}},
     .advice = "shared-cores: 4 threads in 4 processes were pinned to 1 CPU, while other cores of "
               "the job idled. Give mpirun --bind-to none, and unset OMP_PROC_BIND."},
    {.step = {TASKS(2, 1), .has_cpu_bind = true},
     .crews = {{CREW(2, 1, 0.5, 0.5), .mask_cpus = 1}},
     .advice = "idled. Leave out --cpu-bind."},
    {.step = {TASKS(4, 2)},
     .crews = {{CREW(1, 8, 0.25, 0.75), .mask_cpus = 2}},
     .advice = "idled. Give --snug-bind=none, so that the busy tasks can use them."},
    {.step = {SCRIPT(8)},
     .crews = {{CREW(1, 8, 0.125, 0.875), .mask_cpus = 1}},
     .advice = "idled. Remove the pinning, such as OMP_PROC_BIND, taskset or numactl."},
    {.step = {SCRIPT(32)},
     .crews = {{SERIAL}, {CREW(1, 31, 0.001, 0)}},
     .advice = "idle-cores: 1 of 32 cores was used. Ask for -c 1, or start the tasks with srun."},
    {.step = {SCRIPT(2)},
     .crews = {{CREW(1, 1, 0.1, 0.9)}},
     .advice = "1 of 2 cores was used. Ask for -c 1, or start the tasks with srun."},
    {.step = {STEP(SNUG_STEP_SCRIPT, 32, 32, 32, 1)},
     .crews = {{SERIAL}},
     .advice = "Ask for -n 1, or start the tasks with srun."},
    {.step = {STEP(SNUG_STEP_SCRIPT, 16, 32, 1, 32)},
     .crews = {{CREW(1, 4, 1, 0)}},
     .advice = "4 of 16 cores were used. Ask for -c 8, or start the tasks with srun."},
    {.step = {TASKS(4, 8)},
     .crews = {{CREW(4, 1, 1, 0)}},
     .advice = "4 of 32 cores were used. Ask for -c 1, or run more threads."},
    {.step = {TASKS(4, 8)},
     .crews = {{SERIAL}},
     .advice = "Ask for -n 1 -c 1, or give all tasks work."},
    {.step = {STEP(SNUG_STEP_TASKS, 32, 32, 4, 1)},
     .crews = {{CREW(4, 1, 1, 0)}},
     .advice = "Start more tasks or threads, or ask for only 4 cores."},
};

START_TEST(a_bad_job_gets_the_advice_that_fits_it)
{
    const struct job *const job = &bad_jobs[_i];

    play(job, 3);

    const char *const advice = advice_for(job, 20);

    assert_contains(advice, job->advice);
    ck_assert_str_eq(strstr(advice, job->advice), job->advice);
    ck_assert(job->is_partial == (strstr(advice, "At least 2048 threads") != NULL));
}
END_TEST

static const struct job good_jobs[] = {
    {.step = {SCRIPT(1)}, .crews = {{SERIAL}}},
    {.step = {SCRIPT(1)}, .crews = {{CREW(1, 1, 0, 0)}}},
    {.step = {SCRIPT(8)}, .crews = {{CREW(1, 8, 1, 0)}, {CREW(1, 500, 0.001, 0.01)}}},
    {.step = {SCRIPT(8)}, .crews = {{CREW(1, 5, 1, 0)}}},
    {.step = {SCRIPT(2)}, .crews = {{CREW(3, 1, 0.66, 0.34)}}},
    {.step = {TASKS(8, 1)}, .crews = {{CREW(8, 1, 1, 0), .mask_cpus = 1, .has_own_masks = true}}},
    /* With hardware threads, one thread to a core is as good as two. */
    {.step = {STEP(SNUG_STEP_SCRIPT, 8, 16, 1, 16)}, .crews = {{CREW(1, 8, 1, 0)}}},
    {.step = {STEP(SNUG_STEP_SCRIPT, 8, 16, 1, 16)}, .crews = {{CREW(1, 16, 1, 0)}}},
    /* Other jobs' load: on all cores, on threads that mostly sleep, and on one of a team. */
    {.step = {SCRIPT(8)}, .crews = {{CREW(1, 8, 0.1, 0.9)}}},
    {.step = {SCRIPT(1)}, .crews = {{CREW(1, 6, 0.02, 0.48)}}},
    {.step = {SCRIPT(8)}, .crews = {{CREW(1, 7, 0.2, 0)}, {CREW(1, 1, 0.2, 0.8)}}},
    /* Work that the threads of a sample do not show. */
    {.step = {SCRIPT(8)}, .crews = {{CREW(1, 1, 0, 0)}}, .unseen_cores = 7},
    {.step = {SCRIPT(8)}, .crews = {{CREW(8, 1, 0.1, 0.9), .is_short_lived = true}}},
    {.step = {SCRIPT(8)}, .crews = {{CREW(1, 4, 0, 0), .name = "srun"}}},
    {.step = {SCRIPT(8), .has_gpus = true}, .crews = {{SERIAL}}},
    {.step = {TASKS(1, 8), .overlaps = true}, .crews = {{SERIAL}}},
    {.step = {SCRIPT(8)}, .crews = {{SERIAL}}, .is_partial = true},
    {.step = {SCRIPT(8)}, .crews = {{CREW(2, 1, 0.5, 0.5), .mask_cpus = 1}}, .is_partial = true},
    {.step = {SCRIPT(2), .is_interactive = true}, .crews = {{CREW(8, 1, 0.25, 0.75)}}},
};

START_TEST(a_good_job_gets_no_finding)
{
    play(&good_jobs[_i], 3);
    ck_assert_str_eq(advice_for(&good_jobs[_i], 20), "");
}
END_TEST

START_TEST(a_finding_takes_time_and_two_intervals)
{
    play(&thrashing, 1);
    ck_assert_str_eq(advice_for(&thrashing, 1), "");
    play(&thrashing, 1);
    ck_assert_str_eq(advice_for(&thrashing, 21), "");
    assert_contains(advice_for(&thrashing, 20), "oversubscribed");
}
END_TEST

START_TEST(a_short_phase_is_no_finding_and_prevents_only_that_of_idle_cores)
{
    play(&thrashing, 2);
    play(&serial, 8);
    ck_assert_str_eq(advice_for(&serial, 20), "");
    play(&thrashing, 3);
    assert_contains(advice_for(&serial, 20), "oversubscribed");
    play(&serial, 40);
    assert_contains(advice_for(&serial, 20), "idle-cores");
    play(&parallel, 1);
    ck_assert_str_eq(advice_for(&serial, 20), "");
}
END_TEST

START_TEST(advice_names_the_usual_threads_and_the_most_cores_needed)
{
    const struct job burst = {.step = {SCRIPT(8)}, .crews = {{CREW(3, 1, 1, 0)}}};
    const struct job tail = {.step = {SCRIPT(8)}, .crews = {{CREW(2, 8, 0.5, 0.5)}}};

    play(&burst, 1);
    play(&serial, 5);
    assert_contains(advice_for(&serial, 20), "Ask for -c 3");
    play(&tail, 1);
    play(&thrashing, 4);
    play(&tail, 2);
    assert_contains(advice_for(&serial, 20), "64 threads in 8 processes");
}
END_TEST

static const char *program_of(enum snug_finding finding)
{
    static char buffer[256];
    struct snug_text text = snug_text_over(buffer, sizeof(buffer));

    snug_say_finding(&text, &usage, finding);
    return strstr(buffer, "program=");
}

START_TEST(the_program_is_the_one_that_ran_most_and_not_the_last)
{
    struct job job = {.step = {SCRIPT(8)}, .crews = {{CREW(1, 1, 0.1, 0.9), .name = "solver"}}};
    char name[16];

    play(&job, 2);
    job.crews[0] = (struct crew){CREW(1, 1, 0.001, 0.9), .name = name};
    for (int i = 0; i < 50; i++) {
        snprintf(name, sizeof(name), "cleanup%d", i);
        play(&job, 1);
    }
    ck_assert_str_eq(program_of(SNUG_IDLE_CORES), "program=\"solver\"");
    job.crews[0] = (struct crew){SERIAL, .name = "later"};
    play(&job, 1);
    ck_assert_str_eq(program_of(SNUG_IDLE_CORES), "program=\"later\"");
}
END_TEST

/* A helper that has only just started, that has one busier thread, or that is not pinned. */
static const struct {
    struct job job;
    enum snug_finding finding;
} jobs_with_helper[] = {
    {{.step = {SCRIPT(8)},
      .crews = {{CREW(1, 1, 0.1, 0.9), .name = "solver"}, {SERIAL, .is_short_lived = true}}},
     SNUG_IDLE_CORES},
    {{.step = {SCRIPT(8)}, .crews = {{CREW(8, 8, 0.1, 0.9), .name = "solver"}, {SERIAL}}},
     SNUG_OVERSUBSCRIBED},
    {{.step = {SCRIPT(8)},
      .crews = {{CREW(1, 4, 0.25, 0.75), .mask_cpus = 1, .has_own_masks = true, .name = "solver"},
                {CREW(1, 2, 1, 0)}}},
     SNUG_SHARED_CORES},
};

START_TEST(a_helper_is_not_named_for_the_program)
{
    play(&jobs_with_helper[_i].job, 3);
    ck_assert_str_eq(program_of(jobs_with_helper[_i].finding), "program=\"solver\"");
}
END_TEST

START_TEST(a_thread_that_got_no_turn_has_waited_and_a_stopped_process_is_not_idle)
{
    take_sample(&thrashing, 1, &samples[0]);
    samples[1] = samples[0];
    samples[1].time += PAUSE;
    ck_assert_int_eq(snug_judge_interval(&serial.step, samples, samples + 1).finding,
                     SNUG_OVERSUBSCRIBED);
    take_sample(&serial, 1, &samples[0]);
    take_sample(&serial, 2, &samples[1]);
    snug_sample_note_process(&samples[1], &(struct snug_stat){.state = 'T'});
    ck_assert_int_eq(snug_judge_interval(&serial.step, samples, samples + 1).finding,
                     SNUG_NO_FINDING);
}
END_TEST

START_TEST(the_figures_cover_the_time_after_the_last_sample_and_a_name_stays_text)
{
    char buffer[256];
    struct snug_text text = snug_text_over(buffer, sizeof(buffer));

    snug_say_usage(&text, &thrashing.step, &usage);
    ck_assert_str_eq(buffer, "action=usage seconds=0 cores=8");
    text = snug_text_over(buffer, sizeof(buffer));
    play(&thrashing, 3);
    usage.seconds += 5;
    snug_say_usage(&text, &thrashing.step, &usage);
    snug_say_finding(&text, &usage, SNUG_OVERSUBSCRIBED);
    ck_assert_str_eq(buffer, "action=usage seconds=35 cores=8 used=8.0 waited=88% threads=64 "
                             "processes=8 finding=oversubscribed core_seconds=280 "
                             "program=\"a\\\"\\x0a\\x1b\"");
}
END_TEST

START_TEST(samples_grow_rarer_with_age_and_cost)
{
    ck_assert_double_eq(snug_sampling_pause(20, 0, 0), 2);
    ck_assert_double_eq(snug_sampling_pause(20, 100, 0.001), 10);
    ck_assert_double_eq(snug_sampling_pause(20, 1e6, 0.001), 30);
    ck_assert_double_eq(snug_sampling_pause(20, 1e6, 0.25), 500);
}
END_TEST

START_TEST(a_name_cannot_pass_for_the_fields_after_it)
{
    struct snug_thread_sample thread;
    struct snug_stat stat;

    ck_assert(
        snug_parse_stat("7 () T 1\n(2) 3) R 1 7 7 0 -1 4 5 6 7 8 100 20 3 4 -2 -20 9 0\n", &stat));
    ck_assert_str_eq(stat.name.text, ") T 1\n(2) 3");
    ck_assert(stat.state == 'R' && stat.own_ticks == 120 && stat.children_ticks == 7);
    ck_assert_uint_eq(stat.threads, 9);
    ck_assert(!snug_parse_stat("7 (a) R 1 7", &stat) && !snug_parse_stat("7 (a) ", &stat));
    ck_assert(snug_parse_schedstat("1500000000 250000000 7\n", &thread));
    ck_assert(thread.ran == 1.5 && thread.waited == 0.25 && thread.turns == 7);
    ck_assert(!snug_parse_schedstat("", &thread));
}
END_TEST

START_TEST(a_thread_that_is_found_twice_counts_once)
{
    samples[0] = (struct snug_sample){.count = 3, .threads = {{.id = 9}, {.id = 4}, {.id = 9}}};
    snug_sample_finish(samples);
    ck_assert(samples->count == 2 && snug_sample_find(samples, 4) && !snug_sample_find(samples, 5));
}
END_TEST

static void forget_usage(void)
{
    usage = (struct snug_step_usage){0};
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, forget_usage, NULL);
    tcase_add_loop_test(tests, a_bad_job_gets_the_advice_that_fits_it, 0, COUNT_OF(bad_jobs));
    tcase_add_loop_test(tests, a_good_job_gets_no_finding, 0, COUNT_OF(good_jobs));
    tcase_add_test(tests, a_finding_takes_time_and_two_intervals);
    tcase_add_test(tests, a_short_phase_is_no_finding_and_prevents_only_that_of_idle_cores);
    tcase_add_test(tests, advice_names_the_usual_threads_and_the_most_cores_needed);
    tcase_add_test(tests, the_program_is_the_one_that_ran_most_and_not_the_last);
    tcase_add_loop_test(tests, a_helper_is_not_named_for_the_program, 0,
                        COUNT_OF(jobs_with_helper));
    tcase_add_test(tests, a_thread_that_got_no_turn_has_waited_and_a_stopped_process_is_not_idle);
    tcase_add_test(tests, the_figures_cover_the_time_after_the_last_sample_and_a_name_stays_text);
    tcase_add_test(tests, samples_grow_rarer_with_age_and_cost);
    tcase_add_test(tests, a_name_cannot_pass_for_the_fields_after_it);
    tcase_add_test(tests, a_thread_that_is_found_twice_counts_once);
}
