/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/page.h"

#include <math.h>
#include <string.h>

enum { PLOT_LEFT = 70, PLOT_WIDTH = 880, PLOT_TOP = 12, PLOT_HEIGHT = 220, TICKS = 4 };

/* The colours are Okabe and Ito's, which stay apart for readers who are colour-blind. */
static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<style>\n"
    ":root{color-scheme:light dark}\n"
    "body{font:15px/1.45 system-ui,sans-serif;max-width:64em;margin:2em auto;padding:0 1em}\n"
    "h1{font-size:1.5em;overflow-wrap:anywhere}h2{font-size:1.15em;margin-top:2em}\n"
    "h3{font-size:1em;margin:0}small{opacity:.75;display:block;margin-bottom:.4em}\n"
    ".caveat{border-left:4px solid #e69f00;padding:.3em .8em}\n"
    ".slurm{--c:#888}.fixed{--c:#e69f00}.whole{--c:#cc79a7}.snug{--c:#0072b2}\n"
    ".charts{display:grid;grid-template-columns:repeat(auto-fill,minmax(19em,1fr));gap:1.6em}\n"
    ".row{display:grid;grid-template-columns:6.5em 1fr 4.6em;gap:.4em;align-items:center}\n"
    ".row i{display:block;height:.9em;min-width:1px;background:var(--c)}\n"
    ".row b{font-weight:400;text-align:right}\n"
    ".key{margin-right:1.2em;white-space:nowrap;border-left:1.2em solid var(--c);padding:0 .4em}\n"
    "svg{width:100%;height:auto}svg text{fill:currentColor;font-size:13px}\n"
    "svg line{stroke:#8884}svg path{fill:none;stroke:var(--c);stroke-width:2;"
    "stroke-linecap:round;stroke-linejoin:round}\n"
    ".wide{overflow-x:auto}table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "td,th{padding:.25em .9em;text-align:right;border-bottom:1px solid #8884}\n"
    "tbody th{text-align:left;font-weight:400;padding-left:0}\n</style>\n";

static void write_text(FILE *page, struct shown text)
{
    for (const char *cursor = text.text; *cursor; cursor++) {
        if (strchr("<>&\"'", *cursor))
            fprintf(page, "&#%d;", *cursor);
        else
            fputc(*cursor, page);
    }
}

static void write_bars(FILE *page, const struct comparison *comparison, enum figure figure)
{
    double longest = 0;

    for (size_t i = 0; i < comparison->count; i++)
        longest = fmax(longest, comparison->results[i].figures[figure]);
    if (longest == 0)
        return;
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

static void write_remarks(FILE *page, const struct snug_trace *trace)
{
    bool has_heading = false;

    for (enum snug_trace_remark remark = 0; remark < SNUG_TRACE_REMARKS; remark++) {
        if (!trace->remarks[remark].count)
            continue;
        if (!has_heading)
            fputs("<h2>Records skipped or mended</h2>\n<ul>\n", page);
        has_heading = true;
        fprintf(page, "<li>%zu %s (first on line %zu)\n", trace->remarks[remark].count,
                remark_words(remark), trace->remarks[remark].first_line);
    }
    if (has_heading)
        fputs("</ul>\n", page);
}

void write_page(FILE *page, const struct comparison *comparison)
{
    const struct shown name = shown(basename(comparison->trace_path));

    fprintf(page, "%s<title>snug replay: ", head);
    write_text(page, name);
    fputs("</title>\n<h1>snug replay: ", page);
    write_text(page, name);
    fputs("</h1>\n<p>", page);
    write_text(page, shown_setting(comparison));
    fprintf(page, ".</p>\n<p class=\"caveat\">%s</p>\n<div class=\"charts\">\n", model_caveat);
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        if (figure != WAIT_AGAINST_SLURM && figure != WAIT_SPREAD &&
            lists_figure(comparison, figure))
            write_bars(page, comparison, figure);
    }
    fputs("</div>\n", page);
    write_timeline(page, comparison);
    write_table(page, comparison);
    write_remarks(page, comparison->scenario->trace);
    fputs("</html>\n", page);
}
