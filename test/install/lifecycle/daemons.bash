# SPDX-License-Identifier: GPL-2.0-or-later
# Read inside the folder: the cluster of cluster.sh with accounting, and daemons that can be restarted.

NODES=(n1 n2 n3)

start_accounting() {
    install -m 600 -o slurm /dev/stdin /etc/slurm/slurmdbd.conf <<END
DbdHost=localhost
SlurmUser=slurm
LogFile=/var/log/slurm/slurmdbd.log
StorageType=accounting_storage/mysql
StorageUser=slurm
END
    printf '%s\n' AccountingStorageType=accounting_storage/slurmdbd PriorityType=priority/multifactor \
        PriorityWeightQOS=1000 >>/etc/slurm/slurm.conf
    install -d -o mysql /run/mysqld
    mariadbd --user=mysql --skip-networking --skip-grant-tables &>/tmp/mariadbd.out 3>&- &
    echo $! >/tmp/mariadbd.pid
    retry mariadb --execute='create database slurm_acct_db'
    start_daemon slurmdbd
    retry sacctmgr -i add cluster clean
}

# start_daemon slurmdbd|slurmctld|NODE
start_daemon() {
    local -a command=("$1")
    [[ $1 == slurm* ]] || command=(slurmd -N "$1")
    "${command[@]}" -D &>>"/tmp/$1.out" 3>&- &
    echo $! >"/tmp/$1.pid"
}

nodes_have_registered() {
    nodes_respond && has_sent_all
}

# restart DAEMON...
restart() {
    local daemon
    wait_until has_sent_all
    for daemon; do
        kill "$(<"/tmp/$daemon.pid")"
        wait_until have_ended "$(<"/tmp/$daemon.pid")"
        start_daemon "$daemon"
        [[ $daemon != slurmdbd ]] || retry sacctmgr list cluster
    done
    wait_until nodes_have_registered
}

start_site() {
    local daemon
    install -d -o slurm /var/lib/slurm/slurmctld /var/log/slurm
    mkdir -p /etc/slurm "${NODES[@]/#//var/lib/slurm/slurmd/}"
    configure_cluster
    start_loopback_and_munge 3>&-
    start_accounting
    for daemon in slurmctld "${NODES[@]}"; do
        start_daemon "$daemon"
    done
    retry nodes_are_idle
    add_qos_levels
}

# bats ends only when the daemons, which have its pipes, have ended.
stop_site() {
    local daemon
    for daemon in "${NODES[@]}" slurmctld slurmdbd mariadbd; do
        kill "$(<"/tmp/$daemon.pid")" || true
    done
    munged --stop
}
