#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The tarball and the packages. The tests run in order, and each leaves in $SHARE what later ones
# need; test/install/run starts them.

load ../live/cluster
# shellcheck source=readme.sh
source "$SNUG_ROOT/test/install/readme.sh"

SUITE=${SNUG_SUITE:-$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)}
SHARE=$BATS_FILE_TMPDIR/share
CLUSTER=--from=$BATS_FILE_TMPDIR/cluster

# inside DEBIAN-FOLDER-OPTION... COMMANDS: with cluster.sh's functions and the README's steps.
inside() {
    "$SNUG_ROOT/tools/debian-folder" --share="$SHARE" "${@:1:$#-1}" "$SUITE" \
        env BASH_ENV=/mnt/cluster.sh bash -ec "${*: -1}"
}

# The README's lines go into the files that their comments name.
enabling_commands() {
    readme_block '# slurm.conf' | awk '/^# [a-z]*\.conf/ { file = $2; next }
        { printf "echo \047%s\047 >>/etc/slurm/%s\n", $0, file }'
}

setup_file() {
    mkdir -m 755 "$SHARE"
    cp "$SNUG_ROOT/test/install/cluster.sh" "$SHARE"
    readme_block tools/package >"$SHARE/build-and-install"
    grep -v '^tools/package' "$SHARE/build-and-install" >"$SHARE/install"
    enabling_commands >"$SHARE/enable"
    printf '%s\n' start_cluster 'snug check' split_of_13 >"$SHARE/try"
    sed -n 's/^    \(\* \)\{5\}//p' "$SNUG_ROOT/docs/admins.md" >"$SHARE/cron"
    inside --keep="${CLUSTER#*=}" '
        echo "APT::Get::Assume-Yes true; APT::Install-Recommends false;" >/etc/apt/apt.conf.d/unattended
        install_cluster'
}

assert_snug_works() {
    assert_contains "$output" "the running controller has loaded the select plugin of snug"
    assert_contains "$output" "0 errors, 0 warnings"
    assert_contains "$output" "split: 7+6"
}

# assert_binding ROOT: the plugins bind lazily, although the flags have made the command bind at once.
assert_binding() {
    local plugin
    local -a plugins
    mapfile -t plugins < <(find "$1" -name '*.so')
    assert_equal "${#plugins[@]}" 6
    assert_contains "$(readelf --dynamic "$1/usr/bin/snug")" NOW
    for plugin in "${plugins[@]}"; do
        refute_contains "$(readelf --dynamic "$plugin")" NOW
        # Under -fno-plt there would be none of these, and every call would be bound at load time.
        readelf --relocs --wide "$plugin" | grep -E 'JUMP_SLOT.* (slurm_)?(error|info)\b'
    done
}

@test "install: make distcheck passes, and the tarball lacks no file" {
    # Unoptimised, as that is three times as fast, and the packages are built the other way.
    run -0 make -C "$SNUG_BUILD" -j"$(nproc)" distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0
    version=$(snug --version | cut -d' ' -f2)
    mv "$SNUG_BUILD/snug-$version.tar.gz" "$SHARE/snug.tar.gz"
    tar -tf "$SHARE/snug.tar.gz" | cut -d/ -f2- | sort >"$BATS_TEST_TMPDIR/distributed"
    git -C "$SNUG_ROOT" ls-files | grep -v '^\.' | sort >"$BATS_TEST_TMPDIR/tracked"
    assert_equal "$(comm -13 "$BATS_TEST_TMPDIR"/{distributed,tracked})" ""
    # automake adds a folder of the build tree to a distributed one of the same name.
    assert_equal "$(comm -23 "$BATS_TEST_TMPDIR"/{distributed,tracked} | grep -E '^(debian|docs|tools)/.*[^/]$')" ""
}

@test "install: from a clone, in a folder that has only Slurm" {
    publish_work_tree "$SHARE/snug.git"
    run -0 inside "$CLUSTER" --keep="$BATS_FILE_TMPDIR/builder" "$(clone_commands)
        cp -a /etc/slurm /etc/slurm.before
        DEB_BUILD_OPTIONS=nocheck bash -e /mnt/build-and-install
        cp -r build/packages /mnt
        bash -e /mnt/enable
        unshare --net bash -e /mnt/try"
    assert_snug_works
}

@test "install: from the tarball" {
    # The clone has shown that the tools and Slurm's source come by themselves, so this keeps those.
    run -0 inside --keep="$BATS_FILE_TMPDIR/builder" '
        rm -r /etc/slurm && mv /etc/slurm.before /etc/slurm
        dpkg --purge snug-controller snug
        test ! -e /usr/lib/snug
        tar -xf /mnt/snug.tar.gz && cd snug-*/
        mkdir build && mv ../snug/build/slurm-* build && rm -r ../snug
        DEB_BUILD_OPTIONS="nocheck noopt" bash -e /mnt/build-and-install
        bash -e /mnt/enable
        unshare --net bash -e /mnt/try'
    assert_snug_works
}

