/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the pages of `snug replay` and `snug tune` share. They have no script, and load nothing. */
#ifndef SNUG_REPLAY_HTML_H
#define SNUG_REPLAY_HTML_H

#include <stdio.h>

#include "tools/snug/replay/figures.h"

void write_text(FILE *page, struct shown text);

/* Up to the first paragraph, which tells the setting. */
void write_top(FILE *page, const char *command, const struct comparison *comparison);

/* What was assumed, skipped or mended, and the page's end. */
void write_bottom(FILE *page, const struct scenario *scenario);

#endif
