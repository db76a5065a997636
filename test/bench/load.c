/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Submits the jobs on standard input, far faster than one sbatch each. A line is
 *
 *     KIND TASKS CPUS-PER-TASK MB-PER-CPU GPUS MINUTES PARTITION QOS NODES [OPTION]...
 *
 * KIND is "batch", "allocation" (which needs no slurmd to start) or "held". NODES get TASKS each.
 * 0 and "-" leave a field out. The options are sbatch's --exclusive, --nodes=N,
 * --ntasks-per-socket=N, --constraint=TEXT and --array=RANGE. A batch job's script ends at once.
 */
#include <errno.h>
#include <slurm/slurm.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugins/compat/tres_names.h"

enum { KIND, TASKS, CPUS, MEMORY, GPUS, MINUTES, PARTITION, QOS, NODES, FIELDS };

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 10);
}

static char *unless_dash(char *text)
{
    return strcmp(text, "-") == 0 ? NULL : text;
}

static void describe(job_desc_msg_t *job, char **fields)
{
    static char gpus[32];
    uint32_t nodes = 1;

    slurm_init_job_desc_msg(job);
    job->name = fields[KIND];
    job->user_id = getuid();
    job->group_id = getgid();
    job->work_dir = (char *)"/";
    job->partition = fields[PARTITION];
    job->qos = unless_dash(fields[QOS]);
    job->req_nodes = unless_dash(fields[NODES]);
    for (const char *comma = fields[NODES]; (comma = strchr(comma, ',')); comma++)
        nodes++;
    if (job->req_nodes) {
        job->min_nodes = job->max_nodes = nodes;
        job->ntasks_per_node = (uint16_t)number(fields[TASKS]);
    }
    job->num_tasks = number(fields[TASKS]) * nodes;
    job->cpus_per_task = job->pn_min_cpus = (uint16_t)number(fields[CPUS]);
    job->min_cpus = job->num_tasks * job->cpus_per_task;
    job->bitflags = JOB_NTASKS_SET;
    job->time_limit = number(fields[MINUTES]);
    if (number(fields[MEMORY]))
        job->pn_min_memory = number(fields[MEMORY]) | MEM_PER_CPU;
    if (number(fields[GPUS])) {
        snprintf(gpus, sizeof(gpus), GPU_TRES ":%u", number(fields[GPUS]));
        job->tres_per_task = gpus;
    }
    if (strcmp(fields[KIND], "held") == 0)
        job->priority = 0;
}

static char *value_of(char *option, const char *name)
{
    return strncmp(option, name, strlen(name)) == 0 ? option + strlen(name) : NULL;
}

static bool apply_option(job_desc_msg_t *job, char *option)
{
    char *value = NULL;

    if (strcmp(option, "--exclusive") == 0)
        job->shared = JOB_SHARED_NONE;
    else if ((value = value_of(option, "--nodes=")))
        job->min_nodes = job->max_nodes = number(value);
    else if ((value = value_of(option, "--ntasks-per-socket=")))
        job->ntasks_per_socket = (uint16_t)number(value);
    else if ((value = value_of(option, "--constraint=")))
        job->features = value;
    else if ((value = value_of(option, "--array=")))
        job->array_inx = value;
    else
        return false;
    return true;
}

static int submit(char **fields, char *options)
{
    static char *environment[] = {(char *)"PATH=/bin", NULL};
    resource_allocation_response_msg_t *allocation = NULL;
    submit_response_msg_t *submission = NULL;
    job_desc_msg_t job;
    int result;

    describe(&job, fields);
    for (char *option; (option = strsep(&options, " \n"));) {
        if (*option && !apply_option(&job, option)) {
            errno = EINVAL;
            return SLURM_ERROR;
        }
    }
    if (strcmp(fields[KIND], "batch") == 0) {
        job.script = (char *)"#!/bin/sh\n";
        job.std_out = (char *)"/dev/null";
        job.environment = environment;
        job.env_size = 1;
        result = slurm_submit_batch_job(&job, &submission);
    } else {
        result = slurm_allocate_resources(&job, &allocation);
    }
    slurm_free_submit_response_response_msg(submission);
    slurm_free_resource_allocation_response_msg(allocation);
    return result;
}

int main(void)
{
    char *line = NULL;
    size_t size = 0;
    int status = EXIT_SUCCESS;

    slurm_init(NULL);
    while (status == EXIT_SUCCESS && getline(&line, &size, stdin) > 0) {
        char *fields[FIELDS];
        char *rest = line;
        int count = 0;

        while (count < FIELDS && rest)
            fields[count++] = strsep(&rest, " \n");
        if (count < FIELDS || submit(fields, rest) != SLURM_SUCCESS) {
            slurm_perror(count < FIELDS ? "load: too few fields" : "load");
            status = EXIT_FAILURE;
        }
    }
    free(line);
    return status;
}
