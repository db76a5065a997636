/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/tune/search.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/array.h"
#include "common/conf/describe.h"
#include "common/minmax.h"
#include "common/names.h"

enum { MOST_PARTITIONS = 6, MOST_VALUES = 4 };

/* A wait that is shorter than this is no wait to anyone. */
static const double NEGLIGIBLE_WAIT = 60;
static const double LEAST_GAIN = 0.01;
static const double LEAST_SHARE_OF_JOBS = 0.02;

static const struct choice {
    enum snug_key key;
    const char *values[MOST_VALUES + 1];
} choices[] = {
    {SNUG_KEY_MAX_COLLATERAL, {"25%+8", "50%+16", "100%+32", "unlimited"}},
    {SNUG_KEY_LAYOUT, {"auto", "balanced", "pack"}},
    {SNUG_KEY_PATIENCE, {"0", "25%", "1:00:00", "1-0"}},
    {SNUG_KEY_CORES_PER_GPU, {"0", "1", "2", "4"}},
    {SNUG_KEY_MEMORY_PER_GPU, {NULL}}, /* they depend on the nodes */
};

enum { CHOICES = sizeof(choices) / sizeof(choices[0]) };

struct scope {
    const char *partition; /* NULL for the cluster */
    size_t jobs;
    bool has_gpu_jobs;
    bool has_preemptors;
    uint64_t memory_of_gpu; /* the least that a node has for each; 0 if none is scheduled */
};

struct scopes {
    struct scope *items;
    size_t count;
};

static int busiest_first(const void *first, const void *second)
{
    const struct scope *const a = first;
    const struct scope *const b = second;

    return (a->jobs < b->jobs) - (a->jobs > b->jobs);
}

static void count_job(struct scope *scope, const struct scenario *scenario,
                      const struct scenario_job *job)
{
    scope->jobs++;
    scope->has_gpu_jobs |= job->gpus_per_node > 0;
    for (uint32_t i = 0; job->gpus_per_node && i < job->kind->pool->size_count; i++) {
        const struct node_size size = job->kind->pool->sizes[i];
        const uint64_t each = size.gpus ? size.memory / size.gpus : 0;

        if (each && (!scope->memory_of_gpu || each < scope->memory_of_gpu))
            scope->memory_of_gpu = each;
    }
    scope->has_preemptors |= scenario->qos[job->kind->qos].preempts != NULL;
}

/*
 * The whole cluster comes first, where a gain stands out best from the noise. A partition with few
 * jobs cannot show one, and one that has all jobs stands for the cluster.
 */
static struct scopes list_scopes(const struct scenario *scenario)
{
    const size_t partitions = scenario->cluster->partition_count;
    struct scope *const scopes = snug_allocate(partitions + 1, sizeof(*scopes));
    struct scopes kept = {scopes, 1};
    struct snug_error ignored;

    for (const struct scenario_job *job = scenario->jobs;
         job < scenario->jobs + scenario->job_count; job++) {
        const size_t pool = (size_t)(job->kind->pool - scenario->pools);

        count_job(&scopes[0], scenario, job);
        if (pool < partitions) {
            scopes[1 + pool].partition = job->kind->partition;
            count_job(&scopes[1 + pool], scenario, job);
        }
    }
    qsort(scopes + 1, partitions, sizeof(*scopes), busiest_first);
    for (size_t i = 1; i <= partitions && kept.count <= MOST_PARTITIONS; i++) {
        if ((double)scopes[i].jobs >= LEAST_SHARE_OF_JOBS * (double)scenario->job_count &&
            snug_names_check(scopes[i].partition, &ignored))
            scopes[scopes[i].jobs == scenario->job_count ? 0 : kept.count++] = scopes[i];
    }
    return kept;
}

static size_t count_values(const struct choice *choice, const struct scope *scope)
{
    size_t count = 0;

    if ((choice->key == SNUG_KEY_MAX_COLLATERAL && !scope->has_preemptors) ||
        (choice->key == SNUG_KEY_CORES_PER_GPU && !scope->has_gpu_jobs))
        return 0;
    if (choice->key == SNUG_KEY_MEMORY_PER_GPU)
        return scope->memory_of_gpu ? MOST_VALUES : 0;
    while (choice->values[count])
        count++;
    return count;
}

