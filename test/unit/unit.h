/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every unit test program shares. */
#ifndef SNUG_TEST_UNIT_H
#define SNUG_TEST_UNIT_H

#include <check.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

#define assert_contains(text, part) \
    ck_assert_msg(strstr(text, part) != NULL, "\"%s\" lacks \"%s\"", text, part)

/* Each test file defines this, and adds its tests to `tests`. */
void add_tests(TCase *tests);

/* A number from `least` to `most`. The same `*state` gives the same sequence on every machine. */
uint32_t random_between(uint64_t *state, uint32_t least, uint32_t most);

#endif
