/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "test/unit/unit.h"

#include <errno.h>
#include <stdlib.h>

#include "common/array.h"

void snug_out_of_memory(void)
{
    abort();
}

uint32_t random_between(uint64_t *state, uint32_t least, uint32_t most)
{
    /* Knuth's MMIX generator, whose high bits are the good ones. */
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return least + (uint32_t)((*state >> 32) % ((uint64_t)most - least + 1));
}

int main(void)
{
    Suite *const suite = suite_create(program_invocation_short_name);
    TCase *const tests = tcase_create("all");

    tcase_set_timeout(tests, 120);
    add_tests(tests);
    suite_add_tcase(suite, tests);

    SRunner *const runner = srunner_create(suite);

    srunner_run_all(runner, CK_ENV);

    const int failures = srunner_ntests_failed(runner);

    srunner_free(runner);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
