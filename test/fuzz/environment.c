/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parts: a job's environment, a variable a line; its script; srun's arguments, one a line. */
#include "common/bind/mpirun_options.h"
#include "common/bind/openmpi.h"
#include "common/bind/outer_job.h"
#include "common/bind/plan.h"
#include "common/bind/slots.h"
#include "common/bind/threads.h"
#include "common/bind/user_bind_options.h"
#include "test/fuzz/fuzz.h"

enum { MOST_GIVEN = 16, MOST_VARIABLES = 96, HOSTS = 3 };

/* Not the process's own, because setenv() never frees. */
struct variables {
    char *names[MOST_VARIABLES];
    char *values[MOST_VARIABLES];
};

static size_t place_of(const struct variables *variables, const char *name)
{
    size_t place = 0;

    while (variables->names[place] && strcmp(variables->names[place], name) != 0)
        place++;
    require(place + 1 < MOST_VARIABLES);
    return place;
}

static const char *get(void *context, const char *name)
{
    const struct variables *const variables = context;

    return variables->values[place_of(variables, name)];
}

static void put(void *context, const char *name, const char *value)
{
    struct variables *const variables = context;
    const size_t place = place_of(variables, name);
    char *const old = variables->values[place];

    if (!variables->names[place])
        variables->names[place] = strdup(name);
    variables->values[place] = value ? strdup(value) : NULL;
    free(old);
}

/* The list describes all hosts or none. */
static void try_slots(const struct snug_env *env)
{
    const bool is_described = snug_job_slots(env, HOSTS, 0) > 0;

    for (uint32_t host = 0; host < HOSTS; host++) {
        const uint32_t slots = snug_job_slots(env, HOSTS, host);

        require((slots > 0) == is_described && slots <= SNUG_MOST_TASKS);
        require(snug_tasks_on_host(env, HOSTS, host) == (is_described ? slots : 1));
    }
}

/* A count of the user's is never replaced, and ours leaves nothing behind. */
static void try_threads(const struct snug_env *env, const char *script)
{
    const struct snug_thread_variables *const variables = &snug_usual_thread_variables;

    snug_withdraw_threads(env, variables);

    char *const before = strdup(snug_env_text(env, "OMP_NUM_THREADS"));

    snug_offer_threads(env, variables, 77, script);

    const char *const offered = snug_env_text(env, "OMP_NUM_THREADS");

    require(strcmp(offered, before) == 0 || (!*before && strcmp(offered, "77") == 0));
    snug_withdraw_threads(env, variables);
    require(strcmp(snug_env_text(env, "OMP_NUM_THREADS"), before) == 0);
    free(before);
}

/* The user's SLURM_NTASKS_PER_NODE stays, and ours divides the tasks and leaves nothing behind. */
static void try_tasks_per_node(const struct snug_env *env)
{
    snug_withdraw_tasks_per_node(env);

    char *const before = strdup(snug_env_text(env, "SLURM_NTASKS_PER_NODE"));

    snug_offer_tasks_per_node(env);

    const uint32_t offered = snug_env_number(env, "SLURM_NTASKS_PER_NODE");

    require(*before || !offered || snug_env_number(env, "SLURM_NTASKS") % offered == 0);
    snug_withdraw_tasks_per_node(env);
    require(strcmp(snug_env_text(env, "SLURM_NTASKS_PER_NODE"), before) == 0);
    free(before);
}

/* Only a step of tasks can ask to be left alone, and only through Slurm's own options. */
static void try_bind_options(const struct snug_env *env, char *arguments)
{
    const size_t length = strlen(arguments);

    for (char *end = arguments; (end = strchr(end, '\n'));)
        *end++ = '\0';

    FILE *const stream = fmemopen(arguments, length + 1, "r");

    snug_note_srun_options(env, stream);
    fclose(stream);
    require(!snug_read_user_bind_options(env, SNUG_STEP_SCRIPT).overriding_option);
    require(!snug_read_user_bind_options(env, SNUG_STEP_LAUNCHER).overriding_option);
    require(!snug_read_user_bind_options(env, SNUG_STEP_TASKS).overriding_option ||
            *snug_env_text(env, "SLURM_CPU_BIND_TYPE") || *snug_env_text(env, "SLURM_MEM_BIND"));
    require(!snug_is_mpi_launcher(arguments) || strlen(arguments) >= strlen("orted"));
}

/* Slots are raised only where each mpirun has a count, and our defaults leave nothing behind. */
static void try_mpirun(const struct snug_env *env, const char *script)
{
    static const char slots[] = "OMPI_MCA_ras_slurm_use_entire_allocation";

    snug_openmpi_unset_defaults(env);

    const uint32_t options = snug_read_mpirun_options(script, env);
    const bool was_set = env->get(env->context, slots) != NULL;

    require(!(options & SNUG_MPIRUN_OWN_COUNT) || options & SNUG_MPIRUN_COUNTED);
    snug_openmpi_set_defaults(env, snug_openmpi_slot_defaults(env, options, 2));
    require(was_set || !env->get(env->context, slots) || !(options & SNUG_MPIRUN_UNCOUNTED));
    snug_openmpi_unset_defaults(env);
    require(was_set == (env->get(env->context, slots) != NULL));
}

void fuzz_environment(const struct input *input)
{
    struct variables variables = {0};
    const struct snug_env env = {&variables, get, put};
    char *rest = input->parts[0];

    for (int i = 0; rest && i < MOST_GIVEN; i++) {
        char *value = strsep(&rest, "\n");
        const char *const name = strsep(&value, "=");

        put(&variables, name, value);
    }
    try_slots(&env);
    snug_remember_job_slots(&env);
    try_slots(&env);
    try_threads(&env, input->parts[1]);
    try_tasks_per_node(&env);
    try_bind_options(&env, input->parts[2]);
    try_mpirun(&env, input->parts[1]);
    snug_forget_outer_options(&env);
    snug_forget_outer_placement(&env);
    for (int i = 0; i < MOST_VARIABLES; i++) {
        free(variables.names[i]);
        free(variables.values[i]);
    }
}
