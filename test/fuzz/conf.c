/* SPDX-License-Identifier: GPL-2.0-or-later */
/* snug.conf: a policy that is written out again reads as the same, and so do other line ends. */
#include "common/conf/describe.h"
#include "common/rules/cap.h"
#include "test/fuzz/fuzz.h"

static void write_settings(FILE *stream, const struct snug_settings *settings, uint32_t keys,
                           size_t size)
{
    char *const value = malloc(size);

    require(value);
    for (enum snug_key key = 0; key < SNUG_KEY_COUNT; key++) {
        struct snug_text text = snug_text_over(value, size);

        if (!((keys >> key) & 1U))
            continue;
        snug_say_setting(&text, settings, key);
        fprintf(stream, " %s=%s", snug_key_name(key), value);
    }
    fputc('\n', stream);
    free(value);
}

/* Frees `text`. */
static void require_same_policy(const struct snug_conf *conf, char *text)
{
    struct snug_error error;
    struct snug_conf *const again = snug_conf_parse(text, strlen(text), "again", &error);

    require(again && again->rule_count == conf->rule_count);
    require(strcmp(snug_conf_digest(again).text, snug_conf_digest(conf).text) == 0);
    snug_conf_free(again);
    free(text);
}

static char *with_replaced(const char *text, size_t length, char byte, const char *replacement)
{
    char *result = NULL;
    size_t size;
    FILE *const stream = open_memstream(&result, &size);

    for (size_t i = 0; i < length; i++)
        fputs(text[i] == byte ? replacement : (char[]){text[i], '\0'}, stream);
    fclose(stream);
    return result;
}

static char *written_out(const struct snug_conf *conf, size_t longest_value)
{
    char *text = NULL;
    size_t size;
    FILE *const stream = open_memstream(&text, &size);

    /* Written out, the default of MaxCollateral would bind owners too. */
    const uint32_t unwritten =
        1U << SNUG_KEY_DEFAULT_QOS | conf->cluster.max_collateral.spares_owners
                                         << SNUG_KEY_MAX_COLLATERAL;

    write_settings(stream, &conf->cluster, ~unwritten, longest_value);
    for (size_t i = 0; i < conf->rule_count; i++) {
        const struct snug_conf_rule *const rule = &conf->rules[i];

        fprintf(stream, "%s=%s", snug_scope_name(rule->scope), rule->names);
        write_settings(stream, &rule->settings, rule->settings.scoped, longest_value);
    }
    fclose(stream);

    char *const escaped = with_replaced(text, size, '#', "\\#");

    free(text);
    return escaped;
}

void fuzz_conf(const struct input *input)
{
    struct snug_error error = {""};
    struct snug_conf *const conf = snug_conf_parse(input->bytes, input->size, "file", &error);

    if (!outcome(conf, &error)) {
        require(strncmp(error.text, "file:", 5) == 0 && strtoul(error.text + 5, NULL, 10) > 0);
        return;
    }

    char *const written = written_out(conf, input->size + 32);

    /* A path may end in a backslash, which as the last value would continue its line. */
    if (strstr(written, "\\\n"))
        free(written);
    else
        require_same_policy(conf, written);
    if (!memchr(input->bytes, '\r', input->size))
        require_same_policy(conf, with_replaced(input->bytes, input->size, '\n', "\r\n"));

    const struct snug_settings job = snug_conf_for_job(conf, "big", "low");
    const struct snug_settings node = snug_conf_for_node(conf, "n1");
    const uint32_t cap = snug_cap_for(&job, &node, SNUG_UNLIMITED);

    require(cap >= 1 && snug_cap_for(&job, &node, SNUG_MOST_JOBS_PER_NODE) <= cap);
    snug_conf_free(conf);
}
