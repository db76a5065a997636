# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Writes a sandbox's configuration into $dir, from the options that tools/sandbox has read.
# shellcheck disable=SC2154 # those options are tools/sandbox's variables

# A port is bound only seconds after it is found free, so sandboxes first claim it, by a link to
# their folder. Those in a chroot share this folder with the host, as they share its ports.
PORT_CLAIMS=/dev/shm
PORTS_IN_A_CLAIM=16

release_ports() {
    find "$PORT_CLAIMS" -maxdepth 1 -name 'snug-ports.*' \( -lname "$dir" -o -mtime +1 \) -delete \
        2>/dev/null || true
}

# claim_ports FIRST COUNT
claim_ports() {
    local -i port
    [[ -w $PORT_CLAIMS ]] || return 0
    for ((port = $1; port < $1 + $2; port += PORTS_IN_A_CLAIM)); do
        ln -sT "$dir" "$PORT_CLAIMS/snug-ports.$port" 2>/dev/null || return
    done
}

# Prints the first of $1 consecutive free ports, below the range that the kernel hands out.
find_free_ports() {
    local -i count=$1 first attempt
    for ((attempt = 0; attempt < 100; attempt++)); do
        first=$((10000 + SRANDOM % (22000 - count) / PORTS_IN_A_CLAIM * PORTS_IN_A_CLAIM))
        if [[ -z $(ss -Htan "sport >= :$first and sport < :$((first + count))") ]] &&
            claim_ports "$first" "$count"; then
            echo "$first"
            return
        fi
        release_ports
    done
    die "found no $count free ports in a row"
}

# Slurm listens on every address or on that of the host's name, so the name must be 127.0.0.1.
write_loopback_name() {
    local address
    address=$(getent ahostsv4 "$HOSTNAME" | awk 'NR == 1 { print $1 }') || true
    [[ $address != 127.0.0.1 ]] || return 0
    echo "127.0.0.1 localhost $HOSTNAME" >"$dir/etc/hosts"
    printf 'export LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_HOSTS=%q\n' "$dir/etc/hosts"
}

write_environment() {
    {
        printf 'export SNUG_SANDBOX=%q SLURM_CONF=%q\n' "$dir" "$dir/etc/slurm.conf"
        # shellcheck disable=SC2016 # PATH is that of whoever reads the file
        printf 'export PATH=%q:"$PATH"\n' "$dir/snug/bin"
        write_loopback_name
    } >"$dir/env"
}

# Copies the staged tree, so that a later build cannot change a plugin under a running daemon.
install_snug() {
    local command
    command=$(find "$tree" -path '*/bin/snug' -type f -print -quit 2>/dev/null) || true
    [[ -n $command ]] || die "there is no installed snug under $tree; run tools/build"
    mkdir -p "$dir/snug/bin" "$dir/snug/lib"
    cp "$command" "$dir/snug/bin"
    local plugin
    for plugin in ${plugins//,/ }; do
        [[ $plugin != select ]] || plugin=select_cons_tres
        find "$tree" -path "*/snug/$plugin*.so" -exec cp -t "$dir/snug/lib" {} +
        compgen -G "$dir/snug/lib/$plugin*.so" >/dev/null || die "$tree has no plugin '$plugin'"
        [[ $plugin != spank ]] || find "$tree" -path '*/snug/snug-lend' -exec cp -t "$dir/snug/lib" {} +
    done
}

snug_settings() {
    [[ -n $plugins ]] || return 0
    echo "PluginDir=$dir/snug/lib:$(configured SLURM_PLUGINDIR)"
    [[ ,$plugins, != *,job_submit,* ]] || echo "JobSubmitPlugins=snug"
    [[ ,$plugins, != *,preempt,* ]] || printf 'PreemptType=preempt/snug\nPreemptMode=REQUEUE\n'
}

base_settings() {
    cat <<EOF
ClusterName=sandbox
SlurmctldHost=${HOSTNAME%%.*}(127.0.0.1)
SlurmctldPort=$first_port
SlurmUser=$user
SlurmdUser=$user
AuthInfo=socket=$dir/run/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool/%n
SlurmctldPidFile=$dir/run/slurmctld.pid
SlurmdPidFile=$dir/run/slurmd-%n.pid
SlurmctldLogFile=$dir/log/slurmctld.log
SlurmdLogFile=$dir/log/slurmd-%n.log
PlugStackConfig=$dir/etc/plugstack.conf
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1
ReturnToService=2
KillWait=2
EOF
    ((accounting)) || return 0
    cat <<EOF
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort=$((first_port + 1))
AccountingStoragePass=$dir/run/munge.socket
AccountingStorageEnforce=qos,limits
EOF
}

# Of two settings of one key, keeps the later. Node and partition lines all stay.
keep_last_settings() {
    tac | awk -F= '{ key = tolower($1) }
        key ~ /^(nodename|partitionname|nodeset|include )/ || !seen[key]++' | tac
}

# scontrol expands a host list only where it finds a configuration.
expand_hosts() {
    SLURM_CONF=$dir/etc/slurm.conf scontrol show hostnames "$1"
}

node_lines() {
    local group name
    local -i port=$((first_port + 2))
    for group in "${node_groups[@]}"; do
        for name in $(expand_hosts "${group%% *}"); do
            echo "NodeName=$name NodeHostname=${HOSTNAME%%.*} NodeAddr=127.0.0.1 Port=$port" \
                "${group#"${group%% *}"}"
            port+=1
        done
    done
}

write_slurm_conf() {
    local conf=$dir/etc/slurm.conf nodes
    printf 'ClusterName=sandbox\nSlurmctldHost=localhost\n' >"$conf"
    first_port=0
    first_port=$(find_free_ports $(($(node_lines | wc -l) + 2)))
    nodes=$(node_lines)
    [[ -n $nodes ]] || die "--nodes names no node"
    {
        base_settings
        snug_settings
        echo "$nodes"
        printf '%s\n' "${settings[@]}"
        [[ ${settings[*],,} == *partitionname=* ]] || echo "PartitionName=all Nodes=ALL Default=YES"
    } | keep_last_settings >"$conf"
}

write_slurmdbd_conf() {
    install -m 600 /dev/stdin "$dir/etc/slurmdbd.conf" <<EOF
AuthInfo=socket=$dir/run/munge.socket
CommunicationParameters=NoInAddrAny
DbdHost=localhost
DbdPort=$((first_port + 1))
SlurmUser=$user
PidFile=$dir/run/slurmdbd.pid
LogFile=$dir/log/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=root
EOF
}

write_configuration() {
    local user first_port file
    user=$(id -un)
    mkdir -p "$dir"/{etc,log,run,spool,state}
    install -d -m 1777 "$dir/work"
    write_environment
    [[ -z $plugins ]] || install_snug
    write_slurm_conf
    ((!accounting)) || write_slurmdbd_conf
    # slurmd always loads a cgroup plugin, and version 1 does nothing until it is asked to.
    echo "CgroupPlugin=cgroup/v1" >"$dir/etc/cgroup.conf"
    : >"$dir/etc/plugstack.conf"
    if [[ ,$plugins, == *,spank,* ]]; then
        echo "optional $dir/snug/lib/spank_snug.so" >"$dir/etc/plugstack.conf"
    fi
    for file in "${files[@]}"; do
        sed "s|@SANDBOX@|$dir|g" "$file" >"$dir/etc/${file##*/}"
    done
}
