# SPDX-License-Identifier: GPL-2.0-or-later
# Gives each live test a sandbox of its own, and the assertions that they share.

bats_require_minimum_version 1.5.0
# shellcheck source=../../tools/lib/common.sh
source "${BASH_SOURCE[0]%/*}/../../tools/lib/common.sh"
# shellcheck source=../../tools/lib/jobs.sh
source "$SNUG_ROOT/tools/lib/jobs.sh"

# A test that is run from a sandbox's shell must leave that sandbox alone.
unset SNUG_SANDBOX
# Has the select plugin check its index against a recount before every decision.
export SNUG_AUDIT=1

sandbox() {
    "$SNUG_ROOT/tools/sandbox" "$@"
}

snug() {
    "$SNUG_BUILD/bin/snug" "$@"
}

# These two return while their job is still completing, and the next job would then get other nodes.
srun() {
    outlast_completion srun "$@"
}

salloc() {
    outlast_completion salloc "$@"
}

outlast_completion() {
    local -i status=0
    command "$@" || status=$?
    [[ $2 == @(--no-shell|--help) ]] || wait_until queue_is_empty --states=completing || return
    return "$status"
}

# slurm_since RELEASE, such as 24.11: for where Slurm itself differs.
slurm_since() {
    printf '%s\n' "$1" "$(configured SLURM_VERSION)" | sort --version-sort --check=quiet
}

# slurm_is RELEASE...
slurm_is() {
    local version
    version=$(configured SLURM_VERSION)
    [[ " $* " == *" ${version%.*} "* ]]
}

# Without slurmdbd, the main scheduler of two releases finds every account invalid. Only backfill starts jobs.
start_with_main_scheduler() {
    if [[ " $* " != *' --accounting '* ]] && slurm_is 23.11 24.05; then
        # Any user may then submit, as without slurmdbd.
        set -- --accounting --conf=AccountingStorageEnforce=nosteps "$@"
    fi
    start_cluster "$@"
}

# config_file NAME LINE...: a file that the next start_cluster puts beside slurm.conf.
config_file() {
    mkdir -p "$BATS_TEST_TMPDIR/etc"
    printf '%s\n' "${@:2}" >"$BATS_TEST_TMPDIR/etc/$1"
}

