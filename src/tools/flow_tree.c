#include "tools/flow_tree.h"

#include <inttypes.h>
#include <string.h>

#include "classad/inspect.h"
#include "tools/phrase.h"
#include "workflow/flow_outline.h"

/* Below that depth, rows move no further to the right. */
enum { DEEPEST_INDENT = 20, LONGEST_ARGUMENTS = 100 };

static const char *text_in(const struct classad *row, const char *name)
{
    const struct classad_expr *value = classad_lookup(row, name);
    const char *text = value ? classad_as_string(value) : NULL;

    return text ? text : "";
}

static int64_t depth_of(const struct classad *row)
{
    return row ? classad_int_or(row, "Depth", 0) : -1;
}

static char *place_of(const struct classad *row, const char *first_file)
{
    const char *file = text_in(row, "File");
    bool is_first = strcmp(file, first_file) == 0;
    g_autofree char *place = g_strdup_printf("%s%s%" PRId64, is_first ? "" : file,
                                             is_first ? "" : ":", classad_int_or(row, "Line", 0));

    return phrase_shown(place, INT32_MAX);
}

/* One row */

static void add_activity(GString *line, const struct classad *row)
{
    g_autofree char *arguments = phrase_shown(text_in(row, "Arguments"), LONGEST_ARGUMENTS);
    int64_t cluster = classad_int_or(row, "Cluster", 0);
    int64_t try = classad_int_or(row, "Try", 0);

    g_string_append(line, text_in(row, "Name"));
    if (strcmp(arguments, "[ ]") != 0)
        g_string_append_printf(line, " %s", arguments);
    g_string_append_printf(line, ": %s", text_in(row, "State"));
    if (cluster)
        g_string_append_printf(line, ", job %" PRId64, cluster);
    if (try)
        g_string_append_printf(line, ", retry %" PRId64, try);
}

static void add_progress(GString *line, const struct classad *row)
{
    int64_t ended = classad_int_or(row, "Ended", 0);
    int64_t under_way = classad_int_or(row, "Begun", 0) - ended;

    g_string_append_printf(line, ": %" PRId64, ended);
    if (classad_lookup(row, "Total"))
        g_string_append_printf(line, " of %" PRId64, classad_int_or(row, "Total", 0));
    g_string_append(line, " ended");
    if (g_str_has_prefix(text_in(row, "Kind"), "par"))
        g_string_append_printf(line, ", %" PRId64 " under way", under_way);
}

static bool counts_children(const struct classad *row)
{
    const char *kind = text_in(row, "Kind");

    return classad_lookup(row, "Begun") && (g_str_has_prefix(kind, "par") ||
                                            strcmp(kind, "for") == 0 || strcmp(kind, "while") == 0);
}

/* Empty for a body of which there is nothing to say. */
static GString *words_for(const struct classad *row, bool begins_stop)
{
    GString *line = g_string_new(NULL);
    const char *variables = text_in(row, "Variables");

    if (classad_lookup(row, "State"))
        add_activity(line, row);
    else
        g_string_append(line, text_in(row, "Text"));
    if (counts_children(row))
        add_progress(line, row);
    if (*variables)
        g_string_append_printf(line, line->len ? ", with %s" : "with %s", variables);
    if (begins_stop)
        g_string_append(line, line->len ? ", being stopped" : "being stopped");
    return line;
}

/* The rows */

struct printing {
    FILE *out;
    const struct classad *outline;
    const char *first_file;
    int margin; /* the width of the places */
    size_t next;
};

static void print_line(const struct printing *printing, const char *place, int level,
                       const char *text)
{
    phrase_print_line(printing->out, printing->margin - (int)g_utf8_strlen(place, -1), "%s  %*s%s",
                      place, 2 * MIN(level, DEEPEST_INDENT), "", text);
}

/* Prints the next row, and all below it. */
static void print_branch(struct printing *printing, int level, bool parent_stops)
{
    const struct classad *row = flow_outline_row(printing->outline, printing->next++);
    bool stops = classad_int_or(row, "Stopping", 0);
    g_autofree char *place = place_of(row, printing->first_file);
    g_autoptr(GString) words = words_for(row, stops && !parent_stops);
    int64_t hidden = classad_int_or(row, "Hidden", 0);

    if (words->len > 0)
        print_line(printing, place, level++, words->str);
    while (depth_of(flow_outline_row(printing->outline, printing->next)) > MAX(depth_of(row), -1))
        print_branch(printing, level, stops);
    if (hidden > 0) {
        g_string_printf(words, "and %" PRId64 " more", hidden);
        print_line(printing, "", level, words->str);
    }
}

void flow_tree_print(FILE *out, const struct classad *outline, const char *first_file)
{
    struct printing printing = { out, outline, first_file, .margin = strlen("LINE") };
    const struct classad *row;

    if (!flow_outline_row(outline, 0))
        return;
    for (size_t i = 0; (row = flow_outline_row(outline, i)); i++) {
        g_autofree char *place = place_of(row, first_file);

        printing.margin = MAX(printing.margin, (int)g_utf8_strlen(place, -1));
    }
    fputc('\n', out);
    print_line(&printing, "LINE", 0, "UNDER WAY");
    while (flow_outline_row(outline, printing.next))
        print_branch(&printing, 0, false);
}
