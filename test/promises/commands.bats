#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# snug.conf, and the commands that need no cluster, against the last release on the same input.
# shellcheck disable=SC2016,SC2154 # backquotes are Markdown's; ask_both sets the outputs

load releases
load ../live/replay

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    printf '%s\n' ClusterName=c SlurmctldHost=localhost SelectType=select/cons_tres \
        'NodeName=n[1-4] CPUs=8 RealMemory=8000' 'NodeName=fat[01-04] CPUs=16 RealMemory=64000 Weight=5' \
        'PartitionName=mpi Nodes=ALL Default=YES' 'PartitionName=parallel Nodes=n[1-4]' >slurm.conf
    export SLURM_CONF=$PWD/slurm.conf
}

@test "files: all that were installed are installed, and each command has its options" {
    # No script names a page of the manual, or the SPANK plugin's own helper.
    files_of() { (cd "$(built "$1")/stage" && find . -type f ! -name '*.md' ! -name rank_threads | sort); }
    options_of() { "$1" "$2" --help | grep -oP -- '--[a-z-]+'; }
    assert_kept "$(files_of old)" "$(files_of new)"
    mapfile -t commands < <(old --help | grep -oP '^  \K[a-z]+')
    ((${#commands[@]} > 0))
    for command in "${commands[@]}"; do
        ask_both "$command" --help
        assert_contains "$new_output" "Usage: snug $command"
        assert_equal "$(grep -vxFf <(options_of new "$command") <(options_of old "$command"))" ""
        ask_both "$command" --no-such-option
    done
    [[ $(new --version) =~ ^snug\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

# assert_conf_opens VERSION KEY-COUNT: each key takes the values and scopes that it took, and the
# release's examples are valid.
assert_conf_opens() {
    old_is "$1"
    mapfile -t keys < <(old check --file-only --show | grep -oP '^\w+(?==)')
    mapfile -t values < <({ documented snug.conf.md '[A-Z]' | grep -v '^[A-Z]' &&
        grep -ohP '\w=\K[\w%.:,-]+' "$OLD_SOURCE"/{docs/snug.conf.md,etc/snug.conf,test/fuzz/seeds/conf/scopes}; } | sort -u)
    values+=(/etc/node.xml)
    ((${#keys[@]} == $2 && ${#values[@]} > 20))
    for key in "${keys[@]}"; do
        taken=
        scope=PartitionName=mpi
        [[ $key != HwlocFile ]] || scope=NodeName=n1
        for value in "${values[@]}"; do
            echo "$scope $key=$value" >snug.conf
            old check --file-only --partition=mpi --node=n1 >before || continue
            new check --file-only --partition=mpi --node=n1 >after
            assert_equal "$value: $(grep "^$key=" after)" "$value: $(grep "^$key=" before)"
            taken=$value
        done
        [[ -n $taken ]]
        for scope in '' NodeName=n1 QOS=low; do
            echo "$scope $key=$taken" >snug.conf
            ask_both check --file-only --node=n1 --qos=low
            assert_equal "$(grep -E "^$key=" <<<"$new_output")" "$(grep -E "^$key=" <<<"$old_output")"
        done
    done
    sed -E 's/^#( {3})?([A-Za-z]+=)/\2/' "$OLD_SOURCE/etc/snug.conf" >shipped
    sed -n 's/^    //p' "$OLD_SOURCE/docs/snug.conf.md" >manual
    for file in shipped manual "$OLD_SOURCE"/test/fuzz/seeds/conf/*; do
        ask_both check "$file" --file-only
    done
    new check shipped --file-only
    new check manual --file-only
}

@test "snug.conf: any file of 0.1.0 opens, and its values mean the same" {
    assert_conf_opens 0.1.0 16
}

@test "snug.conf: any file of 0.2.0 opens, and its values mean the same" {
    assert_conf_opens 0.2.0 20
}

@test "snug check: passes and fails the same set-ups" {
    cp slurm.conf sound.conf
    mkdir plugins
    cp "$(built old)"/lib/*.so plugins
    echo "optional $PWD/plugins/spank_snug.so" >plugstack.conf
    enabled="PluginDir=$PWD/plugins:$(configured SLURM_PLUGINDIR) JobSubmitPlugins=snug"
    preempting="$enabled PreemptType=preempt/snug PreemptMode=REQUEUE"
    while IFS='|' read -r lines policy; do
        { cat sound.conf && tr ' ' '\n' <<<"$lines"; } >slurm.conf
        echo "$policy" >policy
        ask_both check policy --offline --slurm-conf=slurm.conf --json
        # There may be more warnings.
        assert_kept "$(jq 'del(.warnings)' <<<"$old_output")" "$new_output"
        jq -e '.warnings | numbers' <<<"$new_output"
    done <<END
$enabled|
|JobsPerNode=1
|PartitionName=mpi DefaultQOS=high
PluginDir=$PWD/absent JobSubmitPlugins=snug|
$enabled|PartitionName=seriell Layout=pack
$enabled|NodeName=n[3-9] JobsPerNode=2
$enabled|MinRunTime=5
$enabled PreemptMode=GANG|JobsPerNode=2
$preempting|Mode=advise
$preempting AccountingStorageType=accounting_storage/slurmdbd|
END
}

@test "snug layout: prints the same in every format" {
    mapfile -t formats < <(old layout --help | grep -oP -- '--format=FORMAT +\K.*' | grep -oP '\b(?!default|or\b)\w+')
    assert_contains "${formats[*]}" torque
    for tasks in 0 1 12 13 23 90 1176; do
        for format in "${formats[@]}"; do
            answers_alike layout --tasks="$tasks" --cores-per-node=8 --format="$format"
            answers_alike layout -n "$tasks" -c 3 --cores-per-node=40 --format="$format"
        done
        for style in balanced pack; do
            answers_alike layout -n "$tasks" --cores-per-node=8 --free=2,2,8,8,3,8 --layout="$style" --json
            answers_alike layout -n "$tasks" --cpus-per-task=2 --cores-per-node=40 --free=40,15,40,9 --layout="$style"
        done
    done
    for gpus in --gres=gpu:2 --gpus-per-task=1 --gpus=4; do
        answer_is_kept layout -n 4 -N 2 "$gpus" --cores-per-node=8 --gpus-per-node=4 --free=8,8,8 \
            --free-gpus=1,4,4 --json
    done
}

@test "snug bind: plans the same under every strategy, and with GPUs" {
    lstopo-no-graphics --input 'pack:2 [numa] l3:2 core:3 pu:2' machine.xml
    mapfile -t strategies < <(documented binding.md '(auto|spread|linear|striding|explicit|none)' |
        grep -E '^[a-z]' | sed -E 's/\[:N\]/:4/; s/:N:STEP/:3:2/; s/:S,C.*/:1,0:0,2:0,5/' | sort -u)
    ((${#strategies[@]} >= 6))
    for strategy in "${strategies[@]}"; do
        for tasks in 1 2 6; do
            request=(bind --topology=machine.xml "--bind=$strategy" "--tasks=$tasks")
            answers_alike "${request[@]}" --draw
            answers_alike "${request[@]}" --cpus=2-19 --threads-per-core=1 --json
            answers_alike "${request[@]}" --cpus-per-task=3
        done
    done
    hardware_with_gpus >machine.xml
    answer_is_kept bind --topology=machine.xml --tasks=2 --gpus=0-1
    answer_is_kept bind --topology=machine.xml --tasks=4 --gpus=0-1 --json
    assert_all_options_compared bind
}

@test "snug replay: reads the same traces, and gives every figure" {
    fields_of() { jq -r 'paths(scalars) | map(strings) | join(".")' <<<"$1" | sort -u; }
    trace '0 1000 13 1000 1' '0 1000 16 1000 1' '100 50 8 50 3' '110 20 3 20 2' '120 0 1' '130 10 999'
    for file in trace.swf "$OLD_SOURCE"/test/fuzz/seeds/trace/{sacct,swf,tres}; do
        ask_both replay "$file" --json --nodes=4 --cores-per-node=8
        assert_kept "$(fields_of "$old_output")" "$(fields_of "$new_output")"
    done
}
