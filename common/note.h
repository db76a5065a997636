/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * snug's notes in a job's SystemComment. Each is "[TAG: key=value ...]", and stands beside
 * whatever others have put there. docs/architecture.md has the format, which saved jobs rely on.
 */
#ifndef SNUG_NOTE_H
#define SNUG_NOTE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SNUG_NOTE_LAYOUT "snug-layout" /* how the job was last laid out */
#define SNUG_NOTE_STATUS "snug"        /* the latest decision to hold, stop or resume it */
#define SNUG_NOTE_STATE "snug-state"   /* what suspension must remember */

/* Copies the note's words, cut to fit. Without such a note, or a comment, they are empty. */
bool snug_note_read(const char *comment, const char *tag, char *words, size_t size);

/*
 * Returns the comment with this note replaced, added, or removed if `words` is NULL. The caller
 * frees it. NULL means that memory ran out.
 */
char *snug_note_write(const char *comment, const char *tag, const char *words);

/* Copies the value of `key` in a note or a log line, cut to fit, without its outer quotes. */
bool snug_words_value(const char *words, const char *key, char *value, size_t size);

/* The same for a whole number. `*number` is unchanged if there is none. */
bool snug_words_number(const char *words, const char *key, uint32_t *number);

#endif
