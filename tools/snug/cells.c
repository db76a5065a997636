/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/cells.h"

#include <string.h>
#include <sys/param.h>

#include "common/array.h"

static void add_cell(void *start, size_t length, void *context)
{
    struct cells *const cells = context;
    const char *text = start;

    for (; length && (*text == ' ' || *text == '\t'); length--)
        text++;
    while (length && (text[length - 1] == ' ' || text[length - 1] == '\t'))
        length--;
    cells->has_more = cells->count == MOST_CELLS;
    if (cells->has_more)
        return;
    if (cells->length + length >= cells->size) {
        cells->size = 2 * (cells->length + length + 1);

        char *const larger = snug_allocate(cells->size, 1);

        if (cells->length)
            memcpy(larger, cells->text, cells->length);
        free(cells->text);
        cells->text = larger;
    }
    if (length)
        memcpy(cells->text + cells->length, text, length);
    cells->length += length;
    cells->text[cells->length++] = '\0';
    cells->count++;
}

static void end_row(int ending, void *context)
{
    (void)ending;
    ((struct cells *)context)->open_lines = 0;
}

static void cut_quoted(struct cells *cells, const char *line)
{
    if (!cells->has_parser)
        csv_init(&cells->parser, CSV_REPALL_NL);
    cells->has_parser = true;
    cells->open_lines++;
    /* libcsv grows its buffer by this much at a time, and the default is slow for a long cell. */
    csv_set_blk_size(&cells->parser, strlen(line) + 1);
    csv_set_delim(&cells->parser, (unsigned char)cells->delimiter);
    if (csv_parse(&cells->parser, line, strlen(line), add_cell, end_row, cells) != strlen(line) ||
        !csv_parse(&cells->parser, "\n", 1, add_cell, end_row, cells))
        snug_out_of_memory();
}

static void cut_aligned(struct cells *cells, const char *line)
{
    const size_t length = strlen(line);

    for (int i = 0; i < cells->aligned_count; i++) {
        const size_t start = MIN(i ? cells->ends[i - 1] : 0, length);

        add_cell((void *)(line + start), MIN(cells->ends[i], length) - start, cells);
    }
}

static void cut_unquoted(struct cells *cells, const char *line)
{
    do {
        const size_t length = strcspn(line, (char[]){cells->delimiter, '\0'});

        add_cell((void *)line, length, cells);
        line += length;
    } while (*line++);
}

bool cells_cut(struct cells *cells, const char *line)
{
    if (!cells->open_lines) {
        cells->count = 0;
        cells->length = 0;
        cells->has_more = false;
    }
    if (cells->aligned_count)
        cut_aligned(cells, line);
    else if (cells->is_quoted)
        cut_quoted(cells, line);
    else
        cut_unquoted(cells, line);
    for (int i = 0; i < cells->count; i++)
        cells->items[i] = i ? strchr(cells->items[i - 1], '\0') + 1 : cells->text;
    return !cells->open_lines;
}

static void drop_open_row(struct cells *cells)
{
    if (cells->has_parser)
        csv_free(&cells->parser);
    cells->has_parser = false;
    cells->open_lines = 0;
}

bool cells_find_header(struct cells *cells, const char *line,
                       bool (*is_header)(const struct cells *cells))
{
    const char delimiters[] = {cells->delimiter, '|', ',', ';', '\t'};

    for (size_t i = 0; i < sizeof(delimiters); i++) {
        cells->delimiter = delimiters[i];
        /* Slurm never quotes, and a job's name may start with a quote. */
        cells->is_quoted = strchr(",;\t", cells->delimiter) || strchr(line, '"');
        if (cells_cut(cells, line) && is_header(cells))
            return true;
        drop_open_row(cells);
    }
    cells->delimiter = delimiters[0];
    cells->is_quoted = false;
    return false;
}

bool cells_align_to(struct cells *cells, const char *line)
{
    if (*line != '-' || line[strspn(line, "- ")] || !strstr(line, "- -"))
        return false;
    cells->aligned_count = 0;
    for (size_t i = 0; line[i] && cells->aligned_count < MOST_CELLS; i++) {
        if (line[i] == '-' && line[i + 1] != '-')
            cells->ends[cells->aligned_count++] = i + 1;
    }
    return true;
}

int cells_filled(const struct cells *cells)
{
    int filled = 0;

    for (int i = 0; i < cells->count; i++)
        filled += *cells->items[i] != '\0';
    return filled;
}

void cells_release(struct cells *cells)
{
    drop_open_row(cells);
    free(cells->text);
}
