/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes the nodes of a preview from the running cluster. */
#ifndef SNUG_LAYOUT_LIVE_H
#define SNUG_LAYOUT_LIVE_H

#include "common/error.h"
#include "tools/snug/layout/preview.h"

/* `partition` is NULL for the default one. `style` becomes the Layout that is in force there. */
bool read_live_nodes(const char *partition, struct preview *preview, enum snug_style *style,
                     struct snug_error *error);

#endif
