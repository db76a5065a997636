# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Installs what the scripts need from the system's own apt sources.

# To configure Slurm's source, and to compile snug and its unit tests.
# shellcheck disable=SC2034 # for the scripts that read this file
BUILD_PACKAGES=(gcc libc6-dev make autoconf automake pkgconf dpkg-dev python3 libmunge-dev check
    libcsv-dev libhwloc-dev libjansson-dev libelf-dev zlib1g-dev lowdown)

is_installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

# with_apt_to_itself COMMAND...: scripts that run side by side take turns, however long one takes.
# apt's own locks would let one's update delete what another has just downloaded.
with_apt_to_itself() {
    mkdir -p "$SNUG_BUILD"
    flock --close "$SNUG_BUILD/apt.lock" "$@"
}

# ensure_packages PACKAGE...: says which are missing and installs them.
ensure_packages() {
    local package
    local -a missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        say "this system has no apt; assuming that it has the equivalents of: $*"
        return
    fi
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    say "installing what is missing: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "run as root: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    with_apt_to_itself "${as_root[@]}" apt-get -qq update || say "some of apt's sources could not be updated"
    logged "$SNUG_BUILD/apt-${missing[0]}.log" with_apt_to_itself "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -y -o DPkg::Lock::Timeout=300 --no-install-recommends install "${missing[@]}"
}

# unpack_packages FOLDER PACKAGE...: for programs whose packages would start a server when installed.
unpack_packages() {
    local folder=$1 package
    [[ ! -d $folder ]] && command -v apt-get >/dev/null || return 0
    say "unpacking, once: ${*:2}"
    rm -rf "$folder.partial"
    mkdir -p "$folder.partial"
    (cd "$folder.partial" && logged "$folder.log" with_apt_to_itself apt-get download "${@:2}") || return
    for package in "$folder.partial"/*.deb; do
        dpkg-deb --extract "$package" "$folder.partial"
        rm "$package"
    done
    mv "$folder.partial" "$folder"
}

# ensure_slurm_packages PACKAGE...: the same for parts of Slurm. A Slurm on PATH that is not
# Debian's is left as the only one.
ensure_slurm_packages() {
    local program path
    for program in slurmctld slurmd sbatch; do
        path=$(command -v "$program") || continue
        if [[ $(debian_source_of "$path") != slurm-wlm ]]; then
            say "using the Slurm that $path belongs to; it must provide what these do: $*"
            return
        fi
    done
    ensure_packages "$@"
}

# debian_source_of FILE [FIELD]: the source package (or its Version) that installed the file.
debian_source_of() {
    local owner
    owner=$(dpkg-query -S "$(readlink -f "$1")" 2>/dev/null) || return 0
    dpkg-query -W -f "\${source:${2:-Package}}" "${owner%%:*}"
}

# What a sandbox with accounting needs.
ensure_accounting_packages() {
    ensure_packages mariadb-server-core mariadb-client-core
    # Finding out whose Slurm is on PATH is slow, so ask only if there is something to install.
    { is_installed slurmdbd && is_installed slurm-wlm-mysql-plugin; } ||
        ensure_slurm_packages slurmdbd slurm-wlm-mysql-plugin
}
