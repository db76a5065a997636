/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `snug hostfile`: the hosts of the job that it runs in. */
#include "tools/snug/hostfile.h"

#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "common/bind/job_topology.h"
#include "common/bind/openmpi.h"
#include "common/bind/sets.h"
#include "common/text.h"
#include "common/value.h"
#include "plugins/compat/job_hosts.h"

static const char usage[] =
    "Usage: snug hostfile --format=FORMAT | --json\n"
    "Prints the hosts of the job that it runs in.\n\n"
    "  --format=pe        host slots partition@host socket,core:socket,core...\n"
    "  --format=pbs       the host, once for each task\n"
    "  --format=openmpi   host slots=N\n"
    "  --format=mpich     host:N\n"
    "  --format=rankfile  rank R=host slot=CORES, for Open MPI's mpirun --rankfile\n"
    "  --json             each host's slots and cores, as JSON\n";

static json_t *allocation_as_json(const struct snug_allocation *allocation)
{
    json_t *const hosts = json_array();

    for (uint32_t i = 0; i < allocation->host_count; i++) {
        const struct snug_host *const host = &allocation->hosts[i];

        if (json_array_append_new(
                hosts, json_pack("{s:s, s:i, s:s, s:i}", "name", host->name, "slots",
                                 (int)host->slots, "cores", snug_format_set(host->cores).text,
                                 "cores_per_socket", (int)host->cores_per_socket)) != 0) {
            json_decref(hosts);
            return NULL;
        }
    }
    return json_pack("{s:s, s:o}", "partition", allocation->partition, "hosts", hosts);
}

static enum exit_code print_rankfile(const struct snug_allocation *allocation)
{
    struct snug_error error;
    bool is_confined;

    if (!ask_if_cores_are_confined(&is_confined, &error))
        return command_failed("%s", error.text);

    const bool only_own_cores = snug_openmpi_sees_only_own_cores(&snug_process_env, is_confined);
    const char *const topology = snug_offered_job_topology(&snug_process_env);

    /* The numbers are the whole machine's, which is what mpirun sees once that file is gone. */
    if (topology)
        unlink(topology);
    if (only_own_cores && snug_has_confusable_hosts(allocation))
        fputs("snug: warning: mpirun may confuse hosts that hold equally many cores in different "
              "places; run `export HWLOC_ALLOW=all` before both commands, or submit with "
              "--snug-hostfile=rankfile\n",
              stderr);
    snug_write_hostfile(stdout, allocation, SNUG_HOSTFILE_RANKFILE, only_own_cores);
    return EXIT_DONE;
}

/* As JSON if the format is none. */
static enum exit_code print_hosts(enum snug_hostfile_format format)
{
    const uint32_t job_id = snug_env_number(&snug_process_env, "SLURM_JOB_ID");
    enum exit_code code = EXIT_DONE;
    struct snug_error error;

    if (job_id == 0)
        return command_failed("this runs only inside a job, and SLURM_JOB_ID names none");
    slurm_init(NULL);

    struct snug_allocation *const allocation = load_job_hosts(job_id, 0, &error);

    if (!allocation)
        return command_failed("%s", error.text);
    snug_allocation_count_slots(allocation, &snug_process_env);
    if (format == SNUG_HOSTFILE_NONE)
        code = print_json(allocation_as_json(allocation));
    else if (format == SNUG_HOSTFILE_RANKFILE)
        code = print_rankfile(allocation);
    else
        snug_write_hostfile(stdout, allocation, format, false);
    snug_allocation_destroy(allocation);
    return code;
}

static enum exit_code run(int argc, char **argv)
{
    static const struct option options[] = {
        {"format", required_argument, NULL, 'f'},
        {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    uint32_t format = SNUG_HOSTFILE_NONE;
    struct snug_error error;
    bool json = false;

    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'h') {
            fputs(usage, stdout);
            return EXIT_DONE;
        }
        if (option == '?')
            return command_misused("see `snug hostfile --help`");
        if (option == 'f' && !snug_parse_choice(optarg, snug_hostfile_names, &format, &error))
            return command_misused("--format: %s", error.text);
        json |= option == 'j';
    }
    if (optind < argc)
        return command_misused("unexpected argument %s; see `snug hostfile --help`",
                               snug_quote(argv[optind]).text);
    if (json == (format != SNUG_HOSTFILE_NONE))
        return command_misused("give either --format=pe|pbs|openmpi|mpich|rankfile or --json");
    return print_hosts((enum snug_hostfile_format)format);
}

const struct command hostfile_command = {"hostfile", "print the hosts of the current job", run};
