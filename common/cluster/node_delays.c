/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/cluster/node_delays.h"

#include <stdlib.h>
#include <string.h>

#include "common/minmax.h"

enum { DEFAULT_GRACE_SECONDS = 2 };

uint32_t snug_seconds_to_stop(const char *preempt_parameters)
{
    static const char key[] = "suspend_grace_time=";
    const char *const found = preempt_parameters ? strcasestr(preempt_parameters, key) : NULL;
    const unsigned long seconds = found ? strtoul(found + strlen(key), NULL, 10) : 0;

    return snug_max((uint32_t)snug_min64(seconds, UINT16_MAX), DEFAULT_GRACE_SECONDS);
}
