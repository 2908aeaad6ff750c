#include <glib.h>

#include "tools/table.h"
#include "unit/tools/capture.h"
#include "unit/unit.h"

static struct table *two_columns(void)
{
    struct table *table = table_new(capture_begin(), 1);

    table_add_column(table, "NAME", TABLE_LEFT, 0);
    table_add_column(table, "N", TABLE_RIGHT, 3);
    return table;
}

static void add_row(struct table *table, const char *name, int number)
{
    table_add_cell(table, "%s", name);
    table_add_cell(table, "%d", number);
}

static void test_columns_align_on_the_screen_not_in_bytes(void)
{
    struct table *table = two_columns();

    add_row(table, "caf\xc3\xa9s", 1);
    add_row(table, "\xe6\x97\xa5", 22);
    add_row(table, "e\xcc\x81", 333);
    table_flush(table);
    UNIT_ASSERT_TEXT(capture_text(),
                     "NAME    N\ncaf\xc3\xa9s   1\n\xe6\x97\xa5     22\ne\xcc\x81     333\n");
    table_free(table);
}

static void test_cells_cannot_steer_the_terminal(void)
{
    struct table *table = two_columns();

    add_row(table, "a\n\033\x9b", 1);
    table_flush(table);
    UNIT_ASSERT_TEXT(capture_text(), "NAME   N\na  \xef\xbf\xbd   1\n");
    table_free(table);
}

static void test_a_cell_of_any_length_is_whole(void)
{
    for (int length = 0; length < 300; length++) {
        g_autofree char *name = g_strnfill(length, 'a');
        g_autofree char *row = g_strdup_printf("\n%-4s   1\n", name);
        struct table *table = two_columns();

        add_row(table, name, 1);
        table_flush(table);
        CU_ASSERT(g_str_has_suffix(capture_text(), row));
        table_free(table);
    }
}

static void test_a_long_table_is_printed_as_it_comes(void)
{
    struct table *table = two_columns();

    for (int i = 0; i < TABLE_ROWS_KEPT; i++)
        add_row(table, "a", 1);
    add_row(table, "much wider", 2);
    CU_ASSERT(g_str_has_suffix(capture_text(), "\na      1\nmuch wider   2\n"));
    table_free(table);
}

UNIT_SUITE(table)
{
    CU_ADD_TEST(suite, test_columns_align_on_the_screen_not_in_bytes);
    CU_ADD_TEST(suite, test_cells_cannot_steer_the_terminal);
    CU_ADD_TEST(suite, test_a_cell_of_any_length_is_whole);
    CU_ADD_TEST(suite, test_a_long_table_is_printed_as_it_comes);
}
