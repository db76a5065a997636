/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Parts: an option's value, plugstack.conf's arguments, a step's CPUs, and a byte each for its
 * tasks, their CPUs and the threads of a core. No strategy may lead out of those CPUs.
 */
#include "common/bind/binding.h"
#include "common/bind/sets.h"
#include "common/text.h"
#include "test/fuzz/fuzz.h"

static hwloc_topology_t made_up_machine(void)
{
    static hwloc_topology_t machine;

    if (!machine)
        require(hwloc_topology_init(&machine) == 0 &&
                hwloc_topology_set_synthetic(machine, "pack:2 l3:2 [numa] core:3 pu:2") == 0 &&
                hwloc_topology_load(machine) == 0);
    return machine;
}

static void try_placement_options(const char *value)
{
    struct snug_error error = {""};
    enum snug_style style;
    struct snug_patience patience;
    uint32_t cap;

    if (outcome(snug_parse_layout_option(value, &style, &error), &error))
        require(strcasecmp(snug_style_names[style], value) == 0);
    if (outcome(snug_parse_patience_option(value, &patience, &error), &error))
        require(!patience.seconds || !patience.percent);
    if (outcome(snug_parse_jobs_per_node_option(value, &cap, &error), &error))
        require(cap >= 1 && cap <= SNUG_MOST_JOBS_PER_NODE && cap == strtoul(value, NULL, 10));
}

static bool are_alike(const struct snug_strategy *a, const struct snug_strategy *b)
{
    return a->kind == b->kind && a->amount == b->amount && a->stride == b->stride &&
           memcmp(a->named, b->named, sizeof(a->named)) == 0;
}

static void require_round_trip(const struct snug_strategy *strategy)
{
    static struct snug_strategy again;
    char value[SNUG_LONGEST_OPTION + 1];
    struct snug_text text = snug_text_over(value, sizeof(value));
    struct snug_error error;

    snug_text_add(&text, "%s", snug_strategy_names[strategy->kind]);
    for (uint32_t i = 0; strategy->kind == SNUG_BIND_EXPLICIT && i < strategy->amount; i++)
        snug_text_add(&text, ":%u,%u", strategy->named[i].socket, strategy->named[i].core);
    if (strategy->kind != SNUG_BIND_EXPLICIT && strategy->amount)
        snug_text_add(&text, ":%u", strategy->amount);
    if (strategy->stride)
        snug_text_add(&text, ":%u", strategy->stride);
    require(snug_parse_strategy(value, &again, &error) && are_alike(strategy, &again));
}

static void read_settings(char *arguments, const char *value, struct snug_spank_settings *settings)
{
    struct snug_error error = {""};
    char *words[8];
    int count = 0;

    for (char *rest = *arguments ? arguments : NULL; rest && count < 8;)
        words[count++] = strsep(&rest, " ");
    if (!outcome(snug_read_site_settings(count, words, settings, &error), &error))
        require(settings->mode == SNUG_MODE_OFF);

    const struct snug_spank_settings site = *settings;

    for (enum snug_node_option option = 0; option < SNUG_NODE_OPTION_COUNT; option++)
        require(outcome(snug_apply_node_option(option, value, settings, &error), &error) ==
                settings->given_by_user[option]);
    require(settings->mode == site.mode && settings->membind == site.membind &&
            settings->contain_mpirun == site.contain_mpirun);
    require(settings->given_by_user[SNUG_OPTION_BIND] ||
            are_alike(&settings->strategy, &site.strategy));
    require(site.thread_variables.count <= SNUG_MOST_THREAD_VARIABLES);
    for (uint32_t i = 0; i < site.thread_variables.count; i++)
        require(is_plain(site.thread_variables.names[i]) &&
                !strpbrk(site.thread_variables.names[i], "= ,"));
}

static void try_binding(const struct snug_spank_settings *settings, hwloc_cpuset_t cpus,
                        const char *counts)
{
    uint8_t bytes[4] = {0};

    memcpy(bytes, counts, strnlen(counts, sizeof(bytes)));

    const struct snug_step step = {
        .kind = bytes[3] % 3,
        .user_options.threads_per_core = bytes[2] % 4,
        .tasks = bytes[0] % 32 + 1,
        .slurm_cpus = (uint32_t)hwloc_bitmap_weight(cpus),
        .cpus_per_task = bytes[1] % 32,
        .machine = made_up_machine(),
        .cpus = cpus,
    };
    const struct snug_binding binding = snug_decide_binding(&step, settings);

    require(outcome(binding.plan, &binding.reason) == (binding.outcome == SNUG_STEP_BOUND));
    require(!binding.plan || binding.plan->tasks == step.tasks);
    for (uint32_t task = 0; binding.plan && task < step.tasks; task++) {
        const struct snug_task_share *const share = &binding.plan->shares[task];

        require(!hwloc_bitmap_iszero(share->cpus) && hwloc_bitmap_isincluded(share->cpus, cpus));
        require(!hwloc_bitmap_iszero(share->mems) && share->threads >= 1);
    }
    snug_plan_destroy(binding.plan);
}

void fuzz_options(const struct input *input)
{
    struct snug_spank_settings settings;
    struct snug_error error;
    hwloc_cpuset_t cpus = snug_parse_set(*input->parts[2] ? input->parts[2] : "2-15", &error);

    try_placement_options(input->parts[0]);
    read_settings(input->parts[1], input->parts[0], &settings);
    require_round_trip(&settings.strategy);
    if (cpus)
        try_binding(&settings, cpus, input->parts[3]);
    hwloc_bitmap_free(cpus);
}
