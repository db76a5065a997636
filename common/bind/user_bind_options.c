/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/user_bind_options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char cpu_bind_note[] = "SLURM_SNUG_CPU_BIND_GIVEN";
static const char terminal_note[] = "SLURM_SNUG_PTY_GIVEN";
static const char programs_note[] = "SLURM_SNUG_MULTI_PROG_GIVEN";

static bool is_one_of(const char *word, size_t length, const char *const *choices)
{
    for (; *choices; choices++) {
        if (strlen(*choices) == length && strncasecmp(word, *choices, length) == 0)
            return true;
    }
    return false;
}

/* Whether some word of a comma-separated list is among the choices (or, if not `among`, is not). */
static bool has_word(const char *list, bool among, const char *const *choices)
{
    for (const char *word = list; *(word += strspn(word, ",:"));) {
        const size_t length = strcspn(word, ",:");

        if (is_one_of(word, length, choices) == among)
            return true;
        word += length;
    }
    return false;
}

bool snug_is_mpi_launcher(const char *program)
{
    static const char *const launchers[] = {"orted", "prted", "hydra_pmi_proxy",
                                            "hydra_bstrap_proxy", NULL};
    const char *const slash = strrchr(program, '/');
    const char *const name = slash ? slash + 1 : program;

    return is_one_of(name, strlen(name), launchers);
}

void snug_note_srun_options(const struct snug_env *env, FILE *arguments)
{
    static const char *const verbosity[] = {"v", "verbose", "q", "quiet", NULL};
    bool is_given = has_word(snug_env_text(env, "SLURM_CPU_BIND"), false, verbosity);
    bool has_terminal = false;
    bool has_several_programs = false;
    bool value_follows = false;
    char *argument = NULL;
    size_t size = 0;

    while (arguments && getdelim(&argument, &size, '\0', arguments) > 0) {
        /* srun takes any unambiguous start of an option's name. */
        const bool is_option =
            strncmp(argument, "--cpu-b", 7) == 0 || strncmp(argument, "--cpu_b", 7) == 0;
        const char *const equals = strchr(argument, '=');

        if (value_follows || (is_option && equals))
            is_given = has_word(value_follows ? argument : equals + 1, false, verbosity);
        value_follows = is_option && !equals;
        has_terminal |= strncmp(argument, "--pty", 5) == 0;
        has_several_programs |= strncmp(argument, "--multi-p", 9) == 0;
    }
    free(argument);
    snug_env_put_number(env, cpu_bind_note, is_given);
    snug_env_put_number(env, terminal_note, has_terminal);
    snug_env_put_number(env, programs_note, has_several_programs);
}

/*
 * srun also derives the types "cores" and "threads" from --hint, --threads-per-core and
 * --ntasks-per-core, each of which sets one of the two counts. The type alone is then ambiguous,
 * and the variable that snug_note_srun_options() set in srun decides.
 */
static bool gave_cpu_bind(const struct snug_env *env)
{
    static const char *const derivable[] = {"cores", "threads", NULL};
    const char *const type = snug_env_text(env, "SLURM_CPU_BIND_TYPE");
    const bool may_be_derived =
        !has_word(type, false, derivable) && (snug_env_number(env, "SLURM_THREADS_PER_CORE") ||
                                              snug_env_number(env, "SLURM_NTASKS_PER_CORE"));

    return *type && (!may_be_derived || snug_env_number(env, cpu_bind_note));
}

/* srun does not export its --hint, but exports multithread as an unlimited --ntasks-per-core. */
static bool hinted_multithread(const struct snug_env *env, enum snug_step_kind kind)
{
    static const char *const multithread[] = {"multithread", NULL};

    if (kind != SNUG_STEP_TASKS)
        return has_word(snug_env_text(env, "SLURM_HINT"), true, multithread);
    return snug_env_number(env, "SLURM_NTASKS_PER_CORE") == UINT16_MAX;
}

struct snug_user_bind_options snug_read_user_bind_options(const struct snug_env *env,
                                                          enum snug_step_kind kind)
{
    static const char *const binding_types[] = {"local", "rank", "map_mem", "mask_mem", NULL};
    static const char *const none[] = {"no", "none", NULL};
    const char *const mem_bind = snug_env_text(env, "SLURM_MEM_BIND");
    const bool binds_memory = has_word(mem_bind, true, binding_types);
    struct snug_user_bind_options user_options = {
        .leave_memory = binds_memory || has_word(mem_bind, true, none),
        .threads_per_core = snug_env_number(env, "SLURM_THREADS_PER_CORE"),
        .thread_per_cpu = hinted_multithread(env, kind),
    };

    /* mpirun, not the user, gives its daemons --cpu-bind=none. Obeying it would unbind the ranks.
     */
    if (kind != SNUG_STEP_TASKS)
        return user_options;
    user_options.has_terminal = snug_env_number(env, terminal_note);
    user_options.has_several_programs = snug_env_number(env, programs_note);
    user_options.distribution =
        snug_read_socket_distribution(snug_env_text(env, "SLURM_DISTRIBUTION"));
    user_options.threads = snug_env_number(env, "OMP_NUM_THREADS");
    /* Slurm binds memory to match its own CPU masks. Other masks would make that memory remote. */
    if (binds_memory)
        user_options.overriding_option = "--mem-bind";
    if (gave_cpu_bind(env))
        user_options.overriding_option = "--cpu-bind";
    return user_options;
}
