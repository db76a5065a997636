# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What every script here needs: the project's root, messages, and waiting for a condition.

SNUG_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
SNUG_BUILD=${SNUG_BUILD:-$SNUG_ROOT/build}
# Debian keeps the daemons off an ordinary user's PATH.
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
    say "$@"
    exit 1
}

# Prints the comment that follows the script's licence line.
print_help() {
    sed -n '3,/^[^#]/s/^# \{0,1\}//p' "$0"
}

# configured VARIABLE: what configure has found, such as SLURM_PLUGINDIR.
configured() {
    sed -n "s/^$1 = //p" "$SNUG_BUILD/Makefile"
}

# Prints the folder of the Slurm source that snug was built against.
configured_slurm_source() {
    configured SLURM_SOURCE_CPPFLAGS | sed 's/^-isystem //'
}

# wait_until COMMAND...: retries until it succeeds. The deadline only ends a wait that has failed.
wait_until() {
    local -i deadline=$((SECONDS + ${SNUG_PATIENCE:-60})) tries=0
    until "$@"; do
        if ((SECONDS > deadline)); then
            say "gave up waiting for: $*"
            return 1
        fi
        if ((++tries < 8)); then sleep 0.05; else sleep 0.25; fi
    done
}

# logged FILE COMMAND...: runs quietly, and shows the end of the output if it fails.
logged() {
    local log=$1
    shift
    "$@" >"$log" 2>&1 && return
    tail -n 30 "$log" >&2
    die "'$*' failed; the whole output is in $log"
}
