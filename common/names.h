/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lists of names, as snug.conf holds them. Matching ignores letter case and expands nothing. */
#ifndef SNUG_NAMES_H
#define SNUG_NAMES_H

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

/* Names separated by commas, such as "short,long". */
bool snug_names_check(const char *list, struct snug_error *error);
bool snug_names_have(const char *list, const char *name);

/* Slurm's host lists, such as "n[1-4,7],rack[01-02]gpu[1-8]". `list` must have passed the check. */
bool snug_hosts_check(const char *list, struct snug_error *error);
bool snug_hosts_have(const char *list, const char *host);

/* Whether `list` is a host list that expands to no more than `most` names, repeated ones too. */
bool snug_hosts_within(const char *list, uint32_t most);

#endif
