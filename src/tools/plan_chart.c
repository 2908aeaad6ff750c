/* Lengths are in pixels. No font is at hand to measure, so texts are given room for wide letters.
 */
#include "tools/plan_chart.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tools/plan_lanes.h"
#include "tools/plan_table.h"

enum {
    WIDTH = 960,
    MARGIN = 20,
    LINE = 20,         /* of text */
    LETTER = 7,        /* its width */
    LABEL_HEIGHT = 11, /* the least that a label needs */
    LONGEST_NAME = 30, /* in letters, of a lane or a colour */
    MOST_TICKS = 10,
};

#define BACKUP_SHARE 0.62 /* of a lane's height, for each track */

/* Light enough for dark labels: a fill, and its edge. */
static const char *const colours[][2] = {
    { "#9ec5ea", "#3d78b0" }, { "#f7c488", "#c07a22" }, { "#a5d8a7", "#438c48" },
    { "#cdb8e8", "#7f5cb0" }, { "#93dbd6", "#2a8f89" }, { "#f2b3cd", "#b95480" },
    { "#e6df8e", "#968c20" }, { "#d3bfb0", "#8a6a52" },
};
enum { COLOURS = G_N_ELEMENTS(colours) };

struct panel {
    const struct schedule *schedule;
    struct chart_lanes lanes;
    double lane_height; /* without its backups */
};

struct chart {
    FILE *out;
    const struct plan_batch *batch;
    struct panel *panels;
    int panel_count;
    GPtrArray *colour_names; /* the graphs, or one graph's kinds of task, or none */
    double left;             /* where time 0 is */
    double span;             /* in seconds */
    double y;                /* all above is drawn */
};

/* Texts */

static int width_of_letter(const char *at)
{
    return (unsigned char)*at >= 0x80 && g_unichar_iswide(g_utf8_get_char(at)) ? 2 : 1;
}

static int count_letters(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    int count = 0;

    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        count += width_of_letter(at);
    return count;
}

static void put_letters(FILE *out, const char *start, const char *end)
{
    for (const char *at = start; at < end; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);

        if (letter == 0xFFFE || letter == 0xFFFF) /* XML has no way to write these */
            fputs("\uFFFD", out);
        else if (letter == '<' || letter == '>' || letter == '&')
            fputs(letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : "&amp;", out);
        else
            fwrite(at, 1, g_utf8_next_char(at) - at, out);
    }
}

/* Past as many letters as fit in the room. */
static const char *skip_letters(const char *text, int room)
{
    while (*text && (room -= width_of_letter(text)) >= 0)
        text = g_utf8_next_char(text);
    return text;
}

/* Anyone's text. One of over `most` letters loses its middle, since names differ at their ends. */
static void put_text(FILE *out, const char *text, int most)
{
    g_autofree char *shown = xp_shown_line(text);
    int count = count_letters(shown);
    const char *rest = shown;

    if (count > most) {
        put_letters(out, shown, skip_letters(shown, most / 2));
        fputs("\u2026", out);
        rest = skip_letters(shown, count - (most - 1) / 2);
    }
    put_letters(out, rest, strchr(rest, '\0'));
}

/* `y` is the text's middle. */
static void put_label(FILE *out, const char *class, double x, double y, const char *text, int most)
{
    fprintf(out, "<text class='%s' x='%.1f' y='%.1f'>", class, x, y + 4);
    put_text(out, text, most);
    fputs("</text>\n", out);
}

static void put_line_of_text(struct chart *chart, const char *class, const char *text, int most)
{
    put_label(chart->out, class, MARGIN, chart->y + LINE / 2.0, text, most);
    chart->y += LINE;
}

/* Colours */

/* What comes before its number: "align" of "align_07", or of "align_ID0007". */
static char *kind_of(const char *name)
{
    size_t length = strcspn(name, "0123456789");

    if (length > 2 && name[length] && strncmp(name + length - 3, "_ID", 3) == 0)
        length -= 2;
    while (length > 0 && g_ascii_ispunct(name[length - 1]))
        length--;
    return length > 0 ? g_strndup(name, length) : g_strdup(name);
}

static int find_kind(GPtrArray *kinds, const char *name)
{
    g_autofree char *kind = kind_of(name);
    unsigned index;

    return g_ptr_array_find_with_equal_func(kinds, kind, g_str_equal, &index) ? (int)index : -1;
}

