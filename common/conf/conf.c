/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/conf/conf.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/array.h"
#include "common/conf/lexer.h"
#include "common/names.h"
#include "common/text.h"

static struct snug_conf_rule *add_rule(struct snug_conf *conf, enum snug_scope scope,
                                       const char *names, struct snug_error *error)
{
    const size_t count = conf->rule_count;

    if (!(scope == SNUG_SCOPE_NODE ? snug_hosts_check : snug_names_check)(names, error)) {
        snug_fail_within(error, "%s", snug_scope_name(scope));
        return NULL;
    }
    /* In slurm.conf this name sets defaults, so it must not pass for a real one here. */
    if (scope != SNUG_SCOPE_QOS && strcasecmp(names, "DEFAULT") == 0) {
        snug_fail(error, "%s=DEFAULT has no meaning here; put defaults on a line of their own",
                  snug_scope_name(scope));
        return NULL;
    }
    conf->rules = snug_grow(conf->rules, count, sizeof(*conf->rules));
    conf->rules[count] = (struct snug_conf_rule){.scope = scope, .names = names};
    return &conf->rules[conf->rule_count++];
}

static bool set_key(struct snug_conf *conf, struct snug_conf_rule *rule, const char *name,
                    const char *value, struct snug_error *error)
{
    enum snug_key key;

    if (!snug_key_named(name, &key, error))
        return false;
    if (!rule)
        return snug_key_read(key, SNUG_SCOPE_CLUSTER, value, &conf->cluster, error);
    rule->settings.scoped |= 1U << key;
    return snug_key_read(key, rule->scope, value, &rule->settings, error);
}

static bool parse_line(struct snug_conf *conf, char *line, size_t number, struct snug_error *error)
{
    struct snug_conf_rule *rule = NULL;
    char *name;
    char *value;

    for (bool is_first = true; snug_lexer_pair(&line, &name, &value, error); is_first = false) {
        if (!name && rule && !rule->settings.scoped)
            return snug_fail(error, "this %s= line sets nothing; its keys go on the same line",
                             snug_scope_name(rule->scope));
        if (!name)
            return true;
        if (!value && strcasecmp(name, "Include") == 0)
            return snug_fail(error, "snug.conf cannot include other files");
        if (!value)
            return snug_fail(error, "expected Key=Value, but found %s", snug_quote(name).text);

        const enum snug_scope scope = snug_scope_named(name);

        if (scope == SNUG_SCOPE_CLUSTER) {
            if (!set_key(conf, rule, name, value, error))
                return false;
            continue;
        }
        if (!is_first)
            return snug_fail(error, "%s= must start a line of its own", snug_scope_name(scope));
        rule = add_rule(conf, scope, value, error);
        if (!rule)
            return false;
        rule->line = number;
    }
    return false;
}

/* Text that is pasted from a web page has them, and an editor shows them as spaces. */
static void blank_no_break_spaces(char *text)
{
    static const char no_break_space[] = "\xc2\xa0";

    while ((text = strstr(text, no_break_space)))
        memset(text, ' ', strlen(no_break_space));
}

static bool parse_text(struct snug_conf *conf, size_t length, const char *file_name,
                       struct snug_error *error)
{
    struct snug_lexer lexer = snug_lexer_over(conf->storage);

    if (strlen(conf->storage) != length) {
        while (snug_lexer_line(&lexer))
            continue;
        return snug_fail(error, "%s:%zu: a zero byte, as in UTF-16; save the file as UTF-8",
                         file_name, lexer.line_number ? lexer.line_number : 1);
    }
    blank_no_break_spaces(conf->storage);
    for (char *line; (line = snug_lexer_line(&lexer));) {
        if (!parse_line(conf, line, lexer.line_number, error))
            return snug_fail_within(error, "%s:%zu", file_name, lexer.line_number);
    }
    return true;
}

