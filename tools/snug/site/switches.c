/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/site/switches.h"

#include <limits.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/array.h"
#include "common/minmax.h"
#include "common/names.h"
#include "tools/snug/output.h"
#include "tools/snug/site/hosts.h"
#include "tools/snug/site/slurm_conf.h"

enum { MOST_LEVELS = 20 };

struct switch_line {
    const char *name; /* first, for the index */
    struct place place;
    struct hosts nodes;
    struct hosts children;
};

struct switch_lines {
    struct switch_line *items;
    size_t count;
};

static bool fail_at(struct place place, struct snug_error *error)
{
    return snug_fail_within(error, "%s:%zu", shown(place.file).text, place.line);
}

static bool read_pair(const struct site_setting *pair, struct switch_lines *lines,
                      struct snug_error *error)
{
    if (strcasecmp(pair->key, "SwitchName") == 0) {
        SNUG_APPEND(*lines, (struct switch_line){.name = pair->value, .place = pair->place});
        return lines->count <= SITE_MOST_SWITCHES ||
               snug_fail(error, "more than the limit of %d switches", SITE_MOST_SWITCHES);
    }

    struct switch_line *const line = lines->count ? &lines->items[lines->count - 1] : NULL;

    if (!line || line->place.line != pair->place.line || line->place.file != pair->place.file)
        return snug_fail(error, "expected SwitchName=, but found %s", shown(pair->key).text);
    if (strcasecmp(pair->key, "LinkSpeed") == 0)
        return true;
    if (!snug_names_have("Nodes,Switches", pair->key))
        return snug_fail(error, "%s is not one of Nodes, Switches and LinkSpeed",
                         shown(pair->key).text);
    if (line->nodes.count || line->children.count)
        return snug_fail(error, "switch %s may have only one list, of Nodes or of Switches",
                         shown(line->name).text);
    return hosts_expand(
        pair->value, strcasecmp(pair->key, "Nodes") == 0 ? &line->nodes : &line->children, error);
}

static bool check_names(const struct name_index *index, const struct switch_line *line,
                        struct snug_error *error)
{
    const struct switch_line *const same = name_index_find(index, line->name);

    if (same != line)
        return snug_fail(error, "switch %s is also defined on line %zu", shown(line->name).text,
                         same->place.line);
    for (size_t i = 0; i < line->children.count; i++) {
        if (!name_index_find(index, line->children.names[i]))
            return snug_fail(error, "no SwitchName= line defines switch %s",
                             shown(line->children.names[i]).text);
    }
    return true;
}

static size_t child_of(const struct switch_lines *lines, const struct name_index *index, size_t id,
                       size_t child)
{
    const struct switch_line *const line =
        name_index_find(index, lines->items[id].children.names[child]);

    return (size_t)(line - lines->items);
}

/* Each switch is one above its highest child. In a loop they would rise for ever. */
static bool find_levels(const struct switch_lines *lines, const struct name_index *index,
                        uint32_t *levels, struct snug_error *error)
{
    for (bool has_risen = true; has_risen;) {
        has_risen = false;
        for (size_t id = 0; id < lines->count; id++) {
            for (size_t i = 0; i < lines->items[id].children.count; i++) {
                const uint32_t above = levels[child_of(lines, index, id, i)] + 1;

                has_risen |= above > levels[id];
                levels[id] = snug_max(levels[id], above);
            }
            if (levels[id] > MOST_LEVELS)
                return snug_fail(error, "switch %s is above a loop, or more than %d levels",
                                 shown(lines->items[id].name).text, MOST_LEVELS) ||
                       fail_at(lines->items[id].place, error);
        }
    }
    return true;
}

static bool build_tree(const struct switch_lines *lines, struct site_switches *switches,
                       struct snug_error *error)
{
    struct name_index index = name_index_create(lines->items, lines->count, sizeof(*lines->items));
    uint32_t *const parents = snug_allocate(lines->count, sizeof(*parents));
    uint32_t *const levels = snug_allocate(lines->count, sizeof(*levels));
    bool is_valid = true;

