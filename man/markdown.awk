# SPDX-License-Identifier: GPL-2.0-or-later
# Turns the manual's Markdown into a man page. A table becomes tagged paragraphs, since ours are too
# wide for a terminal. Variables: page (such as snug.1), summary, synopsis, release and manual.

function escaped(text,    result, i, character) {
    for (i = 1; i <= length(text); i++) {
        character = substr(text, i, 1)
        result = result (character in escapes ? escapes[character] : character)
    }
    return result
}

# "[text](page.md#part)" becomes "text (page.md)", or names the man page that has the same words.
function without_links(text,    result, link, label, target) {
    while (match(text, /\[[^][]*\]\([^)]*\)/)) {
        result = result substr(text, 1, RSTART - 1)
        link = substr(text, RSTART + 1, RLENGTH - 2)
        text = substr(text, RSTART + RLENGTH)
        label = substr(link, 1, index(link, "](") - 1)
        target = substr(link, length(label) + 3)
        sub(/#.*/, "", target)
        if (target in man_pages)
            target = man_pages[target]
        if (target == "" || target == own_name)
            result = result label
        else if (index(target, label "(") == 1 || target == label ".md")
            result = result target
        else
            result = result label " (" target ")"
    }
    return result text
}

# Code and strong text may run over a line's end, so whether we are in them is kept.
function inline(text,    result) {
    text = escaped(without_links(text))
    while (match(text, /`|\*\*/)) {
        is_bold = !is_bold
        result = result substr(text, 1, RSTART - 1) (is_bold ? "\\fB" : "\\fR")
        text = substr(text, RSTART + RLENGTH)
    }
    return result text
}

function put(line) {
    print (line ~ /^\./ ? "\\&" : "") line
}

function begin(kind, request) {
    if (block == "code")
        print ".EE\n.RE"
    if (request != "" && !(request == ".PP" && block == "heading"))
        print request
    block = kind
}

function split_row(row, cells,    count, i) {
    gsub(/\\\|/, SUBSEP, row)
    count = split(substr(row, 2, length(row) - 2), cells, "|")
    for (i = 1; i <= count; i++) {
        gsub(/^ +| +$/, "", cells[i])
        gsub(SUBSEP, "|", cells[i])
    }
    return count
}

function put_row(    cells, count, i, printed) {
    count = split_row($0, cells)
    print ".TP 2"
    put(inline(cells[1]))
    for (i = 2; i <= count; i++) {
        if (cells[i] == "")
            continue
        if (printed++)
            print ".br"
        put((count > 2 && headers[i] != "" ? inline(headers[i]) ": " : "") inline(cells[i]))
    }
}

BEGIN {
    escapes["\\"] = "\\e"
    escapes["-"] = "\\-"
    escapes["'"] = "\\(aq"
    escapes["\""] = "\\(dq"
    man_pages["commands.md"] = "snug(1)"
    man_pages["snug.conf.md"] = "snug.conf(5)"
    man_pages["plugins.md"] = man_pages["log.md"] = "snug-plugins(8)"
    name = substr(page, 1, length(page) - 2)
    section = substr(page, length(page))
    own_name = name "(" section ")"
    printf ".TH %s %s \"\" \"%s\"\n.nh\n.ad l\n", toupper(name), section, release
    print ".SH NAME\n" name " \\- " escaped(summary)
    if (synopsis != "")
        print ".SH SYNOPSIS\n" inline(synopsis)
}

/^    / && block != "item" {
    if (block != "code")
        begin("code", (block == "heading" ? "" : ".PP\n") ".RS 2\n.EX")
    put(escaped(substr($0, 5)))
    next
}

/^$/ {
    if (block != "heading")
        begin("", "")
    next
}

/^#+ / {
    title = substr($0, length($1) + 2)
    begin("heading", NR == 1 ? ".SH DESCRIPTION" : $1 == "###" ? ".SS " inline(title) : ".SH " inline(toupper(title)))
    next
}

/^\|/ {
    if (block != "table")
        split_row($0, headers)
    else if ($0 !~ /^\|---/)
        put_row()
    begin("table", "")
    next
}

/^(-|[0-9]+\.) / {
    begin("item", $1 == "-" ? ".IP \\(bu 2" : ".IP " $1 " 3")
    $0 = substr($0, length($1) + 2)
}

{
    if (block != "item" && block != "text")
        begin("text", ".PP")
    sub(/^ +/, "")
    put(inline($0))
}

END {
    begin("", ".SH SEE ALSO")
    others = "snug(1), snug.conf(5), snug-plugins(8), "
    at = index(others, own_name)
    print escaped(substr(others, 1, at - 1) substr(others, at + length(own_name) + 2)) "slurm.conf(5)"
    print ".PP\nThe whole manual starts at " escaped(manual) "/index.md."
}
