#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# `snug metrics`, and the alert rules and the dashboard that go with it.
# shellcheck disable=SC2154 # enqueue sets id

load cluster
load layout
load suspension

ETC=$SNUG_ROOT/etc/prometheus
PATH=$SNUG_BUILD/prometheus/usr/bin:$PATH

teardown() {
    [[ -z ${servers:-} ]] || kill "${servers[@]}"
    stop_clusters
}

assert_series() {
    local series
    for series; do
        assert_contains $'\n'"$output"$'\n' $'\n'"snug_$series"$'\n'
    done
}

# A suspension, a job that a cap holds back, a job on two nodes for one, and a stranded GPU.
start_eventful() {
    pretend_gpus g1
    config_file snug.conf 'NodeName=one JobsPerNode=1'
    start_suspending --nodes='n[1-2] CPUs=4 RealMemory=8000' --nodes='one CPUs=2' --nodes='g1 CPUs=2 Gres=gpu:2' \
        --conf=GresTypes=gpu --conf='PartitionName=all Nodes=n[1-2] Default=YES' \
        --conf='PartitionName=o"d Nodes=one' --conf='PartitionName=gpu Nodes=g1'
    launch L1 -n 2 -w n1 --mem=1000
    launch N1 -n 2 -w n2
    launch N2 -n 4
    launch H1 -w n1
    launch N3 -p 'o"d'
    launch N4 -p gpu -n 2 --gpus=1
    enqueue N5 -p 'o"d'
    assert_waits_for N5 JobsPerNode
}

@test "metrics: count what the cluster and the log hold, in a form that promtool accepts" {
    start_eventful
    run -0 snug metrics
    promtool check metrics <<<"$output"
    assert_series 'up 1' 'select_plugin_loaded 1' 'config_valid 1' 'config_current 1' 'suspended_jobs 1' \
        "suspended_memory_bytes $((1000 * 1024 * 1024))" 'idle_cores 1' 'stranded_gpus 1' 'jobs_left_to_slurm 2' \
        'job_nodes{partition="all"} 2' 'job_nodes_over_fewest{partition="all"} 1' \
        'job_nodes{partition="o\"d"} 1' 'held_jobs{rule="JobsPerNode"} 1' \
        'decisions_total{mode="enforce",action="suspend"} 1' 'waits_total{mode="enforce",rule="JobsPerNode"} 1' \
        'fallbacks_total 0'

    reconfigure_with Mode=maybe
    run -0 snug metrics
    assert_series 'config_valid 0' 'config_current 0'
    echo Layout=pack >../etc/snug.conf
    echo 'error: snug: internal error: JobId=1: a fault' >faulty
    run -0 snug metrics faulty
    assert_series 'config_valid 1' 'config_current 0' 'fallbacks_total 1'
}

@test "metrics: tell of a controller that is down, a missing plugin or log, and bound their labels" {
    start_cluster --plain --conf=MessageTimeout=1
    for rule in {a..k}{a..j}; do
        echo "snug: JobId=1 action=held rule=$rule after=2s reason=\"r\""
    done >many
    run -0 snug metrics many
    assert_series 'select_plugin_loaded 0' 'held_seconds_total{rule="all others"} 20'
    assert_equal "$(grep -c ^snug_held_seconds_total <<<"$output")" 101
    export CONTROLLER_MAY_BE_DOWN=1
    sandbox stop-daemon slurmctld
    run -0 --separate-stderr snug metrics absent
    assert_series 'up 0' 'log_readable 0'
    promtool check metrics <<<"$output"
}

# long_log FILE ERRORS: long enough to be cached.
long_log() {
    { seq -f 'sched: Allocate JobId=%g NodeList=n1' 40000 && seq -f 'error: snug: %g' "$2"; } >"$1"
}

@test "metrics: read only the new lines of the controller's log, and start anew after a rotation" {
    start_cluster
    export XDG_CACHE_HOME=$BATS_TEST_TMPDIR/cache
    mkdir -m 700 "$XDG_CACHE_HOME"
    log=../log/slurmctld.log
    counters() { snug metrics "$@" | grep '^snug_[a-z_]*_total'; }
    long_log filler 2
    cat filler >>"$log"
    snug metrics >/dev/null
    srun -n 13 true
    run -0 snug metrics
    assert_series 'errors_total 2' 'decisions_total{mode="enforce",action="layout"} 1'
    (($(sed -n 's/^snug_log_lines_read //p' <<<"$output") < 40000))
    assert_equal "$(counters)" "$(counters - <"$log")"

    : >"$log"
    long_log filler 1
    cat filler filler filler >>"$log"
    run -0 snug metrics
    assert_series 'errors_total 3'
    refute_contains "$output" 'action="layout"'
}