@test "install: the packages alone enable nothing, then work, and leave Slurm working when they go" {
    folder=--keep=$BATS_TEST_TMPDIR/folder
    run -0 inside "$CLUSTER" "$folder" '
        cp -a /etc/slurm /etc/slurm.before
        mkdir build && cp -r /mnt/packages build
        bash -e /mnt/install
        diff -r /etc/slurm /etc/slurm.before
        ls /usr/share/man/{man1/snug.1,man5/snug.conf.5,man8/snug-plugins.8}.gz /usr/share/doc/snug/index.md
        unshare --net bash -ec "start_cluster; split_of_13"'
    assert_contains "$output" "split: 8+5"
    run -0 inside "$folder" 'bash -e /mnt/enable; unshare --net bash -e /mnt/try'
    assert_snug_works

    # The guide's line for cron, in a folder that is root's as node_exporter's package makes it.
    # shellcheck disable=SC2016 # for the shell in the folder
    run -0 inside "$folder" '
        install -d /var/lib/prometheus/node-exporter
        read -r user command </mnt/cron
        unshare --net bash -ec "start_cluster; runuser -u $user -- env PATH=/usr/bin:/bin sh -c \"$command\""
        cat /var/lib/prometheus/node-exporter/snug.prom'
    assert_contains "$output" "snug_select_plugin_loaded 1"
    assert_contains "$output" "snug_log_readable 1"

    run -0 inside "$folder" 'dpkg --purge snug-controller; ls /usr/lib/snug'
    assert_contains "$output" "slurmctld will not start until snug is taken out"
    assert_equal "${lines[-1]}" spank_snug.so
    run -0 inside "$folder" '
        dpkg --purge snug
        sed -i /^JobSubmitPlugins/d /etc/slurm/slurm.conf
        grep -q ^PluginDir=/usr/lib/snug: /etc/slurm/slurm.conf
        : >/etc/slurm/plugstack.conf
        unshare --net bash -ec "start_cluster; split_of_13"'
    assert_contains "$output" "split: 8+5"
}

@test "install: the packages take any revision of their Slurm, and no other version" {
    # Stand-ins for the package that has Slurm's plugins, so that dpkg itself decides.
    # shellcheck disable=SC2016 # for the shell in the folder
    run -0 inside "$CLUSTER" '
        apt-get -qq install /mnt/packages/*.deb
        slurm=slurm-wlm-basic-plugins
        upstream=$(dpkg-query -W -f "\${source:Upstream-Version}" $slurm)
        verdict() { dpkg --install "$@" &>/dev/null && echo taken || echo refused; }
        for version in "$upstream-99+deb99u1" "${upstream%.*}.$((${upstream##*.} + 1))-1" "${upstream%.*}-1"; do
            mkdir -p stand-in/DEBIAN
            printf "Package: $slurm\nVersion: $version\nArchitecture: all\nMaintainer: none\nDescription: none\n" \
                >stand-in/DEBIAN/control
            dpkg-deb --build stand-in >/dev/null
            verdicts+=" $(verdict stand-in.deb)/$(verdict /mnt/packages/snug_*.deb)"
        done
        echo "$verdicts"'
    # Slurm beside snug, then snug beside that Slurm: a revision, the next version and an earlier one.
    assert_equal "${lines[-1]}" " taken/taken refused/refused taken/refused"
}

@test "install: the plugins bind lazily under Debian's hardening=+all" {
    for package in "$SHARE"/packages/*.deb; do
        dpkg-deb --extract "$package" "$BATS_TEST_TMPDIR/root"
    done
    assert_binding "$BATS_TEST_TMPDIR/root"
}

@test "install: the RPM packages are split and tied to Slurm alike, and bind lazily under -z now and -fno-plt" {
    cd "$BATS_TEST_TMPDIR"
    tar -xf "$SHARE/snug.tar.gz" --strip-components=1
    source=$(configured_slurm_source)
    SNUG_BUILD=$PWD/build CFLAGS='-O0 -fstack-protector-strong -fcf-protection -fno-plt' \
        LDFLAGS='-Wl,-z,relro -Wl,--as-needed -Wl,-z,now' run -0 tools/package --rpm --with-slurm-source="$source"
    mkdir root
    for package in build/packages/*.rpm; do
        rpm --query --requires "$package" >needs
        grep -E "^slurm\(.*\) = $(slurmctld -V | cut -d' ' -f2)\$" needs
        refute_contains "$(<needs)" select_cons_tres
        rpm2archive - <"$package" | tar -xz -C root
    done
    assert_equal "$(rpm --query --list build/packages/snug-controller-*.rpm | grep -o '[^/]*\.so$' | xargs)" \
        "job_submit_snug.so libjob_submit_stand_in.so libpreempt_stand_in.so preempt_snug.so select_cons_tres.so"
    rpm --query --list build/packages/snug-[0-9]*.rpm | grep -Ex '/usr/lib(64)?/snug'
    assert_binding root
}
