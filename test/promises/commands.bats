#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# snug.conf, and the commands that need no cluster, against release 0.1.0 on the same input.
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

@test "files: all that 0.1.0 installed are installed, and each command has its help" {
    files_of() { (cd "$(built "$1")/stage" && find . -type f | sort); }
    assert_kept "$(files_of old)" "$(files_of new)"
    mapfile -t commands < <(old --help | grep -oP '^  \K[a-z]+')
    ((${#commands[@]} > 0))
    for command in "${commands[@]}"; do
        ask_both "$command" --help
        assert_contains "$new_output" "Usage: snug $command"
        answers_alike "$command" --no-such-option
    done
    [[ $(new --version) =~ ^snug\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "snug.conf: the defaults are those of 0.1.0, but for Layout" {
    : >snug.conf
    ask_both check --file-only --show
    # Even splits scatter a busy cluster's free cores, so that jobs got more nodes than under plain Slurm.
    assert_kept "${old_output/Layout=balanced/Layout=auto}" "$new_output"
}

@test "snug.conf: each key takes the values and the scopes that it took, and they mean the same" {
    mapfile -t keys < <(old check --file-only --show | grep -oP '^\w+(?==)')
    mapfile -t values < <({ documented snug.conf.md '[A-Z]' | grep -v '^[A-Z]' &&
        grep -ohP '\w=\K[\w%.:,-]+' "$OLD_SOURCE"/{docs/snug.conf.md,etc/snug.conf,test/fuzz/seeds/conf/scopes}; } | sort -u)
    ((${#keys[@]} == 16 && ${#values[@]} > 20))
    for key in "${keys[@]}"; do
        taken=
        for value in "${values[@]}"; do
            echo "PartitionName=mpi $key=$value" >snug.conf
            old check --file-only --partition=mpi >before || continue
            new check --file-only --partition=mpi >after
            assert_equal "$value: $(grep "^$key=" after)" "$value: $(grep "^$key=" before)"
            taken=$value
        done
        [[ -n $taken ]]
        for scope in '' NodeName=n1 QOS=low; do
            echo "$scope $key=$taken" >snug.conf
            ask_both check --file-only --node=n1 --qos=low
            assert_equal "$(grep -E "^$key=|error:" <<<"$new_output")" "$(grep -E "^$key=|error:" <<<"$old_output")"
        done
    done
}

@test "snug.conf: 0.1.0's own examples give the same settings, and its bad files the same errors" {
    sed -E 's/^#( {3})?([A-Za-z]+=)/\2/' "$OLD_SOURCE/etc/snug.conf" >shipped
    sed -n 's/^    //p' "$OLD_SOURCE/docs/snug.conf.md" >manual
    for file in shipped manual "$OLD_SOURCE"/test/fuzz/seeds/conf/*; do
        { echo Layout=balanced && cat "$file"; } >snug.conf
        answer_is_kept check --file-only --show
        answer_is_kept check --file-only --node=fat02 --partition=mpi --qos=staff
        answer_is_kept check --file-only --node=n1 --partition=big --qos=low --json
    done
}

@test "snug check: finds what it found in slurm.conf and the plugins" {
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
        # There are more warnings, so their number differs.
        assert_kept "$(jq 'del(.warnings)' <<<"$old_output")" "$new_output"
        jq -e '.warnings | numbers' <<<"$new_output"
        ask_both check policy --offline --slurm-conf=slurm.conf
        assert_kept "${old_output%,*}," "$new_output"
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
    echo Layout=pack >snug.conf
    cp sound.conf slurm.conf
    tr ' ' '\n' <<<"$enabled" >>slurm.conf
    answer_is_kept check --offline --slurm-version=99.05.1
    answer_is_kept check --offline --show --node=n1 --partition=mpi --qos=low
    answer_is_kept check absent --file-only
    assert_all_options_compared check
}

@test "snug check: refuses a slurm.conf that 0.1.0 passed only where slurmctld cannot start on it" {
    cp slurm.conf sound.conf
    touch part.inc
    for line in 'PartitionName=p Nodes=undefined' 'Include *.inc'; do
        { cat sound.conf && echo "$line"; } >slurm.conf
        run -0 old check --offline
        run -1 new check --offline
    done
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
    assert_all_options_compared layout
}

@test "snug bind: plans the same under every strategy, and with GPUs also names them" {
    lstopo-no-graphics --input 'pack:2 [numa] l3:2 core:3 pu:2' machine.xml
    mapfile -t strategies < <(documented binding.md '(auto|spread|linear|striding|explicit|none)' |
        grep -E '^[a-z]' | sed -E 's/\[:N\]/:4/; s/:N:STEP/:3:2/; s/:S,C.*/:1,0:0,2:0,5/' | sort -u)
    ((${#strategies[@]} >= 6))
    for strategy in "${strategies[@]}"; do
        for tasks in 1 3 7 24; do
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
    echo Layout=balanced >snug.conf
    trace '0 1000 13 1000 1' '0 1000 16 1000 1' '100 50 8 50 3' '110 20 3 20 2' '120 0 1' '130 10 999'
    gzip trace.swf
    shape=(--nodes=4 --cores-per-node=8 --memory-per-node=8G --conf=snug.conf)
    for format in --quiet --json; do
        answer_is_kept replay trace.swf.gz "$format" "${shape[@]}" --qos=low:1 --qos=high:9:low --backfill-interval=5
        answer_is_kept replay trace.swf.gz "$format" --slurm-conf=slurm.conf --policies=whole,snug -q --html=page.html
        for file in "$OLD_SOURCE"/test/fuzz/seeds/trace/{sacct,swf,tres}; do
            answer_is_kept replay "$file" "$format"
        done
        echo '8,100,200,260,5,cpu=4,4000Mc,' >bare
        answer_is_kept replay bare "$format" --columns=JobIDRaw,Submit,Start,End,TimelimitRaw,AllocTRES,ReqMem --delimiter=,
    done
    assert_contains "$(<page.html)" '<svg'
    assert_all_options_compared replay
}

# The model of 0.1.0 made one backfill reservation, and its waits were far too short.
@test "snug replay: with one reservation, the policies without snug have the figures that they had" {
    random_trace 1 400 5 20 900
    options=(replay trace.swf --nodes=8 --cores-per-node=8 '--policies=slurm,fixed,whole' --json)
    assert_kept "$(old "${options[@]}")" "$(new "${options[@]}" --reservations=1)"
}