static struct attempt attempt_of(const struct choice *choice, const struct scope *scope,
                                 size_t value)
{
    struct attempt attempt = {0};
    struct snug_text line = snug_text_over(attempt.line, sizeof(attempt.line));

    if (scope->partition)
        snug_text_add(&line, "PartitionName=%s ", scope->partition);
    snug_text_add(&line, "%s=", snug_key_name(choice->key));
    /* None, and then one quarter after another. */
    if (choice->key == SNUG_KEY_MEMORY_PER_GPU)
        snug_text_add(&line, "%" PRIu64,
                      snug_min64(scope->memory_of_gpu, INT32_MAX) * value / MOST_VALUES);
    else
        snug_text_add(&line, "%s", choice->values[value]);
    return attempt;
}

static struct sample mean_sample(const struct trial *trial)
{
    const uint32_t count = samples_of(trial);
    struct sample mean = {0};

    for (const struct sample *sample = trial->samples; sample < trial->samples + count; sample++) {
        mean.nodes += sample->nodes / count;
        mean.wait += sample->wait / count;
        mean.utilisation += sample->utilisation / count;
        mean.awake += sample->awake / count;
    }
    return mean;
}

/* One percent of the nodes weighs as one percent of the wait, or of the node-hours awake. */
static double cost_of(struct sample sample, struct sample scale)
{
    return sample.nodes / scale.nodes + sample.wait / (scale.wait + NEGLIGIBLE_WAIT) +
           (scale.awake > 0 ? sample.awake / scale.awake : 0);
}

/* The variance of the cost between the runs of one part, of which there are two or more. */
static double noise_of(const struct trial *trial)
{
    const struct sample scale = mean_sample(trial);
    double squares = 0;

    for (uint32_t part = 0; part < PARTS / 2; part++) {
        double mean = 0;

        for (uint32_t i = part; i < samples_of(trial); i += PARTS / 2)
            mean += cost_of(trial->samples[i], scale) / trial->runs;
        for (uint32_t i = part; i < samples_of(trial); i += PARTS / 2)
            squares += pow(cost_of(trial->samples[i], scale) - mean, 2);
    }
    return 2 * squares / (PARTS * (trial->runs - 1));
}

/* The fall in cost, or 0 if that is within twice its standard error. */
static double gain_over(const struct trial *trial, const struct trial *former, double noise)
{
    const struct sample scale = mean_sample(former);
    const double gain = cost_of(scale, scale) - cost_of(mean_sample(trial), scale);
    const double standard_error = sqrt(noise / samples_of(trial) + noise / samples_of(former));

    return gain >= fmax(LEAST_GAIN, 2 * standard_error) ? gain : 0;
}

/* The untuned text, the lines that are kept, and `line`. */
static struct snug_conf *conf_with(const char *untuned, const struct tuning *tuning,
                                   const char *line, struct snug_error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *const stream = open_memstream(&text, &size);

    if (!stream)
        snug_out_of_memory();
    fprintf(stream, "%s\n\n", untuned);
    for (size_t i = 0; i < tuning->attempts.count; i++) {
        if (tuning->attempts.items[i].is_kept)
            fprintf(stream, "%s\n", tuning->attempts.items[i].line);
    }
    fputs(line, stream);
    fclose(stream);

    struct snug_conf *const conf = snug_conf_parse(text, size, "the tuned snug.conf", error);

    free(text);
    return conf;
}

struct search {
    struct bench bench;
    const char *untuned;
    struct tuning *tuning;
    struct trial best;
    double noise;
};

static bool is_in_force(const struct search *search, const struct snug_conf *conf,
                        const struct choice *choice, const struct scope *scope)
{
    struct snug_error ignored;
    struct snug_conf *const former = conf_with(search->untuned, search->tuning, "", &ignored);
    const struct snug_conf *const confs[] = {conf, former ? former : conf};
    char values[2][LINE_SIZE];

    for (int i = 0; i < 2; i++) {
        const struct snug_settings settings = snug_conf_for_job(confs[i], scope->partition, NULL);
        struct snug_text text = snug_text_over(values[i], sizeof(values[i]));

        snug_say_setting(&text, &settings, choice->key);
    }
    snug_conf_free(former);
    return strcmp(values[0], values[1]) == 0;
}

