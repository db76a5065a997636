/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Usage: rank_threads [VARIABLE,...]
 *
 * Open MPI runs this before each rank; see snug_openmpi_prepare_ranks(). It prints the shell
 * commands that give the rank its thread count, in the site's variables if those are named.
 */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/bind/threads.h"

/* The names are checked and the values are numbers, so nothing needs quotes. */
static void put_and_print(void *context, const char *name, const char *value)
{
    snug_process_env.put(context, name, value);
    if (value)
        printf("export %s=%s\n", name, value);
    else
        printf("unset %s\n", name);
}

int main(int argc, char **argv)
{
    enum { MOST_CPUS = 65536 };
    const struct snug_env env = {NULL, snug_process_env.get, put_and_print};
    struct snug_thread_variables variables = snug_usual_thread_variables;
    cpu_set_t mask[MOST_CPUS / CPU_SETSIZE];
    struct snug_error error;

    if (argc > 1 && !snug_parse_thread_variables(argv[1], &variables, &error)) {
        fprintf(stderr, "rank_threads: %s\n", error.text);
        return EXIT_FAILURE;
    }
    if (sched_getaffinity(0, sizeof(mask), mask) != 0) {
        perror("rank_threads: sched_getaffinity");
        return EXIT_FAILURE;
    }
    snug_offer_rank_threads(&env, &variables, snug_env_number(&env, "OMPI_COMM_WORLD_LOCAL_SIZE"),
                            (uint32_t)CPU_COUNT_S(sizeof(mask), mask));
    return EXIT_SUCCESS;
}