# start_cluster SANDBOX-OPTION...: starts one, and leads Slurm's commands to it.
start_cluster() {
    local folder file
    local -a files=()
    for file in "$BATS_TEST_TMPDIR"/etc/*; do
        [[ ! -e $file ]] || files+=("--file=$file")
    done
    folder=$(mktemp -d "${TMPDIR:-/tmp}/snug-test.XXXXXX")
    echo "$folder" >>"$BATS_TEST_TMPDIR/sandboxes"
    sandbox --dir="$folder" start "${files[@]}" "$@" || return
    use_cluster "$folder"
}

use_cluster() {
    eval "$(sandbox --dir="$1" env)"
    cd "$SNUG_SANDBOX/work" || return
}

# Fails the test if a controller died during it, or if snug logged a fault of its own.
stop_clusters() {
    local folder pid
    local -i failed=0
    [[ -e $BATS_TEST_TMPDIR/sandboxes ]] || return 0
    cd /
    while read -r folder; do
        [[ -d $folder/log ]] || continue
        if [[ -z ${BATS_TEST_COMPLETED:-} ]]; then
            tail -n 40 "$folder/log/slurmctld.log"
            [[ ! -e $folder/log/backup.log ]] || tail -n 40 "$folder"/log/backup.*
        fi
        if [[ -z ${CONTROLLER_MAY_BE_DOWN:-} ]]; then
            if ! read -r pid <"$folder/run/slurmctld.pid" || have_ended "$pid"; then
                echo "slurmctld has died: $(tail -n 5 "$folder/log/slurmctld.out")"
                failed=1
            fi
        fi
        ! grep --max-count=5 'snug: internal error' "$folder"/log/*.log || failed=1
        sandbox --dir="$folder" stop
    done <"$BATS_TEST_TMPDIR/sandboxes"
    return "$failed"
}

teardown() {
    stop_clusters
}

has_sent_all() {
    [[ $(sdiag | awk '/^Agent (queue size|count):/ { print $NF }' | xargs) == "0 0" ]]
}

has_recorded_all() {
    local queued
    queued=$(squeue --noheader --format=%A) || return
    [[ -n $queued ]] || return 0
    ! grep -qvxFf <(sacct --noheader --allocations --parsable2 --format=JobIDRaw \
        --jobs="$(paste -sd, <<<"$queued")") <<<"$queued"
}

# A launch that is on its way is lost or requeued, so the caller must leave no job about to start. Before
# 24.11, a job that slurmdbd is just recording is saved without its DB index, and can never be updated again.
restart_controller() {
    wait_until has_sent_all
    if [[ -e $SNUG_SANDBOX/run/slurmdbd.pid ]] && ! slurm_since 24.11; then
        wait_until has_recorded_all
    fi
    sandbox stop-daemon slurmctld
    sandbox start-daemon slurmctld
    wait_until nodes_respond
}

nodes_respond() {
    local silent
    silent=$(sinfo --noheader --states=unknown,no_respond --format=%N) && [[ -z $silent ]]
}

# slurmd_starts: how often each node's slurmd has started, one count a line.
slurmd_starts() {
    grep --count --no-filename 'slurmd started on ' "$SNUG_SANDBOX"/log/slurmd-*.log
}

# Newer releases answer first, read their configuration afterwards, and then have each slurmd start
# anew. A message that is lost in that start takes its node out of service until it has registered.
reconfigure() {
    local readings starts
    readings=$(count_logged 'read_slurm_conf: ')
    starts=$(slurmd_starts)
    has_read_it() { (($(count_logged 'read_slurm_conf: ') > readings)); }
    all_started_anew() { paste <(echo "$starts") <(slurmd_starts) | awk '$2 == $1 { exit 1 }'; }
    scontrol reconfigure
    wait_until has_read_it
    if slurm_since 23.11; then
        wait_until all_started_anew
        wait_until has_sent_all
    fi
    wait_until nodes_respond
}

# reconfigure_with LINE...: makes these lines snug.conf, and has the controller read it.
reconfigure_with() {
    printf '%s\n' "$@" >"$SNUG_SANDBOX/etc/snug.conf"
    reconfigure
}

# as_user COMMAND...: as an ordinary user, which is `nobody` when the tests run as root.
as_user() {
    local user=nobody
    # These releases take that name for no user at all.
    ! slurm_since 25.11 || user=daemon
    if ((EUID == 0)); then
        setpriv --reuid="$user" --regid="$(id -g "$user")" --clear-groups env HOME=/ USER="$user" "$@"
    else
        "$@"
    fi
}

assert_equal() {
    [[ $1 == "$2" ]] && return
    printf 'expected: %s\n     got: %s\n' "$2" "$1" >&2
    return 1
}

assert_contains() {
    [[ $1 == *"$2"* ]] && return
    printf 'expected to find: %s\n              in: %s\n' "$2" "$1" >&2
    return 1
}

refute_contains() {
    [[ $1 != *"$2"* ]] && return
    printf 'did not expect: %s\n            in: %s\n' "$2" "$1" >&2
    return 1
}

# count_logged TEXT: how many lines of the controller's log hold it.
count_logged() {
    grep -cF -- "$1" "$SNUG_SANDBOX/log/slurmctld.log" || true
}

is_logged() {
    (($(count_logged "$1") > 0))
}

assert_logged() {
    wait_until is_logged "$1"
}

# slurmd takes a launch in the second of the job's requeue for a revoked one, and fails it.
outlast_revoked_credential() {
    local requeued=$EPOCHSECONDS
    is_later() { ((EPOCHSECONDS > requeued + 1)); }
    wait_until is_later
}

# job_output FILE: without what srun says while the step before its own is completing, or on one CPU.
job_output() {
    sed -E '/^srun: (.*[Ss]tep creat|warning: WORKERPOOL_THREADS)/d' "$1"
}

has_estimate() {
    [[ $(job_field "$1" StartTime) != @(N/A|Unknown) ]]
}

# send_unchecked OPTION VALUE: submits as a client would that does not check --snug-OPTION.
send_unchecked() {
    local plugin=$SNUG_SANDBOX/work/unchecked.so
    # shellcheck disable=SC2046 # the flags are several words, or none
    cc $(configured SLURM_CPPFLAGS) -shared -fPIC -o "$plugin" "$SNUG_ROOT/test/live/unchecked_option.c" || return
    echo "required $plugin $1" >"$SNUG_SANDBOX/work/plugstack.conf"
    sed "s|^PlugStackConfig=.*|PlugStackConfig=$SNUG_SANDBOX/work/plugstack.conf|" "$SLURM_CONF" \
        >"$SNUG_SANDBOX/work/slurm.conf"
    SLURM_CONF=$SNUG_SANDBOX/work/slurm.conf submit "--snug-$1=$2" "${@:3}"
}

# wait_for_output EXPECTED COMMAND...: waits until the command prints that.
wait_for_output() {
    wait_until prints "$@" || assert_equal "$("${@:2}")" "$1"
}

scheduler_passes() {
    sdiag | awk '/Total cycles:/ { print $3 }' | xargs
}

# Returns once both schedulers have had a whole further look at the waiting jobs, so that a test can
# assert that nothing more happens. Touching a partition sets both off.
settle() {
    local main backfill
    read -r main backfill < <(scheduler_passes)
    ! grep -q bf_interval=-1 "$SNUG_SANDBOX/etc/slurm.conf" || backfill=-1
    has_passed() {
        local now_main now_backfill
        scontrol update PartitionName="$(sinfo --noheader --format=%R | head -n 1)" State=UP
        read -r now_main now_backfill < <(scheduler_passes)
        ((now_main > main && now_backfill > backfill))
    }
    wait_until has_passed
}

# change_qos NAME KEY=VALUE... SHOWN: changes a QOS, and waits until the controller shows SHOWN for it.
change_qos() {
    local name=$1 shown=${*: -1}
    sacctmgr -Q -i modify qos "$name" set "${@:2:$#-2}" >/dev/null
    shows_it() { [[ $(scontrol show assoc_mgr flags=qos qos="$name") == *"$shown"* ]]; }
    wait_until shows_it
}

# The daemons of Open MPI 5 refuse loopback, so its mpirun cannot start anything in a sandbox.
has_openmpi_4() {
    [[ $(mpirun --version) == *') 4.'* ]]
}
