# SPDX-License-Identifier: GPL-2.0-or-later
# Makes a built file pass for another version, which is all that Slurm and `snug check` go by.

# build_for_another_slurm FILE BYTE: sets one byte of plugin_version to 99; 0 is the patch level.
build_for_another_slurm() {
    local address section start offset
    read -r address section < <(objdump --dynamic-syms "$1" | awk '$NF == "plugin_version" { print $1, $4 }')
    read -r start offset < <(objdump --section-headers "$1" | awk -v name="$section" '$2 == name { print $4, $6 }')
    cp "$1" "$1.new"
    printf '\x63' | dd of="$1.new" bs=1 seek=$((0x$address - 0x$start + 0x$offset + $2)) conv=notrunc status=none
    mv "$1.new" "$1"
}

# build_as_snug_9 FILE...: as version 9 of snug. Like a package manager, it replaces each file.
build_as_snug_9() {
    local version
    version=$("$SNUG_BUILD/bin/snug" --version | cut -d' ' -f2)
    LC_ALL=C sed -i "s/${version//./\\.}/9${version:1}/g" "$@"
}
