#include "plan/json_cursor.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { PLAIN_TOKEN_SIZE = 128 };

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

bool json_cursor_looks_at(struct json_cursor *cursor, char mark)
{
    skip_space(cursor);
    return cursor->at < cursor->end && *cursor->at == mark;
}

static bool take(struct json_cursor *cursor, char mark)
{
    bool found = json_cursor_looks_at(cursor, mark);

    cursor->at += found;
    return found;
}

/* Values */

/* Goes on with the whole number in `digits`, and returns where the digits end. */
static const char *add_digits(const char *at, const char *end, uint64_t *digits)
{
    for (; at < end && g_ascii_isdigit(*at); at++)
        *digits = *digits * 10 + (*at - '0');
    return at;
}

/* Takes one such as 12 or 0.25, and leaves signs, exponents and mistakes to Jansson. Up to 15
 * digits and a power of ten are exact as doubles, so their quotient is rounded as by strtod(). */
static bool take_plain_number(struct json_cursor *cursor, double *number)
{
    uint64_t digits = 0;
    const char *start = cursor->at;
    const char *point = add_digits(start, cursor->end, &digits);
    const char *end =
        point < cursor->end && *point == '.' ? add_digits(point + 1, cursor->end, &digits) : point;
    double scale = 1;

    if (point == start || (*start == '0' && point > start + 1) || end == point + 1 ||
        end == cursor->end || *end == 'e' || *end == 'E' || end - start >= PLAIN_TOKEN_SIZE)
        return false;
    cursor->at = end;
    if (end - start > DBL_DIG) {
        *number = g_ascii_strtod(start, NULL); /* which stops where this did, within the text */
        return true;
    }
    for (const char *at = point + 1; at < end; at++)
        scale *= 10;
    *number = (double)digits / scale;
    return true;
}

/* Takes a short string of printable ASCII that has no escapes. */
static bool take_plain_string(struct json_cursor *cursor, char copy[static PLAIN_TOKEN_SIZE])
{
    const char *text;
    size_t most;

    if (!json_cursor_looks_at(cursor, '"'))
        return false;
    text = cursor->at + 1;
    most = MIN(cursor->end - text, PLAIN_TOKEN_SIZE);
    for (size_t i = 0; i < most && text[i] >= ' ' && text[i] <= '~' && text[i] != '\\'; i++) {
        copy[i] = text[i];
        if (text[i] == '"') {
            copy[i] = '\0';
            cursor->at = text + i + 1;
            return true;
        }
    }
    return false;
}

static json_t *take_with_jansson(struct json_cursor *cursor, struct xp_error *err)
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

json_t *json_cursor_take(struct json_cursor *cursor, struct xp_error *err)
{
    char text[PLAIN_TOKEN_SIZE];
    double number;

    if (take_plain_string(cursor, text))
        return json_string_nocheck(text);
    return take_plain_number(cursor, &number) ? json_real(number) : take_with_jansson(cursor, err);
}

int json_cursor_take_number(struct json_cursor *cursor, double *number, struct xp_error *err)
{
    json_auto_t *value = NULL;

    skip_space(cursor);
    if (take_plain_number(cursor, number))
        return 0;
    if (!(value = json_cursor_take(cursor, err)))
        return -1;
    *number = json_is_number(value) ? json_number_value(value) : NAN;
    return 0;
}

/* Lists */

int json_cursor_read_list(struct json_cursor *cursor, json_element_reader *read, void *data,
                          struct xp_error *err)
{
    if (!take(cursor, '['))
        return fail_expecting(cursor, "a list in [ ]", err);
    if (take(cursor, ']'))
        return 0;
    do {
        skip_space(cursor);
        if (read(data, cursor, err) < 0)
            return -1;
    } while (take(cursor, ','));
    return take(cursor, ']') ? 0 : fail_expecting(cursor, "',' or ']'", err);
}

static int skip_element(XP_UNUSED void *data, struct json_cursor *cursor, struct xp_error *err)
{
    json_auto_t *value = json_cursor_take(cursor, err);

    return value ? 0 : -1;
}

int json_cursor_skip(struct json_cursor *cursor, struct xp_error *err)
{
    if (json_cursor_looks_at(cursor, '['))
        return json_cursor_read_list(cursor, skip_element, NULL, err);
    return skip_element(NULL, cursor, err);
}

/* Objects */

static int read_member(struct json_cursor *cursor, json_member_reader *read, void *data,
                       struct xp_error *err)
{
    char plain_key[PLAIN_TOKEN_SIZE];
    json_auto_t *key = NULL;

    if (!json_cursor_looks_at(cursor, '"'))
        return fail_expecting(cursor, "a key in double quotes", err);
    if (!take_plain_string(cursor, plain_key) && !(key = json_cursor_take(cursor, err)))
        return -1;
    if (!take(cursor, ':'))
        return fail_expecting(cursor, "':'", err);
    return read(data, key ? json_string_value(key) : plain_key, cursor, err);
}

int json_cursor_read_object(struct json_cursor *cursor, json_member_reader *read, void *data,
                            struct xp_error *err)
{
    if (!take(cursor, '{'))
        return fail_expecting(cursor, "a JSON object in { }", err);
    if (take(cursor, '}'))
        return 0;
    do {
        if (read_member(cursor, read, data, err) < 0)
            return -1;
    } while (take(cursor, ','));
    return take(cursor, '}') ? 0 : fail_expecting(cursor, "',' or '}'", err);
}

int json_cursor_read_document(const char *text, size_t length, json_member_reader *read, void *data,
                              struct xp_error *err)
{
    struct json_cursor cursor = { text, text, text + length };

    if (length >= strlen(BYTE_ORDER_MARK) &&
        !memcmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        cursor.start = cursor.at += strlen(BYTE_ORDER_MARK);
    if (json_cursor_read_object(&cursor, read, data, err) < 0)
        return -1;
    skip_space(&cursor);
    return cursor.at == cursor.end ? 0 : fail_here(&cursor, "text follows the last '}'", err);
}
