/* slot_table.h - slot ads as tables. Both functions take an array of struct classad. */
#ifndef XP_TOOLS_SLOT_TABLE_H
#define XP_TOOLS_SLOT_TABLE_H

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

/* A row for each slot. now is in seconds since the epoch. */
void slot_table_print(FILE *stream, const GPtrArray *slots, int64_t now);
/* Machines, CPUs and memory: a row for each platform if there are several, and their sum. */
void slot_table_print_totals(FILE *stream, const GPtrArray *slots);

#endif
