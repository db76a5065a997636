/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tools/snug/replay/html.h"

#include <string.h>

#include "tools/snug/replay/assumptions.h"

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
    "section{display:flex;flex-direction:column}section small{flex:1}\n"
    ".row{display:grid;grid-template-columns:6.5em 1fr 4.6em;gap:.4em;align-items:center}\n"
    ".row i{display:block;height:.9em;min-width:1px;background:var(--c)}\n"
    ".row b{font-weight:400;text-align:right}\n"
    ".key{margin-right:1.2em;white-space:nowrap;border-left:1.2em solid var(--c);padding:0 .4em}\n"
    "svg{width:100%;height:auto}svg text{fill:currentColor;font-size:13px}\n"
    "svg line{stroke:#8884}svg path{fill:none;stroke:var(--c);stroke-width:2;"
    "stroke-linecap:round;stroke-linejoin:round}\n"
    "circle{fill:var(--c)}\n"
    ".wide{overflow-x:auto}table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "td,th{padding:.25em .9em;text-align:right;border-bottom:1px solid #8884}\n"
    "tbody th{text-align:left;font-weight:400;padding-left:0}\n</style>\n";

void write_text(FILE *page, struct shown text)
{
    for (const char *cursor = text.text; *cursor; cursor++) {
        if (strchr("<>&\"'", *cursor))
            fprintf(page, "&#%d;", *cursor);
        else
            fputc(*cursor, page);
    }
}

void write_top(FILE *page, const char *command, const struct comparison *comparison)
{
    const struct shown name = shown(basename(comparison->trace_path));

    fprintf(page, "%s<title>snug %s: ", head, command);
    write_text(page, name);
    fprintf(page, "</title>\n<h1>snug %s: ", command);
    write_text(page, name);
    fputs("</h1>\n<p>", page);
    write_text(page, shown_setting(comparison));
    fprintf(page, ".</p>\n<p class=\"caveat\">%s %s</p>\n", model_caveat,
            shown_fit(comparison).text);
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
        fprintf(page, "<li>%zu %s (first %s %zu)\n", trace->remarks[remark].count,
                remark_words(remark), trace->line_words, trace->remarks[remark].first_line);
    }
    if (has_heading)
        fputs("</ul>\n", page);
}

void write_bottom(FILE *page, const struct scenario *scenario)
{
    json_t *const sentences = list_assumptions(scenario);

    write_remarks(page, scenario->trace);
    for (size_t i = 0; i < json_array_size(sentences); i++)
        fprintf(page, "<small>Assumed: %s.</small>\n",
                json_string_value(json_array_get(sentences, i)));
    json_decref(sentences);
    fputs("</html>\n", page);
}
