/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a node stands under Slurm's power saving. The cheapest to use comes first. */
#ifndef SNUG_POWER_H
#define SNUG_POWER_H

enum snug_power {
    SNUG_NEVER_POWERS_DOWN,
    SNUG_POWERED_UP,
    SNUG_POWERING_UP,
    SNUG_POWERED_DOWN, /* or on its way there */
};

#endif
