/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>

#include "tools/snug/replay/html.h"
#include "tools/snug/tune/advice.h"

enum { LEFT = 80, WIDTH = 640, TOP = 24, HEIGHT = 320, LABEL_ROOM = 280, TICKS = 4 };

/* The ends of both axes. */
struct frame {
    struct sample least;
    struct sample most;
};

static void widen(struct frame *frame, struct sample point)
{
    frame->least.nodes = fmin(frame->least.nodes, point.nodes - 0.01);
    frame->most.nodes = fmax(frame->most.nodes, point.nodes + 0.01);
    frame->least.wait = fmin(frame->least.wait, point.wait * 0.97);
    frame->most.wait = fmax(frame->most.wait, point.wait * 1.03 + TICKS);
}

static void write_axes(FILE *page, struct frame frame)
{
    const double span = frame.most.wait - frame.least.wait;
    /* One unit for all ticks, in which they differ. */
    const int unit = span >= 60 * TICKS ? 60 : 1;

    for (int tick = 0; tick <= TICKS; tick++) {
        const int x = LEFT + WIDTH * tick / TICKS;
        const int y = TOP + HEIGHT - HEIGHT * tick / TICKS;

        fprintf(page,
                "<line x1=\"%d\" x2=\"%d\" y1=\"%d\" y2=\"%d\"/>"
                "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%.3f</text>\n"
                "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%.0f %s</text>\n",
                LEFT, LEFT + WIDTH, y, y, LEFT - 12, y + 4,
                frame.least.nodes + (frame.most.nodes - frame.least.nodes) * tick / TICKS, x,
                TOP + HEIGHT + 20, (frame.least.wait + span * tick / TICKS) / unit,
                unit == 1 ? "s" : "min");
    }
    fprintf(page,
            "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>\n"
            "<text transform=\"translate(16 %d) rotate(-90)\" text-anchor=\"middle\">%s</text>\n",
            LEFT + WIDTH / 2, TOP + HEIGHT + 42, figure_labels[MEAN_WAIT].title, TOP + HEIGHT / 2,
            figure_labels[NODES_AGAINST_FEWEST].title);
}

static void write_point(FILE *page, struct frame frame, struct sample point, const char *colour,
                        const char *title, bool is_labelled)
{
    const double x =
        LEFT + WIDTH * (point.wait - frame.least.wait) / (frame.most.wait - frame.least.wait);
    const double y =
        TOP + HEIGHT * (frame.most.nodes - point.nodes) / (frame.most.nodes - frame.least.nodes);

    fprintf(page, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%d\"><title>", colour, x, y,
            is_labelled ? 7 : 4);
    write_text(page, shown(title));
    fputs("</title></circle>\n", page);
    if (!is_labelled)
        return;
    fprintf(page, "<text x=\"%.1f\" y=\"%.1f\">", x + 6, y - 11);
    write_text(page, shown(title));
    fputs("</text>\n", page);
}

static void write_plot(FILE *page, const struct tuning *tuning)
{
    const struct attempt *const attempts = tuning->attempts.items;
    struct frame frame = {tuning->searched[PLAIN], tuning->searched[PLAIN]};

    for (int i = 0; i < TUNED; i++)
        widen(&frame, tuning->searched[i]);
    for (size_t i = 0; i < tuning->attempts.count; i++)
        widen(&frame, attempts[i].mean);
    fprintf(page,
            "<h2>The trade-off</h2>\n<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"Nodes "
            "against wait for each setting that was tried\">\n",
            LEFT + WIDTH + LABEL_ROOM, TOP + HEIGHT + 50);
    write_axes(page, frame);
    for (size_t i = 0; i < tuning->attempts.count; i++) {
        const bool is_chosen = is_advised(tuning, &attempts[i]);

        write_point(page, frame, attempts[i].mean, is_chosen ? "fixed" : "whole", attempts[i].line,
                    is_chosen);
    }
    write_point(page, frame, tuning->searched[PLAIN], "slurm", contender_titles[PLAIN], true);
    write_point(page, frame, tuning->searched[UNTUNED], "snug", contender_titles[UNTUNED], true);
    fputs("</svg>\n<small>Each point is a setting that was tried, on the jobs of the search. Lower "
          "left is better.</small>\n",
          page);
}

static void write_row(FILE *page, const char *title, struct sample sample)
{
    const struct columns columns = columns_of(sample);

    fputs("<tr><th>", page);
    write_text(page, shown(title));
    for (size_t i = 0; i < columns.count; i++)
        fprintf(page, "<td>%s", shown_figure(columns.items[i].figure, columns.items[i].value).text);
    fputc('\n', page);
}

static void open_table(FILE *page, const char *title, const struct tuning *tuning)
{
    const struct columns columns = columns_of(tuning->checked[PLAIN]);

    fprintf(page, "<h2>%s</h2>\n<div class=\"wide\"><table>\n<thead><tr><td>", title);
    for (size_t i = 0; i < columns.count; i++)
        fprintf(page, "<th>%s", figure_labels[columns.items[i].figure].title);
    fputs("\n<tbody>", page);
}

void write_tuning_page(FILE *page, const struct comparison *setting, const struct tuning *tuning)
{
    const struct attempt *const attempts = tuning->attempts.items;

    write_top(page, "tune", setting);
    fprintf(page, "<p><b>%s</b></p>\n<pre>", verdict_on(tuning));
    for (size_t i = 0; i < tuning->attempts.count; i++) {
        if (is_advised(tuning, &attempts[i])) {
            write_text(page, shown(attempts[i].line));
            fputc('\n', page);
        }
    }
    fputs("</pre>\n", page);
    open_table(page, "On jobs that the search did not see", tuning);
    for (enum contender i = 0; i < contenders_of(tuning); i++)
        write_row(page, contender_titles[i], tuning->checked[i]);
    fputs("</table></div>\n", page);
    write_plot(page, tuning);
    open_table(page, "All that was tried", tuning);
    for (size_t i = 0; i < tuning->attempts.count; i++)
        write_row(page, attempts[i].line, attempts[i].mean);
    fputs("</table></div>\n", page);
    write_bottom(page, setting->scenario);
}
