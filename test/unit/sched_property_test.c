/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Random sites, played through the scheduling core by replay's scheduler while a referee watches.
 * SNUG_SEEDS=FIRST-LAST plays those seeds, and SNUG_SEEDS=N prints the story of that one.
 */
#include "common/minmax.h"
#include "common/value.h"
#include "test/unit/referee.h"
#include "test/unit/unit.h"
#include "tools/snug/command.h"
#include "tools/snug/replay/schedule.h"

enum { USUAL_SEEDS = 400, SEEDS_OF_A_TEST = 100 };

static uint32_t first_seed = 1;
static uint32_t last_seed = USUAL_SEEDS;

/* Replay's own check of its model ends up here. */
enum exit_code command_failed(const char *format, ...)
{
    ck_abort_msg("replay says \"%s\"", format);
    return EXIT_FAILED;
}

static ssize_t pass_on_event(void *referee, const char *bytes, size_t size)
{
    char line[256];

    snprintf(line, sizeof(line), "%.*s", (int)size - 1, bytes);
    if (first_seed == last_seed)
        puts(line);
    see_event(referee, line);
    return (ssize_t)size;
}

static void print_site(const struct random_site *site)
{
    printf("%s\nschedules_memory=%d reservations=%u\n", site->snug_conf,
           site->scenario.schedules_memory, site->scenario.reservations);
    for (size_t i = 0; i < site->cluster.node_count; i++)
        printf("n%zu cores=%u gpus=%u weight=%u in_some=%d\n", i, site->nodes[i].cpus,
               site->on_node[i].gpus, site->nodes[i].weight, site->has_node[PARTITION_SOME][i]);
    for (size_t i = 0; i < site->scenario.job_count; i++) {
        const struct scenario_job *const job = &site->scenario.jobs[i];

        printf("line=%zu submit=%ld limit=%u run=%u tasks=%ux%u gpus=%u memory=%u whole=%d %s %s\n",
               job->record->line, (long)job->record->submit, job->record->limit, job->record->run,
               job->tasks, job->cpus_per_task, job->gpus_per_node, job->record->memory_per_cpu,
               job->has_whole_nodes, site->trace.qos.names[job->record->qos], job->kind->partition);
    }
}

static struct job *next_to_end(const struct model *model)
{
    return model->running.count ? model->running.items[model->running.count - 1] : NULL;
}

/* Unlike in a replay, backfill follows each event at once, so that the bounds are exact. */
static void play(struct model *model, struct scheduler *scheduler, struct referee *referee)
{
    const struct job *const end = model->jobs + model->scenario->job_count;
    struct job *arrival = model->jobs;

    while (model->now != SNUG_NEVER) {
        model->wake = model->wake > model->now ? model->wake : SNUG_NEVER;
        while (next_to_end(model) && next_to_end(model)->end == model->now)
            remove_job(model, next_to_end(model), NULL);
        for (; arrival < end && arrival->is->record->submit == model->now; arrival++) {
            see_submission(referee, arrival);
            enqueue(scheduler, arrival);
        }
        resume_due_jobs(model);
        schedule(scheduler, false);
        do
            resume_due_jobs(model);
        while (schedule(scheduler, true));
        resume_due_jobs(model);

        int64_t next = model->wake;

        if (arrival < end && arrival->is->record->submit < next)
            next = arrival->is->record->submit;
        if (next_to_end(model) && next_to_end(model)->end < next)
            next = next_to_end(model)->end;
        see_rest(referee, next);
        model->now = next;
    }
}

static void play_seed(uint32_t seed)
{
    struct random_site *const site = random_site_create(seed);
    struct model model = {.scenario = &site->scenario, .policy = POLICY_SNUG};
    struct referee referee = {.seed = seed, .site = site, .model = &model};

    /* Check names this place after a crash. */
    _mark_point("seed", (int)seed);
    if (first_seed == last_seed)
        print_site(site);
    /* Else replay only counts cores. */
    site->scenario.cores_matter = true;
    model.log = fopencookie(&referee, "w", (cookie_io_functions_t){.write = pass_on_event});
    setlinebuf(model.log);
    model_open(&model);

    struct scheduler *const scheduler = scheduler_create(&model);

    play(&model, scheduler, &referee);
    scheduler_free(scheduler);
    model_close(&model);
    fclose(model.log);
    random_site_free(site);
}

START_TEST(every_promise_holds)
{
    const uint32_t first = first_seed + (uint32_t)_i * SEEDS_OF_A_TEST;
    const uint32_t count = snug_min(last_seed - first + 1, SEEDS_OF_A_TEST);

    setlinebuf(stdout);
    for (uint32_t i = 0; i < count; i++)
        play_seed(first + i);
    /* Sites that never come near a rule would prove nothing. */
    ck_assert(count < SEEDS_OF_A_TEST ||
              (occasions.capped_starts && occasions.gpu_starts &&
               occasions.starts_beside_kept_cores && occasions.starts_after_patience &&
               occasions.starts_past_the_first && occasions.starts_on_kept_cores &&
               occasions.bounded_preemptions && occasions.resumptions && occasions.requeues));
}
END_TEST

static void read_seeds(const char *text)
{
    const char *const dash = strchr(text, '-');
    char *const first = strndup(text, strcspn(text, "-"));
    struct snug_error error;

    if (!snug_parse_count(first, 1, INT32_MAX, &first_seed, &error) ||
        !snug_parse_count(dash ? dash + 1 : first, first_seed, INT32_MAX, &last_seed, &error)) {
        fprintf(stderr, "SNUG_SEEDS is not like 7 or 1-5000: %s\n", error.text);
        exit(EXIT_USAGE);
    }
    free(first);
}

void add_tests(TCase *tests)
{
    const char *const seeds = getenv("SNUG_SEEDS");

    /* A second of work can take minutes on a loaded machine. */
    tcase_set_timeout(tests, 600);
    if (seeds)
        read_seeds(seeds);
    tcase_add_loop_test(tests, every_promise_holds, 0,
                        (int)((last_seed - first_seed) / SEEDS_OF_A_TEST + 1));
}
