# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Read inside a clean folder: the cluster that an admin has before snug, in Debian's own places.
# It runs in a network namespace that has only loopback.

install_cluster() {
    apt-get -qq update
    apt-get -qq install --no-install-recommends slurmctld slurmd slurm-client iproute2 >/dev/null
    configure_cluster
}

configure_cluster() {
    local -i node
    cat >/etc/slurm/slurm.conf <<END
ClusterName=clean
SlurmctldHost=localhost
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd/%n
SlurmctldLogFile=/var/log/slurm/slurmctld.log
SlurmdPidFile=/run/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
PartitionName=all Nodes=ALL Default=YES
END
    for node in 1 2 3; do
        echo "NodeName=n$node NodeAddr=127.0.0.1 Port=700$node CPUs=8" >>/etc/slurm/slurm.conf
    done
    echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
}

retry() {
    local -i deadline=$((SECONDS + 60))
    until "$@" &>/dev/null; do
        ((SECONDS < deadline)) || "$@" || return
        sleep 0.2
    done
}

nodes_are_idle() {
    [[ $(sinfo --noheader --states=idle --responding --format=%D) == 3 ]]
}

start_loopback_and_munge() {
    ip link set lo up
    # The resolver gives no IPv4 address to a host whose only one is 127.0.0.1.
    ip address add 127.0.0.2/8 dev lo
    rm -rf /run/munge
    install -d -o munge -g munge /run/munge
    runuser -u munge -- munged
}

# The folder's processes all end with its command, so nothing needs stopping.
start_cluster() {
    local node
    start_loopback_and_munge
    rm -rf /var/lib/slurm/slurmctld/* /var/log/slurm/slurmctld.log
    slurmctld -D &>/tmp/slurmctld.out &
    for node in n1 n2 n3; do
        mkdir -p "/var/lib/slurm/slurmd/$node"
        slurmd -D -N "$node" &>"/tmp/$node.out" &
    done
    retry nodes_are_idle
}

# Prints how an ordinary user's 13 tasks were split over the nodes, by what each task says.
split_of_13() {
    rm -f /tmp/hosts
    (cd /tmp && runuser -u nobody -- sbatch --quiet --wait -n 13 --output=/tmp/hosts \
        --wrap='srun printenv SLURMD_NODENAME')
    echo "split: $(sort /tmp/hosts | uniq -c | awk '{ print $1 }' | sort -rn | paste -sd+)"
}
