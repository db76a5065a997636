/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Calls the GPU's driver in a child process, which is killed if it takes too long. */
#ifndef SNUG_LEND_DRIVER_H
#define SNUG_LEND_DRIVER_H

#include "plugins/lend/vendor.h"

enum driver_wait { DRIVER_WAIT_COUNTS, DRIVER_WAIT_BEGINS_ANEW, DRIVER_WAIT_ENDS };

/* `keep_waiting`, unless it is NULL, is asked every two seconds. Returns `is_done`. */
bool driver_call(struct gpu_request request, uint32_t seconds,
                 enum driver_wait (*keep_waiting)(void), struct gpu_reply *reply);

/* Ends the child. A later call starts another. */
void driver_close(void);

#endif
