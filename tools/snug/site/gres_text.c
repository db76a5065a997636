/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/site/gres_text.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char no_type[] = "(null)";
static const char indexes[] = "(IDX:";

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Slurm shows 1024 as 1K. A type may start with a digit, as a MIG profile does. */
static bool read_count(const char *field, size_t length, uint64_t *count)
{
    static const char units[] = "KMGTP";
    const size_t digits = strspn(field, "0123456789");
    const char *const unit = digits + 1 == length ? strchr(units, field[digits]) : NULL;

    if (!digits || (digits < length && !unit))
        return false;
    *count = strtoull(field, NULL, 10) << (unit ? 10 * (unit - units + 1) : 0);
    return true;
}

bool gres_next(const char **list, struct gres_item *item)
{
    const char *field = *list;

    if (!field || !*field)
        return false;
    if (starts_with(field, "gres:") || starts_with(field, "gres/"))
        field += strlen("gres/");
    *item = (struct gres_item){.count = 1};
    for (bool is_first = true;; is_first = false, field++) {
        const bool is_null = starts_with(field, no_type);
        const size_t length = is_null ? strlen(no_type) : strcspn(field, ":=,;(");
        const bool is_last = field[length] != ':' && field[length] != '=';

        if (is_first)
            snprintf(item->name, sizeof(item->name), "%.*s", (int)length, field);
        else if (!(is_last && read_count(field, length, &item->count)) && !is_null && !*item->type)
            snprintf(item->type, sizeof(item->type), "%.*s", (int)length, field);
        field += length;
        if (is_last)
            break;
    }
    if (*field == '(') {
        item->detail = field;
        field += strcspn(field, ")");
    }
    field += strcspn(field, ",;");
    *list = *field ? field + 1 : field;
    return true;
}

static bool is_of_type(const struct gres_item *item, const char *type)
{
    return !*type || strcasecmp(item->type, type) == 0;
}

uint64_t gres_count(const char *list, const char *name, const char *type)
{
    uint64_t count = 0;

    for (struct gres_item item; gres_next(&list, &item);)
        count += strcmp(item.name, name) == 0 && is_of_type(&item, type) ? item.count : 0;
    return count;
}

static bool is_share_of_a_gpu(const struct gres_item *item)
{
    return item->detail && (strcmp(item->name, "shard") == 0 || strcmp(item->name, "mps") == 0);
}

/* "2(IDX:0,3)" counts GPUs. "5(3/4,0/4,-/4,2/4)" counts shares, and lists each GPU's. */
static uint64_t gpus_with_shares(const struct gres_item *item)
{
    uint64_t count = 0;

    if (starts_with(item->detail, indexes))
        return item->count;
    for (const char *gpu = item->detail; *gpu == '(' || *gpu == ','; gpu += strcspn(gpu, ",)"))
        count += strtoll(++gpu, NULL, 10) > 0;
    return count;
}

uint64_t gres_busy_gpus(const char *used, const char *type)
{
    uint64_t count = gres_count(used, "gpu", type);

    for (struct gres_item item; gres_next(&used, &item);)
        count += is_share_of_a_gpu(&item) && is_of_type(&item, type) ? gpus_with_shares(&item) : 0;
    return count;
}

uint64_t gres_shared_gpu(const char *allocated)
{
    for (struct gres_item item; gres_next(&allocated, &item);) {
        if (!is_share_of_a_gpu(&item) || !starts_with(item.detail, indexes))
            continue;

        const char *const digits = item.detail + strlen(indexes);
        const unsigned long index = strtoul(digits, NULL, 10);

        if (isdigit((unsigned char)*digits) && index < sizeof(uint64_t) * CHAR_BIT)
            return UINT64_C(1) << index;
    }
    return 0;
}

static bool lists_index(const char *ranges, uint32_t gpu)
{
    for (char *end; *ranges == ':' || *ranges == ','; ranges = end) {
        const unsigned long first = strtoul(ranges + 1, &end, 10);
        const unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

        if (end > ranges + 1 && first <= gpu && gpu <= last)
            return true;
    }
    return false;
}

static bool has_share_of(const char *shares, uint32_t gpu)
{
    for (; gpu && *shares && *shares != ')'; gpu--)
        shares += 1 + strcspn(shares + 1, ",)");
    return (*shares == '(' || *shares == ',') && strtoll(shares + 1, NULL, 10) > 0;
}

bool gres_has_gpu(const char *detail, uint32_t gpu)
{
    for (struct gres_item item; gres_next(&detail, &item);) {
        if (!item.detail || (strcmp(item.name, "gpu") != 0 && !is_share_of_a_gpu(&item)))
            continue;
        if (starts_with(item.detail, "(IDX:") ? lists_index(item.detail + strlen("(IDX"), gpu)
                                              : has_share_of(item.detail, gpu))
            return true;
    }
    return false;
}
