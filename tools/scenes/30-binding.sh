# shellcheck shell=bash disable=SC2034,SC2154 # tools/demo reads the variables, and sets `side`
# SPDX-License-Identifier: GPL-2.0-or-later

title="Binding: a whole node of 2 x 6 made-up cores, so the masks are those planned"
options=(--nodes='n1 Sockets=2 CoresPerSocket=6' --conf=TaskPlugin=task/affinity)
log_pattern='^$'
export HWLOC_SYNTHETIC='pack:2 [numa] core:6 pu:1'

# Turns 0x03F into 0-5. Each of Slurm's masks here is one run of CPUs.
as_range() {
    local -i mask=$1 first=0 last
    while ((!(mask >> first & 1))); do first+=1; done
    for ((last = first; mask >> (last + 1); last++)); do :; done
    echo "$first-$last"
}

# A line for each of four tasks on a whole node.
four_tasks() {
    if [[ $side == snug ]]; then
        salloc --quiet -N1 --exclusive srun -n4 --snug-report true 2>&1 | sort |
            sed -n 's/.*planned=/CPUs /p'
        return
    fi
    salloc --quiet -N1 --exclusive srun -n4 printenv SLURM_CPU_BIND_LIST 2>/dev/null | while read -r mask; do
        echo "CPUs $(as_range "$mask")"
    done
}

play() {
    four_tasks | awk '{ printf "srun -n 4, task %d\t%s\n", NR - 1, $0 }'
}
