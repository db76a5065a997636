/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes the nodes of a preview from the running cluster. */
#ifndef SNUG_LAYOUT_LIVE_H
#define SNUG_LAYOUT_LIVE_H

#include "common/error.h"
#include "common/place/style.h"
#include "tools/snug/layout/preview.h"

/* What decides the style of a job that is submitted now. */
struct live_policy {
    enum snug_style style;
    struct snug_surroundings around;
};

/* `partition` is NULL for the default one. */
bool read_live_nodes(const char *partition, struct preview *preview, struct live_policy *policy,
                     struct snug_error *error);

#endif
