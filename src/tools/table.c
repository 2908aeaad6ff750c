#include "tools/table.h"

#include <glib.h>

#include "base/text.h"
#include "tools/cli.h"

struct column {
    enum table_align align;
    int width;
};

struct table {
    FILE *stream;
    int gap;
    GArray *columns;
    GPtrArray *cells; /* not printed yet, row by row; at first the headings lead */
    bool heading_printed;
};

struct table *table_new(FILE *stream, int gap)
{
    struct table *table = g_new0(struct table, 1);

    table->stream = stream;
    table->gap = gap;
    table->columns = g_array_new(FALSE, FALSE, sizeof(struct column));
    table->cells = g_ptr_array_new_with_free_func(g_free);
    return table;
}

void table_free(struct table *table)
{
    if (!table)
        return;
    g_array_unref(table->columns);
    g_ptr_array_unref(table->cells);
    g_free(table);
}

static int width_on_screen(const char *text)
{
    int width = 0;

    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);

        if (character < 0x80)
            width++;
        else if (!g_unichar_iszerowidth(character))
            width += g_unichar_iswide(character) ? 2 : 1;
    }
    return width;
}

static void keep_cell(struct table *table, const char *text)
{
    guint index = table->cells->len % table->columns->len;
    struct column *column = &g_array_index(table->columns, struct column, index);
    char *cell = xp_one_line(g_utf8_make_valid(text, -1));
    int width = width_on_screen(cell);

    column->width = MAX(column->width, width);
    g_ptr_array_add(table->cells, cell);
}

void table_add_column(struct table *table, const char *heading, enum table_align align,
                      int least_width)
{
    struct column column = { .align = align, .width = least_width };

    g_array_append_val(table->columns, column);
    keep_cell(table, heading);
}

void table_add_cell(struct table *table, const char *format, ...)
{
    guint rows_kept = table->heading_printed ? 1 : TABLE_ROWS_KEPT;
    va_list args;
    char *text;

    va_start(args, format);
    text = g_strdup_vprintf(format, args);
    va_end(args);
    keep_cell(table, text);
    g_free(text);
    if (table->cells->len == rows_kept * table->columns->len)
        table_flush(table);
}

static void print_row(const struct table *table, guint first_cell, bool bold)
{
    GString *line = g_string_new(NULL);

    for (guint i = 0; i < table->columns->len; i++) {
        const struct column *column = &g_array_index(table->columns, struct column, i);
        const char *cell = table->cells->pdata[first_cell + i];
        int padding = column->width - width_on_screen(cell);
        int before = column->align == TABLE_RIGHT ? padding : 0;

        g_string_append_printf(line, "%*s%s%*s", before, "", cell, padding - before + table->gap,
                               "");
    }
    fprintf(table->stream, bold ? "\033[1m%s\033[0m\n" : "%s\n", g_strchomp(line->str));
    g_string_free(line, TRUE);
}

void table_flush(struct table *table)
{
    for (guint first = 0; first < table->cells->len; first += table->columns->len) {
        print_row(table, first, !table->heading_printed && cli_colour(table->stream));
        table->heading_printed = true;
    }
    g_ptr_array_set_size(table->cells, 0);
}
