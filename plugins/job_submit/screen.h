/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Refuses a request whose texts could forge one of snug's lines in the controller's log. */
#ifndef SNUG_JOB_SUBMIT_SCREEN_H
#define SNUG_JOB_SUBMIT_SCREEN_H

#include "common/error.h"
#include "plugins/compat/controller.h"

bool screen_request(const job_desc_msg_t *request, struct snug_error *fault);

#endif
