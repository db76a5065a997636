/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The linker puts these in place of the calls that would leave the process. They hand the fuzzer's
 * texts to the parsers of a controller's answers, and refuse everything else.
 */
#include <errno.h>
#include <sys/socket.h>

#include "plugins/compat/client.h"
#include "test/fuzz/commands.h"
#include "test/fuzz/fuzz.h"

void __wrap_slurm_init(const char *path);
int __wrap_slurm_load_ctl_conf(time_t since, slurm_conf_t **conf);
int __wrap_client_load_job(uint32_t id, job_info_msg_t **jobs);
int __wrap_slurm_load_jobs(time_t since, job_info_msg_t **jobs, uint16_t flags);
int __wrap_slurm_load_node(time_t since, node_info_msg_t **nodes, uint16_t flags);
void __wrap_client_free_conf(slurm_conf_t *conf);
void __wrap_free_loaded_jobs(job_info_msg_t *jobs);
void __wrap_ask_controller(const void *audit);
FILE *__wrap_popen(const char *command, const char *mode);

struct answers answers;

/* A new call of libslurm's must not reach a real cluster. */
int socket(int domain, int type, int protocol)
{
    (void)domain, (void)type, (void)protocol;
    fail(__FILE__, __LINE__, "every question to Slurm is answered in this file");
}

void __wrap_slurm_init(const char *path)
{
    (void)path;
}

int __wrap_slurm_load_ctl_conf(time_t since, slurm_conf_t **conf)
{
    static slurm_conf_t answer;

    (void)since;
    answer = (slurm_conf_t){.state_save_location = (char *)".",
                            .preempt_type = (char *)"preempt/snug",
                            .slurmctld_params = answers.slurmctld_parameters};
    *conf = &answer;
    return SLURM_SUCCESS;
}

/* The waiting tasks of array 1, one of its tasks that runs, and one that is suspended. */
int __wrap_client_load_job(uint32_t id, job_info_msg_t **jobs)
{
    static const uint32_t states[] = {JOB_PENDING, JOB_RUNNING, JOB_SUSPENDED};
    static job_info_t records[sizeof(states) / sizeof(states[0])];
    static job_info_msg_t answer = {.record_count = sizeof(states) / sizeof(states[0]),
                                    .job_array = records};

    for (uint32_t i = 0; i < answer.record_count; i++)
        records[i] = (job_info_t){.job_state = states[i],
                                  .priority = 1,
                                  .array_job_id = 1,
                                  .array_task_id = i ? i : NO_VAL,
                                  .array_task_str = i ? NULL : answers.array_tasks,
                                  .nodes = (char *)"n1",
                                  .partition = (char *)"all",
                                  .system_comment = answers.system_comment};
    *jobs = id == 1 ? &answer : NULL;
    errno = ESLURM_INVALID_JOB_ID;
    return *jobs ? SLURM_SUCCESS : SLURM_ERROR;
}

static int refuse(void)
{
    errno = ECONNREFUSED;
    return SLURM_ERROR;
}

/* Only `snug resume` asks for local jobs here, and it would go on to change them. */
int __wrap_slurm_load_jobs(time_t since, job_info_msg_t **jobs, uint16_t flags)
{
    (void)since;
    return flags & SHOW_LOCAL ? refuse() : __wrap_client_load_job(1, jobs);
}

int __wrap_slurm_load_node(time_t since, node_info_msg_t **nodes, uint16_t flags)
{
    (void)since, (void)nodes, (void)flags;
    return refuse();
}

void __wrap_client_free_conf(slurm_conf_t *conf)
{
    (void)conf;
}

void __wrap_free_loaded_jobs(job_info_msg_t *jobs)
{
    (void)jobs;
}

void __wrap_ask_controller(const void *audit)
{
    (void)audit;
}

FILE *__wrap_popen(const char *command, const char *mode)
{
    (void)command, (void)mode;
    return NULL;
}
