# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Gets and configures Debian's source of the installed Slurm, for its private headers.

slurm_daemon() {
    command -v slurmctld || command -v slurmd
}

# Writes a deb-src twin of each file of Debian apt sources into $1. The system's stay as they are.
mirror_apt_sources() {
    local file
    # shellcheck disable=SC2016 # apt expands this, not the shell
    apt-get indextargets --format '$(SOURCESENTRY)' 'Origin: Debian' | sed 's/:[0-9]*$//' |
        sort -u | while read -r file; do
        sed -E '/^deb-src\s/d; s/^deb(\s)/deb-src\1/; s/^Types:.*/Types: deb-src/' "$file" \
            >"$1/${file##*/}"
    done
}

# download_slurm_source VERSION DEBIAN-VERSION FOLDER: unpacks the source package as FOLDER/source.
download_slurm_source() {
    local version=$1 installed=$2 folder=$3 offered wanted
    local -a private=(-o "Dir::Etc::SourceList=/dev/null" -o "Dir::Etc::SourceParts=$folder/sources"
        -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder/cache"
        -o "APT::Sandbox::User=$(id -un)" -o "APT::Update::Post-Invoke::=" -o Debug::NoLocking=1)
    mkdir -p "$folder"/{sources,lists/partial,cache,download}
    mirror_apt_sources "$folder/sources"
    [[ -n $(ls "$folder/sources") ]] || die "apt knows no Debian source; run 'apt-get update'"
    logged "$folder/apt.log" apt-get "${private[@]}" update

    # Any Debian revision of the same upstream version will do, should the installed one be gone.
    offered=$(apt-cache "${private[@]}" showsrc --only-source slurm-wlm | sed -n 's/^Version: //p')
    wanted=$(grep -xF -m1 -- "$installed" <<<"$offered" || grep -m1 -- "^$version-" <<<"$offered") ||
        die "apt has no source of Slurm $version; give --with-slurm-source=DIR"
    (cd "$folder/download" &&
        logged "$folder/apt.log" apt-get "${private[@]}" source --download-only "slurm-wlm=$wanted")
    logged "$folder/apt.log" dpkg-source --no-copy -x "$folder"/download/*.dsc "$folder/source"
    rm -rf "$folder"/{sources,lists,cache,download}
}

# Prints the folder of a configured source tree, which it makes once for each Slurm version.
ensure_slurm_source() {
    local daemon version revision folder
    daemon=$(slurm_daemon) || die "found neither slurmctld nor slurmd"
    version=$("$daemon" -V | grep -oE '[0-9]+\.[0-9]+\.[0-9]+') || die "$daemon tells no version"
    revision=$(debian_source_of "$daemon" Version)
    folder=$SNUG_BUILD/slurm-$version
    # A new Debian revision has new patches, which may change a header.
    if [[ ! -e $folder/ready || (-s $folder/ready && $(<"$folder/ready") != "$revision") ]]; then
        say "getting and configuring the source of Slurm $version, once (Slurm is not compiled)"
        rm -rf "$folder"
        download_slurm_source "$version" "$revision" "$folder"
        (cd "$folder/source" &&
            logged "$folder/configure.log" ./configure --disable-dependency-tracking)
        printf %s "$revision" >"$folder/ready"
    fi
    printf '%s\n' "$folder/source"
}