/* Kinds are worth colours only if there are a few, and some have several tasks. */
static GPtrArray *name_colours(const struct schedule *schedule)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    if (schedule->batch->size > 1) {
        for (int i = 0; i < schedule->batch->size; i++)
            g_ptr_array_add(names, g_strdup(schedule->batch->graphs[i].name));
        return names;
    }
    for (int i = 0; i < schedule->summary.tasks && names->len <= COLOURS; i++) {
        if (find_kind(names, schedule_task(schedule, i)->task->name) < 0)
            g_ptr_array_add(names, kind_of(schedule_task(schedule, i)->task->name));
    }
    if (names->len == 1 || names->len > COLOURS || (int)names->len == schedule->summary.tasks)
        g_ptr_array_set_size(names, 0);
    return names;
}

static int colour_of(const struct chart *chart, const struct scheduled_task *task)
{
    if (chart->batch->size > 1 || chart->colour_names->len == 0)
        return task->graph % COLOURS;
    return find_kind(chart->colour_names, task->task->name);
}

static void put_styles(const struct chart *chart)
{
    int used = CLAMP((int)chart->colour_names->len, 1, COLOURS);

    fputs("<style>\n"
          "text { font: 12px system-ui, 'Segoe UI', Helvetica, Arial, sans-serif; fill: #1f2933 }\n"
          ".title { font-size: 16px; font-weight: bold }\n"
          ".caption { font-weight: bold }\n"
          ".note, .tick { fill: #52606d }\n"
          ".tick, .task { text-anchor: middle }\n"
          ".lane { text-anchor: end }\n"
          ".task { font-size: 11px; pointer-events: none }\n"
          ".band { fill: #f3f5f7 }\n"
          ".grid { stroke: #d9dee4 }\n"
          ".end { stroke: #1f2933; stroke-dasharray: 4 3 }\n",
          chart->out);
    for (int i = 0; i < used; i++)
        fprintf(chart->out, ".c%d { fill: %s; stroke: %s } .c%d.backup { fill: url(#hatch%d) }\n",
                i, colours[i][0], colours[i][1], i, i);
    fputs(".thin { stroke-width: 0.25 }\n"
          ".late { stroke: #d11a2a; stroke-width: 2 }\n"
          "</style>\n<defs>\n",
          chart->out);
    for (int i = 0; i < used; i++)
        fprintf(chart->out,
                "<pattern id='hatch%d' width='6' height='6' patternUnits='userSpaceOnUse' "
                "patternTransform='rotate(45)'><path d='M0 0h6v6H0z' fill='#fff'/>"
                "<path d='M0 0h2v6H0z' fill='%s'/></pattern>\n",
                i, colours[i][0]);
    fputs("</defs>\n", chart->out);
}

/* The legend */

static void put_key(struct chart *chart, double *x, const char *class, const char *name)
{
    double width = 2 * LINE + LETTER * MIN(count_letters(name), LONGEST_NAME);

    if (*x + width > WIDTH) {
        *x = MARGIN;
        chart->y += LINE;
    }
    fprintf(chart->out, "<rect class='%s' x='%.1f' y='%.1f' width='16' height='12' rx='2'/>\n",
            class, *x, chart->y + 4);
    put_label(chart->out, "note", *x + LINE + 2, chart->y + LINE / 2.0, name, LONGEST_NAME);
    *x += width;
}

static void put_legend(struct chart *chart)
{
    double x = MARGIN;
    bool has_backups = false, has_late = false;

    for (unsigned i = 0; i < chart->colour_names->len; i++) {
        g_autofree char *class = g_strdup_printf("c%u", i % COLOURS);

        put_key(chart, &x, class, chart->colour_names->pdata[i]);
    }
    for (int i = 0; i < chart->panel_count; i++) {
        has_backups |= chart->panels[i].schedule->request.has_backups;
        has_late |= chart->panels[i].schedule->summary.late_tasks > 0;
    }
    if (has_backups)
        put_key(chart, &x, "c0 backup", "backup");
    if (has_late)
        put_key(chart, &x, "c0 late", "misses its deadline");
    chart->y += x > MARGIN ? LINE : 0;
}

/* Time */

static double x_of(const struct chart *chart, double time)
{
    return chart->left + time / chart->span * (WIDTH - 2 * MARGIN - chart->left);
}

struct time_unit {
    double from; /* the shortest span that it serves */
    double seconds;
    const char *name;
};

static const struct time_unit *unit_for(double span)
{
    static const struct time_unit units[] = {
        { 5 * 86400, 86400, "d" }, { 5 * 3600, 3600, "h" }, { 600, 60, "min" }, { 1, 1, "s" },
        { 1e-3, 1e-3, "ms" },      { 0, 1e-6, "\u00B5s" },
    };
    const struct time_unit *unit = units;

    while (span < unit->from)
        unit++;
    return unit;
}

/* 1, 2 or 5 times a power of ten. */
static double step_for(double span)
{
    double power = pow(10, floor(log10(span / MOST_TICKS)));
    double needed = span / MOST_TICKS / power;

    return power * (needed <= 1 ? 1 : needed <= 2 ? 2 : needed <= 5 ? 5 : 10);
}