@test "metrics: a user without a home gets a cache, and no folder that is another's or a link is used" {
    ((EUID == 0)) && unshare --mount true || skip "it takes root, for a /var/tmp of its own"
    start_cluster --plain
    long_log log 3
    cp "$SNUG_BUILD/bin/snug" .
    mkdir -m 1777 var-tmp
    mkdir -m 700 elsewhere
    chown 4242 elsewhere
    # metrics_as UID HOME
    metrics_as() {
        # shellcheck disable=SC2016 # for the inner shell
        unshare --mount sh -ec 'cd /; mount --bind "$0"/var-tmp /var/tmp; cd "$0"; exec "$@"' "$PWD" \
            setpriv --reuid="$1" --regid="$1" --clear-groups env -u XDG_CACHE_HOME HOME="$2" ./snug metrics log
    }
    metrics_as 4242 /nonexistent >/dev/null
    run -0 metrics_as 4242 /nonexistent
    assert_series 'errors_total 3' 'log_lines_read 0'
    assert_equal "$(stat -c %a var-tmp/snug-4242)" 700

    mkdir -m 700 home
    metrics_as 0 "$PWD/home" >/dev/null
    test -s home/.cache/snug/metrics-*.json

    cp -a var-tmp/snug-4242 var-tmp/snug-0
    run -0 metrics_as 0 "$PWD/elsewhere"
    assert_series 'errors_total 3' 'log_lines_read 40003'
    assert_contains "$output" '/var/tmp/snug-0: another user owns it or may write to it; set XDG_CACHE_HOME'
    rm -r var-tmp/snug-4242
    ln -s "$PWD/elsewhere" var-tmp/snug-4242
    run -0 metrics_as 4242 /nonexistent
    assert_series 'errors_total 3' 'log_lines_read 40003'
    assert_contains "$output" 'each run reads it whole'
    assert_equal "$(ls -A elsewhere)" ''
}

@test "metrics: each alert fires on its cause, and not before" {
    cd "$BATS_TEST_TMPDIR"
    fires() {
        printf '      - {eval_time: %s, expr: "count(ALERTS{alertstate=\\"firing\\",alertname=\\"Snug%s\\"})", exp_samples: [%s]}\n' \
            9m "$1" '' 30m "$1" '{labels: "{}", value: 1}'
    }
    {
        printf '%s\n' "rule_files: [$ETC/snug-alerts.yml]" tests: '  - input_series:'
        printf '      - {series: snug_%s, values: %s}\n' longest_suspension_seconds 42000+60x30 \
            select_plugin_loaded '1+0x9 0+0x20' config_valid '1+0x9 0+0x20' fallbacks_total '0+0x9 1+0x20' \
            up '1+0x9 0+0x20'
        printf '%s\n' '    interval: 1m' '    promql_expr_test:'
        for alert in JobSuspendedTooLong SelectPluginNotLoaded ConfigRefused FellBackToSlurm MetricsIncomplete; do
            fires "$alert"
        done
    } >test.yml
    promtool test rules test.yml
}

@test "metrics: Prometheus scrapes them through node_exporter, and every panel of the dashboard has data" {
    start_eventful
    enqueue N6 -p 'o"d'
    finish N3
    assert_logged 'action=held rule=JobsPerNode'
    assert_waits_for N6 JobsPerNode
    mkdir textfiles
    snug metrics >textfiles/snug.prom
    # port_of PID: once it listens.
    port_of() { ss -Htlnp | sed -n "/pid=$1,/ s/.*127.0.0.1:\([0-9]*\) .*/\1/p" | grep .; }
    prometheus-node-exporter --web.listen-address=127.0.0.1:0 --collector.disable-defaults --collector.textfile \
        --collector.textfile.directory=textfiles &>exporter.log 3>&- &
    servers=($!)
    wait_until port_of "${servers[0]}"
    printf '%s\n' 'global: {scrape_interval: 1s}' "rule_files: [$ETC/snug-alerts.yml]" \
        "scrape_configs: [{job_name: node, static_configs: [{targets: ['127.0.0.1:$(port_of "${servers[0]}")']}]}]" \
        >prometheus.yml
    prometheus --config.file=prometheus.yml --storage.tsdb.path=tsdb --web.listen-address=127.0.0.1:0 \
        &>prometheus.log 3>&- &
    servers+=($!)
    wait_until port_of "${servers[1]}"
    has_data() {
        promtool query instant --format=json "http://127.0.0.1:$(port_of "${servers[1]}")" "$1" | jq -e 'length > 0'
    }
    mapfile -t queries < <(jq -r '.panels[].targets[].expr' "$ETC/snug-dashboard.json")
    assert_equal "${#queries[@]}" 14
    for query in 'node_textfile_scrape_error == 0' "${queries[@]}"; do
        wait_until has_data "$query"
    done
}
