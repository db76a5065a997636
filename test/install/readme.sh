# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What the tests in clean folders share: the README's own text, and a repository to clone.

# readme_block START: prints the README's indented block whose first line starts with START.
readme_block() {
    awk -v start="    $1" '
        !/^    / { if (found) exit; is_first = 1; next }
        is_first && index($0, start) == 1 { found = 1 }
        found { print substr($0, 5) }
        { is_first = 0 }
        END { exit !found }' "$SNUG_ROOT/README.md" || die "the README has no block that starts with '$1'"
}

# publish_work_tree FOLDER: a bare repository of what git would commit here.
publish_work_tree() {
    local -a git=(git "--git-dir=$1" "--work-tree=$SNUG_ROOT" -c user.name=test -c user.email=test@localhost)
    git init --quiet --bare --initial-branch=main "$1"
    "${git[@]}" add --all
    "${git[@]}" commit --quiet --no-verify --no-gpg-sign --message='The work tree'
}

# Commands that clone the shared folder's snug.git, and go there.
clone_commands() {
    echo 'apt-get -qq install --no-install-recommends git >/dev/null'
    echo 'git clone --quiet file:///mnt/snug.git'
    echo 'cd snug'
}
