/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/preempt/holdings.h"

#include "common/suspension.h"
#include "plugins/select/books.h"
#include "plugins/select/residents.h"

bool next_seat(struct seat *seat)
{
    job_resources_t *const resources = seat->job->job_resrcs;

    if (!resources || !resources->node_bitmap || !resources->core_bitmap)
        return false;
    do {
        int index = seat->node ? (int)seat->node->index + 1 : (int)bit_ffs(resources->node_bitmap);

        seat->place += seat->node != NULL;
        if (index < 0 || seat->place >= resources->nhosts)
            return false;
        seat->node = next_node_in(resources->node_bitmap, &index);
        /* A job that has shrunk may still list a node, with no CPUs on it. */
    } while (seat->node && resources->cpus[seat->place] == 0);
    return seat->node != NULL;
}

uint32_t seat_cores(const struct seat *seat)
{
    return job_core_count(seat->job->job_resrcs, seat->place);
}

bitstr_t *seat_core_map(const struct seat *seat)
{
    return job_core_map(seat->job->job_resrcs, seat->place, seat->node);
}

uint64_t seat_memory_booked(const struct seat *seat)
{
    const uint64_t *const booked = seat->job->job_resrcs->memory_allocated;

    return booked ? booked[seat->place] : 0;
}

static bool may_be_filled(const struct seat *seat)
{
    const struct resident *const resident = find_resident(seat->node, seat->job->job_id);

    return resident && resident->cap == 1 && resident->is_enforced &&
           !takes_whole_nodes(seat->job->details);
}

uint64_t seat_memory_held(const struct seat *seat)
{
    const job_record_t *const job = seat->job;
    const uint64_t request = job->details ? job->details->pn_min_memory : 0;
    const uint64_t megabytes = request & ~MEM_PER_CPU;

    if (!megabytes && !(job->bit_flags & JOB_MEM_SET) && !job->mem_per_tres)
        return snug_memory_share(seat->node->real_memory, seat_cores(seat), seat->node->tot_cores);
    if (seat_memory_booked(seat))
        return seat_memory_booked(seat);
    /* --mem=0 asks for all of it. */
    if (!megabytes)
        return seat->node->real_memory;
    if (!(request & MEM_PER_CPU))
        return megabytes;

    const uint32_t cpus = job->job_resrcs->cpus[seat->place];

    /* FillNode adds CPUs, but no memory. */
    return megabytes * (may_be_filled(seat) ? MIN(cpus, job->details->min_cpus) : cpus);
}

struct gres_count {
    struct gres_kind kind;
    uint32_t place;
    uint64_t count;
};

static int add_gres(void *item, void *argument)
{
    const gres_state_t *const gres = item;
    const gres_job_state_t *const held = gres->gres_data;
    struct gres_count *const total = argument;

    if (gres->plugin_id == total->kind.id && held->gres_cnt_node_alloc &&
        total->place < held->node_cnt && (!total->kind.type || held->type_id == total->kind.type))
        total->count += held->gres_cnt_node_alloc[total->place];
    return 0;
}

uint64_t seat_gres(const struct seat *seat, struct gres_kind kind)
{
    struct gres_count total = {kind, seat->place, 0};

    if (kind.id && seat->job->gres_list_alloc)
        list_for_each(seat->job->gres_list_alloc, add_gres, &total);
    return total.count;
}

job_record_t **components_of(job_record_t *job)
{
    const int count = job->het_job_list ? list_count(job->het_job_list) : 1;
    job_record_t **const components = xcalloc(count + 1, sizeof(job_record_t *));

    components[0] = job;
    if (job->het_job_list) {
        list_itr_t *const members = list_iterator_create(job->het_job_list);
        int kept = 0;

        components[0] = NULL;
        for (job_record_t *member; kept < count && (member = list_next(members));) {
            if (IS_JOB_RUNNING(member) || IS_JOB_SUSPENDED(member))
                components[kept++] = member;
        }
        list_iterator_destroy(members);
    }
    return components;
}
