/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads slurm.conf and what it includes into lines of pairs, and keeps the plain settings. */
#include "tools/snug/site/slurm_conf.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/array.h"
#include "common/conf/lexer.h"
#include "common/text.h"
#include "plugins/compat/conf_rules.h"
#include "snug_config.h"
#include "tools/snug/lines.h"
#include "tools/snug/output.h"
#include "tools/snug/site/shape.h"

enum { MOST_BYTES = 64 << 20, MOST_FILES = 4096, DEEPEST_INCLUDE = 16 };

struct contents {
    FILE *stream;
    size_t length;
};

const char *slurm_conf_find(void)
{
    /* Under a prefix of Slurm's own, as packages have it, and on a configless node. */
    static const char *const places[] = {SLURM_PLUGINDIR "/../../etc/slurm.conf",
                                         "/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf"};
    const char *const from_environment = getenv("SLURM_CONF");

    if (from_environment && *from_environment)
        return from_environment;
    for (size_t i = 0; i < sizeof(places) / sizeof(places[0]); i++) {
        if (access(places[i], F_OK) == 0)
            return places[i];
    }
    return NULL;
}

void path_beside(const char *file, const char *name, char *path, size_t size)
{
    const char *const slash = *name == '/' ? NULL : strrchr(file, '/');

    snprintf(path, size, "%.*s%s", slash ? (int)(slash - file + 1) : 0, file, name);
}

