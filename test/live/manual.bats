#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The installed man pages cover what the programs accept, and the manual's links lead somewhere.

load cluster

setup_file() {
    # shellcheck source=../../tools/lib/packages.sh
    source "$SNUG_ROOT/tools/lib/packages.sh"
    ensure_packages groff-base
}

# page NAME: the installed page as a terminal shows it. A warning from groff fails the test.
page() {
    local warnings=$BATS_TEST_TMPDIR/warnings
    groff -man -Tascii -P-cbou -ww "$(find "$SNUG_BUILD/stage" -path "*/man${1##*.}/$1")" 2>"$warnings" &&
        assert_equal "$(<"$warnings")" ""
}

# assert_tags TEXT LEAST PREFIX SUFFIX WORD...: for each word, a line of TEXT starts that way.
assert_tags() {
    local word
    (($# - 4 >= $2)) || assert_equal "$(($# - 4)) words" "at least $2"
    for word in "${@:5}"; do
        grep -qE -- "^ +$3$word$4" <<<"$1" || assert_equal "no line" "a line for $word"
    done
}

@test "manual: snug(1) has every command, and each one's options as its source lists them" {
    text=$(page snug.1)
    cd "$SNUG_ROOT/tools/snug"
    mapfile -t commands < <(grep -rhoP '^extern const struct command \K\w+(?=_command;)' .)
    assert_tags "${text%%$'\n'OPTIONS$'\n'*}" 9 'snug ' '\b' "${commands[@]}"
    for command in "${commands[@]}"; do
        mapfile -t options < <(grep -rhoP '\{"\K[a-z-]+(?=", (\w+_argument|&))' "$(ls -d "$command"{,.c} 2>/dev/null)" |
            grep -vx help)
        [[ $command != tune ]] || options=(conf slurm-conf html json)
        [[ $command != metrics ]] || continue
        section=$(sed -n "/Usage: snug $command /,/^   snug /p" <<<"$text")
        assert_tags "$section" 1 '(-., )?--' '([= ]|$)' "${options[@]}"
    done
}

@test "manual: snug.conf(5) has every key, with the default that snug uses" {
    text=$(page snug.conf.5)
    cd "$BATS_TEST_TMPDIR"
    : >empty
    mapfile -t settings < <(snug check empty --file-only --show | grep -F '=')
    assert_tags "$text" 16 '' '$' "${settings[@]%%=*}"
    awk '$1 == "Default:" { print key "=" $2 } NF { key = $1 }' <<<"$text" >documented
    assert_equal "$(wc -l <documented)" "${#settings[@]}"
    sed -i 's/^DefaultQOS/PartitionName=all &/' documented
    assert_equal "$(snug check documented --file-only --partition=all | grep -F '=')" "$(printf '%s\n' "${settings[@]}")"
}

@test "manual: snug-plugins(8) has every plugin, user's option and argument of plugstack.conf" {
    text=$(page snug-plugins.8)
    mapfile -t plugins < <(find "$SNUG_BUILD/stage" -name '*.so' -printf '%f\n')
    assert_tags "$text" 4 '' '$' "${plugins[@]}"
    mapfile -t options < <(grep -rhoP '\{\(char \*\)"\Ksnug-[a-z-]+' "$SNUG_ROOT/plugins/spank")
    assert_tags "$text" 6 -- '(=|$)' "${options[@]}"
    mapfile -t arguments < <(sed -n '/ key_names\[\] =/,/;/p' "$SNUG_ROOT/common/bind/settings.c" |
        grep -oP '"\K\w+(?=")')
    assert_tags "$text" 7 '' = "${arguments[@]}"
}

@test "manual: no Markdown is left in the man pages, and quotes, dashes and backslashes are as typed" {
    for name in snug.1 snug.conf.5 snug-plugins.8; do
        text=$(page "$name")
        run -1 grep -E '\]\(|\*\*|^ *\||^ *#+ [A-Z]' <<<"$text"
    done
    text=$(page snug.1)
    assert_contains "$text" "\$ snug status 'n[1-2]'"
    assert_contains "$text" '\xNN'
}

@test "manual: every link leads to a page and a heading, and the index has every page" {
    cd "$SNUG_ROOT"
    while IFS=: read -r file link; do
        path=${link%%#*}
        target=$(dirname "$file")/${path:-${file##*/}}
        [[ -e $target ]] || broken+=" $file:$link"
        [[ $link != *'#'* ]] || sed -n 's/^#\+ //p' "$target" | tr 'A-Z ' a-z- | tr -cd 'a-z0-9_\n-' |
            grep -qx -- "${link#*#}" || broken+=" $file:$link"
    done < <(grep -oP '\]\(\K(?!https?:)[^)]+' README.md docs/*.md)
    for file in docs/*.md; do
        [[ $file == docs/index.md ]] || grep -qF "(${file#docs/})" docs/index.md || broken+=" $file"
    done
    assert_equal "${broken:-}" ""
}

@test "manual: the rule that the architecture shows takes one file and one line" {
    cd "$BATS_TEST_TMPDIR"
    sed -n '/^    \/\* SpareCore/,/^    };/s/^    //p' "$SNUG_ROOT/docs/architecture.md" >spare_core.c
    # The table as the build makes it, with one more line.
    sed 's|^\tcommon/rules/cap.c$|\tcommon/rules/spare_core.c \\\n&|; /^libsnug_a_SOURCES/,/^$/d' \
        "$SNUG_ROOT/common/rules/Makefile.inc" | make -s -f - srcdir="$SNUG_ROOT" rule_names.h
    read -ra libraries <<<"$(pkgconf --cflags --libs check hwloc)"
    cc -std=c11 -D_GNU_SOURCE -Wall -Wextra -Werror -I. -I"$SNUG_ROOT" spare_core.c \
        "$SNUG_ROOT"/{common/rules/table.c,test/unit/{unit,small_cluster,spare_core_test}.c} "$SNUG_BUILD/libsnug.a" "${libraries[@]}"
    ./a.out
}
