# shellcheck shell=bash disable=SC2034,SC2154 # tools/demo reads the variables, and sets `side`
# SPDX-License-Identifier: GPL-2.0-or-later

title="Host files: \$PE_HOSTFILE for 18 tasks on two nodes of 2 x 6 cores, with socket 0 of n1 busy"
options=(--nodes='n[1-2] Sockets=2 CoresPerSocket=6')
log_pattern='^$'

play() {
    local job line
    local -a asked=()
    occupy n1=6 --distribution=block:block
    [[ $side == plain ]] || asked=(--snug-hostfile=pe)
    # shellcheck disable=SC2016 # for the job's shell
    job=$(submit -n 18 "${asked[@]}" --output=hosts --wrap='cat ${PE_HOSTFILE:-/dev/null}')
    wait_for COMPLETED "$job"
    for line in 1 2; do
        printf 'line %s\t%s\n' "$line" "$(sed -n "${line}p" hosts | grep . || echo no file)"
    done
}
