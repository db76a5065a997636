# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# One build with clang under ASan and UBSan, for the unit tests and the fuzz targets alike.

# shellcheck source=../../tools/lib/common.sh
source "${BASH_SOURCE[0]%/*}/../../tools/lib/common.sh"
# shellcheck source=../../tools/lib/packages.sh
source "$SNUG_ROOT/tools/lib/packages.sh"

SANITIZED=$SNUG_BUILD/sanitized
export ASAN_OPTIONS=detect_leaks=1:detect_stack_use_after_return=1
export UBSAN_OPTIONS=print_stacktrace=1

# make_sanitized MAKE-ARGUMENT...
make_sanitized() {
    local source_flag
    local -a flags=(-O1 -gline-tables-only -fno-sanitize-recover=all
        '-fsanitize=address,undefined,float-cast-overflow,fuzzer-no-link'
        # The stack's depth varies with its address, and would make each run of a fuzzer differ.
        -fno-sanitize-coverage=stack-depth
        "-fsanitize-coverage-ignorelist=$SNUG_ROOT/test/fuzz/uncovered")
    ensure_packages clang libclang-rt-dev llvm
    [[ -e $SNUG_BUILD/Makefile ]] || "$SNUG_ROOT/tools/build"
    source_flag=--with-slurm-source=$(configured_slurm_source)
    if [[ $(cat "$SANITIZED/configured-for" 2>/dev/null) != "$source_flag ${flags[*]}" ]]; then
        rm -rf "$SANITIZED"
        mkdir "$SANITIZED"
        (cd "$SANITIZED" && logged configure.log "$SNUG_ROOT/configure" --enable-werror "$source_flag" CC=clang CFLAGS=)
        echo "$source_flag ${flags[*]}" >"$SANITIZED/configured-for"
    fi
    make -s -C "$SANITIZED" -j"$(nproc)" V=0 CFLAGS="${flags[*]}" "$@"
}
