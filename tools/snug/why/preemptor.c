/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/why/preemptor.h"

#include <string.h>
#include <strings.h>

#include "common/array.h"
#include "common/names.h"
#include "tools/snug/output.h"

static bool is_named_as_preemptor(const struct snug_conf *conf, const char *qos)
{
    bool is_named = snug_names_have(conf->cluster.preemptor_qos, qos);

    for (size_t i = 0; i < conf->rule_count; i++) {
        const struct snug_settings *const settings = &conf->rules[i].settings;

        is_named |= snug_is_scoped(settings, SNUG_KEY_PREEMPTOR_QOS) &&
                    snug_names_have(settings->preemptor_qos, qos);
    }
    return is_named;
}

static void say_missed_default(struct snug_text *text, const struct snug_conf *conf,
                               const job_info_t *job)
{
    char *const partitions = snug_duplicate(job->partition);

    for (char *rest = partitions, *name; !text->length && (name = strsep(&rest, ","));) {
        const char *const qos = snug_conf_for_job(conf, name, NULL).default_qos;

        if (qos && strcasecmp(qos, job->qos) != 0 && client_qos_preempts(qos))
            snug_text_add(text,
                          "It has QOS %s, which preempts no job. QOS %s, the default of partition "
                          "%s, would.",
                          shown(job->qos).text, shown(qos).text, shown(name).text);
    }
    free(partitions);
}

void say_why_it_cannot_preempt(struct snug_text *text, const struct controller *controller,
                               const job_info_t *job)
{
    const slurm_conf_t *const slurm = controller->slurm;

    if (!controller_has_snug_preemption(controller) || !job->qos || !job->partition)
        return;
    if (client_qos_preempts(job->qos)) {
        if (job->state_reason == WAIT_PRIORITY && !client_priority_heeds_qos(slurm))
            snug_text_add(text, "Its QOS may preempt, but has no weight in the job priority, so it "
                                "waits its turn behind older jobs that it may not preempt.");
    } else if (is_named_as_preemptor(controller->policy, job->qos)) {
        snug_text_add(text,
                      "PreemptorQOS names its QOS %s, but that lists no QOS under Preempt=, so it "
                      "preempts no job. An admin can mend that with sacctmgr.",
                      shown(job->qos).text);
    } else {
        say_missed_default(text, controller->policy, job);
    }
}
