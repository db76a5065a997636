/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The installed cons_tres, which this plugin wraps and which has the last word on every job. */
#ifndef SNUG_SELECT_CONS_TRES_H
#define SNUG_SELECT_CONS_TRES_H

#include "plugins/compat/select.h"

/* The entry points that the wrapper hides from Slurm. */
struct cons_tres {
    int (*init)(void);
    void (*fini)(void);
    int (*node_init)(void);
    int (*reconfigure)(void);
    job_test_function *job_test;
    int (*job_begin)(job_record_t *job);
    int (*nodeinfo_set)(job_record_t *job);
    int (*job_fini)(job_record_t *job);
    int (*job_suspend)(job_record_t *job, bool indefinitely);
    int (*job_resume)(job_record_t *job, bool indefinitely);
    int (*job_resized)(job_record_t *job, node_record_t *node);
    int (*job_expand)(job_record_t *from, job_record_t *to);
    void (*job_mem_reduce)(job_record_t *job); /* NULL in a release without it */
};

/* Returns the name of one that is missing, or NULL. */
const char *cons_tres_find_entry_points(struct cons_tres *cons_tres);

#endif
