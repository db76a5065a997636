/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/report/costs.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/text.h"
#include "tools/snug/output.h"

static const double HOUR = 3600;

void print_waits(const char *title, const struct sums *waits)
{
    if (waits->count)
        printf("%s:\n", title);
    for (size_t i = 0; i < waits->count; i++) {
        const struct sum *const qos = &waits->items[i];

        printf("  %-24s %s, of %" PRIu64 " job%s\n", shown(qos->name).text,
               shown_duration(qos->amount / (double)qos->count).text, qos->count,
               snug_plural(qos->count));
    }
}

void print_costs(const struct snug_totals *totals)
{
    const struct sums *const refunds = &totals->suspended_cpu_seconds;

    if (refunds->count)
        printf("Cores that were kept for suspended jobs stood idle for %.2f core-hours.\n"
               "Core-hours to refund, which fair-share has charged to suspended jobs:\n",
               totals->idle_core_seconds / HOUR);
    for (size_t i = 0; i < refunds->count; i++) {
        const struct sum *const account = &refunds->items[i];

        printf("  %-24s %.2f\n", *account->name ? shown(account->name).text : "(no account)",
               account->amount / HOUR);
    }
    print_waits("Mean wait by QOS", &totals->enforced.seconds_waited);
}

void print_advised_costs(const struct snug_totals *totals)
{
    const struct snug_advised_costs *const costs = &totals->advised_costs;

    if (costs->cores_stopped)
        printf(
            "Preemption would have stopped %" PRIu64 " core%s, %" PRIu64
            " of them beyond the preemptors' own.\n"
            "By the preemptors' time limits, those would have idled for up to %.2f core-hours.\n",
            costs->cores_stopped, snug_plural(costs->cores_stopped), costs->collateral,
            costs->idle_core_seconds / HOUR);
    print_waits("Mean wait of the QOS that could have preempted", &totals->advised.seconds_waited);
}

json_t *waits_as_json(const struct sums *waits)
{
    json_t *const list = json_array();

    for (size_t i = 0; i < waits->count; i++) {
        const struct sum *const qos = &waits->items[i];

        json_array_append_new(list, json_pack("{s:o, s:I, s:f}", "qos", json_text(qos->name),
                                              "jobs", (json_int_t)qos->count, "mean_wait",
                                              qos->amount / (double)qos->count));
    }
    return list;
}

void add_costs_to_json(const struct snug_totals *totals, json_t *enforced, json_t *advised)
{
    const struct sums *const accounts = &totals->suspended_cpu_seconds;
    const struct snug_advised_costs *const costs = &totals->advised_costs;
    json_t *const refunds = json_array();

    for (size_t i = 0; i < accounts->count; i++)
        json_array_append_new(refunds,
                              json_pack("{s:o, s:f}", "account", json_text(accounts->items[i].name),
                                        "core_hours", accounts->items[i].amount / HOUR));
    json_object_set_new(enforced, "refunds", refunds);
    json_object_set_new(enforced, "idle_core_hours", json_real(totals->idle_core_seconds / HOUR));
    json_object_set_new(enforced, "by_qos", waits_as_json(&totals->enforced.seconds_waited));
    json_object_set_new(advised, "cores_stopped", json_integer((json_int_t)costs->cores_stopped));
    json_object_set_new(advised, "collateral", json_integer((json_int_t)costs->collateral));
    json_object_set_new(advised, "idle_core_hours", json_real(costs->idle_core_seconds / HOUR));
    json_object_set_new(advised, "by_qos", waits_as_json(&totals->advised.seconds_waited));
}
