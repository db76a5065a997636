/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/tune/advice.h"

#include <math.h>
#include <string.h>

#include "tools/snug/replay/assumptions.h"
#include "tools/snug/replay/table.h"

const char *const contender_titles[CONTENDERS] = {"plain Slurm", "snug as it is", "snug, tuned"};

const char *verdict_on(const struct tuning *tuning)
{
    if (tuning->is_confirmed)
        return "These settings gain beyond noise, also on jobs that the search did not see.";
    return tuning->has_found ? "Nothing beats the present settings beyond noise: what gained in "
                               "the search did not in the check."
                             : "Nothing beats the present settings beyond noise.";
}

struct columns columns_of(struct sample sample)
{
    return (struct columns){.items = {{.figure = NODES_AGAINST_FEWEST, .value = sample.nodes},
                                      {.figure = MEAN_WAIT, .value = sample.wait},
                                      {.figure = UTILISATION, .value = sample.utilisation},
                                      {.figure = AWAKE_NODE_HOURS, .value = sample.awake}},
                            .count = isnan(sample.awake) ? 3 : 4};
}

/* Without a title, the headings. */
static void print_row(const char *title, struct sample sample)
{
    const struct columns columns = columns_of(sample);

    printf("# %-13s", title ? title : "");
    for (const struct column *column = columns.items; column < columns.items + columns.count;
         column++) {
        const char *const heading = figure_labels[column->figure].title;

        printf(" %*s", (int)strlen(heading) + 1,
               title ? shown_figure(column->figure, column->value).text : heading);
    }
    putchar('\n');
}

void print_tuned_conf(const struct comparison *setting, const struct tuning *tuning,
                      const char *untuned)
{
    printf("# %s: %s\n", shown(setting->trace_path).text, shown_setting(setting).text);
    print_remarks(stdout, "# ", setting->scenario->trace);
    print_assumptions(stdout, "# ", setting->scenario);
    printf("#\n# A model of the scheduler, on %zu jobs that the search did not see:\n",
           tuning->jobs_of_half);
    print_row(NULL, tuning->checked[PLAIN]);
    for (enum contender i = 0; i < contenders_of(tuning); i++)
        print_row(contender_titles[i], tuning->checked[i]);
    printf("#\n# %s\n%s", verdict_on(tuning), untuned);
    if (*untuned && tuning->is_confirmed)
        putchar('\n');
    for (size_t i = 0; i < tuning->attempts.count; i++) {
        if (is_advised(tuning, &tuning->attempts.items[i]))
            puts(tuning->attempts.items[i].line);
    }
}

static json_t *sample_as_json(struct sample sample)
{
    const struct columns columns = columns_of(sample);
    json_t *const object = json_object();

    for (size_t i = 0; i < columns.count; i++)
        json_object_set_new(object, figure_labels[columns.items[i].figure].key,
                            json_real(columns.items[i].value));
    return object;
}

json_t *tuning_as_json(const struct comparison *setting, const struct tuning *tuning)
{
    json_t *const lines = json_array();
    json_t *const tried = json_array();

    for (size_t i = 0; i < tuning->attempts.count; i++) {
        const struct attempt *const attempt = &tuning->attempts.items[i];
        json_t *const figures = sample_as_json(attempt->mean);

        json_object_set_new(figures, "line", json_text(attempt->line));
        json_array_append_new(tried, figures);
        if (is_advised(tuning, attempt))
            json_array_append_new(lines, json_text(attempt->line));
    }
    return json_pack("{s:I, s:I, s:o, s:s, s:{s:o, s:o, s:o}, s:o, s:o, s:o, s:o}", "jobs",
                     (json_int_t)setting->scenario->job_count, "jobs_checked",
                     (json_int_t)tuning->jobs_of_half, "lines", lines, "verdict",
                     verdict_on(tuning), "checked", "slurm", sample_as_json(tuning->checked[PLAIN]),
                     "untuned", sample_as_json(tuning->checked[UNTUNED]), "tuned",
                     tuning->is_confirmed ? sample_as_json(tuning->checked[TUNED]) : json_null(),
                     "tried", tried, "assumed", list_assumptions(setting->scenario), "skipped",
                     remarks_as_json(setting->scenario->trace, true), "mended",
                     remarks_as_json(setting->scenario->trace, false));
}
