/* json_cursor.h - steps through the outer objects and lists of a JSON text, and has Jansson parse
 * one inner value at a time. Parsed whole, a million tasks would take over a gigabyte. Plain
 * strings and numbers, of which a graph may have millions, are read without Jansson.
 *
 * Each error begins with its line. */
#ifndef XP_PLAN_JSON_CURSOR_H
#define XP_PLAN_JSON_CURSOR_H

#include <jansson.h>
#include <stdbool.h>

#include "base/error.h"

struct json_cursor {
    const char *start;
    const char *at;
    const char *end;
};

/* Must move the cursor past the key's value. */
typedef int json_member_reader(void *data, const char *key, struct json_cursor *cursor,
                               struct xp_error *err);
/* Must move the cursor past the element. */
typedef int json_element_reader(void *data, struct json_cursor *cursor, struct xp_error *err);

/* The text, which must be under 2 GiB, is one object, with perhaps a byte order mark before it. */
int json_cursor_read_document(const char *text, size_t length, json_member_reader *read, void *data,
                              struct xp_error *err);
int json_cursor_read_object(struct json_cursor *cursor, json_member_reader *read, void *data,
                            struct xp_error *err);
int json_cursor_read_list(struct json_cursor *cursor, json_element_reader *read, void *data,
                          struct xp_error *err);
/* A new reference to one value, whose numbers are all reals. */
json_t *json_cursor_take(struct json_cursor *cursor, struct xp_error *err);
/* Takes one value; any but a number gives NAN. */
int json_cursor_take_number(struct json_cursor *cursor, double *number, struct xp_error *err);
int json_cursor_skip(struct json_cursor *cursor, struct xp_error *err);
/* Passes white space, and tells whether the mark comes next. */
bool json_cursor_looks_at(struct json_cursor *cursor, char mark);
/* Puts the cursor's line in front of the error, and returns -1. */
int json_cursor_blame(const struct json_cursor *cursor, struct xp_error *err);

#endif
