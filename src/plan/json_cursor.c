#include "plan/json_cursor.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

struct position {
    int line;
    int column;
};

static struct position position_of(const struct json_cursor *cursor)
{
    struct position position = { 1, 1 };

    for (const char *at = cursor->start; at < cursor->at; at++) {
        if (*at == '\n')
            position = (struct position){ position.line + 1, 1 };
        else if ((*at & 0xC0) != 0x80) /* not within a character */
            position.column++;
    }
    return position;
}

int json_cursor_blame(const struct json_cursor *cursor, struct xp_error *err)
{
    return xp_wrap(err, "line %d", position_of(cursor).line);
}

static int fail_here(const struct json_cursor *cursor, const char *fault, struct xp_error *err)
{
    struct position position = position_of(cursor);

    return xp_fail(err, "line %d, column %d: %s", position.line, position.column, fault);
}

static int fail_expecting(const struct json_cursor *cursor, const char *what, struct xp_error *err)
{
    g_autofree char *fault = g_strdup_printf(
        "%s was expected%s", what, cursor->at == cursor->end ? ", but the text ends" : "");

    return fail_here(cursor, fault, err);
}

static void skip_space(struct json_cursor *cursor)
{
    while (cursor->at < cursor->end && g_ascii_isspace(*cursor->at))
        cursor->at++;
}

static bool looks_at(struct json_cursor *cursor, char mark)
{
    skip_space(cursor);
    return cursor->at < cursor->end && *cursor->at == mark;
}

static bool take(struct json_cursor *cursor, char mark)
{
    bool found = looks_at(cursor, mark);

    cursor->at += found;
    return found;
}

static json_t *take_value(struct json_cursor *cursor, struct xp_error *err)
{
    json_error_t fault;
    json_t *value = json_loadb(cursor->at, cursor->end - cursor->at,
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL |
                                   JSON_REJECT_DUPLICATES,
                               &fault);

    cursor->at += fault.position;
    if (!value) {
        cursor->at -= fault.position > 0; /* to the last byte read */
        fail_here(cursor, fault.text, err);
    }
    return value;
}

int json_cursor_read_item(struct json_cursor *cursor, json_item_reader *read, void *data,
                          struct xp_error *err)
{
    struct json_cursor before = *cursor;
    json_auto_t *item = take_value(cursor, err);

    if (!item)
        return -1;
    if (read(data, item, err) == 0)
        return 0;
    skip_space(&before);
    return json_cursor_blame(&before, err);
}

int json_cursor_read_list(struct json_cursor *cursor, json_item_reader *read, void *data,
                          struct xp_error *err)
{
    if (!take(cursor, '['))
        return fail_expecting(cursor, "a list in [ ]", err);
    if (take(cursor, ']'))
        return 0;
    do {
        if (json_cursor_read_item(cursor, read, data, err) < 0)
            return -1;
    } while (take(cursor, ','));
    return take(cursor, ']') ? 0 : fail_expecting(cursor, "',' or ']'", err);
}

static int read_member(struct json_cursor *cursor, json_member_reader *read, void *data,
                       struct xp_error *err)
{
    json_auto_t *key = NULL;

    if (!looks_at(cursor, '"'))
        return fail_expecting(cursor, "a key in double quotes", err);
    key = take_value(cursor, err);
    if (!key)
        return -1;
    if (!take(cursor, ':'))
        return fail_expecting(cursor, "':'", err);
    return read(data, json_string_value(key), cursor, err);
}

int json_cursor_read_document(const char *text, size_t length, json_member_reader *read, void *data,
                              struct xp_error *err)
{
    struct json_cursor cursor = { text, text, text + length };

    if (length >= strlen(BYTE_ORDER_MARK) &&
        !memcmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        cursor.start = cursor.at += strlen(BYTE_ORDER_MARK);
    if (!take(&cursor, '{'))
        return fail_expecting(&cursor, "a JSON object in { }", err);
    if (!take(&cursor, '}')) {
        do {
            if (read_member(&cursor, read, data, err) < 0)
                return -1;
        } while (take(&cursor, ','));
        if (!take(&cursor, '}'))
            return fail_expecting(&cursor, "',' or '}'", err);
    }
    skip_space(&cursor);
    return cursor.at == cursor.end ? 0 : fail_here(&cursor, "text follows the last '}'", err);
}
