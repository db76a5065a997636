# shellcheck shell=bash disable=SC2034 # tools/demo reads the variables
# SPDX-License-Identifier: GPL-2.0-or-later

title="Layout: six nodes with 2, 2, 8, 8, 3 and 8 cores free"
options=('--nodes=n[1-6] CPUs=8')
log_pattern='action=layout'

play() {
    local job
    occupy n1=6 n2=6 n5=5
    job=$(submit -n 13)
    wait_for RUNNING "$job"
    printf 'sbatch -n 13\t%s on %s\n' "$(cpus_held "$job")" "$(job_field "$job" NodeList)"
}
