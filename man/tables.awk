# SPDX-License-Identifier: GPL-2.0-or-later
# Rewrites Markdown's tables as definition lists, since ours are too wide for a terminal.

function split_row(row, cells,    count, i) {
    gsub(/\\\|/, SUBSEP, row)
    count = split(substr(row, 3, length(row) - 3), cells, / ?\| ?/)
    for (i = 1; i <= count; i++) {
        sub(/ $/, "", cells[i])
        gsub(SUBSEP, "|", cells[i])
    }
    return count
}

!/^\|/ { columns = 0; print; next }
/^\|---/ { next }
!columns { columns = split_row($0, headers); next }

{
    split_row($0, cells)
    printf "%s", cells[1]
    separator = "\n: "
    for (i = 2; i <= columns; i++) {
        if (cells[i] == "")
            continue
        printf "%s%s%s", separator, (columns > 2 ? headers[i] ": " : ""), cells[i]
        separator = "  \n  "
    }
    print "\n"
}
