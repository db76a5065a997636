# shellcheck shell=bash disable=SC2034 # tools/demo reads the variables
# SPDX-License-Identifier: GPL-2.0-or-later

# shellcheck source=../lib/packages.sh
source "$SNUG_ROOT/tools/lib/packages.sh"
ensure_packages python3-numpy libopenblas0-pthread

# task/affinity gives each task its own CPUs only where the counts match the hardware's.
step="-n 3"
(($(nproc) > 3)) || step="--overcommit -n $((2 * $(nproc)))"
title="Binding: numpy on this machine's $(nproc) CPUs ($(this_processor)), beside task/affinity"
options=(--nodes="n1 $(this_hardware)" --conf=TaskPlugin=task/affinity)
log_pattern='^$'
unset {OMP,OPENBLAS,GOTO}_NUM_THREADS

products='
import os, time, numpy
matrix = numpy.ones((600, 600))
began = time.monotonic()
for _ in range(150):
    matrix @ matrix
os.write(1, b"%.2f %d\n" % (time.monotonic() - began, len(os.sched_getaffinity(0))))'

play() {
    # shellcheck disable=SC2086 # several options
    salloc --quiet --exclusive srun $step /usr/bin/python3 -c "$products" | sort -g | tail -n 1 |
        awk -v step="$step" '{ printf "srun %s, CPUs of a task\t%d\n", step, $2
                               printf "150 products of 600 x 600 in each\t%s s\n", $1 }'
}
