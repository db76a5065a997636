/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A replay's results as one HTML page, which has no script and loads nothing. */
#ifndef SNUG_REPLAY_PAGE_H
#define SNUG_REPLAY_PAGE_H

#include <stdio.h>

#include "tools/snug/replay/figures.h"

void write_page(FILE *page, const struct comparison *comparison);

#endif
