# shellcheck shell=bash disable=SC2034 # tools/demo reads the variables
# SPDX-License-Identifier: GPL-2.0-or-later

title="Jobs per node: ten one-task jobs on five nodes of 2 cores"
options=('--nodes=n[1-5] CPUs=2')
snug_conf=(JobsPerNode=1)
log_pattern='JobId=(1|6) '

count_jobs() {
    squeue --noheader "$@" | wc -l
}

all_are_placed_or_explained() {
    (($(count_jobs --states=R) + $(controller_log | grep -c action=wait) == 10))
}

play() {
    for _ in {1..10}; do
        submit >/dev/null
    done
    wait_until all_are_placed_or_explained
    printf 'running\t%s\n' "$(count_jobs --states=R)"
    printf 'waiting\t%s\n' "$(count_jobs --states=PD)"
    printf 'jobs on n1\t%s\n' "$(count_jobs --nodelist=n1)"
    printf 'cores of job 1\t%s\n' "$(cpus_held 1)"
}
