/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a loan needs of a GPU's driver. A call may block for ever or crash, so see driver.h. */
#ifndef SNUG_LEND_VENDOR_H
#define SNUG_LEND_VENDOR_H

#include <stdint.h>
#include <sys/types.h>

#include "common/error.h"

enum { MOST_GPU_USERS = 256 };

enum gpu_operation {
    GPU_LOOK, /* at the GPU; the others are for a process */
    GPU_GET_STATE,
    GPU_LOCK,    /* its calls to the GPU then block */
    GPU_SAVE,    /* its state moves to its own memory */
    GPU_RESTORE, /* a failure loses the process */
    GPU_UNLOCK,
};

enum gpu_state { GPU_RUNNING, GPU_LOCKED, GPU_SAVED, GPU_FAILED };

struct gpu_request {
    enum gpu_operation operation;
    uint32_t gpu; /* Slurm's index */
    pid_t pid;
};

struct gpu_reply {
    bool is_done;
    struct snug_error error;
    enum gpu_state state;
    uint64_t free_megabytes;
    uint32_t user_count;
    struct gpu_user {
        pid_t pid;
        bool is_elsewhere; /* on another of the node's GPUs */
        uint64_t megabytes;
    } users[MOST_GPU_USERS];
};

/* For so long GPU_LOCK waits for the process's work on the GPU to end. */
enum { SECONDS_TO_LOCK = 10 };

/* Loads the driver when it is first called. Returns `is_done`. */
bool vendor_call(struct gpu_request request, struct gpu_reply *reply);

#endif
