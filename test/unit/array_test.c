/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/array.h"
#include "test/unit/unit.h"

START_TEST(inserting_and_removing_move_only_the_later_items)
{
    enum { COUNT = 5, MARK = 99 };
    struct {
        int *items;
        size_t count;
    } array = {0};

    for (int i = 0; i < COUNT; i++)
        SNUG_APPEND(array, i);
    array.items = snug_insert_at(array.items, COUNT, sizeof(int), (size_t)_i);
    array.items[_i] = MARK;
    for (int i = 0; i <= COUNT; i++)
        ck_assert_int_eq(array.items[i], i == _i ? MARK : i - (i > _i));

    /* Five items have room for eight. What lies past the last must not be moved in. */
    array.items[COUNT + 1] = MARK + 1;
    const int last = array.items[COUNT];

    snug_remove_at(array.items, COUNT + 1, sizeof(int), (size_t)_i);
    for (int i = 0; i < COUNT; i++)
        ck_assert_int_eq(array.items[i], i);
    ck_assert_int_eq(array.items[COUNT], last);
    free(array.items);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, inserting_and_removing_move_only_the_later_items, 0, 6);
}
