/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text of one field of a record. */
#ifndef SNUG_TRACE_FIELD_H
#define SNUG_TRACE_FIELD_H

/* Reads a decimal such as -1 or 14.75, whatever the locale. Returns what follows it, or NULL. */
const char *trace_decimal(const char *text, double *value);

/* Cuts the blanks off both ends. */
char *trace_trim(char *text);

#endif