static void put_rule(const struct chart *chart, const char *class, double time, double height)
{
    fprintf(chart->out, "<path class='%s' d='M%.1f %.1fv%.1f'/>\n", class, x_of(chart, time),
            chart->y, height);
}

static void put_axis(const struct chart *chart, double height)
{
    const struct time_unit *unit = unit_for(chart->span);
    double step = step_for(chart->span / unit->seconds);

    for (int i = 0; i <= MOST_TICKS && !plan_is_after(i * step * unit->seconds, chart->span); i++) {
        g_autofree char *text = g_strdup_printf("%g %s", i * step, unit->name);
        double time = i * step * unit->seconds;

        put_rule(chart, "grid", time, height + 4);
        put_label(chart->out, "tick", x_of(chart, time), chart->y + height + 14, text,
                  LONGEST_NAME);
    }
}

/* Lanes */

static const struct chart_lane *lane_at(const struct panel *panel, unsigned index)
{
    return &g_array_index(panel->lanes.lanes, struct chart_lane, index);
}

static double height_of(const struct panel *panel, const struct chart_lane *lane)
{
    return panel->lane_height * (1 + BACKUP_SHARE * lane->backup_tracks);
}

static void put_tooltip(const struct chart *chart, const struct chart_bar *bar, const char *lane)
{
    const struct task *task = bar->task->task;

    fputs(bar->is_backup ? "<title>backup of " : "<title>", chart->out);
    put_text(chart->out, task->name, INT_MAX);
    if (chart->batch->size > 1) {
        fputs(" of ", chart->out);
        put_text(chart->out, chart->batch->graphs[bar->task->graph].name, INT_MAX);
    }
    fputs(" on ", chart->out);
    put_text(chart->out, lane, INT_MAX);
    fprintf(chart->out, ", from %.7g to %.7g s", bar->at.start, bar->at.finish);
    if (!isinf(task->deadline))
        fprintf(chart->out, "; its deadline is %.7g s", task->deadline);
    fputs("</title>", chart->out);
}

static void put_bar(const struct chart *chart, const struct panel *panel,
                    const struct chart_bar *bar, const char *lane)
{
    double room = panel->lane_height * (bar->is_backup ? BACKUP_SHARE : 1);
    double top = chart->y + (bar->is_backup ? panel->lane_height + bar->track * room : 0);
    double height = room * 0.8, x = x_of(chart, bar->at.start);
    double width = MAX(x_of(chart, bar->at.finish) - x, 0.5);
    int letters = (int)((width - 2) / LETTER);
    const char *name = bar->task->task->name;

    fprintf(chart->out,
            "<rect class='c%d%s%s%s' x='%.2f' y='%.1f' width='%.2f' height='%.1f' rx='%d'>",
            colour_of(chart, bar->task), bar->is_backup ? " backup" : "",
            width < 2 * LETTER || height < LABEL_HEIGHT ? " thin" : "",
            plan_is_after(bar->at.finish, bar->task->task->deadline) ? " late" : "", x,
            top + room * 0.1, width, height, width < 2 * LETTER ? 0 : 2);
    put_tooltip(chart, bar, lane);
    fputs("</rect>\n", chart->out);
    letters -= letters < count_letters(name); /* an ellipsis is as wide as two */
    if (height >= LABEL_HEIGHT && !bar->shares_track && letters >= MIN(count_letters(name), 4))
        put_label(chart->out, "task", x + width / 2, top + room / 2, name, letters);
}

/* Every other machine has a grey band. Returns the height of all lanes. */
static double put_bands(const struct chart *chart, const struct panel *panel)
{
    double height = 0;
    bool is_grey = false;

    for (unsigned i = 0; i < panel->lanes.lanes->len; i++) {
        const struct chart_lane *lane = lane_at(panel, i);

        is_grey ^= i == 0 || lane[-1].machine != lane->machine;
        if (is_grey)
            fprintf(chart->out, "<path class='band' d='M%.1f %.1fH%dv%.1fH%.1fz'/>\n", chart->left,
                    chart->y + height, WIDTH - MARGIN, height_of(panel, lane), chart->left);
        height += height_of(panel, lane);
    }
    return height;
}

/* Of lanes that are too narrow for a name each, some have one. */
static void put_lanes(struct chart *chart, const struct panel *panel)
{
    double last_name = -INFINITY;

    for (unsigned i = 0; i < panel->lanes.lanes->len; i++) {
        const struct chart_lane *lane = lane_at(panel, i);
        g_autofree char *name = plan_batch_lane_name(chart->batch, lane->machine, lane->lane);

        if (chart->y - last_name >= LABEL_HEIGHT + 1) {
            put_label(chart->out, "lane", chart->left - LETTER,
                      chart->y + height_of(panel, lane) / 2, name, LONGEST_NAME);
            last_name = chart->y;
        }
        for (int bar = 0; bar < lane->bar_count; bar++)
            put_bar(chart, panel, &lane->bars[bar], name);
        chart->y += height_of(panel, lane);
    }
}

