# SPDX-License-Identifier: GPL-2.0-or-later
# The tests call a release `old` and this tree `new`, and compare their answers.

# shellcheck source=../live/node.bash
source "${BASH_SOURCE[0]%/*}/../live/node.bash"

PROMISES=$SNUG_ROOT/test/promises

# old_is VERSION
old_is() {
    OLD=${SNUG_RELEASES:?run test/promises/run}/$1
    OLD_SOURCE=$OLD/source
}

# The last release, unless a test names another.
old_is 0.2.0

# built RELEASE: the folder with its bin, lib and stage.
built() {
    if [[ $1 == old ]]; then echo "$OLD/build"; else echo "$SNUG_BUILD"; fi
}

old() {
    "$OLD/build/bin/snug" "$@"
}

new() {
    snug "$@"
}

# install_release RELEASE: replaces the sandbox's plugins and command, as a package manager would.
install_release() {
    local plugin
    for plugin in "$SNUG_SANDBOX"/snug/lib/*.so; do
        install "$(built "$1")/lib/${plugin##*/}" "$plugin"
    done
    install "$(built "$1")/bin/snug" "$SNUG_SANDBOX/snug/bin"
}

# documented PAGE FIRST-CELL: the words in backquotes on those rows of the old release's tables, one a line.
documented() {
    grep -E "^\| \`$2" "$OLD_SOURCE/docs/$1" | awk -F'`' '{ for (i = 2; i < NF; i += 2) print $i }'
}

# assert_kept OLD-TEXT NEW-TEXT: see kept.py.
assert_kept() {
    [[ -z $1 || $1 != "$2" ]] || return 0
    /usr/bin/python3 -IS "$PROMISES/kept.py" <(echo "$1") <(echo "$2")
}

# Gives both commands the same arguments, and sets old_output and new_output. They must exit alike.
# Standard error counts where they fail.
ask_both() {
    local errors=$BATS_TEST_TMPDIR/errors
    local -i old_status=0 new_status=0
    printf '%s\n' "${@%%=*}" >>"$BATS_TEST_TMPDIR/asked-$1"
    old_output=$(old "$@" 2>"$errors") || old_status=$? old_output+=$(<"$errors")
    new_output=$(new "$@" 2>"$errors") || new_status=$? new_output+=$(<"$errors")
    assert_equal "snug $*: exit $new_status" "snug $*: exit $old_status"
}

# answers_alike ARGUMENT...: to the byte.
answers_alike() {
    ask_both "$@" && assert_equal "snug $*: $new_output" "snug $*: $old_output"
}

# answer_is_kept ARGUMENT...: the new command may say more.
answer_is_kept() {
    ask_both "$@" && assert_kept "$old_output" "$new_output" && return
    echo "from: snug $*" >&2
    return 1
}

# assert_all_options_compared COMMAND: the test has given it each one that the old release's help lists.
assert_all_options_compared() {
    local options
    options=$(old "$1" --help | grep -oP '^ +\K(-\w, )?--[a-z-]+' | tr -s ', ' '\n')
    [[ -n $options ]]
    assert_equal "$(grep -vxFf "$BATS_TEST_TMPDIR/asked-$1" <<<"$options")" ""
}
