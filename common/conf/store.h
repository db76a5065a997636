/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading snug.conf from disk, with a copy of the last good one to fall back on. */
#ifndef SNUG_STORE_H
#define SNUG_STORE_H

#include "common/conf/conf.h"

/* The copy's name in StateSaveLocation. It holds the file's bytes unchanged. */
#define SNUG_LAST_GOOD_NAME "snug.conf.last-good"

/*
 * Writes the path of snug.conf, which lies beside slurm.conf. That is $SLURM_CONF, or else
 * `default_slurm_conf`.
 */
void snug_conf_locate(const char *default_slurm_conf, char *path, size_t size);

/* Parses a file that must exist. */
struct snug_conf *snug_conf_read(const char *path, struct snug_error *error);

enum snug_conf_origin {
    SNUG_CONF_FROM_FILE,
    SNUG_CONF_FROM_DEFAULTS,  /* there is no file, which is as good as an empty one */
    SNUG_CONF_FROM_LAST_GOOD, /* the file is bad */
    SNUG_CONF_FROM_NOWHERE,   /* the file is bad, and there is no usable copy */
};

struct snug_conf_loaded {
    enum snug_conf_origin origin;
    struct snug_conf *conf;       /* the caller's; NULL from nowhere */
    bool is_new;                  /* a good file that differs from the copy before */
    struct snug_error fault;      /* what is wrong with a bad file */
    struct snug_error copy_fault; /* why a good one could not be copied; else empty */
};

/* Whether a file that parses also suits the cluster. */
typedef bool snug_conf_check(const struct snug_conf *conf, struct snug_error *error);

/*
 * Reads `path`, and makes a good file the new copy at `copy_path`. A bad one leaves the copy.
 * `check` may be NULL.
 */
struct snug_conf_loaded snug_conf_load(const char *path, const char *copy_path,
                                       snug_conf_check *check);

/* After a crash, the file is whole: either the old one or the new. */
bool snug_replace_file(const char *path, const char *bytes, size_t length,
                       struct snug_error *error);

#endif
