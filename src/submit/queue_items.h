/* queue_items.h - the items of a queue statement, one at a time. Errors start with their place. */
#ifndef XP_SUBMIT_QUEUE_ITEMS_H
#define XP_SUBMIT_QUEUE_ITEMS_H

#include "config/macros.h"
#include "submit/queue_statement.h"

/* Where it appears, this alone separates fields, which may then hold commas and blanks. */
#define QUEUE_UNIT_SEPARATOR "\x1f"

struct queue_items;

struct queue_item {
    const char *text; /* lasts until the next item */
    int64_t row;      /* counts those that the slice leaves out */
    struct place place;
};

/* Borrows statement. One without items has a single, empty one. The flag is that of
 * statements_open(). */
struct queue_items *queue_items_open(const struct queue_statement *statement, struct macros *macros,
                                     bool only_reads_files, struct xp_error *err);
/* How many there will be; 0 if that cannot be told in advance, as for a pipe. */
int64_t queue_items_known(const struct queue_items *items);
/* Returns 1, 0 at the end, or -1. */
int queue_items_next(struct queue_items *items, struct queue_item *item, struct xp_error *err);
void queue_items_close(struct queue_items *items);

/* Takes a field off the front of *rest, which becomes NULL when there are no more. The last field
 * is all that is left. The caller frees it with g_free(). */
char *queue_item_field(const char **rest, bool is_last);

#endif
