/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file that --qos-file names. */
#include "tools/snug/replay/qos_file.h"
#include "test/fuzz/fuzz.h"

void fuzz_qos_file(const struct input *input)
{
    static struct snug_trace trace = {
        .qos = {{(char *)"", (char *)"high", (char *)"low", (char *)"absent"}, 4}};
    static struct scenario scenario;
    const char *const text = input->parts[0];
    struct snug_error error = {""};

    write_file("qos", text, strlen(text));
    scenario = (struct scenario){.trace = &trace};
    outcome(read_qos_file("qos", &scenario, &error), &error);
    for (uint32_t i = 0; i < trace.qos.count; i++) {
        const struct qos qos = scenario.qos[i];

        /* A QOS gets nothing from another's line. A quote may stand within a name. */
        require((!qos.priority && !qos.preempts) ||
                (i > 0 && (strcasestr(text, trace.qos.names[i]) || strpbrk(text, "\"\x1f"))));
        require(!qos.preempts || *qos.preempts);
        free((void *)qos.preempts);
    }
}