    switches->tree = (struct snug_tree){.count = (uint32_t)lines->count, .parents = parents};
    switches->levels = levels;
    for (size_t id = 0; is_valid && id < lines->count; id++) {
        parents[id] = SNUG_NO_SWITCH;
        is_valid =
            check_names(&index, &lines->items[id], error) || fail_at(lines->items[id].place, error);
    }
    is_valid = is_valid && find_levels(lines, &index, levels, error);
    for (uint32_t id = 0; is_valid && id < lines->count; id++) {
        for (size_t i = 0; i < lines->items[id].children.count; i++) {
            uint32_t *const parent = &parents[child_of(lines, &index, id, i)];

            if (*parent == SNUG_NO_SWITCH || levels[id] < levels[*parent])
                *parent = id;
        }
    }
    name_index_release(&index);
    return is_valid;
}

/* slurmctld too passes over the names that are not its nodes. Returns whether one is. */
static bool find_leaves(const struct slurm_conf *conf, const struct switch_lines *lines,
                        uint32_t *leaves)
{
    struct name_index index =
        name_index_create(conf->nodes, conf->node_count, sizeof(*conf->nodes));
    bool has_a_node = false;

    for (size_t node = 0; node < conf->node_count; node++)
        leaves[node] = SNUG_NO_SWITCH;
    for (uint32_t id = 0; id < lines->count; id++) {
        for (size_t i = 0; i < lines->items[id].nodes.count; i++) {
            const struct site_node *const node =
                name_index_find(&index, lines->items[id].nodes.names[i]);

            if (node && leaves[node - conf->nodes] == SNUG_NO_SWITCH)
                leaves[node - conf->nodes] = id;
            has_a_node |= node != NULL;
        }
    }
    name_index_release(&index);
    return has_a_node;
}

static bool read_tree(const struct slurm_conf *conf, const char *path,
                      struct site_switches *switches, struct snug_error *error)
{
    struct slurm_conf file;
    struct switch_lines lines = {0};
    bool is_valid = slurm_conf_read(path, &file, error);

    for (size_t i = 0; is_valid && i < file.setting_count; i++)
        is_valid =
            read_pair(&file.settings[i], &lines, error) || fail_at(file.settings[i].place, error);
    switches->leaves = snug_allocate(conf->node_count, sizeof(*switches->leaves));
    is_valid = is_valid && build_tree(&lines, switches, error) &&
               (find_leaves(conf, &lines, switches->leaves) ||
                snug_fail(error, "%s: no switch has a node of slurm.conf", shown(path).text));
    for (size_t i = 0; i < lines.count; i++) {
        hosts_release(&lines.items[i].nodes);
        hosts_release(&lines.items[i].children);
    }
    free(lines.items);
    slurm_conf_release(&file);
    return is_valid;
}

static bool is_beside(const struct slurm_conf *conf, const char *name, char path[PATH_MAX])
{
    path_beside(conf->path, name, path, PATH_MAX);
    return access(path, F_OK) == 0;
}

bool site_switches_read(const struct slurm_conf *conf, struct site_switches *switches,
                        struct snug_error *error)
{
    const char *const plugin = slurm_conf_get(conf, "TopologyPlugin").value;
    const char *const parameters = slurm_conf_get(conf, "TopologyParam").value;
    char path[PATH_MAX];

    *switches = (struct site_switches){0};
    if (conf->path && is_beside(conf, "topology.yaml", path))
        switches->left_out = "the network is flat, as replay does not read topology.yaml";
    else if (!*plugin || snug_names_have("topology/none,topology/default,topology/flat", plugin))
        return true;
    else if (!strcasestr(plugin, "tree"))
        switches->left_out = "the network is flat, as replay models only topology/tree";
    else if (!is_beside(conf, "topology.conf", path))
        switches->left_out = "the network is flat, as there is no topology.conf beside slurm.conf";
    if (switches->left_out)
        return true;
    switches->orders_nodes = !strcasestr(parameters, "TopoOptional");
    if (switches->orders_nodes && strcasestr(parameters, "Dragonfly"))
        switches->left_out = "the dragonfly network is a plain tree";
    return read_tree(conf, path, switches, error);
}

void site_switches_release(struct site_switches *switches)
{
    free((void *)switches->tree.parents);
    free(switches->levels);
    free(switches->leaves);
}

uint32_t top_switch_of(const struct site_switches *switches, uint32_t node)
{
    uint32_t top = switches->leaves[node];

    while (top != SNUG_NO_SWITCH && switches->tree.parents[top] != SNUG_NO_SWITCH)
        top = switches->tree.parents[top];
    return top;
}
