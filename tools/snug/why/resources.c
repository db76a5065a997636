/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/why/resources.h"

#include <inttypes.h>
#include <string.h>

#include "common/array.h"
#include "common/text.h"
#include "tools/snug/why/fragments.h"

static const char *const json_names[RESOURCE_COUNT] = {
    [RESOURCE_GPUS] = "gpus", [RESOURCE_CPUS] = "cpus", [RESOURCE_MEMORY] = "memory"};

/* Of one partition. */
struct account {
    const struct need *need;
    const char *partition;
    bool names_partition;
    struct misfit misfit;
    json_t *sentences;
    json_t *fragments;
};

__attribute__((format(printf, 1, 2))) static struct shown phrase(const char *format, ...)
{
    struct shown result;
    struct snug_text text = snug_text_over(result.text, sizeof(result.text));
    va_list arguments;

    va_start(arguments, format);
    snug_text_vadd(&text, format, arguments);
    va_end(arguments);
    return result;
}

static void say(const struct account *account, struct shown sentence)
{
    json_array_append_new(account->sentences, json_text(sentence.text));
}

static struct shown noun(const struct account *account, enum resource resource, uint64_t count)
{
    const char *const type = account->need->gpu.type;

    if (resource == RESOURCE_GPUS)
        return phrase("%s%sGPU%s", shown(type).text, *type ? " " : "", snug_plural(count));
    if (resource == RESOURCE_CPUS)
        return phrase("%s%s", account->misfit.cpus_are_cores ? "core" : "CPU", snug_plural(count));
    return phrase("memory");
}

static struct shown amount(enum resource resource, uint64_t count)
{
    return phrase("%" PRIu64 "%s", count, resource == RESOURCE_MEMORY ? "M" : "");
}

static struct shown nodes(uint32_t count)
{
    return count == 1 ? phrase("one node") : phrase("%u nodes", count);
}

static uint64_t for_each_node(const struct need *need, enum resource resource)
{
    const struct snug_demand *const demand = &need->demand;

    if (resource == RESOURCE_CPUS)
        return demand->cpus_per_node > demand->cpus_per_task ? demand->cpus_per_node : 0;
    return resource == RESOURCE_GPUS ? demand->gres_per_node : demand->memory_per_node;
}

static uint64_t for_each_gpu(const struct need *need, enum resource resource)
{
    if (resource == RESOURCE_GPUS)
        return 0;
    return resource == RESOURCE_CPUS ? need->demand.cpus_per_gres : need->demand.memory_per_gres;
}

static bool takes_all(const struct need *need, enum resource resource)
{
    return resource == RESOURCE_CPUS ? need->demand.whole_node
                                     : resource == RESOURCE_MEMORY && need->demand.all_memory;
}

/* What follows "it needs". */
static struct shown describe_need(const struct need *need, enum resource resource)
{
    const uint64_t total = need->total[resource];
    const uint64_t gpus = need->total[RESOURCE_GPUS];
    const bool is_exact = need->min_nodes == need->max_nodes;

    if (takes_all(need, resource))
        return phrase("all %s of %s", resource == RESOURCE_CPUS ? "the cores" : "the memory",
                      is_exact ? nodes(need->min_nodes).text : "its nodes");
    if (need->max_nodes == 1)
        return phrase("%s on one node", amount(resource, total).text);
    if (for_each_node(need, resource))
        return phrase("%s on each of %s", amount(resource, for_each_node(need, resource)).text,
                      is_exact ? nodes(need->min_nodes).text : "its nodes");
    if (for_each_gpu(need, resource) && total == for_each_gpu(need, resource) * gpus)
        return phrase("%s beside each of its GPUs", amount(resource, total / gpus).text);
    if (is_exact || need->max_nodes < need->tasks)
        return phrase("%s on %s%s", amount(resource, total).text, is_exact ? "" : "at most ",
                      nodes(need->max_nodes).text);
    if (need->tasks > 1 && total > need->tasks && total % need->tasks == 0 &&
        (resource != RESOURCE_GPUS || need->demand.gres_per_task))
        return phrase("%s for each of %u tasks", amount(resource, total / need->tasks).text,
                      need->tasks);
    if (need->min_nodes > 1)
        return phrase("%s on at least %s", amount(resource, total).text,
                      nodes(need->min_nodes).text);
    return amount(resource, total);
}

static bool is_scarce(const struct account *account, enum resource resource)
{
    const struct fragments *const fragments = &account->misfit.of[resource];

    return fragments->is_in_the_way && fragments->free < account->need->total[resource];
}

static struct shown describe_fragments(const struct account *account, enum resource resource)
{
    const struct fragments *const fragments = &account->misfit.of[resource];
    const uint64_t free = fragments->free;
    const struct shown start =
        phrase("%s %s%s %s free", amount(resource, free).text,
               resource == RESOURCE_MEMORY ? "of " : "", noun(account, resource, free).text,
               free == 1 || resource == RESOURCE_MEMORY ? "is" : "are");

