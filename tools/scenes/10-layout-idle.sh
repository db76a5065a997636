# shellcheck shell=bash disable=SC2034 # tools/demo reads the variables
# SPDX-License-Identifier: GPL-2.0-or-later

title="Layout: CPUs held on each node of an idle cluster with 8 cores a node"
log_pattern='tasks=13 '

play() {
    local tasks job
    for tasks in 4 12 13 18 23; do
        job=$(submit -n "$tasks")
        wait_for RUNNING "$job"
        printf 'sbatch -n %s\t%s\n' "$tasks" "$(cpus_held "$job")"
        cancel "$job"
    done
}
