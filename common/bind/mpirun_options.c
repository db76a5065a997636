/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bind/mpirun_options.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One of `names`, perhaps as in Debian's mpirun.openmpi. */
#define MPIRUN "[a-z]+(\\.[a-z0-9]+)?[\"']?"
/* What may stand before the count without being the program, whose own -n must not be read. */
#define OTHER_OPTIONS                                                                      \
    "( +(--?((bind|map|rank)-(to|by)|x|h|host|hostfile|machinefile|f|wdir|prefix) +[^ ]+|" \
    "--?[a-z]*mca +[^ ]+ +[^ ]+|-[^ ]+))* +"
#define COUNT "(--?(np|n|c|npernode|ppn)[ =]+|--?map-by[ =]+ppr:)"
#define MAP_OR_BIND "(map-by|bind-to|ing_policy)[ =\"']+"

struct pattern {
    const char *expression;
    uint32_t option;
};

/* These are looked for everywhere, since scripts gather options in variables. */
static const struct pattern placements[] = {
    {"rank_?file|mpirun[^;&|]* -rf |(\\b|_)(cpu|slot|pe)[-_](set|list)",
     SNUG_MPIRUN_NAMES_HARDWARE},
    {"persocket|ppr:[^: ]*:([^n]|numa)", SNUG_MPIRUN_NAMES_HARDWARE},
    {MAP_OR_BIND "(l[123]cache|dist|seq|user)", SNUG_MPIRUN_NAMES_HARDWARE},
    {MAP_OR_BIND "(socket|package)|bysocket|bind-to-socket", SNUG_MPIRUN_BY_SOCKET},
    {MAP_OR_BIND "numa", SNUG_MPIRUN_BY_NUMA},
    {"[:,]pe=|cpus[-_]per[-_](proc|rank)", SNUG_MPIRUN_CPUS_PER_RANK | SNUG_MPIRUN_BINDS},
    {"use-hwthread-cpus|hwtcpus|use_hwthreads_as_cpus", SNUG_MPIRUN_HARDWARE_THREADS},
    {"(bind-to|binding_policy)[- =\"']+([^n: ]|numa)", SNUG_MPIRUN_BINDS},
    {"[-:_]oversubscribe", SNUG_MPIRUN_OVERSUBSCRIBES},
    {"mapping_policy", SNUG_MPIRUN_SETS_MAPPING},
};

/* The first that matches at a command's name describes that command. */
static const struct pattern counts[] = {
    {"^" MPIRUN OTHER_OPTIONS COUNT "\"?(1|\\$\\{?SLURM_(NTASKS|NPROCS)(_PER_NODE)?)\\b",
     SNUG_MPIRUN_COUNTED},
    {"^" MPIRUN OTHER_OPTIONS COUNT, SNUG_MPIRUN_COUNTED | SNUG_MPIRUN_OWN_COUNT},
    {"^" MPIRUN "([ )`]|$)", SNUG_MPIRUN_UNCOUNTED},
};

enum {
    PLACEMENTS = sizeof(placements) / sizeof(placements[0]),
    COUNTS = sizeof(counts) / sizeof(counts[0]),
    SYNTAX = REG_EXTENDED | REG_ICASE | REG_NEWLINE | REG_NOSUB,
};

static const char *const names[] = {"mpirun", "mpiexec", "orterun", "prterun", NULL};

bool snug_names_mpirun(const char *text)
{
    for (const char *const *name = names; *name; name++) {
        if (strstr(text, *name))
            return true;
    }
    return false;
}

/* Joins continued lines, and turns tabs and whole-line comments into blanks. */
static void simplify(char *text)
{
    for (char *at = text; *at;) {
        at += strspn(at, " \t");
        if (*at == '#')
            memset(at, ' ', strcspn(at, "\n"));
        for (; *at && *at++ != '\n';) {
            if (at[-1] == '\t')
                at[-1] = ' ';
            else if (at[-1] == '\\' && *at == '\n')
                memset(at - 1, ' ', 2);
        }
    }
}

static uint32_t read_placements(const char *text)
{
    uint32_t options = 0;

    for (size_t i = 0; i < PLACEMENTS; i++) {
        regex_t expression;

        if (regcomp(&expression, placements[i].expression, SYNTAX) != 0)
            return SNUG_MPIRUN_NAMES_HARDWARE;
        if (regexec(&expression, text, 0, NULL, 0) == 0)
            options |= placements[i].option;
        regfree(&expression);
    }
    return options;
}

static uint32_t read_command(const regex_t *expressions, const char *start)
{
    char command[512];

    snprintf(command, sizeof(command), "%.*s", (int)strcspn(start, "\n;&|"), start);
    for (size_t i = 0; i < COUNTS; i++) {
        if (regexec(&expressions[i], command, 0, NULL, 0) == 0)
            return counts[i].option;
    }
    return 0;
}

static uint32_t read_counts(const char *text)
{
    regex_t expressions[COUNTS];
    size_t compiled = 0;
    uint32_t options = 0;

    if (!snug_names_mpirun(text))
        return 0;
    while (compiled < COUNTS &&
           regcomp(&expressions[compiled], counts[compiled].expression, SYNTAX) == 0)
        compiled++;
    for (const char *const *name = names; *name && compiled == COUNTS; name++) {
        for (const char *at = text; (at = strstr(at, *name)); at++)
            options |= read_command(expressions, at);
    }
    while (compiled > 0)
        regfree(&expressions[--compiled]);
    return options;
}

uint32_t snug_read_mpirun_options(const char *text, const struct snug_env *env)
{
    static const char *const parameters[] = {"OMPI_MCA_rmaps_base_mapping_policy",
                                             "PRTE_MCA_rmaps_default_mapping_policy",
                                             "OMPI_MCA_hwloc_base_binding_policy",
                                             "PRTE_MCA_hwloc_default_binding_policy",
                                             "OMPI_MCA_hwloc_base_cpu_list",
                                             "PRTE_MCA_hwloc_default_cpu_list",
                                             "OMPI_MCA_hwloc_base_cpu_set",
                                             "OMPI_MCA_rmaps_base_oversubscribe",
                                             "OMPI_MCA_hwloc_base_use_hwthreads_as_cpus",
                                             NULL};
    char *all = NULL;
    size_t size = 0;
    FILE *const stream = open_memstream(&all, &size);
    /* If memory runs out, these options keep snug from changing mpirun's defaults. */
    uint32_t options = SNUG_MPIRUN_NAMES_HARDWARE | SNUG_MPIRUN_UNCOUNTED;

    if (!stream)
        return options;
    fputs(text, stream);
    for (const char *const *name = parameters; *name; name++) {
        if (*snug_env_text(env, *name))
            fprintf(stream, "\n%s=%s", *name, snug_env_text(env, *name));
    }
    if (fclose(stream) == 0) {
        simplify(all);
        options = read_placements(all) | read_counts(all);
    }
    free(all);
    return options;
}
