# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Starts and stops the daemons of the sandbox in $dir.
# shellcheck disable=SC2154 # dir is tools/sandbox's variable

BACKUP_ADDRESS=127.0.0.2

# Prints the ids of this sandbox's daemons, or of those that write log $1. A process is ours if it
# is a daemon and holds one of our logs open: a pid file can be stale, and slurmstepd has none.
daemon_pids() {
    local -a daemons
    mapfile -t daemons < <(find /proc/[0-9]*/exe \( -lname '*/munged*' -o -lname '*/slurmctld*' -o -lname '*/slurmd*' \
        -o -lname '*/slurmstepd*' -o -lname '*/mariadbd*' \) -printf '%h/fd\n' 2>/dev/null)
    ((${#daemons[@]})) || return 0
    find "${daemons[@]}" -lname "$dir/log/${1:-*}.log" 2>/dev/null | cut -d/ -f3 | uniq || true
}

# writes_to PID FILE: whether launch() started it with that file of ours as its output.
writes_to() {
    [[ /proc/$1/fd/1 -ef $dir/log/$2 ]]
}

with_descendants() {
    ps -e -o pid=,ppid= | awk -v roots="$*" '
        { children[$2] = children[$2] " " $1 }
        END {
            count = split(roots, queue)
            for (i = 1; i <= count; i++) {
                print queue[i]
                more = split(children[queue[i]], next_level)
                for (j = 1; j <= more; j++) queue[++count] = next_level[j]
            }
        }'
}

# launch LOG COMMAND...: in a session of its own, holding none of the caller's files open.
launch() {
    local log=$dir/log/$1 fd
    shift
    (
        for fd in "/proc/$BASHPID/fd/"*; do
            fd=${fd##*/}
            ((fd <= 2)) || exec {fd}>&-
        done
        cd "$dir/log" && exec setsid "$@" </dev/null >>"$log" 2>&1
    ) &
    launched=$!
    disown
}

# answers_or_dies LOG COMMAND...: whether the daemon last launched answers; fails if it has ended.
answers_or_dies() {
    local log=$dir/log/$1
    shift
    "$@" >/dev/null 2>&1 && return
    have_ended "$launched" || return 1
    tail -n 15 "$log" >&2
    die "a daemon ended while starting; its output is in $log"
}

# is_listening KEY [SS-FILTER]: on the port that slurm.conf gives under that key.
is_listening() {
    [[ -n $(ss -Htln "sport = :$(sed -n "s/^$1=//p" "$SLURM_CONF") ${2:-}") ]]
}

# Slurm's programs are not instrumented, so each must be given the runtime that the plugins need.
wrap_in_sanitizer() {
    local runtime program options
    runtime="$(cc -print-file-name=libasan.so) $dir/snug/quiet_fork.so"
    cc -D_GNU_SOURCE -shared -fPIC -o "$dir/snug/quiet_fork.so" "$SNUG_ROOT/test/live/quiet_fork.c" -ldl
    install -d -m 1777 "$dir/reports"
    for program in slurmctld slurmd sacct sacctmgr salloc sbatch scancel scontrol sdiag sinfo squeue srun; do
        # A build that traps on undefined behaviour has that reported here too, as SIGILL.
        options=log_path=$dir/reports/$program:handle_sigill=1:handle_abort=1:quarantine_size_mb=32
        options+=:symbolize=0 # each step reports leaks of Slurm's; addr2line reads what is left
        # Slurm leaks, which must neither slow the commands nor change a daemon's exit status.
        [[ $program == slurm* ]] || options+=:detect_leaks=0
        install /dev/stdin "$dir/snug/bin/$program" <<EOF
#!/bin/sh
export LD_PRELOAD="$runtime \${LD_PRELOAD#*quiet_fork.so}" ASAN_OPTIONS=$options LSAN_OPTIONS=exitcode=0
export NSS_WRAPPER_DISABLE_DEEPBIND=1
exec $(command -v "$program") "\$@"
EOF
    done
}

start_munged() {
    (umask 077 && head -c 128 /dev/urandom >"$dir/etc/munge.key")
    # --force: munged objects to a folder below one that others may write to, such as /tmp.
    launch munged.log munged --foreground --force --key-file="$dir/etc/munge.key" \
        --socket="$dir/run/munge.socket" --pid-file="$dir/run/munged.pid" \
        --seed-file="$dir/run/munge.seed"
    wait_until answers_or_dies munged.log munge --no-input --socket="$dir/run/munge.socket"
}

# The database has no port and no passwords: its socket is in a folder that only we can enter.
start_database() {
    local -a options=(--no-defaults "--datadir=$dir/db/data" "--tmpdir=$dir/db" "--user=$(id -un)"
        --innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=0 --innodb-flush-method=nosync
        --debug-no-sync)
    install -d -m 700 "$dir/db"
    logged "$dir/log/mariadb-install.out" mariadb-install-db "${options[@]}" --skip-test-db
    launch mariadbd.log mariadbd "${options[@]}" --skip-networking --skip-grant-tables \
        --socket="$dir/db/socket" --pid-file="$dir/run/mariadbd.pid"
    # slurmdbd would create it, but with MariaDB 11.8 fails on the connection that it then reuses.
    wait_until answers_or_dies mariadbd.log mariadb --no-defaults --socket="$dir/db/socket" \
        --execute='create database slurm_acct_db'
}

start_slurmdbd() {
    launch slurmdbd.out env MYSQL_UNIX_PORT="$dir/db/socket" slurmdbd -D
    wait_until answers_or_dies slurmdbd.out is_listening AccountingStoragePort
}

start_accounting() {
    start_database
    start_slurmdbd
    logged "$dir/log/sacctmgr.out" sacctmgr -i add cluster sandbox
    ((EUID == 0)) || logged "$dir/log/sacctmgr.out" sacctmgr -i add user "$(id -un)" account=root
}

controller_answers() {
    # A client retries a closed port for seconds, so look before asking.
    is_listening SlurmctldPort "and not src $BACKUP_ADDRESS" && [[ $(scontrol ping) == *'(primary) at '+([^ ])' is UP'* ]]
}

start_slurmctld() {
    launch slurmctld.out env LD_PRELOAD="${SNUG_PRELOAD:-} ${LD_PRELOAD:-}" slurmctld -D
    wait_until answers_or_dies slurmctld.out controller_answers
}

add_backup() {
    sed -i "/^SlurmctldHost=/a SlurmctldHost=$BACKUP_ADDRESS" "$dir/etc/slurm.conf"
    # Its copy of slurm.conf differs from the nodes'.
    grep -qi '^DebugFlags=' "$dir/etc/slurm.conf" || echo DebugFlags=NO_CONF_HASH >>"$dir/etc/slurm.conf"
}

has_backup() {
    grep -qx "SlurmctldHost=$BACKUP_ADDRESS" "$SLURM_CONF"
}

# A controller knows its role from its host's name, and needs a log and a pid file of its own.
# The name is an address, because nss_wrapper's table of hosts is not safe among threads.
start_backup() {
    has_backup || die "this sandbox was started without --backup"
    sed -E 's#/slurmctld\.(log|pid)$#/backup.\1#' "$SLURM_CONF" >"$dir/etc/backup.conf"
    launch backup.out env LD_PRELOAD="${SNUG_PRELOAD:-} ${LD_PRELOAD:-} libnss_wrapper.so" \
        NSS_WRAPPER_HOSTNAME=$BACKUP_ADDRESS SLURM_CONF="$dir/etc/backup.conf" slurmctld -D
    wait_until answers_or_dies backup.out is_listening SlurmctldPort "and src $BACKUP_ADDRESS"
}

start_slurmd() {
    mkdir -p "$dir/spool/$1"
    SNUG_SANDBOX_NODE=$1 launch "slurmd-$1.out" slurmd -D -N "$@"
}

# Nodes that are cloud or future ones, or come from --conf, are the controller's alone.
nodes_with_slurmd() {
    grep -iv 'State=\(CLOUD\|FUTURE\)' "$SLURM_CONF" | sed -n 's/^NodeName=\([^ ]*\) NodeHostname.*/\1/p'
}

nodes_have_registered() {
    local unknown
    unknown=$(sinfo --all --noheader --states=unknown,no_respond --Node --format=%N) &&
        ! grep -qxFf <(nodes_with_slurmd) <<<"$unknown"
}

start_cluster() {
    local node
    start_munged
    [[ ! -e $dir/etc/slurmdbd.conf ]] || start_accounting
    start_slurmctld
    ! has_backup || start_backup
    for node in $(nodes_with_slurmd); do
        start_slurmd "$node"
    done
    wait_until nodes_have_registered || die "see the slurmd logs in $dir/log"
}

# start_daemon NAME and stop_daemon NAME SIGNAL: slurmctld, backup, slurmdbd, or a node's slurmd.
start_daemon() {
    case $1 in
    slurmctld | backup | slurmdbd) "start_$1" ;;
    *) start_slurmd "$@" ;;
    esac
}

# Before 25.11 a controller removes this file before it links the next. If it ends in between, no
# backup takes over.
restore_heartbeat() {
    local file=$dir/state/heartbeat
    [[ -e $file || ! -e $file.new ]] || cp "$file.new" "$file"
}

stop_daemon() {
    local name=$1 pid
    [[ $name == @(slurmctld|backup|slurmdbd) ]] || name=slurmd-$name
    read -r pid <"$dir/run/$name.pid" || true
    # A daemon that reopens its log can slip through one look at its files, so its output counts too.
    if ! grep -qx "${pid:-none}" < <(daemon_pids "$name") && ! writes_to "${pid:-none}" "$name.out"; then
        tail -n 15 "$dir/log/$name.out" >&2 || true
        die "$1 is not running here"
    fi
    kill -s "$2" "$pid"
    wait_until have_ended "$pid"
    [[ $name != slurmctld ]] || restore_heartbeat
}

# The folder is about to be removed, so there is nothing for a gentler signal to save.
kill_remaining() {
    local -a pids
    mapfile -t pids < <(daemon_pids)
    ((${#pids[@]})) || return 0
    mapfile -t pids < <(with_descendants "${pids[@]}")
    kill -KILL "${pids[@]}" 2>/dev/null || true
    return 1
}

stop_cluster() {
    wait_until kill_remaining
}
