# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Times the same work in several one-node sandboxes of this machine's real cores, in turn and in
# shuffled order, so that each round gives ratios under the same load.

# shellcheck source=../../tools/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/lib/common.sh"

declare -a sides=()
work=$(mktemp -d "${TMPDIR:-/tmp}/snug-bench.XXXXXX")
chmod 755 "$work"

stop_sides() {
    local side
    for side in "${sides[@]}"; do
        "$SNUG_ROOT/tools/sandbox" --dir="$work/$side" stop
    done
    rm -rf "$work"
}
trap stop_sides EXIT

# add_side NAME SANDBOX-OPTION...: the first is the one that the others are compared with.
add_side() {
    logged "$work/start.log" "$SNUG_ROOT/tools/sandbox" --dir="$work/$1" start \
        --nodes="${HOSTNAME%%.*} $(this_hardware)" "${@:2}"
    "$SNUG_ROOT/tools/sandbox" --dir="$work/$1" env >"$work/$1.env"
    sides+=("$1")
}

# on_side NAME COMMAND...: the file NAME.env may hold more variables for it.
on_side() (
    # shellcheck source=/dev/null
    source "$work/$1.env"
    cd "$SNUG_SANDBOX/work" && "${@:2}"
)

# Prints the microseconds that a command takes.
clock() {
    local -i start=${EPOCHREALTIME/[.,]/}
    "$@" >&2 || die "'$*' failed"
    echo $((${EPOCHREALTIME/[.,]/} - start))
}

# Prints the median and the quartiles of the numbers on standard input.
summarise() {
    sort -g | awk -v format="$1" '{ value[NR] = $1 }
        END { printf format, value[int((NR + 1) / 2)], value[int((NR + 3) / 4)], value[int((3 * NR + 3) / 4)] }'
}

# compare ROUNDS COMMAND...: prints a line a side, from the microseconds that the command prints. An
# untimed round comes first.
compare() {
    local side
    local -i round
    for side in "${sides[@]}"; do
        on_side "$side" "${@:2}" >/dev/null
        : >"$work/$side.times"
    done
    for ((round = 0; round < $1; round++)); do
        for side in $(shuf --echo "${sides[@]}"); do
            on_side "$side" "${@:2}" >>"$work/$side.times"
        done
    done
    for side in "${sides[@]}"; do
        printf '  %-16s %s' "$side" "$(awk '{ print $1 / 1000 }' "$work/$side.times" | summarise '%8.1f ms')"
        paste "$work/$side.times" "$work/${sides[0]}.times" | awk '{ print $1 / $2 }' |
            summarise '   ratio %.3f (quartiles %.3f to %.3f)\n'
    done
}
