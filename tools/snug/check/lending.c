/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether the nodes with LendGPUs=yes can lend. Only a node itself can ask its driver. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/names.h"
#include "common/request_text.h"
#include "plugins/lend/driver.h"
#include "tools/snug/check/audit.h"
#include "tools/snug/output.h"

enum { SECONDS_TO_ASK_DRIVER = 30 };

bool lends_gpus(const struct audit *audit, struct node_view *view, const struct site_node *node)
{
    node_view_set_node(view, audit, node->name, node);
    return snug_gpus_in(node->gres) && snug_node_limits(&view->settings, node->memory).lends_gpus;
}

static void check_driver(struct audit *audit, const struct site_node *node)
{
    const struct place place = {audit->conf_path, 0};
    struct gpu_reply reply;

    if (driver_call((struct gpu_request){.operation = GPU_LOOK}, SECONDS_TO_ASK_DRIVER, NULL,
                    &reply))
        add_finding(audit, SEVERITY_NOTE, place, NULL, "node %s can lend its GPUs",
                    shown(node->name).text);
    else
        add_finding(audit, SEVERITY_WARNING, place,
                    "Install NVIDIA's driver from release 570, or set LendGPUs=no for this node.",
                    "node %s cannot lend its GPUs: %s", shown(node->name).text,
                    shown(reply.error.text).text);
    driver_close();
}

static void check_slurm_settings(struct audit *audit)
{
    if (snug_names_have(slurm_conf_get(&audit->slurm, "JobAcctGatherParams").value,
                        "OverMemoryKill"))
        add_finding(
            audit, SEVERITY_WARNING, place_of(audit, "JobAcctGatherParams"),
            "Limit memory with ConstrainRAMSpace in cgroup.conf instead.",
            "no GPU is lent under OverMemoryKill, which would end a job for its GPU's copy");
    if (strcmp(slurm_conf_get(&audit->slurm, "JobRequeue").value, "0") == 0)
        add_finding(audit, SEVERITY_NOTE, place_of(audit, "JobRequeue"), NULL,
                    "with JobRequeue=0, only jobs that are given --requeue lend their GPU");
}

void check_lending(struct audit *audit)
{
    struct node_view *const view = node_view_create(audit);
    const struct site_node *lender = NULL;
    bool is_this_host = false;

    for (size_t i = 0; !is_this_host && i < audit->slurm.node_count; i++) {
        const struct site_node *const node = &audit->slurm.nodes[i];

        if (!lends_gpus(audit, view, node))
            continue;
        is_this_host = strcasecmp(node->host, audit->host) == 0;
        lender = is_this_host || !lender ? node : lender;
    }
    free(view);
    if (!lender)
        return;
    check_slurm_settings(audit);
    if (is_this_host)
        check_driver(audit, lender);
    else
        add_finding(audit, SEVERITY_NOTE, (struct place){audit->conf_path, 0},
                    "Run `snug check` there.",
                    "only a node such as %s can tell whether its driver lets it lend GPUs",
                    shown(lender->name).text);
}
