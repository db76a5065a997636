/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports what makes snug leave all placement to Slurm. */
#include "common/inventory/inventory.h"
#include "tools/snug/check/audit.h"
#include "tools/snug/output.h"

void check_inventory(struct audit *audit)
{
    static const char *const keys[] = {"SchedulerParameters", "PreemptParameters", "TopologyParam"};
    const struct snug_unmarked in_source = snug_unmarked_in_source();

    if (*in_source.name)
        add_finding(audit, SEVERITY_WARNING, place_of(audit, "SelectType"),
                    "Install a release of snug that knows this Slurm.",
                    "this Slurm has the %s, which snug does not know, so Slurm places every job. "
                    "Caps and budgets still hold",
                    in_source.name);
    for (size_t i = 0; i < sizeof(keys) / sizeof(*keys); i++) {
        const struct snug_unmarked unmarked =
            snug_unmarked_parameter(slurm_conf_get(&audit->slurm, keys[i]).value);

        if (*unmarked.name)
            add_finding(audit, SEVERITY_WARNING, place_of(audit, keys[i]),
                        "Correct or remove it, or install a release of snug that knows it.",
                        "snug does not know %s in %s, so Slurm places every job. Caps and budgets "
                        "still hold",
                        shown(unmarked.name).text, keys[i]);
    }
}