static void put_caption(struct chart *chart, const struct panel *panel)
{
    const struct schedule *schedule = panel->schedule;
    int idle = plan_batch_count_lanes(chart->batch) - (int)panel->lanes.lanes->len;
    g_autofree char *summary = plan_table_summary(schedule);
    g_autoptr(GString) text = g_string_new(schedule_algorithm(schedule).text);

    g_string_append_printf(text, ": %s", summary);
    if (schedule->request.has_backups)
        g_string_append_printf(text, "; at worst %.5g s", schedule->summary.worst_case);
    if (idle > 0)
        g_string_append_printf(text, "; %d idle lane(s) left out", idle);
    put_line_of_text(chart, "caption", text->str, WIDTH / (LETTER + 1));
}

static void put_panel(struct chart *chart, const struct panel *panel)
{
    double height;

    chart->y += LINE / 2.0;
    put_caption(chart, panel);
    chart->y += 4;
    height = put_bands(chart, panel);
    put_axis(chart, height);
    put_rule(chart, "end", panel->schedule->summary.makespan, height + 4);
    put_lanes(chart, panel);
    chart->y += LINE + 4;
}

/* The whole */

static void lay_out(struct chart *chart, struct panel *panel, const struct schedule *schedule)
{
    int count;

    *panel = (struct panel){ .schedule = schedule, .lanes = chart_lanes_of(schedule) };
    count = (int)panel->lanes.lanes->len;
    panel->lane_height = count <= 16    ? 28
                         : count <= 48  ? 18
                         : count <= 128 ? 12
                                        : MAX(3, 1536.0 / count);
    for (int i = 0; i < count; i++) {
        const struct chart_lane *lane = lane_at(panel, i);
        g_autofree char *name = plan_batch_lane_name(chart->batch, lane->machine, lane->lane);

        chart->left =
            MAX(chart->left, MARGIN + LETTER * (MIN(count_letters(name), LONGEST_NAME) + 2));
        for (int bar = 0; bar < lane->bar_count; bar++)
            chart->span = MAX(chart->span, lane->bars[bar].at.finish);
    }
}

static char *title_of(const struct plan_batch *batch)
{
    GString *title = g_string_new(NULL);

    for (int i = 0; i < batch->size; i++)
        g_string_append_printf(title, "%s%s", i ? ", " : "", batch->graphs[i].name);
    return g_string_free(title, FALSE);
}

static void put_body(struct chart *chart, const char *title)
{
    g_autofree char *scope = plan_table_scope(chart->panels[0].schedule);

    fputs("<title>", chart->out);
    put_text(chart->out, title, INT_MAX);
    fputs("</title>\n", chart->out);
    put_styles(chart);
    fputs("<rect width='100%' height='100%' fill='#fff'/>\n", chart->out);
    put_line_of_text(chart, "title", title, WIDTH / (LETTER + 4));
    put_line_of_text(chart, "note", scope, INT_MAX);
    put_legend(chart);
    for (int i = 0; i < chart->panel_count; i++)
        put_panel(chart, &chart->panels[i]);
}

/* The body comes first, into memory, since the head must state its height. */
void plan_chart_write(FILE *stream, struct schedule *const *schedules, int count)
{
    g_autoptr(GPtrArray) colour_names = name_colours(schedules[0]);
    struct panel *panels = g_new0(struct panel, count);
    g_autofree char *title = title_of(schedules[0]->batch);
    char *body = NULL;
    size_t size = 0;
    struct chart chart = {
        .out = open_memstream(&body, &size),
        .batch = schedules[0]->batch,
        .panels = panels,
        .panel_count = count,
        .colour_names = colour_names,
        .left = MARGIN,
        .y = MARGIN / 2.0,
    };

    if (!chart.out)
        abort();
    for (int i = 0; i < count; i++)
        lay_out(&chart, &panels[i], schedules[i]);
    chart.span = chart.span > 0 ? MAX(chart.span, 1e-9) : 1;
    put_body(&chart, title);
    if (fclose(chart.out) != 0)
        abort();
    chart.y = ceil(chart.y + MARGIN / 2.0);
    fprintf(stream,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%.0f' "
            "viewBox='0 0 %d %.0f' role='img'>\n%s</svg>\n",
            WIDTH, chart.y, WIDTH, chart.y, body);
    free(body);
    for (int i = 0; i < count; i++)
        chart_lanes_clear(&panels[i].lanes);
    g_free(panels);
}
