/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/spank/placement_options.h"

#include <stddef.h>

#include "common/options.h"

enum { LAYOUT, PATIENCE, JOBS_PER_NODE, OWN_JOBS_PER_NODE, OPTION_COUNT };

static int check_value(int option, const char *value, int remote)
{
    struct snug_error error;
    enum snug_style style;
    struct snug_patience patience;
    uint32_t cap;

    /* On a node the job is already placed, so these options have no effect. */
    if (remote)
        return 0;
    if (option == LAYOUT          ? snug_parse_layout_option(value, &style, &error)
        : option == PATIENCE      ? snug_parse_patience_option(value, &patience, &error)
        : option == JOBS_PER_NODE ? snug_parse_jobs_per_node_option(value, &cap, &error)
                                  : snug_parse_own_jobs_option(value, &cap, &error))
        return 0;
    slurm_error("snug: %s", error.text);
    return -1;
}

void register_placement_options(spank_t spank)
{
    static struct spank_option options[OPTION_COUNT] = {
        {(char *)"snug-layout", (char *)"auto|balanced|pack|off",
         (char *)"Fill the fewest nodes as the load suggests, evenly or in turn, or leave it to "
                 "Slurm.",
         1, LAYOUT, check_value},
        {(char *)"snug-patience", (char *)"TIME|N%",
         (char *)"Wait this long, or this share of the time limit, for the fewest nodes.", 1,
         PATIENCE, check_value},
        {(char *)"snug-jobs-per-node", (char *)"N",
         (char *)"Run only on nodes with at most N jobs, this one included.", 1, JOBS_PER_NODE,
         check_value},
        {(char *)"snug-own-jobs-per-node", (char *)"N",
         (char *)"Start only on nodes where fewer than N of your jobs run.", 1, OWN_JOBS_PER_NODE,
         check_value},
    };

    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (spank_option_register(spank, &options[i]) != ESPANK_SUCCESS)
            slurm_error("snug: cannot register --%s", options[i].name);
    }
}
