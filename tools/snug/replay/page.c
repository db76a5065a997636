/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/page.h"

#include <math.h>

#include "tools/snug/replay/html.h"

enum { PLOT_LEFT = 70, PLOT_WIDTH = 880, PLOT_TOP = 12, PLOT_HEIGHT = 220, TICKS = 4 };

static void write_bars(FILE *page, const struct comparison *comparison, enum figure figure)
{
    double longest = 0;

    for (size_t i = 0; i < comparison->count; i++)
        longest = fmax(longest, comparison->results[i].figures[figure]);
    if (longest == 0)
        return;
    if (figure_labels[figure].form == AS_SHARE)
        longest = 1;
    fprintf(page, "<section><h3>%s</h3><small>%s</small>\n", figure_labels[figure].title,
            figure_labels[figure].meaning);
    for (size_t i = 0; i < comparison->count; i++) {
        const struct result *const result = &comparison->results[i];

        fprintf(
            page,
            "<div class=\"row %s\">%s<span><i style=\"width:%.1f%%\"></i></span><b>%s</b></div>\n",
            policy_keys[result->policy], policy_titles[result->policy],
            100 * fmax(result->figures[figure], 0) / longest,
            shown_figure(figure, result->figures[figure]).text);
    }
    fputs("</section>\n", page);
}

/* Waits under the policies lie orders of magnitude apart, so the scale is logarithmic. */
static double height_of(double wait, double longest)
{
    return PLOT_TOP + PLOT_HEIGHT * (1 - log1p(wait) / log1p(longest));
}

static void write_axes(FILE *page, const struct comparison *comparison, double longest)
{
    static const struct {
        double seconds;
        const char *label;
    } marks[] = {{0, "0"},      {10, "10 s"},    {60, "1 min"},       {600, "10 min"},
                 {3600, "1 h"}, {36000, "10 h"}, {864000, "10 days"}, {8640000, "100 days"}};

    for (size_t i = 0; i < sizeof(marks) / sizeof(marks[0]) && marks[i].seconds <= longest; i++) {
        const double y = height_of(marks[i].seconds, longest);

        fprintf(page,
                "<line x1=\"%d\" x2=\"%d\" y1=\"%.1f\" y2=\"%.1f\"/>"
                "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n",
                PLOT_LEFT, PLOT_LEFT + PLOT_WIDTH, y, y, PLOT_LEFT - 8, y + 4, marks[i].label);
    }
    for (int tick = 0; tick <= TICKS; tick++)
        fprintf(page, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
                PLOT_LEFT + PLOT_WIDTH * tick / TICKS, PLOT_TOP + PLOT_HEIGHT + 20,
                shown_duration(span_of(comparison->scenario) * tick / TICKS).text);
}

static void write_line(FILE *page, const struct result *result, double longest)
{
    char command = 'M';

    fprintf(page, "<path class=\"%s\" d=\"", policy_keys[result->policy]);
    for (int period = 0; period < PERIODS; period++) {
        if (!result->wait_by_period[period].count)
            continue;
        /* The step of no length makes a lone point visible. */
        fprintf(page, "%c%.1f %.1fh0", command, PLOT_LEFT + PLOT_WIDTH * (period + 0.5) / PERIODS,
                height_of(mean_of(result->wait_by_period[period]), longest));
        command = 'L';
    }
    fputs("\"/>\n", page);
}

static void write_timeline(FILE *page, const struct comparison *comparison)
{
    double longest = 60;

    fputs("<h2>Mean wait by time of submission</h2>\n<p>", page);
    for (size_t i = 0; i < comparison->count; i++) {
        const struct result *const result = &comparison->results[i];

        fprintf(page, "<span class=\"key %s\">%s</span> ", policy_keys[result->policy],
                policy_titles[result->policy]);
        for (int period = 0; period < PERIODS; period++)
            longest = fmax(longest, mean_of(result->wait_by_period[period]));
    }
    fprintf(page,
            "</p>\n<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"Mean wait by time of "
            "submission, on a logarithmic scale\">\n",
            PLOT_LEFT + PLOT_WIDTH + 50, PLOT_TOP + PLOT_HEIGHT + 28);
    write_axes(page, comparison, longest);
    for (size_t i = 0; i < comparison->count; i++)
        write_line(page, &comparison->results[i], longest);
    fputs("</svg>\n<small>Time runs from the first submission. The scale of waits is "
          "logarithmic.</small>\n",
          page);
}

static void write_table(FILE *page, const struct comparison *comparison)
{
    const struct snug_trace_names *const names = &comparison->scenario->trace->qos;

    fputs("<h2>All figures</h2>\n<div class=\"wide\"><table>\n<thead><tr><td>", page);
    for (size_t i = 0; i < comparison->count; i++)
        fprintf(page, "<th>%s", policy_titles[comparison->results[i].policy]);
    fputs("\n<tbody>", page);
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        if (!lists_figure(comparison, figure))
            continue;
        fprintf(page, "\n<tr><th>%s", figure_labels[figure].title);
        for (size_t i = 0; i < comparison->count; i++)
            fprintf(page, "<td>%s",
                    shown_figure(figure, comparison->results[i].figures[figure]).text);
    }
    for (uint32_t qos = 0; qos < names->count; qos++) {
        if (!lists_qos(comparison, qos))
            continue;
        fputs("\n<tr><th>Mean wait in QOS ", page);
        write_text(page, shown(qos ? names->names[qos] : "(none)"));
        for (size_t i = 0; i < comparison->count; i++)
            fprintf(page, "<td>%s",
                    shown_duration(mean_of(comparison->results[i].wait_by_qos[qos])).text);
    }
    fputs("\n</table></div>\n", page);
}

void write_page(FILE *page, const struct comparison *comparison)
{
    write_top(page, "replay", comparison);
    fputs("<div class=\"charts\">\n", page);
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        if (figure != WAIT_AGAINST_SLURM && figure != WAIT_SPREAD &&
            lists_figure(comparison, figure))
            write_bars(page, comparison, figure);
    }
    fputs("</div>\n", page);
    write_timeline(page, comparison);
    write_table(page, comparison);
    write_bottom(page, comparison->scenario);
}
