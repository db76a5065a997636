/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the plugin does inside srun and salloc, once their options are read. */
#ifndef SNUG_SPANK_CLIENT_H
#define SNUG_SPANK_CLIENT_H

void prepare_srun(void);
void prepare_allocator(void);

#endif