    if (!free)
        return phrase("no %s is free", noun(account, resource, 1).text);
    if (is_scarce(account, resource))
        return phrase("%s, and it needs %s", start.text,
                      amount(resource, account->need->total[resource]).text);
    if (fragments->nodes == 1)
        return phrase("%s, and it needs %s", start.text,
                      describe_need(account->need, resource).text);
    return phrase("%s, at most %s on a node, and it needs %s", start.text,
                  amount(resource, fragments->most_on_a_node).text,
                  describe_need(account->need, resource).text);
}

static void tell_of(const struct account *account, enum resource resource)
{
    const struct need *const need = account->need;
    const struct fragments *const fragments = &account->misfit.of[resource];
    const enum resource beside = account->misfit.beside;
    const bool is_beside = beside != RESOURCE_COUNT;
    struct shown sentence = phrase("%s.", describe_fragments(account, resource).text);

    if (is_beside)
        sentence = phrase("On the %s with %s for it, %s", nodes(fragments->nodes).text,
                          noun(account, beside, 2).text, sentence.text);
    else if (!fragments->free)
        *sentence.text = 'N';
    say(account, sentence);
    json_array_append_new(
        account->fragments,
        json_pack("{s:o, s:s, s:o, s:o, s:I, s:I, s:I, s:o}", "partition",
                  json_text(account->partition), "resource", json_names[resource], "type",
                  json_text(resource == RESOURCE_GPUS && *need->gpu.type ? need->gpu.type : NULL),
                  "beside", json_text(is_beside ? json_names[beside] : NULL), "nodes",
                  (json_int_t)fragments->nodes, "free", (json_int_t)fragments->free,
                  "most_on_a_node", (json_int_t)fragments->most_on_a_node, "needed",
                  takes_all(need, resource) ? json_null()
                                            : json_integer((json_int_t)need->total[resource])));
}

static void tell(const struct account *account)
{
    const struct misfit *const misfit = &account->misfit;
    const struct need *const need = account->need;
    bool has_enough_in_all = true;

    say(account, phrase("It does not fit what is free on the %s that it may use%s%s.",
                        nodes(misfit->nodes).text, account->names_partition ? " in partition " : "",
                        account->names_partition ? shown(account->partition).text : ""));
    if (misfit->beside != RESOURCE_COUNT)
        say(account, phrase("Enough of each resource is free, but not on the same nodes."));
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (misfit->of[resource].is_in_the_way)
            tell_of(account, resource);
        has_enough_in_all &= !is_scarce(account, resource);
    }
    if (!has_enough_in_all || !misfit->nodes_with_room)
        return;
    if (misfit->nodes_with_room < need->min_nodes)
        say(account, phrase("There is room on %u of the %u nodes that it needs.",
                            misfit->nodes_with_room, need->min_nodes));
    else if (misfit->room_for_tasks < need->tasks)
        say(account, phrase("There is room for at most %" PRIu64 " of its %u tasks.",
                            misfit->room_for_tasks, need->tasks));
}

static bool find_in_partition(const struct snapshot *snapshot, const slurm_conf_t *slurm,
                              const job_info_t *job, struct account *account)
{
    const partition_info_t *const partition =
        partition_called(&snapshot->loads, account->partition);

    if (!partition)
        return false;

    const struct node_list usable = usable_nodes(snapshot, job, account->need, partition);
    const bool shares_cores =
        (partition->max_share & ~SHARED_FORCE) > 1 || (slurm->preempt_mode & PREEMPT_MODE_GANG);
    const bool is_misfit = find_misfit(account->need, &usable, shares_cores, &account->misfit);

    free(usable.items);
    return is_misfit;
}

/* Any other reason, such as a limit or a dependency, holds the job whatever is free. */
static bool waits_its_turn(const job_info_t *job)
{
    return job->priority && job->partition &&
           (job->state_reason == WAIT_RESOURCES || job->state_reason == WAIT_PRIORITY ||
            job->state_reason == WAIT_NODE_NOT_AVAIL);
}

void explain_resources(struct snapshot *snapshot, const struct controller *controller,
                       const job_info_t *job, json_t *facts)
{
    struct need need;

    if (!waits_its_turn(job) || !need_read(controller->slurm, job, &need) ||
        !snapshot_load(snapshot, controller))
        return;

    char *const partitions = snug_duplicate(job->partition);
    struct account account = {.need = &need,
                              .names_partition = strchr(partitions, ','),
                              .sentences = json_array(),
                              .fragments = json_array()};
    bool fits_nowhere = true;

    for (char *rest = partitions; fits_nowhere && (account.partition = strsep(&rest, ","));) {
        fits_nowhere = find_in_partition(snapshot, controller->slurm, job, &account);
        if (fits_nowhere)
            tell(&account);
    }
    if (fits_nowhere) {
        json_array_extend(json_object_get(facts, "explanation"), account.sentences);
        json_array_extend(json_object_get(facts, "fragments"), account.fragments);
    }
    json_decref(account.sentences);
    json_decref(account.fragments);
    free(partitions);
}
