/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes a job of `sacct --json` as the fields of a row, so that both forms are read alike. */
#include <stdio.h>

#include "common/names.h"
#include "common/text.h"
#include "tools/snug/trace/reader.h"

#define MALFORMED "?"
#define NO_VALUE 4294967294.0 /* Slurm's NO_VAL, and one less than its INFINITE */

struct number {
    char text[32];
};

struct tres_list {
    char text[4096];
};

static const json_t *member(const json_t *object, const char *outer, const char *inner)
{
    return json_object_get(json_object_get(object, outer), inner);
}

static bool is_absent(const json_t *value)
{
    return !value || json_is_null(value);
}

/* From Slurm 23.02, a number that can be absent is {"set": ..., "infinite": ..., "number": ...}. */
static const json_t *unwrapped(const json_t *value)
{
    const json_t *const is_set = json_object_get(value, "set");

    if (!is_set)
        return value;
    return json_is_true(is_set) && !json_is_true(json_object_get(value, "infinite"))
               ? json_object_get(value, "number")
               : NULL;
}

static struct number number_of(const json_t *wrapped)
{
    const json_t *const value = unwrapped(wrapped);
    struct number number = {""};

    if (json_is_number(value))
        snprintf(number.text, sizeof(number.text), "%.15g", json_number_value(value));
    else if (!is_absent(value))
        number = (struct number){MALFORMED};
    return number;
}

static struct number time_of(const json_t *job, const char *key)
{
    const json_t *const value = unwrapped(member(job, "time", key));
    const double number = json_number_value(value);
    const bool is_unset = number == 0 || number == NO_VALUE || number == NO_VALUE + 1;

    return number_of(json_is_number(value) && is_unset ? NULL : value);
}

/* From Slurm 23.11, a job's state is a list that starts with the base state. */
static const char *text_of(const json_t *value)
{
    value = json_is_array(value) ? json_array_get(value, 0) : value;
    return json_is_string(value) ? json_string_value(value) : "";
}

static struct tres_list tres_of(const json_t *job, const char *key)
{
    const json_t *const entries = member(job, "tres", key);
    struct tres_list list;
    struct snug_text text = snug_text_over(list.text, sizeof(list.text));

    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *const entry = json_array_get(entries, i);
        const char *const type = text_of(json_object_get(entry, "type"));
        const char *const name = text_of(json_object_get(entry, "name"));

        if (snug_names_have("cpu,mem,node,gres", type))
            snug_text_add(&text, "%s%s%s%s=%s%s", text.length ? "," : "", type, *name ? "/" : "",
                          name, number_of(json_object_get(entry, "count")).text,
                          snug_names_have("mem", type) ? "M" : "");
    }
    return text.truncated || !(is_absent(entries) || json_is_array(entries))
               ? (struct tres_list){MALFORMED}
               : list;
}

static void write_id(const json_t *job, char *id, size_t size)
{
    const struct number task = number_of(member(job, "array", "task_id"));
    const json_t *const array = member(job, "array", "job_id");
    const json_t *const leader = member(job, "het", "job_id");

    if (json_number_value(array) > 0 && *task.text)
        snprintf(id, size, "%s_%s", number_of(array).text, task.text);
    else if (json_number_value(leader) > 0)
        snprintf(id, size, "%s+%s", number_of(leader).text,
                 number_of(member(job, "het", "job_offset")).text);
    else
        snprintf(id, size, "%s", number_of(json_object_get(job, "job_id")).text);
}

/* A step's id has another form in each release, while its name tells the special ones in all. */
static struct number most_tasks(const json_t *steps)
{
    const json_t *most = NULL;

    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *const step = json_array_get(steps, i);
        const json_t *const tasks = unwrapped(member(step, "tasks", "count"));

        if (!snug_names_have(SACCT_SPECIAL_STEPS, text_of(member(step, "step", "name"))) &&
            json_number_value(tasks) > json_number_value(most))
            most = tasks;
    }
    return number_of(most);
}

bool sacct_json_add_job(struct snug_trace *trace, const json_t *job, size_t number,
                        struct snug_error *error)
{
    const json_t *const steps = json_object_get(job, "steps");
    const struct number numbers[SACCT_FIELDS] = {
        [SACCT_SUBMIT] = time_of(job, "submission"),
        [SACCT_ELIGIBLE] = time_of(job, "eligible"),
        [SACCT_START] = time_of(job, "start"),
        [SACCT_ELAPSED_RAW] = number_of(member(job, "time", "elapsed")),
        [SACCT_LIMIT_RAW] = time_of(job, "limit"),
        [SACCT_REQUESTED_CPUS] = number_of(member(job, "required", "CPUs")),
        [SACCT_NODES] = number_of(json_object_get(job, "allocation_nodes")),
        [SACCT_TASKS] = most_tasks(steps),
    };
    const struct tres_list allocated = tres_of(job, "allocated");
    const struct tres_list requested = tres_of(job, "requested");
    char id[2 * sizeof(struct number)];
    const char *fields[SACCT_FIELDS];

    if (json_object_get(job, "job_state"))
        return snug_fail(error, "this JSON is from squeue or scontrol; write it with sacct --json");
    for (enum sacct_field field = 0; field < SACCT_FIELDS; field++)
        fields[field] = numbers[field].text;
    write_id(job, id, sizeof(id));
    fields[SACCT_ID] = id;
    fields[SACCT_STATE] = text_of(member(job, "state", "current"));
    fields[SACCT_TRES] = allocated.text;
    fields[SACCT_REQUESTED_TRES] = requested.text;
    fields[SACCT_QOS] = text_of(json_object_get(job, "qos"));
    fields[SACCT_PARTITION] = text_of(json_object_get(job, "partition"));
    for (size_t i = 0; i < json_array_size(steps); i++)
        snug_trace_remark(trace, SNUG_TRACE_STEP, number);
    return sacct_add_row(trace, fields, number, error);
}
