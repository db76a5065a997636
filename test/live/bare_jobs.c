/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Jobs without a process, which cost a fifth of a batch job's CPU time, for the long soak.
 *
 *   bare_jobs submit COUNT SALLOC-OPTION...   prints the id of each job that is accepted
 *   bare_jobs complete JOB...
 */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../plugins/compat/tres_names.h"

static const struct option long_options[] = {
    {"comment", required_argument, NULL, 'C'},
    {"exclusive", no_argument, NULL, 'X'},
    {"gpus", required_argument, NULL, 'G'},
    {"gpus-per-task", required_argument, NULL, 'T'},
    {"gres", required_argument, NULL, 'g'},
    {"gres-flags", required_argument, NULL, 'B'},
    {"mem", required_argument, NULL, 'm'},
    {"mem-per-cpu", required_argument, NULL, 'M'},
    {"qos", required_argument, NULL, 'q'},
    {"no-requeue", no_argument, NULL, 'R'},
    {0},
};

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 10);
}

/* `count` is N or gpu:N. */
static char *gpus(const char *count)
{
    static char text[32];

    snprintf(text, sizeof(text), GPU_TRES ":%u", number(count + strcspn(count, "0123456789")));
    return text;
}

static bool apply(job_desc_msg_t *job, int option, char *value)
{
    switch (option) {
    case 'J':
        job->name = value;
        break;
    case 'p':
        job->partition = value;
        break;
    case 'q':
        job->qos = value;
        break;
    case 'C':
        job->comment = value;
        break;
    case 'L':
        job->licenses = value;
        break;
    case 't':
        job->time_limit = number(value);
        break;
    case 'n':
        job->num_tasks = number(value);
        job->bitflags |= JOB_NTASKS_SET;
        break;
    case 'c':
        job->cpus_per_task = job->pn_min_cpus = (uint16_t)number(value);
        job->bitflags |= JOB_CPUS_SET;
        break;
    case 'N':
        job->min_nodes = number(value);
        job->max_nodes = strchr(value, '-') ? number(strchr(value, '-') + 1) : job->min_nodes;
        break;
    case 'm':
    case 'M':
        job->pn_min_memory = number(value) | (option == 'M' ? MEM_PER_CPU : 0);
        break;
    case 'G':
        job->tres_per_job = gpus(value);
        break;
    case 'T':
        job->tres_per_task = gpus(value);
        break;
    case 'g':
        job->tres_per_node = gpus(value);
        break;
    case 'B':
        job->bitflags |= GRES_ENFORCE_BIND;
        return strcmp(value, "enforce-binding") == 0;
    case 'X':
        job->shared = JOB_SHARED_NONE;
        break;
    case 'R':
        job->requeue = 0;
        break;
    default:
        return false;
    }
    return true;
}

/* The arguments start with the count. */
static int submit(int argc, char **argv)
{
    job_desc_msg_t job;

    slurm_init_job_desc_msg(&job);
    job.user_id = getuid();
    job.group_id = getgid();
    job.num_tasks = 1;
    for (int option;
         (option = getopt_long(argc, argv, "J:p:L:t:n:c:N:", long_options, NULL)) >= 0;) {
        if (!apply(&job, option, optarg))
            return 2;
    }
    job.min_cpus = job.num_tasks * (job.bitflags & JOB_CPUS_SET ? job.cpus_per_task : 1);
    for (uint32_t left = number(argv[0]); left; left--) {
        resource_allocation_response_msg_t *answer = NULL;

        if (slurm_allocate_resources(&job, &answer) != SLURM_SUCCESS || !answer) {
            slurm_perror("bare_jobs");
            return 1;
        }
        printf("%u\n", answer->job_id);
        slurm_free_resource_allocation_response_msg(answer);
    }
    return 0;
}

static int complete(int count, char **ids)
{
    int status = 0;

    for (int i = 0; i < count; i++)
        status |= slurm_complete_job(number(ids[i]), 0) != SLURM_SUCCESS;
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    slurm_init(NULL);
    return strcmp(argv[1], "submit") == 0 ? submit(argc - 2, argv + 2)
                                          : complete(argc - 2, argv + 2);
}
