/* table.h - aligned columns, in constant memory.
 *
 * The first rows are kept back to choose the widths; a wider cell after that widens its column
 * from there on. No cell is cut short, and none can hold a control character. */
#ifndef XP_TOOLS_TABLE_H
#define XP_TOOLS_TABLE_H

#include <stdio.h>

#include "base/error.h"

enum table_align { TABLE_LEFT, TABLE_RIGHT };
enum { TABLE_ROWS_KEPT = 2000 };

struct table;

/* gap is the number of spaces between columns. */
struct table *table_new(FILE *stream, int gap);
/* All columns come before the first cell. */
void table_add_column(struct table *table, const char *heading, enum table_align align,
                      int least_width);
/* Each fills the next cell; the last column's ends the row. */
void table_add_text(struct table *table, const char *text);
void table_add_cell(struct table *table, const char *format, ...) XP_PRINTF(2, 3);
/* Prints the heading and the rows that were kept back. */
void table_flush(struct table *table);
/* Prints nothing. Accepts NULL. */
void table_free(struct table *table);

#endif
