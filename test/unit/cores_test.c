/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of a node's cores a job gets. A picture has "." for a free core and "x" for a busy one. */
#include "common/minmax.h"
#include "common/place/cores.h"
#include "test/unit/unit.h"

static snug_bits free_cores[2];

/* `gpus` has a character for each GPU: the digit of its socket if it is free, else the letter. */
static struct snug_core_supply node(const char *picture, const char *gpus, uint32_t inner,
                                    uint32_t middle)
{
    const uint32_t socket = (uint32_t)strcspn(picture, "|");
    struct snug_core_supply supply = {
        .domain_cores = {inner ? inner : socket, middle ? middle : socket, socket},
        .free = free_cores};

    memset(free_cores, 0, sizeof(free_cores));
    for (; *picture; picture++) {
        if (*picture != '|')
            snug_bits_put(free_cores, supply.core_count++, *picture == '.');
    }
    for (; *gpus; gpus++) {
        const uint32_t first = socket * (uint32_t)(*gpus - (*gpus < 'a' ? '0' : 'a'));

        supply.gpus[supply.gpu_count++] = (struct snug_gpu){first, first + socket, *gpus < 'a'};
    }
    return supply;
}

/* The picture with "J" for the job's cores. */
static const char *chosen_on(const char *picture, struct snug_core_supply supply,
                             struct snug_core_demand demand)
{
    static char result[160];
    snug_bits chosen[2];
    size_t place = 0;

    snug_choose_cores(&supply, demand, chosen);
    for (uint32_t core = 0; picture[place]; place++) {
        const bool is_chosen = picture[place] != '|' && snug_bits_has(chosen, core++);

        result[place] = (char)(is_chosen ? 'J' : picture[place]);
    }
    result[place] = '\0';
    return result;
}

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): a row reads from request to result. */
static const struct example {
    const char *before;
    const char *gpus;
    struct snug_core_demand demand;
    const char *after;
    bool is_local;
} examples[] = {
    /* The fullest socket with room; else the emptiest, and the rest in the fullest. */
    {"........|xxxx....", "", {3, 3, 0}, "........|xxxxJJJ.", true},
    {"........|xxxx....", "", {5, 5, 0}, "JJJJJ...|xxxx....", true},
    {"xx..|x...|....|xxx.", "", {6, 6, 0}, "xxJJ|x...|JJJJ|xxx.", true},
    /* Whole tasks first, and only what is left across sockets. */
    {"xxx.....|xxx.....", "", {2, 8, 0}, "xxxJJJJ.|xxxJJJJ.", true},
    {"xx......|xxxxxx..", "", {2, 8, 0}, "xxJJJJJJ|xxxxxxJJ", false},
    {"xxxxxx..|xxxxxx..", "", {1, 4, 0}, "xxxxxxJJ|xxxxxxJJ", false},
    {"x...|....|x...", "", {1, 6, 0}, "xJJ.|JJJJ|x...", true},
    /* Tasks that share cores are only kept together. */
    {"xx..|x...", "", {2, 3, 0}, "xx..|xJJJ", true},
    /* A job without GPUs keeps off the socket that has a free one. */
    {"xx......|x.......", "0b", {1, 2, 0}, "xx......|xJJ.....", true},
    /* Beside its GPUs, and on the socket with the fewest that will do. */
    {"xxxx....|........", "ab1", {1, 4, 1}, "xxxx....|JJJJ....", true},
    {"xxxx....|x.......", "00b1", {1, 2, 1}, "xxxx....|xJJ.....", true},
    {"xxxx....|x.......", "00b1", {1, 2, 2}, "xxxxJJ..|x.......", true},
    {"........|........", "0011", {2, 12, 2}, "JJJJJJ..|JJJJJJ..", true},
    {"........|........", "0011", {7, 7, 4}, "JJJJ....|JJJ.....", true},
    {"........|........", "0011", {1, 8, 4}, "JJJJ....|JJJJ....", true},
    {"........|........", "0011", {1, 1, 4}, "J.......|........", true},
    {"x.......|x.......", "a0b1", {1, 4, 2}, "xJJ.....|xJJ.....", false},
    {"xx......|........", "0011", {1, 12, 1}, "xxJJJJ..|JJJJJJJJ", true},
    /* Two tasks of three threads share a core. */
    {"........|........", "01", {2, 3, 2}, "JJ......|J.......", false},
    {"........|........", "0011", {2, 3, 2}, "JJJ.....|........", true},
    /* A task stays whole where its GPU's socket is too full. */
    {"xxxxxx..|xx......", "0b", {1, 4, 1}, "xxxxxx..|xxJJJJ..", false},
    {"xxxxxxxx|........", "0b", {1, 1, 1}, "xxxxxxxx|J.......", false},
};

