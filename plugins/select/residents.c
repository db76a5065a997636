/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/residents.h"

#include "common/cap.h"
#include "plugins/controller/node_view.h"
#include "plugins/controller/user_options.h"
#include "plugins/select/cluster.h"

static struct household {
    struct resident *residents;
    uint32_t count;
    uint32_t capacity;
} * households;
static int household_count;

static bool lives_on(const job_record_t *job, int node)
{
    return job && (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)) && job->node_bitmap &&
           bit_test(job->node_bitmap, node);
}

/* A job that is `returning` may still be listed from before it was requeued. */
static void strike_out_leavers(int node, uint32_t returning)
{
    struct household *const household = &households[node];
    uint32_t kept = 0;

    for (uint32_t i = 0; i < household->count; i++) {
        const struct resident resident = household->residents[i];

        if (resident.job_id != returning && lives_on(find_job_record(resident.job_id), node))
            household->residents[kept++] = resident;
    }
    household->count = kept;
}

static void enter(const job_record_t *job, bool has_just_started)
{
    if (!job->node_bitmap || !(IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)))
        return;

    struct user_options options;
    const struct snug_settings settings = settings_of_job(job, &options);

    for (int i = 0; next_node_in(job->node_bitmap, &i); i++) {
        struct household *const household = &households[i];

        if (has_just_started)
            strike_out_leavers(i, job->job_id);
        if (household->count == household->capacity) {
            household->capacity = 2 * household->capacity + 1;
            household->residents =
                xrecalloc(household->residents, household->capacity, sizeof(struct resident));
        }
        household->residents[household->count++] = (struct resident){
            .job_id = job->job_id,
            .cap =
                settings.mode == SNUG_MODE_OFF
                    ? SNUG_UNLIMITED
                    : snug_cap_for(&settings, &cluster_get()->settings[i], options.jobs_per_node),
            .is_enforced = settings.mode == SNUG_MODE_ENFORCE,
        };
    }
}

static void read_job_list(void)
{
    list_itr_t *const jobs = list_iterator_create(job_list);

    household_count = node_record_count;
    households = xcalloc(household_count + 1, sizeof(*households));
    for (const job_record_t *job; (job = list_next(jobs));)
        enter(job, false);
    list_iterator_destroy(jobs);
}

const struct resident *residents_on(const node_record_t *node, uint32_t *count)
{
    if (!households)
        read_job_list();

    const struct household *const household = &households[node->index];

    /* sus_job_cnt proves nothing: each reconfigure of Slurm 22.05 counts a suspended job again. */
    if (node->sus_job_cnt || household->count != node->run_job_cnt)
        strike_out_leavers((int)node->index, 0);
    *count = household->count;
    return household->residents;
}

const struct resident *find_resident(const node_record_t *node, uint32_t job_id)
{
    uint32_t count;
    const struct resident *const residents = residents_on(node, &count);

    while (count-- > 0) {
        if (residents[count].job_id == job_id)
            return &residents[count];
    }
    return NULL;
}

void residents_add(const job_record_t *job)
{
    if (households)
        enter(job, true);
}

void residents_forget(void)
{
    for (int i = 0; i < household_count; i++)
        xfree(households[i].residents);
    xfree(households);
    household_count = 0;
}