struct snug_conf *snug_conf_parse(const char *text, size_t length, const char *file_name,
                                  struct snug_error *error)
{
    if (length > SNUG_CONF_MOST_BYTES) {
        snug_fail(error, "%s: larger than the limit of %zu bytes", file_name, SNUG_CONF_MOST_BYTES);
        return NULL;
    }

    struct snug_conf *const conf = snug_allocate(1, sizeof(*conf));

    conf->storage = snug_allocate(2, length + 1);
    memcpy(conf->storage, text, length);
    conf->text = memcpy(conf->storage + length + 1, text, length);
    conf->length = length;
    conf->cluster = snug_default_settings;
    if (parse_text(conf, length, file_name, error))
        return conf;
    snug_conf_free(conf);
    return NULL;
}

void snug_conf_free(struct snug_conf *conf)
{
    if (!conf)
        return;
    free(conf->rules);
    free(conf->storage);
    free(conf);
}

static bool rule_covers(const struct snug_conf_rule *rule, const char *name)
{
    if (rule->scope != SNUG_SCOPE_NODE)
        return snug_names_have(rule->names, name);
    return strcasecmp(rule->names, "ALL") == 0 || snug_hosts_have(rule->names, name);
}

static void apply_rules(const struct snug_conf *conf, enum snug_scope scope, const char *name,
                        struct snug_settings *settings)
{
    for (size_t i = 0; name && i < conf->rule_count; i++) {
        const struct snug_conf_rule *const rule = &conf->rules[i];

        if (rule->scope != scope || !rule_covers(rule, name))
            continue;
        for (enum snug_key key = 0; key < SNUG_KEY_COUNT; key++) {
            if (snug_is_scoped(&rule->settings, key))
                snug_key_copy(key, &rule->settings, settings);
        }
        settings->scoped |= rule->settings.scoped;
    }
}

struct snug_settings snug_conf_for_job(const struct snug_conf *conf, const char *partition,
                                       const char *qos)
{
    struct snug_settings settings = conf->cluster;

    apply_rules(conf, SNUG_SCOPE_PARTITION, partition, &settings);
    apply_rules(conf, SNUG_SCOPE_QOS, qos, &settings);
    return settings;
}

struct snug_settings snug_conf_for_node(const struct snug_conf *conf, const char *node)
{
    struct snug_settings settings = conf->cluster;

    apply_rules(conf, SNUG_SCOPE_NODE, node, &settings);
    return settings;
}

bool snug_conf_changes(const struct snug_conf *conf, enum snug_key key)
{
    bool found = !snug_key_is_default(key, &conf->cluster);

    for (size_t i = 0; !found && i < conf->rule_count; i++) {
        const struct snug_settings *const settings = &conf->rules[i].settings;

        found = snug_is_scoped(settings, key) && !snug_key_is_default(key, settings);
    }
    return found;
}

bool snug_conf_has_caps(const struct snug_conf *conf)
{
    return snug_conf_changes(conf, SNUG_KEY_JOBS_PER_NODE) ||
           snug_conf_changes(conf, SNUG_KEY_USER_JOBS_PER_NODE);
}

bool snug_conf_enforces(const struct snug_conf *conf)
{
    bool found = conf->cluster.mode == SNUG_MODE_ENFORCE;

    for (size_t i = 0; !found && i < conf->rule_count; i++) {
        const struct snug_settings *const settings = &conf->rules[i].settings;

        found = snug_is_scoped(settings, SNUG_KEY_MODE) && settings->mode == SNUG_MODE_ENFORCE;
    }
    return found;
}

bool snug_conf_bounds_spread(const struct snug_conf *conf)
{
    return snug_conf_changes(conf, SNUG_KEY_MAX_SPREAD) ||
           snug_conf_changes(conf, SNUG_KEY_PATIENCE);
}

bool snug_conf_scopes(const struct snug_conf *conf, enum snug_key key)
{
    for (size_t i = 0; i < conf->rule_count; i++) {
        if (snug_is_scoped(&conf->rules[i].settings, key))
            return true;
    }
    return false;
}
