# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Read inside the folder: what differs between the package formats. $FORMAT is deb or rpm.

export PATH=/usr/lib/ccache:$PATH CCACHE_DIR=/mnt/ccache
export DEB_BUILD_OPTIONS="noopt nocheck nostrip noautodbgsym parallel=2" DEB_CFLAGS_APPEND=-g0
export DPKG_DEB_COMPRESSOR_TYPE=none

# RHEL's folders and linker flags. No systemd runs here, so Slurm's scriptlets do nothing.
write_rpm_macros() {
    mkdir -p /etc/rpm
    cat >/etc/rpm/macros <<'END'
%_lib lib64
%_libdir /usr/lib64
%_unitdir /usr/lib/systemd/system
%_binary_payload w1.zstdio
%build_cflags -O0 -g0
%build_ldflags -Wl,-z,relro %{?_hardened_build:-Wl,-z,now}
%_hardened_build 1
%systemd_post() :
%systemd_preun() :
%systemd_postun_with_restart() :
END
    echo /usr/lib64 >/etc/ld.so.conf.d/lib64.conf
}

# What Debian has installed here, in the words of RPM.
system_provides() {
    find /usr/lib/*-linux-gnu/ -maxdepth 1 -xtype f -name '*.so.*' | /usr/lib/rpm/elfdeps --provides
    pkg-config --list-package-names | sed 's/.*/pkgconfig(&)/'
    printf '%s\n' 'rtld(GNU_HASH)' /bin/{sh,bash} /usr/bin/{bash,env,perl,pkg-config} \
        bash-completion coreutils gcc grep libcsv-devel make munge
}

# One package stands for the system, so that rpm and dnf check every dependency. Without Debian's
# package tools, tools/package goes the way that it does on RHEL.
become_rpm_system() {
    write_rpm_macros
    {
        printf '%s\n' 'Name: system' 'Version: 1' 'Release: 1' 'Summary: The system' 'License: various'
        system_provides | sort -u | sed 's/^/Provides: /'
        printf '%s\n' %description %files
    } >/tmp/system.spec
    rpmbuild --quiet --define '_topdir /tmp/system' -bb /tmp/system.spec
    rpm --install /tmp/system/RPMS/*/system-*.rpm
    printf '%s\n' '[main]' best=True gpgcheck=False assumeyes=True >/etc/dnf/dnf.conf
    mkdir -p /etc/dnf/vars /etc/yum.repos.d
    echo 1 >/etc/dnf/vars/releasever
    rm /usr/bin/{apt-get,dpkg,dpkg-query}
}

# slurm_packages this|next: the files of those parts of Slurm that the cluster and snug's build need.
slurm_packages() {
    if [[ $FORMAT == deb ]]; then
        printf '%s\n' "/mnt/deb/slurm-$1"/slurm-smd{,-client,-dev,-slurmctld,-slurmd,-slurmdbd}_*.deb
    else
        printf '%s\n' "/mnt/rpm/slurm-$1"/slurm{,-devel,-slurmctld,-slurmd,-slurmdbd}-[0-9]*.rpm
    fi
}

# snug_packages first|current|rebuilt
snug_packages() {
    printf '%s\n' "/mnt/$FORMAT/snug-$1"/*."$FORMAT"
}

# These two take the files' names on standard input.
install_packages() {
    if [[ $FORMAT == deb ]]; then xargs apt-get install; else xargs dnf install; fi
}

force_packages() {
    if [[ $FORMAT == deb ]]; then
        xargs dpkg --install --force-breaks --force-depends-version
    else
        xargs rpm --upgrade --oldpackage --nodeps
    fi
}

remove_packages() {
    if [[ $FORMAT == deb ]]; then apt-get purge "$@"; else dnf remove "$@"; fi
}

# Makes the next Slurm a repository, as a site's updates are.
offer_next_slurm() {
    mkdir /srv/updates
    slurm_packages next | xargs cp -t /srv/updates
    if [[ $FORMAT == deb ]]; then
        (cd /srv/updates && dpkg-scanpackages . >Packages)
        rm /etc/apt/sources.list.d/*
        echo 'deb [trusted=yes] file:/srv/updates ./' >/etc/apt/sources.list
        apt-get -qq update
    else
        createrepo_c --quiet /srv/updates
        printf '%s\n' '[updates]' name=updates baseurl=file:///srv/updates >/etc/yum.repos.d/updates.repo
    fi
}
