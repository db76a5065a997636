/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/node_counts.h"

#include "plugins/controller/node_view.h"
#include "plugins/controller/preemption.h"
#include "plugins/select/state.h"

static struct counted_victim *find(const job_record_t *job)
{
    for (size_t i = 0; i < state.victims.count; i++) {
        if (state.victims.items[i].job_id == job->job_id)
            return &state.victims.items[i];
    }
    return NULL;
}

void node_counts_keep(const job_record_t *job)
{
    node_record_t *node;

    SNUG_APPEND(state.victims, (struct counted_victim){job->job_id, bit_copy(job->node_bitmap)});
    for (int i = 0; (node = next_node_in(job->node_bitmap, &i)); i++)
        node->run_job_cnt++;
}

void node_counts_release(const job_record_t *job)
{
    struct counted_victim *const victim = find(job);
    node_record_t *node;

    if (!victim)
        return;
    for (int i = 0; (node = next_node_in(victim->nodes, &i)); i++)
        node->run_job_cnt -= node->run_job_cnt > 0;
    FREE_NULL_BITMAP(victim->nodes);
    *victim = state.victims.items[--state.victims.count];
}

static void set_base_state(node_record_t *node, uint32_t base)
{
    node->node_state = base | (node->node_state & NODE_STATE_FLAGS);
    last_node_update = time(NULL);
}

void node_counts_release_node(const job_record_t *job, node_record_t *node)
{
    const struct counted_victim *const victim = find(job);

    if (!victim || node->index >= bit_size(victim->nodes) || !bit_test(victim->nodes, node->index))
        return;
    bit_clear(victim->nodes, node->index);
    node->run_job_cnt -= node->run_job_cnt > 0;
    if (!node->run_job_cnt && IS_NODE_ALLOCATED(node))
        set_base_state(node, NODE_STATE_IDLE);
    if (!node->run_job_cnt && !node->comp_job_cnt)
        bit_set(idle_node_bitmap, node->index);
}

void node_counts_forget(void)
{
    for (size_t i = 0; i < state.victims.count; i++)
        FREE_NULL_BITMAP(state.victims.items[i].nodes);
    free(state.victims.items);
    state.victims.items = NULL;
    state.victims.count = 0;
}

/* As Slurm does for a running job when it has read its saved state. */
static void claim_node(job_record_t *job, node_record_t *node)
{
    bit_clear(idle_node_bitmap, node->index);
    if (IS_NODE_IDLE(node))
        set_base_state(node, NODE_STATE_ALLOCATED);
    if (is_exclusive_to_user(job)) {
        node->owner_job_cnt++;
        node->owner = job->user_id;
    }
    if (slurm_mcs_get_select(job) == 1) {
        xfree(node->mcs_label);
        node->mcs_label = xstrdup(job->mcs_label);
    }
}

static int restore_if_suspended(void *item, void *unused)
{
    job_record_t *const job = item;
    node_record_t *node;

    (void)unused;
    if (!IS_JOB_SUSPENDED(job) || !job->node_bitmap)
        return 0;

    const bool is_missing = suspension_state(job).preemptor && !find(job);

    if (is_missing)
        node_counts_keep(job);
    for (int i = 0; (node = next_node_in(job->node_bitmap, &i)); i++) {
        node->sus_job_cnt++;
        if (is_missing)
            claim_node(job, node);
    }
    return 0;
}

/*
 * A reconfigure of Slurm 22.05 adds the suspended jobs to a sus_job_cnt that has them already.
 * Their nodes would never again reboot or power down, so that is counted anew too.
 */
void node_counts_restore(void)
{
    for (int i = 0; i < node_record_count; i++) {
        if (node_record_table_ptr[i])
            node_record_table_ptr[i]->sus_job_cnt = 0;
    }
    list_for_each(job_list, restore_if_suspended, NULL);
}

uint32_t node_counts_victims_on(uint32_t node)
{
    uint32_t count = 0;

    for (size_t i = 0; i < state.victims.count; i++) {
        bitstr_t *const nodes = state.victims.items[i].nodes;

        count += node < bit_size(nodes) && bit_test(nodes, node);
    }
    return count;
}
