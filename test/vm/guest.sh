# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# For scripts that run inside test/vm/boot: sandboxes, cgroups, and checks that are counted.

# shellcheck source=../../tools/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/lib/common.sh"
# shellcheck source=../../tools/lib/jobs.sh
source "$SNUG_ROOT/tools/lib/jobs.sh"

export SNUG_SANDBOX=/run/sandbox SNUG_PATIENCE=900 TMPDIR=/run/tmp
declare -i checks_passed=0 checks_failed=0
declare -a cgroup_conf=()
declare -a slow_machine=(--conf=MessageTimeout=100 --conf=BatchStartTimeout=600 --conf=SlurmdTimeout=900)

# start_guest_cluster SANDBOX-OPTION...: replaces the sandbox, and leads Slurm's commands to it.
# The files in /run/etc go beside slurm.conf.
start_guest_cluster() {
    local file
    local -a files=()
    cd /
    [[ ! -d $SNUG_SANDBOX ]] || stop_guest_cluster
    mkdir -p /run/etc "$TMPDIR"
    ((${#cgroup_conf[@]} == 0)) || printf '%s\n' "${cgroup_conf[@]}" >/run/etc/cgroup.conf
    for file in /run/etc/*; do
        [[ ! -e $file ]] || files+=("--file=$file")
    done
    logged /run/sandbox.log "$SNUG_ROOT/tools/sandbox" start "${slow_machine[@]}" "${files[@]}" "$@"
    eval "$("$SNUG_ROOT/tools/sandbox" env)"
    cd "$SNUG_SANDBOX/work" || return
}

stop_guest_cluster() {
    ! grep 'snug: internal error' "$SNUG_SANDBOX"/log/*.log || checks_failed+=1
    cancel_all
    "$SNUG_ROOT/tools/sandbox" stop
}

# use_cgroup v2|v1: for the sandboxes that follow. Slurm refuses v2 once a v1 hierarchy has been
# mounted, so v2 comes first.
use_cgroup() {
    local root=/sys/fs/cgroup controller
    [[ ! -d $SNUG_SANDBOX ]] || stop_guest_cluster
    if [[ -e $root/cgroup.controllers ]]; then
        find "$root" -mindepth 1 -depth -type d -delete
        for controller in $(<"$root/cgroup.subtree_control"); do
            echo "-$controller" >"$root/cgroup.subtree_control"
        done
        umount "$root"
    fi
    if [[ $1 == v2 ]]; then
        mount -t cgroup2 cgroup2 "$root"
        mkdir "$root/system.slice"
        # Slurm 22.05 overlooks the last controller in the kernel's list, so pids follows memory.
        echo +cpu +cpuset +memory +pids | tee "$root"/{.,system.slice}/cgroup.subtree_control >/dev/null
    else
        mount -t tmpfs cgroup "$root"
        for controller in cpuset freezer; do
            mkdir "$root/$controller"
            mount -t cgroup -o "$controller" cgroup "$root/$controller"
        done
    fi
    cgroup_conf=("CgroupPlugin=cgroup/$1" IgnoreSystemd=yes ConstrainCores=yes)
}

# check DESCRIPTION EXPECTED ACTUAL
check() {
    if [[ $2 == "$3" ]]; then
        checks_passed+=1
        echo "ok - $1 (after $SECONDS s)"
    else
        checks_failed+=1
        printf 'not ok - %s\n#   expected: %s\n#        got: %s\n' "$@"
    fi
}

finish_checks() {
    stop_guest_cluster
    echo "$checks_passed passed, $checks_failed failed in the virtual machine"
    ((checks_passed > 0 && checks_failed == 0))
}
