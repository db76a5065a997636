/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parts: a list and a name. Host lists must mean what libslurm makes of them. */
#include <strings.h>

#include "common/names.h"
#include "common/request_text.h"
#include "test/fuzz/fuzz.h"
#include "tools/snug/site/gres_text.h"
#include "tools/snug/site/hosts.h"

enum { MOST_HOSTS = 64 };

static bool has_long_number(const char *text)
{
    for (; *text; text++) {
        if (strspn(text, "0123456789") > 18)
            return true;
    }
    return false;
}

/* libslurm renames a host whose number fills or exceeds 64 bits, to a shorter name at times. */
static bool may_be_renamed(const char *list, const struct hosts *hosts)
{
    for (size_t i = 0; i < hosts->count; i++) {
        if (has_long_number(hosts->names[i]))
            return true;
    }
    return has_long_number(list);
}

static void require_same_hosts(const char *list, const struct hosts *hosts, const char *name)
{
    bool has_name = false;

    require(snug_hosts_within(list, (uint32_t)hosts->count));
    require(!snug_hosts_within(list, (uint32_t)hosts->count - 1));
    for (size_t i = 0; i < hosts->count; i++) {
        require(snug_hosts_have(list, hosts->names[i]));
        has_name |= strcasecmp(hosts->names[i], name) == 0;
    }
    require(snug_hosts_have(list, name) == has_name);
}

static void try_hosts(const char *list, const char *name)
{
    struct snug_error error = {""};
    struct hosts hosts;
    const bool is_list = outcome(snug_hosts_check(list, &error), &error);

    if (!snug_hosts_within(list, MOST_HOSTS))
        return;
    require(is_list);
    if (outcome(hosts_expand(list, &hosts, &error), &error) && !may_be_renamed(list, &hosts))
        require_same_hosts(list, &hosts, name);
    hosts_release(&hosts);
}

static void try_names(const char *list, const char *name)
{
    struct snug_error error = {""};
    char *const copy = strdup(list);
    bool has_name = false;

    require(!outcome(snug_names_check(list, &error), &error) || is_plain(list));
    for (char *rest = copy; rest;)
        has_name |= strcasecmp(strsep(&rest, ","), name) == 0;
    require(snug_names_have(list, name) == has_name);
    free(copy);
}

/* The list as a node's features, and the name as a constraint or a request for GRES. */
static void try_request(const char *features, const char *text)
{
    char *more = NULL;

    require(asprintf(&more, "%s,%s", features, text) > 0);
    require(!snug_meets_constraint(features, text) || snug_meets_constraint(more, text));
    if (!strpbrk(text, "&|,[(") && strlen(text) <= SNUG_LONGEST_CONSTRAINT)
        require(snug_meets_constraint(features, text) == snug_names_have(features, text));
    require(snug_gpus_in(text) == 0 || strstr(text, "gpu"));
    require(gres_busy_gpus(features, text) == 0 || *features);
    free(more);
}

void fuzz_names(const struct input *input)
{
    try_hosts(input->parts[0], input->parts[1]);
    try_names(input->parts[0], input->parts[1]);
    try_request(input->parts[0], input->parts[1]);
}
