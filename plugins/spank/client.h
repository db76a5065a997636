/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is done in srun, salloc and sbatch. */
#ifndef SNUG_SPANK_CLIENT_H
#define SNUG_SPANK_CLIENT_H

/* Before the command reads options from its environment. */
void clean_environment(void);

/* After srun has read its options. */
void prepare_srun(void);

#endif
