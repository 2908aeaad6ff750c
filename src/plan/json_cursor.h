/* json_cursor.h - steps through the outer objects and lists of a JSON text, and has Jansson parse
 * one inner value at a time. Parsed whole, a million tasks would take over a gigabyte.
 *
 * Each error begins with its line. */
#ifndef XP_PLAN_JSON_CURSOR_H
#define XP_PLAN_JSON_CURSOR_H

#include <jansson.h>

#include "base/error.h"

struct json_cursor {
    const char *start;
    const char *at;
    const char *end;
};

/* Must move the cursor past the key's value. */
typedef int json_member_reader(void *data, const char *key, struct json_cursor *cursor,
                               struct xp_error *err);
/* Borrows the item. */
typedef int json_item_reader(void *data, json_t *item, struct xp_error *err);

/* The text, which must be under 2 GiB, is one object, with perhaps a byte order mark before it. */
int json_cursor_read_document(const char *text, size_t length, json_member_reader *read, void *data,
                              struct xp_error *err);
int json_cursor_read_list(struct json_cursor *cursor, json_item_reader *read, void *data,
                          struct xp_error *err);
/* Reads one value, whose numbers are all reals. */
int json_cursor_read_item(struct json_cursor *cursor, json_item_reader *read, void *data,
                          struct xp_error *err);
/* Puts the cursor's line in front of the error, and returns -1. */
int json_cursor_blame(const struct json_cursor *cursor, struct xp_error *err);

#endif
