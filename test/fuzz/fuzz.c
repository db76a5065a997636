/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "test/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static fuzz_target *chosen_target(void)
{
    static const struct {
        const char *name;
        fuzz_target *run;
    } targets[] = {
        {"conf", fuzz_conf},
        {"environment", fuzz_environment},
        {"lines", fuzz_lines},
        {"log", fuzz_log},
        {"names", fuzz_names},
        {"notes", fuzz_notes},
        {"options", fuzz_options},
        {"replay", fuzz_replay},
        {"slurm_conf", fuzz_slurm_conf},
        {"trace", fuzz_trace},
        {"values", fuzz_values},
    };
    const char *const name = getenv("SNUG_FUZZ_TARGET");

    for (size_t i = 0; name && i < sizeof(targets) / sizeof(targets[0]); i++) {
        if (strcmp(targets[i].name, name) == 0)
            return targets[i].run;
    }
    fail(__FILE__, __LINE__, "$SNUG_FUZZ_TARGET names a target");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static fuzz_target *target;
    struct input input = {.bytes = (const char *)data, .size = size};
    size_t start = 0;

    target = target ? target : chosen_target();
    for (int i = 0; i < MOST_PARTS; i++) {
        const char *const feed = memchr(input.bytes + start, '\f', size - start);
        const size_t end = feed ? (size_t)(feed - input.bytes) : size;

        input.parts[i] = strndup(input.bytes + start, end - start);
        require(input.parts[i]);
        start = end + (feed != NULL);
    }
    target(&input);
    for (int i = 0; i < MOST_PARTS; i++)
        free(input.parts[i]);
    return 0;
}

void fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

bool is_plain(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return *text == '\0';
}

bool outcome(bool is_accepted, const struct snug_error *error)
{
    require(is_accepted || (*error->text && is_plain(error->text)));
    return is_accepted;
}

void write_file(const char *name, const void *bytes, size_t size)
{
    /* Truncating a file would make some file systems write it out first. */
    remove(name);

    FILE *const stream = fopen(name, "wxe");

    require(stream && fwrite(bytes, 1, size, stream) == size && fclose(stream) == 0);
}
