#include "tools/table.h"

#include <glib.h>
#include <string.h>

#include "base/text.h"
#include "tools/cli.h"

enum { USUAL_CELL_SIZE = 64 };

struct column {
    enum table_align align;
    int width;
};

struct cell {
    size_t length;
    int width;
};

struct table {
    FILE *stream;
    int gap;
    GArray *columns;
    GArray *cells;  /* not printed yet, row by row; at first the headings lead */
    GString *texts; /* theirs, one after another */
    bool heading_printed;
};

struct table *table_new(FILE *stream, int gap)
{
    struct table *table = g_new0(struct table, 1);

    table->stream = stream;
    table->gap = gap;
    table->columns = g_array_new(FALSE, FALSE, sizeof(struct column));
    table->cells = g_array_new(FALSE, FALSE, sizeof(struct cell));
    table->texts = g_string_new(NULL);
    return table;
}

void table_free(struct table *table)
{
    if (!table)
        return;
    g_array_unref(table->columns);
    g_array_unref(table->cells);
    g_string_free(table->texts, TRUE);
    g_free(table);
}

static struct column *column_at(const struct table *table, guint index)
{
    return &g_array_index(table->columns, struct column, index);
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

static size_t printable_ascii_length(const char *text)
{
    size_t length = 0;

    while (text[length] >= ' ' && text[length] <= '~')
        length++;
    return length;
}

static void keep_cell(struct table *table, const char *text)
{
    struct column *column = column_at(table, table->cells->len % table->columns->len);
    size_t length = printable_ascii_length(text);
    struct cell cell = { length, (int)length };
    g_autofree char *shown = NULL;

    if (text[length]) {
        shown = xp_shown_line(text);
        text = shown;
        cell = (struct cell){ strlen(text), width_on_screen(text) };
    }
    column->width = MAX(column->width, cell.width);
    g_string_append_len(table->texts, text, (gssize)cell.length);
    g_array_append_val(table->cells, cell);
}

void table_add_column(struct table *table, const char *heading, enum table_align align,
                      int least_width)
{
    struct column column = { .align = align, .width = least_width };

    g_array_append_val(table->columns, column);
    keep_cell(table, heading);
}

void table_add_text(struct table *table, const char *text)
{
    guint rows_kept = table->heading_printed ? 1 : TABLE_ROWS_KEPT;

    keep_cell(table, text);
    if (table->cells->len == rows_kept * table->columns->len)
        table_flush(table);
}

void table_add_cell(struct table *table, const char *format, ...)
{
    g_autofree char *long_text = NULL;
    char text[USUAL_CELL_SIZE];
    va_list args;
    int length;

    va_start(args, format);
    length = vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (length >= USUAL_CELL_SIZE) {
        va_start(args, format);
        long_text = g_strdup_vprintf(format, args);
        va_end(args);
    }
    table_add_text(table, long_text ? long_text : text);
}

/* Returns the texts of the next row. */
static const char *lay_out_row(const struct table *table, const struct cell *cells,
                               const char *texts, GString *line)
{
    size_t length = 0;
    char *at;

    for (guint i = 0; i < table->columns->len; i++)
        length += cells[i].length - cells[i].width + column_at(table, i)->width + table->gap;
    at = memset(g_string_set_size(line, length)->str, ' ', length);
    for (guint i = 0; i < table->columns->len; i++) {
        int padding = column_at(table, i)->width - cells[i].width;

        memcpy(column_at(table, i)->align == TABLE_RIGHT ? at + padding : at, texts,
               cells[i].length);
        at += cells[i].length + padding + table->gap;
        texts += cells[i].length;
    }
    return texts;
}

void table_flush(struct table *table)
{
    g_autoptr(GString) line = g_string_new(NULL);
    const char *texts = table->texts->str;

    for (guint first = 0; first < table->cells->len; first += table->columns->len) {
        bool is_bold = !table->heading_printed && cli_colour(table->stream);

        texts = lay_out_row(table, &g_array_index(table->cells, struct cell, first), texts, line);
        fprintf(table->stream, is_bold ? "\033[1m%s\033[0m\n" : "%s\n", g_strchomp(line->str));
        table->heading_printed = true;
    }
    g_array_set_size(table->cells, 0);
    g_string_truncate(table->texts, 0);
}