START_TEST(cores_are_chosen_as_in_the_examples)
{
    const struct example *const example = &examples[_i];
    const struct snug_core_supply supply = node(example->before, example->gpus, 0, 0);

    ck_assert_int_eq(snug_has_local_cores(&supply, example->demand, 0), example->is_local);
    ck_assert_str_eq(chosen_on(example->before, supply, example->demand), example->after);
}

START_TEST(a_task_takes_the_smallest_domain_that_holds_it)
{
    const char *const picture = "x..x..x.x...|x..x..xx....";
    const struct snug_core_demand three = {1, 3, 0};
    const struct snug_core_demand five = {1, 5, 0};

    ck_assert_str_eq(chosen_on(picture, node(picture, "", 3, 6), three),
                     "x..x..x.xJJJ|x..x..xx....");
    ck_assert_str_eq(
        chosen_on(picture, node(picture, "", 3, 6), (struct snug_core_demand){1, 4, 0}),
        "xJJxJJx.x...|x..x..xx....");

    const struct snug_core_supply supply = node(picture, "", 3, 6);

    ck_assert(snug_has_local_cores(&supply, three, 0));
    ck_assert(!snug_has_local_cores(&supply, (struct snug_core_demand){3, 9, 0}, 0));
    ck_assert(snug_has_local_cores(&supply, (struct snug_core_demand){3, 9, 0}, 1));
    ck_assert(!snug_has_local_cores(&supply, five, 1));
    ck_assert(snug_has_local_cores(&supply, five, SNUG_SOCKET_LEVEL));
}

START_TEST(a_gpu_may_lie_beside_a_part_of_a_socket_or_several)
{
    const char *const picture = "....|....|....|....";
    struct snug_core_supply supply = node(picture, "1", 0, 0);

    supply.gpus[0].first_core = 6;
    ck_assert_str_eq(chosen_on(picture, supply, (struct snug_core_demand){1, 2, 1}),
                     "....|..JJ|....|....");
    supply = node(picture, "2", 0, 0);
    supply.gpus[0].end_core = 16;
    ck_assert_str_eq(chosen_on(picture, supply, (struct snug_core_demand){2, 6, 1}),
                     "....|....|JJJ.|JJJ.");
}

START_TEST(slurms_cores_stay_unless_others_are_better)
{
    const struct snug_core_supply supply = node("....|....", "0011", 0, 0);
    const snug_bits one_socket = 0x0f;
    const snug_bits halves = 0x33;

    ck_assert(
        snug_are_better_cores(&supply, (struct snug_core_demand){4, 4, 0}, &one_socket, &halves));
    ck_assert(!snug_are_better_cores(&supply, (struct snug_core_demand){6, 6, 0},
                                     &(snug_bits){0x3f}, &(snug_bits){0x77}));
    ck_assert(snug_are_better_cores(&supply, (struct snug_core_demand){3, 6, 0}, &(snug_bits){0x3f},
                                    &(snug_bits){0x77}));
    ck_assert(
        !snug_are_better_cores(&supply, (struct snug_core_demand){1, 4, 4}, &halves, &halves));
    ck_assert_uint_eq(snug_split_tasks(&supply, (struct snug_core_demand){1, 4, 2}, &halves), 1);
    ck_assert_uint_eq(snug_split_tasks(&supply, (struct snug_core_demand){1, 4, 3}, &halves), 0);
    ck_assert_uint_eq(snug_split_tasks(&supply, (struct snug_core_demand){2, 4, 0}, &halves), 0);
}

