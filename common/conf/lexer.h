/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cuts text in slurm.conf's syntax into lines and Key=Value pairs. It edits the text in place. */
#ifndef SNUG_LEXER_H
#define SNUG_LEXER_H

#include <stdbool.h>
#include <stddef.h>

#include "common/error.h"

struct snug_lexer {
    char *rest;
    size_t next_line_number;
    size_t line_number; /* on which the line last returned starts */
};

struct snug_lexer snug_lexer_over(char *text);

/* The next line, without its comment and joined with those that continue it. NULL at the end. */
char *snug_lexer_line(struct snug_lexer *lexer);

/*
 * Takes the next pair from `*line`. `*key` is NULL at the end of the line, and `*value` is NULL
 * for a word that no `=` follows.
 */
bool snug_lexer_pair(char **line, char **key, char **value, struct snug_error *error);

#endif
