/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/table.h"

#include <math.h>

#include "common/text.h"
#include "tools/snug/replay/assumptions.h"

enum { TITLE_WIDTH = 30, COLUMN_WIDTH = 12 };

void print_remarks(FILE *stream, const char *prefix, const struct snug_trace *trace)
{
    for (enum snug_trace_remark remark = 0; remark < SNUG_TRACE_REMARKS; remark++) {
        const struct snug_trace_tally *const tally = &trace->remarks[remark];

        if (tally->count)
            fprintf(stream, "%s%8zu %s (first %s %zu)\n", prefix, tally->count,
                    remark_words(remark), trace->line_words, tally->first_line);
    }
}

static void print_qos_rows(const struct comparison *comparison)
{
    const struct snug_trace_names *const names = &comparison->scenario->trace->qos;
    bool has_heading = false;

    for (uint32_t qos = 0; qos < names->count; qos++) {
        if (!lists_qos(comparison, qos))
            continue;
        if (!has_heading)
            printf("\n%sMean wait by QOS%s\n", tone(TONE_BOLD), tone(TONE_PLAIN));
        has_heading = true;
        printf("%-*s", TITLE_WIDTH, qos ? shown(names->names[qos]).text : "(none)");
        for (size_t i = 0; i < comparison->count; i++)
            printf(" %*s", COLUMN_WIDTH - 1,
                   shown_duration(mean_of(comparison->results[i].wait_by_qos[qos])).text);
        putchar('\n');
    }
}

static void print_reality(const struct comparison *comparison)
{
    if (!isnan(comparison->real[MEAN_WAIT]))
        printf("\n%sWhat really happened%s\n", tone(TONE_BOLD), tone(TONE_PLAIN));
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        if (!isnan(comparison->real[figure]))
            printf("%-*s %*s\n", TITLE_WIDTH, figure_labels[figure].title, COLUMN_WIDTH - 1,
                   shown_figure(figure, comparison->real[figure]).text);
    }
    if (*shown_fit(comparison).text)
        puts(shown_fit(comparison).text);
}

void print_assumptions(FILE *stream, const char *prefix, const struct scenario *scenario)
{
    json_t *const sentences = list_assumptions(scenario);

    for (size_t i = 0; i < json_array_size(sentences); i++)
        fprintf(stream, "%sAssumed: %s.\n", prefix,
                json_string_value(json_array_get(sentences, i)));
    json_decref(sentences);
}

void print_comparison(const struct comparison *comparison)
{
    printf("%s: %s\n", shown(comparison->trace_path).text, shown_setting(comparison).text);
    print_remarks(stdout, "", comparison->scenario->trace);
    printf("\n%s%*s", tone(TONE_BOLD), TITLE_WIDTH, "");
    for (size_t i = 0; i < comparison->count; i++)
        printf("%*s", COLUMN_WIDTH, policy_titles[comparison->results[i].policy]);
    printf("%s\n", tone(TONE_PLAIN));
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        if (!lists_figure(comparison, figure))
            continue;
        printf("%-*s", TITLE_WIDTH, figure_labels[figure].title);
        for (size_t i = 0; i < comparison->count; i++)
            printf(" %*s", COLUMN_WIDTH - 1,
                   shown_figure(figure, comparison->results[i].figures[figure]).text);
        putchar('\n');
    }
    print_qos_rows(comparison);
    print_reality(comparison);
    putchar('\n');
    print_assumptions(stdout, "", comparison->scenario);
    puts(model_caveat);
}

static json_t *result_as_json(const struct snug_trace *trace, const struct result *result)
{
    json_t *const object = json_object();
    json_t *const by_qos = json_array();

    for (enum figure figure = 0; figure < FIGURES; figure++) {
        const double value = result->figures[figure];

        json_object_set_new(object, figure_labels[figure].key,
                            isnan(value)                             ? json_null()
                            : figure_labels[figure].form >= AS_COUNT ? json_integer(llround(value))
                                                                     : json_real(value));
    }
    for (uint32_t qos = 0; qos < trace->qos.count; qos++) {
        const struct mean wait = result->wait_by_qos[qos];

        if (wait.count)
            json_array_append_new(by_qos,
                                  json_pack("{s:o, s:I, s:f}", "qos",
                                            json_text(qos ? trace->qos.names[qos] : NULL), "jobs",
                                            (json_int_t)wait.count, "mean_wait", mean_of(wait)));
    }
    json_object_set_new(object, "by_qos", by_qos);
    return object;
}

static json_t *reality_as_json(const double real[FIGURES])
{
    json_t *const object = isnan(real[MEAN_WAIT]) ? json_null() : json_object();

    for (enum figure figure = 0; figure < FIGURES; figure++) {
        if (!isnan(real[figure]))
            json_object_set_new(object, figure_labels[figure].key, json_real(real[figure]));
    }
    return object;
}

json_t *remarks_as_json(const struct snug_trace *trace, bool are_skipped)
{
    json_t *const counts = json_object();

    for (enum snug_trace_remark remark = 0; remark < SNUG_TRACE_REMARKS; remark++) {
        const size_t count = trace->remarks[remark].count;

        if (count && are_skipped == (remark < SNUG_TRACE_NO_LIMIT))
            json_object_set_new(counts, remark_key(remark), json_integer((json_int_t)count));
    }
    return counts;
}

json_t *comparison_as_json(const struct comparison *comparison)
{
    const struct scenario *const scenario = comparison->scenario;
    json_t *const skipped = remarks_as_json(scenario->trace, true);
    json_t *const mended = remarks_as_json(scenario->trace, false);
    json_t *const policies = json_object();

    for (size_t i = 0; i < comparison->count; i++)
        json_object_set_new(policies, policy_keys[comparison->results[i].policy],
                            result_as_json(scenario->trace, &comparison->results[i]));
    return json_pack("{s:I, s:I, s:I, s:I, s:o, s:o, s:o, s:o, s:o, s:s}", "jobs",
                     (json_int_t)scenario->job_count, "nodes", (json_int_t)scenario->node_count,
                     "cores", (json_int_t)scenario->all_cores, "reservations",
                     (json_int_t)scenario->reservations, "skipped", skipped, "mended", mended,
                     "policies", policies, "real", reality_as_json(comparison->real), "assumed",
                     list_assumptions(scenario), "note", model_caveat);
}