static char *keep(struct slurm_conf *conf, char *text)
{
    conf->texts = snug_grow(conf->texts, conf->text_count, sizeof(*conf->texts));
    return conf->texts[conf->text_count++] = text;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is a line_reader. */
static bool append_line(void *context, char *line, size_t number, struct snug_error *error)
{
    struct contents *const contents = context;

    (void)number;
    contents->length += strlen(line) + 1;
    /* The last line is counted with an ending that it does not have. */
    if (contents->length > MOST_BYTES + 1)
        return snug_fail(error, "the file is larger than the limit of %d bytes", MOST_BYTES);
    if (fprintf(contents->stream, "%s\n", line) < 0)
        snug_out_of_memory();
    return true;
}

static char *read_text(struct slurm_conf *conf, const char *path, struct snug_error *error)
{
    /* Each file keeps two texts: its contents and its path. */
    if (conf->text_count / 2 == MOST_FILES) {
        snug_fail(error, "%s: more than the limit of %d files", shown(path).text, MOST_FILES);
        return NULL;
    }

    char *text = NULL;
    size_t size;
    struct contents contents = {.stream = open_memstream(&text, &size)};

    if (!contents.stream)
        snug_out_of_memory();

    const bool is_read = read_lines(path, append_line, &contents, error);

    fclose(contents.stream);
    keep(conf, text);
    return is_read ? text : NULL;
}

static bool read_pairs(struct slurm_conf *conf, struct shape *shape, char *line, struct place place,
                       struct snug_error *error)
{
    const size_t first = conf->setting_count;
    char *key;
    char *value;

    for (;;) {
        if (!snug_lexer_pair(&line, &key, &value, error))
            return false;
        if (!key)
            break;
        if (!value)
            return snug_fail(error, "expected Key=Value, but found %s", shown(key).text);
        conf->settings = snug_grow(conf->settings, conf->setting_count, sizeof(*conf->settings));
        conf->settings[conf->setting_count++] = (struct site_setting){key, value, place};
    }

    const size_t count = conf->setting_count - first;

    if (count == 0 || !shape_takes(conf->settings[first].key))
        return true;
    conf->setting_count = first;
    return shape_add(shape, conf, &conf->settings[first], count, error);
}

static bool read_file(struct slurm_conf *conf, struct shape *shape, const char *path, int depth,
                      struct snug_error *error);

static void put_in_cluster_name(struct snug_text *text, const char *name, const char *cluster)
{
    for (const char *cursor = name; *cursor && !isspace((unsigned char)*cursor); cursor++) {
        const bool is_mark = cursor[0] == '%' && cursor[1] == 'c';

        for (const char *letter = cluster; is_mark && *letter; letter++)
            snug_text_add(text, "%c", tolower((unsigned char)*letter));
        if (is_mark)
            cursor++;
        else
            snug_text_add(text, "%c", *cursor);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST_INCLUDE deep. */
static bool include(struct slurm_conf *conf, struct shape *shape, const char *name,
                    struct place place, int depth, struct snug_error *error)
{
    const char *const cluster = slurm_conf_get(conf, "ClusterName").value;
    char expanded[PATH_MAX];
    char path[PATH_MAX];
    struct snug_text text = snug_text_over(expanded, sizeof(expanded));

    if (depth == DEEPEST_INCLUDE)
        return snug_fail(error, "%s: includes are nested deeper than the limit of %d",
                         shown(name).text, DEEPEST_INCLUDE);
    if (strchr(name, '*') || (!*cluster && strstr(name, "%c")))
        return snug_fail(error, "%s:%zu: %s", shown(place.file).text, place.line,
                         strchr(name, '*') ? "Slurm expands no wildcard in an Include"
                                           : "%c needs a ClusterName above it");
    put_in_cluster_name(&text, name, cluster);
    path_beside(includes_beside_includer() ? place.file : conf->path, expanded, path, sizeof(path));
    return read_file(conf, shape, path, depth + 1, error);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST_INCLUDE deep. */
static bool read_file(struct slurm_conf *conf, struct shape *shape, const char *path, int depth,
                      struct snug_error *error)
{
    const size_t word = strlen("Include");
    char *const text = read_text(conf, path, error);
    struct snug_lexer lexer = snug_lexer_over(text);

    if (!text)
        return false;
    path = keep(conf, snug_duplicate(path));
    for (char *line; (line = snug_lexer_line(&lexer));) {
        line += strspn(line, " \t");
        if (strncasecmp(line, "Include", word) == 0 && strspn(line + word, " \t") > 0) {
            if (!include(conf, shape, line + word + strspn(line + word, " \t"),
                         (struct place){path, lexer.line_number}, depth, error))
                return false;
        } else if (!read_pairs(conf, shape, line, (struct place){path, lexer.line_number}, error)) {
            return snug_fail_within(error, "%s:%zu", shown(path).text, lexer.line_number);
        }
    }
    return true;
}

bool slurm_conf_read(const char *path, struct slurm_conf *conf, struct snug_error *error)
{
    struct shape shape = shape_start();

    *conf = (struct slurm_conf){.path = path};
    return read_file(conf, &shape, path, 0, error) && shape_finish(conf, error);
}

void slurm_conf_release(struct slurm_conf *conf)
{
    for (size_t i = 0; i < conf->text_count; i++)
        free(conf->texts[i]);
    for (size_t i = 0; i < conf->node_count; i++) {
        free(conf->nodes[i].name);
        free(conf->nodes[i].host);
    }
    for (size_t i = 0; i < conf->partition_count; i++)
        free(conf->partitions[i].has_node);
    free(conf->texts);
    free(conf->settings);
    free(conf->nodes);
    free(conf->partitions);
    free(conf->sets);
    *conf = (struct slurm_conf){0};
}

struct site_setting slurm_conf_get(const struct slurm_conf *conf, const char *key)
{
    for (size_t i = conf->setting_count; i-- > 0;) {
        if (strcasecmp(conf->settings[i].key, key) == 0)
            return conf->settings[i];
    }
    return (struct site_setting){key, "", {conf->path, 0}};
}

const struct site_node *slurm_conf_node(const struct slurm_conf *conf, const char *name)
{
    for (size_t i = 0; i < conf->node_count; i++) {
        if (strcasecmp(conf->nodes[i].name, name) == 0)
            return &conf->nodes[i];
    }
    return NULL;
}

const struct site_partition *slurm_conf_partition(const struct slurm_conf *conf, const char *name)
{
    for (size_t i = 0; i < conf->partition_count; i++) {
        if (strcasecmp(conf->partitions[i].name, name) == 0)
            return &conf->partitions[i];
    }
    return NULL;
}