static bool try_values(struct search *search, const struct choice *choice,
                       const struct scope *scope, struct snug_error *error)
{
    struct tuning *const tuning = search->tuning;
    const size_t first = tuning->attempts.count;
    struct trial trials[MOST_VALUES];
    struct attempt *winner = NULL;
    bool is_sound = true;
    size_t count = 0;
    double most = 0;

    for (size_t i = 0; is_sound && i < count_values(choice, scope); i++) {
        const struct attempt attempt = attempt_of(choice, scope, i);
        struct snug_conf *const conf = conf_with(search->untuned, tuning, attempt.line, error);

        is_sound = conf;
        if (!conf || is_in_force(search, conf, choice, scope)) {
            search->bench.replays_done += (size_t)PARTS / 2 * search->bench.runs;
            snug_conf_free(conf);
            continue;
        }
        trials[count++] = (struct trial){.conf = conf};
        SNUG_APPEND(tuning->attempts, attempt);
    }
    is_sound = is_sound && (!count || run_trials(&search->bench, SEARCH_HALF, search->bench.runs,
                                                 trials, count, error));

    const struct trial former = search->best;

    for (size_t i = 0; i < count; i++) {
        const double gain = is_sound ? gain_over(&trials[i], &former, search->noise) : 0;

        snug_conf_free((struct snug_conf *)trials[i].conf);
        tuning->attempts.items[first + i].mean = mean_sample(&trials[i]);
        if (gain > most) {
            most = gain;
            winner = &tuning->attempts.items[first + i];
            search->best = trials[i];
        }
    }
    if (winner)
        winner->is_kept = tuning->has_found = true;
    return is_sound;
}

static bool check_result(struct search *search, struct snug_error *error)
{
    struct tuning *const tuning = search->tuning;
    struct snug_conf *const tuned = conf_with(search->untuned, tuning, "", error);
    struct trial trials[CONTENDERS] = {
        [UNTUNED].conf = search->bench.scenario->conf, [TUNED].conf = tuned};
    const bool is_sound =
        tuned && run_trials(&search->bench, CHECK_HALF, snug_max(search->bench.runs, 2), trials,
                            tuning->has_found ? CONTENDERS : TUNED, error);

    if (!tuning->has_found)
        trials[TUNED] = trials[UNTUNED];
    for (enum contender i = 0; i < CONTENDERS; i++)
        tuning->checked[i] = mean_sample(&trials[i]);
    tuning->is_confirmed =
        is_sound && gain_over(&trials[TUNED], &trials[UNTUNED], noise_of(&trials[UNTUNED])) > 0;
    snug_conf_free(tuned);
    return is_sound;
}

bool search_settings(struct scenario *scenario, const char *untuned, bool shows_progress,
                     struct tuning *tuning, struct snug_error *error)
{
    const struct scopes scopes = list_scopes(scenario);
    struct trial starts[TUNED] = {[UNTUNED].conf = scenario->conf};
    size_t trials = TUNED + CONTENDERS;

    for (size_t i = 0; i < scopes.count * CHOICES; i++)
        trials += count_values(&choices[i % CHOICES], &scopes.items[i / CHOICES]);

    struct search search = {bench_for(scenario, trials, shows_progress), untuned, tuning, {0}, 0};
    bool is_sound = run_trials(&search.bench, SEARCH_HALF, MOST_RUNS, starts, TUNED, error);

    *tuning = (struct tuning){.jobs_of_half = search.bench.jobs_of_part[CHECK_HALF] * PARTS / 2};
    search.bench.replays_planned +=
        (size_t)PARTS / 2 *
        (TUNED * (MOST_RUNS - search.bench.runs) + (search.bench.runs == 1 ? CONTENDERS : 0));
    for (int i = 0; i < TUNED; i++)
        tuning->searched[i] = mean_sample(&starts[i]);
    search.best = starts[UNTUNED];
    search.noise = noise_of(&starts[UNTUNED]);
    for (size_t i = 0; is_sound && i < scopes.count * CHOICES; i++)
        is_sound = try_values(&search, &choices[i % CHOICES], &scopes.items[i / CHOICES], error);
    is_sound = is_sound && check_result(&search, error);
    bench_close(&search.bench);
    free(scopes.items);
    return is_sound;
}
