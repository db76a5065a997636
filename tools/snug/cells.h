/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cuts the lines of a table into cells, as Slurm's commands print it or a spreadsheet saves it. */
#ifndef SNUG_CELLS_H
#define SNUG_CELLS_H

#include <csv.h>
#include <stdbool.h>
#include <stddef.h>

enum { MOST_CELLS = 512, MOST_LINES_IN_A_ROW = 100, MOST_LINES_ABOVE_HEADER = 20 };

/* Starts as zero but for `delimiter`. */
struct cells {
    char delimiter;
    bool is_quoted;
    size_t ends[MOST_CELLS]; /* of the columns, if they are aligned */
    int aligned_count;

    char *items[MOST_CELLS]; /* without blanks around them */
    int count;
    bool has_more;  /* the row has more than MOST_CELLS */
    int open_lines; /* lines so far of a row whose quotes are still open */

    struct csv_parser parser;
    bool has_parser;
    char *text;
    size_t length;
    size_t size;
};

/* Returns false if the row goes on in the next line. The cells last until the next call. */
bool cells_cut(struct cells *cells, const char *line);

/* Tries the delimiters that are in use, its own first, and keeps one that gives a header. */
bool cells_find_header(struct cells *cells, const char *line,
                       bool (*is_header)(const struct cells *cells));

/* If `line` is the dashes under aligned columns, later lines are cut by them. */
bool cells_align_to(struct cells *cells, const char *line);

int cells_filled(const struct cells *cells);
void cells_release(struct cells *cells);

#endif