START_TEST(several_tasks_keep_slurms_balance_over_the_sockets)
{
    static const struct example dealt[] = {
        {"........|........", "", {8, 8, 0}, "JJJJ....|JJJJ....", true},
        {"xxxxxx..|........", "", {7, 7, 0}, "xxxxxxJJ|JJJJJ...", true},
        {"........|x.......", "", {2, 6, 0}, "........|xJJJJJJ.", true},
        {"........|xxxx....", "", {1, 3, 0}, "........|xxxxJJJ.", true},
        /* Tasks of three threads share a core, and stay together. */
        {"....|....", "", {2, 3, 0}, "JJJ.|....", true},
        /* But for the last core beside a free GPU. */
        {"xxxxx...|........", "0", {8, 8, 0}, "xxxxxJJ.|JJJJJJ..", true},
    };

    for (size_t i = 0; i < COUNT_OF(dealt); i++) {
        struct snug_core_supply supply = node(dealt[i].before, dealt[i].gpus, 0, 0);

        supply.deals_tasks = true;
        ck_assert_str_eq(chosen_on(dealt[i].before, supply, dealt[i].demand), dealt[i].after);
    }
}
END_TEST

START_TEST(any_job_gets_its_count_of_free_cores_and_no_needless_split)
{
    uint64_t state = (uint64_t)_i;

    for (int round = 0; round < 500; round++) {
        const uint32_t inner = random_between(&state, 1, 4);
        const uint32_t socket = inner * random_between(&state, 1, 4) * 2;
        const uint32_t sockets = random_between(&state, 1, 4);
        const uint32_t width = random_between(&state, 1, socket + 2);
        struct snug_core_supply supply = {
            socket * sockets, {inner, socket / 2, socket},  free_cores,
            round % 2,        random_between(&state, 0, 4), {{0}}};
        snug_bits before[2];
        snug_bits chosen[2] = {0};
        uint32_t whole_tasks = 0;

        memset(free_cores, 0, sizeof(free_cores));
        for (uint32_t core = 0; core < supply.core_count; core++)
            snug_bits_put(free_cores, core, random_between(&state, 0, 3));
        for (uint32_t gpu = 0; gpu < supply.gpu_count; gpu++) {
            const uint32_t first = random_between(&state, 0, sockets - 1) * socket;

            supply.gpus[gpu] =
                (struct snug_gpu){first, first + socket, random_between(&state, 0, 1)};
        }
        for (uint32_t first = 0; first < supply.core_count; first += socket)
            whole_tasks += snug_bits_count_range(free_cores, first, first + socket) / width;
        memcpy(before, free_cores, sizeof(before));

        const uint32_t most = snug_bits_count(before, 128) / width;
        const uint32_t tasks = random_between(&state, 1, snug_max(most, 1));
        const struct snug_core_demand demand = {tasks, tasks * width, random_between(&state, 0, 3)};

        snug_choose_cores(&supply, demand, chosen);
        ck_assert_uint_eq(snug_bits_count(chosen, 128),
                          snug_min(demand.cores, snug_bits_count(before, 128)));
        ck_assert(!(chosen[0] & ~before[0]) && !(chosen[1] & ~before[1]));
        if (demand.gpus <= tasks && width <= socket)
            ck_assert_uint_eq(snug_split_tasks(&supply, demand, chosen),
                              snug_left(tasks, whole_tasks));
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, cores_are_chosen_as_in_the_examples, 0, COUNT_OF(examples));
    tcase_add_test(tests, a_task_takes_the_smallest_domain_that_holds_it);
    tcase_add_test(tests, several_tasks_keep_slurms_balance_over_the_sockets);
    tcase_add_test(tests, a_gpu_may_lie_beside_a_part_of_a_socket_or_several);
    tcase_add_test(tests, slurms_cores_stay_unless_others_are_better);
    tcase_add_loop_test(tests, any_job_gets_its_count_of_free_cores_and_no_needless_split, 0, 10);
}
