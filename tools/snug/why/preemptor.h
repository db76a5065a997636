/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What in the site's set-up keeps a waiting job from a preemption that its owner may expect. */
#ifndef SNUG_WHY_PREEMPTOR_H
#define SNUG_WHY_PREEMPTOR_H

#include "common/text.h"
#include "tools/snug/site/controller.h"

/* Adds a sentence to `text`, or nothing. */
void say_why_it_cannot_preempt(struct snug_text *text, const struct controller *controller,
                               const job_info_t *job);

#endif
