/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/displace.h"

int displace_past_caps(struct attempt *attempt)
{
    (void)attempt;
    return SLURM_ERROR;
}
