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
#define SNUG_NOTE_START "snug-start"   /* what else was decided at its last start */
#define SNUG_NOTE_STATUS "snug"        /* the latest decision to hold, stop or resume it */
#define SNUG_NOTE_STATE "snug-state"   /* what suspension must remember */
#define SNUG_NOTE_HELD "snug-held"     /* since when Patience holds it back */
#define SNUG_NOTE_GPU "snug-gpu"       /* the loan of its GPU; in AdminComment, the node's answer */

#define SNUG_LONGEST_NOTE 1023 /* its words; anything longer is no note */

/* Copies the note's words, cut to fit. Without such a note, or a comment, they are empty. */
bool snug_note_read(const char *comment, const char *tag, char *words, size_t size);

/*
 * Returns the comment with `words` as its only note of this tag, or with none if they are NULL or
 * cannot be a note. What merely starts like a note gets a round bracket. The caller frees the
 * result. NULL means that memory ran out.
 */
char *snug_note_write(const char *comment, const char *tag, const char *words);

/* Copies the value of `key` in a note or a log line, cut to fit, without its outer quotes. */
bool snug_words_value(const char *words, const char *key, char *value, size_t size);

/* The same for a whole number. `*number` is unchanged if there is none. */
bool snug_words_number(const char *words, const char *key, uint32_t *number);

#endif
