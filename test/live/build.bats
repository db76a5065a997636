#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# configure's checks, and what the built plugins export.

load cluster

@test "build: configure stops on a missing, unconfigured or different Slurm source" {
    cd "$BATS_TEST_TMPDIR"
    run -1 "$SNUG_ROOT/configure"
    assert_contains "$output" "give --with-slurm-source=DIR"
    mkdir -p other/src/slurmctld
    touch other/src/slurmctld/slurmctld.h
    run -1 "$SNUG_ROOT/configure" --with-slurm-source=other
    assert_contains "$output" "has no config.h; run Slurm's ./configure there first"
    installed=$(slurmctld -V | grep -oP ' \K[0-9.]+')
    echo "#define SLURM_VERSION_STRING \"${installed}1\"" >other/config.h
    run -1 "$SNUG_ROOT/configure" --with-slurm-source=other
    assert_contains "$output" "is Slurm ${installed}1, but Slurm $installed is installed"
}

@test "build: configure refuses a Slurm older than 22.05 or newer than 26.11" {
    cd "$BATS_TEST_TMPDIR"
    configure_for() {
        printf '#!/bin/sh\necho slurm %s\n' "$1" | install -D /dev/stdin other/sbin/slurmctld
        "$SNUG_ROOT/configure" --with-slurm="$PWD/other"
    }
    for version in 21.08.8 27.05.0; do
        run -1 configure_for "$version"
        assert_contains "$output" "Slurm $version is installed, but this snug supports only Slurm 22.05 to 26.11"
    done
    # These get as far as the next check.
    for version in 22.05.0 26.11.12; do
        run -1 configure_for "$version"
        assert_contains "$output" "no select_cons_tres.so in"
    done
}

@test "build: no second Slurm is installed beside one that is not Debian's" {
    cd "$BATS_TEST_TMPDIR"
    install -D /bin/true own/slurmctld
    # shellcheck source=../../tools/lib/packages.sh
    source "$SNUG_ROOT/tools/lib/packages.sh"
    # shellcheck disable=SC2317 # ensure_slurm_packages calls it
    ensure_packages() { echo "would install $*"; }
    PATH=$PWD/own:$PATH run -0 ensure_slurm_packages slurmctld
    assert_contains "$output" "using the Slurm that $PWD/own/slurmctld belongs to"
    refute_contains "$output" "would install"
}

@test "build: each plugin binds lazily and exports only what Slurm looks up" {
    plugins=("$SNUG_BUILD"/lib/*.so)
    ((${#plugins[@]} >= 3))
    for plugin in "${plugins[@]}"; do
        exported=$(nm --dynamic --defined-only --format=just-symbols "$plugin")
        assert_contains "$exported" plugin_version
        run -1 grep -Ev '^(init|fini|job_submit|job_modify|(spank_)?plugin_.*|slurm_spank_.*|(select|preempt)_p_.*)$' <<<"$exported"
        refute_contains "$(readelf --dynamic "$plugin")" NOW
    done
}

@test "build: the select plugin loads in any client, as it needs no symbol at once" {
    run -1 grep "undefined symbol.*$SNUG_BUILD" < <(ldd -d "$SNUG_BUILD/lib/select_cons_tres.so" 2>&1)
    assert_contains "$(ldd -r "$SNUG_BUILD/lib/select_cons_tres.so" 2>&1)" "undefined symbol: job_suspend"
}

@test "build: this Slurm defines every function and variable that the plugins will look up" {
    # undefined_in DAEMON PLUGIN
    undefined_in() {
        local program libraries
        program=$(PATH=$PATH:/usr/sbin command -v "$1")
        mapfile -t libraries < <(ldd "$program" "$2" | awk '$2 == "=>" { print $3 } $1 ~ "^/.*[^:]$" { print $1 }')
        comm -23 <(nm -Dju "$2" | cut -d@ -f1 | grep -v '^_' | sort -u) \
            <(nm -Dj --defined-only "$program" "${libraries[@]}" | cut -d@ -f1 | sort -u) | xargs
    }
    for plugin in select_cons_tres job_submit_snug preempt_snug; do
        assert_equal "$plugin: $(undefined_in slurmctld "$SNUG_BUILD/lib/$plugin.so")" "$plugin: "
    done
    assert_equal "$(undefined_in slurmstepd "$SNUG_BUILD/lib/spank_snug.so")" ""
    assert_contains "$(undefined_in slurmstepd "$SNUG_BUILD/lib/select_cons_tres.so")" job_suspend
}

@test "build: the demo shows plain Slurm and snug side by side" {
    SNUG_IS_BUILT=1 run -0 "$SNUG_ROOT/tools/demo" layout
    [[ $output =~ sbatch\ -n\ 13\ +8\+5\ +7\+6 ]]
    assert_contains "$output" 'action=layout tasks=13 nodes=2 split=7,6'
}

@test "build: the demo shows the build's messages but no compiler lines, unless it fails" {
    mkdir -p "$BATS_TEST_TMPDIR/tools/scenes"
    cd "$BATS_TEST_TMPDIR"
    cp -r "$SNUG_ROOT"/tools/{demo,lib} tools
    # shellcheck disable=SC2016 # for the scene and the stand-in for the build
    {
        echo 'echo played; exit' >tools/scenes/10-only.sh
        printf '#!/bin/sh\necho "  CC       x.o"; echo "build: done" >&2; exit $STATUS\n' |
            install /dev/stdin tools/build
    }
    STATUS=0 SNUG_BUILD=$PWD/build run -0 tools/demo
    assert_equal "${lines[*]:1}" "demo: done played"
    STATUS=1 SNUG_BUILD=$PWD/build run -1 tools/demo
    assert_contains "$output" "CC       x.o"
    assert_contains "${lines[-1]}" "the build failed"
}

@test "build: in the demo plain Slurm suspends too" {
    SNUG_IS_BUILT=1 run -0 "$SNUG_ROOT/tools/demo" suspension
    assert_equal "$(grep 'H arrives' <<<"$output" | grep -o 'L.=S\|H=R' | cut -c1 | xargs)" "L L H L L H"
}

@test "build: test-release names what is wrong with its source, and deletes nothing of the user's" {
    cd "$BATS_TEST_TMPDIR"
    refuses() {
        run -1 "$SNUG_ROOT/tools/test-release" "${@:2}"
        assert_contains "$output" "$1"
    }
    mkdir -p tree mine/source
    echo text | tee tree/README notes.txt >mine/source/kept
    tar --create --gzip --file=tree.tar.gz tree
    refuses "name a tarball or tree" --work=work
    refuses "there is no missing.tar.bz2" --work=work missing.tar.bz2
    refuses "notes.txt is not a tarball" --work=work notes.txt
    refuses "tree is not Slurm's source" --work=work tree
    refuses "tree.tar.gz is not Slurm's source" --work=work tree.tar.gz
    refuses "--work must lie outside the source" --work=tree/work tree
    refuses "tree has no sbin/slurmctld" --work=work --installed=tree tree
    refuses "mine is not empty" --work=mine tree
    assert_equal "$(cat mine/source/kept tree/*)" $'text\ntext'
}

@test "build: a run of bats passes only if each planned test has run and none has failed" {
    verdict() { all_have_passed <(printf '%s\n' "$@"); }
    verdict 1..2 'ok 1 a' 'ok 2 b # skip'
    run ! verdict 1..2 'ok 1 a' 'not ok 2 b'
    run ! verdict 1..2 'ok 1 a'
    run ! verdict 1..1 'ok 1 a' 'not ok 2 teardown_file failed'
    run ! verdict 'Error: Test file "absent.bats" does not exist'
}
