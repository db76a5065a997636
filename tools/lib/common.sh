# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What every script here needs: the project's root, messages, and waiting for a condition.

SNUG_ROOT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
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

# This machine's sockets, cores and threads, for a node's line in slurm.conf.
this_hardware() {
    slurmd -C | grep -oE '(SocketsPerBoard|CoresPerSocket|ThreadsPerCore)=[0-9]+' |
        sed s/SocketsPerBoard/Sockets/ | xargs
}

this_processor() {
    lscpu | sed -n '0,/^Model name: */s///p'
}

# have_ended PID...: a zombie has ended too.
have_ended() {
    local pid stat
    for pid; do
        read -r stat 2>/dev/null <"/proc/$pid/stat" || continue
        [[ ${stat##*) } == [ZX]* ]] || return 1
    done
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

# all_have_passed TAP-FILE: whether every test that was planned has run, and passed or skipped.
all_have_passed() {
    awk '/^1\.\.[0-9]+$/ { plans++; planned = substr($0, 4) + 0 }
        /^ok / { passed++ }
        /^not ok / { failed++ }
        END { exit !(plans == 1 && passed == planned && !failed) }' "$1"
}

# bats_in_parallel TAP-FILE JOBS BATS-ARGUMENT...: the results decide, and not the status of bats,
# which fails for a test that has passed if its process id is reused before bats waits for it.
bats_in_parallel() {
    bats --tap --timing --jobs "${SNUG_TEST_JOBS:-$2}" "${@:3}" | tee "$1" || true
    all_have_passed "$1"
}
